"""Finds a value in JSON text by a dotted path, without turning any number into a float."""

from typing import Any

import msgspec
from msgspec import Raw

_members = msgspec.json.Decoder(dict[str, Raw] | list[Raw]).decode


class Document:
    def __init__(self, root: Raw | dict[str, Raw]) -> None:
        self._root = root
        self._opened: dict[str, dict[str, Raw]] = {}

    def find(self, path: str) -> Raw | None:
        """A list's items are named 0, 1 and so on. A name that holds a dot is found too."""
        value: Any = self._root
        done, rest = "", path
        while value is not None:
            members = self._open(done, value)
            name, dot, rest = (rest, "", "") if rest in members else rest.partition(".")
            done, value = f"{done}.{name}", members.get(name)
            if not dot:
                break
        found: Raw | None = value
        return found

    def _open(self, place: str, value: Raw | dict[str, Raw]) -> dict[str, Raw]:
        if place not in self._opened:
            try:
                members = value if isinstance(value, dict) else _members(value)
            except (ValueError, RecursionError):
                members = {}
            self._opened[place] = (
                members if isinstance(members, dict) else {str(at): one for at, one in enumerate(members)}
            )
        return self._opened[place]
