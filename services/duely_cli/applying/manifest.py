"""The file of `duely apply`: its owner and its items."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from duely_cli.applying.yaml_reading import BadFile, Block, Document


class Kind(NamedTuple):
    noun: str
    plural: str
    key: str  # the field that it is known by


JOB = Kind("job", "jobs", "name")
SUBSCRIPTION = Kind("subscription", "subscriptions", "name")
SCHEDULE = Kind("schedule", "schedules", "external_id")
# In the order of making: a subscription hears a new schedule's first run.
KINDS = (JOB, SUBSCRIPTION, SCHEDULE)


@dataclass
class Item:
    kind: Kind
    name: str
    fields: Block

    def line_of(self, cause: str) -> int:
        """The line of the field that an error begins with, or else the item's first."""
        line, value = self.fields.line, self.fields
        for part in re.findall(r"[^.\[\]]+", cause.partition(": ")[0]):
            if isinstance(value, Block) and part in value:
                line, value = value.lines[part], value[part]
            elif isinstance(value, list) and part.isdecimal() and int(part) < len(value):
                value = value[int(part)]
            else:
                break
        return line


@dataclass
class Manifest:
    owner: str | None
    items: list[Item]
    is_whole: bool
    templates: dict[str, str]

    def names(self, kind: Kind) -> list[str]:
        return [item.name for item in self.items if item.kind == kind]


def read(content: bytes, environment: Mapping[str, str]) -> Manifest:
    document = Document(content, environment)
    top = document.value
    if not isinstance(top, Block):
        what = "is empty" if top is None else "is not a mapping"
        raise BadFile(1, f"the file {what}; it needs the lists jobs, schedules or subscriptions")
    for name in top:
        if name not in ("owner", *(kind.plural for kind in KINDS)):
            raise BadFile(top.lines[name], f"{name[:100]}: is not one of owner, jobs, schedules and subscriptions")
    owner = top.get("owner")
    if "owner" in top and not _is_name(owner):
        raise BadFile(top.lines["owner"], "owner: must be text, with no space at either end")
    items = [item for kind in KINDS for item in _items(top, kind, owner)]
    return Manifest(owner, items, document.has_end_mark, document.templates)


def _items(top: Block, kind: Kind, owner: str | None) -> list[Item]:
    listed = [] if top.get(kind.plural) is None else top[kind.plural]
    if not isinstance(listed, list) or not all(isinstance(one, Block) for one in listed):
        raise BadFile(top.lines[kind.plural], f"{kind.plural}: must be a list of mappings, each after a `-`")
    items: dict[str, Item] = {}
    for fields in listed:
        name, line = fields.get(kind.key), fields.lines.get(kind.key, fields.line)
        if not _is_name(name):
            cause = "is required, as text with no space at either end; a number needs quotes"
            raise BadFile(line, f"{kind.noun}: {kind.key}: {cause}")
        if name in items:
            raise BadFile(fields.line, f"{kind.noun} {name}: is also on line {items[name].fields.line}")
        if owner and fields.setdefault("owner", owner) != owner:
            raise BadFile(fields.lines["owner"], f"{kind.noun} {name}: owner: differs from the file's")
        fields.lines.setdefault("owner", fields.line)
        items[name] = Item(kind, name, fields)
    return list(items.values())


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and value == value.strip() != ""
