"""The depth of JSON text is that of its brackets outside strings."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from duely_platform.json_text import DEEPEST, check_limits

AWKWARD = st.text('[]{}"\\a', max_size=6)


@settings(max_examples=60)
@given(st.lists(AWKWARD, min_size=1, max_size=5))
def test_no_string_changes_the_depth(texts):
    value = ["[" * 2 * DEEPEST]
    for level in range(1, DEEPEST):
        text = texts[level % len(texts)]
        value = [text, value, text] if level % 2 else {text: value}
    check_limits(json.dumps(value).encode())
    with pytest.raises(ValueError, match="more than 64 levels"):
        check_limits(json.dumps([*texts, value]).encode())
