"""Searches the values of a JSON text as they were written, so `19.990` keeps its zero and no depth is too great."""

import json
import re

# A string, which is a name if a colon follows it, or else a number or a word.
_TOKEN = re.compile(r'("(?:[^"\\]+|\\.)*+")(\s*:)?|[^\s,:\[\]{}"]+')


def has_value(record: bytes, folded: str) -> bool:
    """Whether a value holds `folded`, which has been through `casefold`. The names of fields do not count."""
    text = record.decode(errors="replace")
    if "\\" not in text and folded not in text.casefold():
        return False
    for token in _TOKEN.finditer(text):
        if not token[2] and folded in (json.loads(token[1], strict=False) if token[1] else token[0]).casefold():
            return True
    return False
