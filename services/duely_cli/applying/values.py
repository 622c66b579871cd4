"""JSON values in which a number with a fraction or an exponent stays the text that was written."""

from collections.abc import Iterator
from typing import Any

import msgspec

Fields = dict[str, Any]

decode = msgspec.json.Decoder(float_hook=msgspec.Raw).decode


def alike(one: Any, other: Any) -> bool:
    """Unlike `==`, it tells `true` from `1`."""
    return msgspec.json.encode(one, order="sorted") == msgspec.json.encode(other, order="sorted")


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each value that is not an object with members, by its dotted path."""
    if isinstance(value, dict) and (value or not path):
        for name, member in value.items():
            yield from leaves(member, f"{path}.{name}" if path else name)
    else:
        yield path, value
