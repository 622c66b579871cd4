"""A spreadsheet's numbers as text. A date is a number too: only its cell's format tells them apart."""

import re
from datetime import datetime, timedelta
from decimal import Decimal

# The built-in formats that matter here, reduced to their kind.
BUILT_IN = {
    **dict.fromkeys(map(str, [*range(14, 18), *range(27, 32), 36, *range(50, 59)]), "ymd"),
    **dict.fromkeys(map(str, [*range(18, 22), *range(32, 36), 45, 47]), "hms"),
    "22": "ymd hms",
    "46": "[h]",
}
_without_literals = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\[\]]*\]|general|standard|am/pm|(?<=[s\]])[.,]0+').sub
_is_whole = re.compile(r"-?[0-9]+").fullmatch


def kind_of(code: str) -> str:
    """What a format shows: "duration", "datetime", "date", "time", the zeros to pad to, or "" for any other number."""
    code = _without_literals("", code[:255].lower()).partition(";")[0]
    # Beside a place for a digit, letters are a currency or a unit, as in `0.00 USD`.
    if re.search("[0#?]", code):
        return code if re.fullmatch("0+", code) else ""
    if re.search(r"\[[hms]+\]", code):
        return "duration"
    if re.search("[hs]", code):
        return "datetime" if re.search("[yd]", code) else "time"
    return "date" if re.search("[ymd]", code) else ""


def as_text(stored: str, kind: str, *, computed: bool, from_1904: bool) -> str:
    """Raises ValueError or ArithmeticError for what is neither a number nor a date."""
    if kind.isalpha():
        return _moment(float(stored), kind, from_1904)
    if not _is_whole(stored):
        # A formula's result has binary noise past the 15 digits that a spreadsheet shows.
        number = Decimal(f"{float(stored):.15g}" if computed else repr(float(stored)))
        if not number.is_finite():
            raise ValueError(stored)
        stored = f"{number.normalize():f}"
    return stored.zfill(len(kind)) if stored.isdigit() else stored


def _moment(days: float, kind: str, from_1904: bool) -> str:
    span = timedelta(milliseconds=round(abs(days) * 86_400_000))
    if kind == "duration":
        minutes, seconds = divmod(span.total_seconds(), 60)
        return f"{'-' * (days < 0)}PT{minutes // 60:.0f}H{minutes % 60:.0f}M{round(seconds, 3):g}S"
    # Spreadsheets count a 29 February 1900 that never was.
    epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 31 if 0 <= days < 60 else 30)
    moment = epoch - span if days < 0 else epoch + span
    date, _, time = moment.isoformat(timespec="milliseconds").removesuffix(".000").partition("T")
    if kind == "time" and 0 <= days < 1:
        return time
    return date if kind == "date" and time == "00:00:00" else f"{date}T{time}"
