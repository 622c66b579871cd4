"""How things are marked and found: labels, `q`, and filters that are given several times."""

from typing import Annotated, Any
from unicodedata import normalize

from fastapi import Query
from pydantic import AfterValidator, Field

MOST_LABELS = 20
MOST_VALUES = 100  # of one filter
_LONGEST_KEY = 63
_LONGEST_VALUE = 200


def folded(text: str) -> str:
    """How `q` compares text. Search terms are stored this way, so a change needs a migration."""
    if text.isascii():
        return text.lower()
    # Turkish pairs its dotted and dotless i with the other's capital, so all four count as one.
    return normalize("NFC", normalize("NFD", text).casefold().replace("i\u0307", "i").replace("\u0131", "i"))


def _check_labels(labels: dict[str, str]) -> dict[str, str]:
    for key, value in labels.items():
        if not (0 < len(key) <= _LONGEST_KEY and key.isprintable() and key == key.strip()) or ":" in key:
            rule = f"1 to {_LONGEST_KEY} printable characters, with no colon and no outer space"
            raise ValueError(f"the key {key[:_LONGEST_KEY]!r} must be {rule}")
        if len(value) > _LONGEST_VALUE or not value.isprintable():
            raise ValueError(f"the value of {key} must be up to {_LONGEST_VALUE} printable characters")
    return labels


def split_label(text: str) -> tuple[str, str]:
    """A value may hold colons, and a key may not."""
    key, colon, value = text.partition(":")
    if not colon:
        raise ValueError("must be KEY:VALUE")
    _check_labels({key: value})
    return key, value


def _check_label(text: str) -> str:
    split_label(text)
    return text


Labels = Annotated[
    dict[str, str],
    Field(max_length=MOST_LABELS, description="Pairs of text to find it by.", examples=[{"customer": "4711"}]),
    AfterValidator(_check_labels),
]
Label = Annotated[str, AfterValidator(_check_label)]
LabelFilter = Annotated[
    list[Label] | None, Query(max_length=MOST_LABELS, description="`KEY:VALUE`. Several must all match.")
]
# Without its outer spaces. One that is then empty is no filter.
SearchText = Annotated[str, Field(max_length=500), AfterValidator(str.strip)]


def any_of(description: str = "", **more: Any) -> Any:
    """For `Annotated[list[X] | None, any_of()]`: a filter that matches any of the values that it is given."""
    return Query(
        max_length=MOST_VALUES, description=f"{description} Repeat it to match any of several.".strip(), **more
    )
