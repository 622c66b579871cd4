"""Reads an amount of money as people write it, exactly or not at all."""

import re
from decimal import Decimal

_plain = re.compile(r"[-+]?[0-9]{1,30}(\.[0-9]{1,30})?").fullmatch
_could_be_grouped = re.compile(r"[-+]?[1-9][0-9]{0,2}\.[0-9]{3}").fullmatch


def _written_with(mark: str) -> re.Pattern[str]:
    between = "[" + ",.".replace(mark, "") + "'\u2019 \u00a0\u202f]"
    # In threes or, as in India, in twos before the last three.
    middle = "(?:[0-9]{3}(?P=by)){0,8}|(?:[0-9]{2}(?P=by)){1,8}"
    whole = f"[0-9]{{0,30}}|[1-9][0-9]{{0,2}}(?P<by>{between})(?:{middle})[0-9]{{3}}"
    return re.compile(f"(?P<sign>[-+]?)(?P<whole>{whole})(?:[{mark}](?P<part>[0-9]{{1,30}}))?")


_WRITTEN = {mark: _written_with(mark) for mark in ".,"}


def amount_of(text: str, decimal: str, *, may_be_number: bool = False) -> Decimal | None:
    """With `may_be_number` it is from a sheet, where a number's cell is read with a point whatever it shows."""
    if (decimal == "." or may_be_number) and _plain(text):
        return None if decimal != "." and _could_be_grouped(text) else Decimal(text)
    found = _WRITTEN[decimal].fullmatch(text)
    if not found or not (found["whole"] or found["part"]):
        return None
    whole = found["whole"].replace(found["by"], "") if found["by"] else found["whole"]
    return Decimal(f"{found['sign']}0{whole}.{found['part'] or ''}")
