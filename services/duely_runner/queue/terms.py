"""How `run_terms` spells what a run is found by. Pure functions."""

from duely_contracts.search import folded

# The longest label value fits whole, and an entry of the index may have about 2,700 bytes.
_MOST_BYTES = 1200


def of_text(text: str) -> bytes:
    return folded(text.strip()).encode()[:_MOST_BYTES]


def of_label(key: str, value: str) -> bytes:
    """The value comes first, so that one term serves both `q` and `label`. No `q` holds a NUL."""
    return of_text(value) + b"\0" + key.encode()
