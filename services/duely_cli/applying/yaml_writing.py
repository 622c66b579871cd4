"""Writes JSON values as YAML that `yaml_reading` reads back unchanged."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec
import yaml

from duely_cli.applying.yaml_reading import is_text

_resolver = yaml.resolver.Resolver()
# Any other line break is written as an escape.
_LINES = re.compile(r"([ -~]*\n)+[ -~]*")


def write(value: Any) -> str:
    """It ends with `...`, which shows that nothing has been cut off."""
    start, end = [yaml.StreamStartEvent(), yaml.DocumentStartEvent()], [yaml.DocumentEndEvent(explicit=True)]
    return str(
        yaml.emit([*start, *_events(escaped(value)), *end, yaml.StreamEndEvent()], allow_unicode=True, width=10**9)
    )


def escaped(value: Any) -> Any:
    """So that no text is read back as a variable."""
    if isinstance(value, dict):
        return {name: escaped(member) for name, member in value.items()}
    if isinstance(value, list):
        return [escaped(member) for member in value]
    return value.replace("${", "$${") if isinstance(value, str) else value


def _events(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        yield yaml.MappingStartEvent(None, None, True)
        for name, member in value.items():
            yield _text(name)
            yield from _events(member)
        yield yaml.MappingEndEvent()
    elif isinstance(value, list):
        yield yaml.SequenceStartEvent(None, None, True)
        for member in value:
            yield from _events(member)
        yield yaml.SequenceEndEvent()
    elif isinstance(value, str):
        yield _text(value)
    else:
        yield yaml.ScalarEvent(None, None, (True, False), msgspec.json.encode(value).decode())


def _text(text: str) -> Any:
    # Also quoted if a tool that knows only YAML 1.1 would misread it.
    may_be_plain = is_text(text) and _resolver.resolve(yaml.ScalarNode, text, (True, False)).endswith(":str")
    style = "|" if _LINES.fullmatch(text) else None if text.isprintable() else '"'
    return yaml.ScalarEvent(None, None, (may_be_plain, True), text, style=style)
