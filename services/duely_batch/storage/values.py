"""Searches the values of a JSON text as they were written, so `19.990` keeps its zero and no depth is too great."""

import json
import re

from duely_contracts.search import folded

# A string, which is a name if a colon follows it, or else a number or a word.
_TOKEN = re.compile(r'("(?:[^"\\]+|\\.)*+")(\s*:)?|[^\s,:\[\]{}"]+')


def has_value(record: bytes, wanted: str) -> bool:
    """Whether a value holds `wanted`, which has been through `folded`. The names of fields do not count."""
    text = record.decode(errors="replace")
    if "\\" not in text and wanted not in folded(text):
        return False
    for token in _TOKEN.finditer(text):
        if not token[2] and wanted in folded(json.loads(token[1], strict=False) if token[1] else token[0]):
            return True
    return False
