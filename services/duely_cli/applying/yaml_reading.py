"""Reads YAML as JSON values. PyYAML parses it, and the types are YAML 1.2's, since PyYAML's own are 1.1's."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import yaml
from msgspec import Raw

from duely_cli.applying.values import decode

MOST_BYTES = 8 * 1024 * 1024
# With each alias and variable written out. A value counts as its text and one more.
MOST_EXPANDED = 2 * MOST_BYTES
DEEPEST = 80

_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_YAML_NUMBER = re.compile(
    r"[-+]?((\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?|\.(inf|Inf|INF))|0o[0-7]+|0x[0-9a-fA-F]+|\.(nan|NaN|NAN)"
)
_LONGEST_INTEGER = 4000
_NO_BREAK = "\xa0"
_VARIABLE = re.compile(r"\$\$\{|\$\{(?:([A-Za-z_][A-Za-z0-9_]*)\})?")
_QUOTE = "text that starts with `*`, `{`, `@` or `%`, or that has `${` inside `{ }` or `[ ]`, needs quotes"


class BadFile(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


class Block(dict[str, Any]):
    """A mapping that knows where it was written."""

    def __init__(self, line: int) -> None:
        self.line = line
        self.lines: dict[str, int] = {}


def is_text(plain: str) -> bool:
    """Whether this stays text without quotes."""
    return plain not in _WORDS and not _YAML_NUMBER.fullmatch(plain)


class Document:
    def __init__(self, content: bytes, environment: Mapping[str, str]) -> None:
        self.value: Any = None
        self.has_end_mark = False
        # Each text that has a variable in it, with how it was written.
        self.templates: dict[str, str] = {}
        self._environment = environment
        self._anchors: dict[str, tuple[Any, int, int]] = {}  # with its size and height
        self._size = self._deepest = 0
        if len(content) > MOST_BYTES:
            raise BadFile(1, "the file is larger than 8 MiB")
        try:
            self._events: Iterator[Any] = yaml.parse(content, yaml.CSafeLoader)
            self._read()
        except yaml.MarkedYAMLError as error:
            hint = (
                ". The file has a no-break space, which YAML reads as a letter" if _NO_BREAK.encode() in content else ""
            )
            raise BadFile(error.problem_mark.line + 1, _in_words(error) + hint) from None
        except yaml.reader.ReaderError as error:
            raise BadFile(content.count(b"\n", 0, error.position) + 1, f"is not UTF-8 text: {error.reason}") from None

    def _read(self) -> None:
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                first = next(self._events)
                if (value := self._value(first, 0)) is not None and self.value is not None:
                    raise BadFile(_line(event), "a second document starts here, and a file may have only one")
                self.value = self.value if value is None else value
            elif isinstance(event, yaml.DocumentEndEvent):
                self.has_end_mark = event.explicit

    def _value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise BadFile(_line(event), f"*{event.anchor[:50]} names no anchor that has ended above; {_QUOTE}")
            value, size, height = self._anchors[event.anchor]
            self._grow(event, size, depth + height)
            return value
        if event.tag and not (event.tag == "tag:yaml.org,2002:str" and isinstance(event, yaml.ScalarEvent)):
            raise BadFile(_line(event), "a tag other than !!str is not allowed; text that starts with `!` needs quotes")
        size_before, deepest_before, self._deepest = self._size, self._deepest, 0
        self._grow(event, 1, depth)
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event)
            self._grow(event, len(value if isinstance(value, str) else event.value), depth)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(one, depth + 1) for one in self._members()]
        else:
            value = self._mapping(event, depth)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - size_before, self._deepest - depth
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _members(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, start: Any, depth: int) -> Block:
        block, merged = Block(_line(start)), None
        for key in self._members():
            if not isinstance(key, yaml.ScalarEvent):
                raise BadFile(_line(key), f"a key must be text; {_QUOTE}")
            if not key.style and key.value.startswith(_NO_BREAK):
                raise BadFile(_line(key), "is indented with no-break spaces, which YAML reads as letters")
            is_merge = key.value == "<<" and not key.style
            if (merged is not None) if is_merge else (key.value in block):
                raise BadFile(_line(key), f"the key {key.value[:100]!r} is given twice")
            self._grow(key, len(key.value), depth)
            value = self._value(next(self._events), depth + 1)
            if not is_merge:
                block[key.value], block.lines[key.value] = value, _line(key)
                continue
            merged = value if isinstance(value, list) else [value]
            if not all(isinstance(one, Block) for one in merged):
                raise BadFile(_line(key), "<< takes a mapping, or a list of mappings")
        for other in merged or ():
            for name in [name for name in other if name not in block]:
                block[name], block.lines[name] = other[name], other.lines[name]
        return block

    def _scalar(self, event: Any) -> Any:
        text: str = event.value
        if event.style or event.tag or is_text(text):
            filled = _VARIABLE.sub(lambda found: self._variable(found, event), text)
            if filled != text.replace("$${", "${"):
                self.templates[filled] = text
            return filled
        if text in _WORDS:
            return _WORDS[text]
        if not _JSON_NUMBER.fullmatch(text):
            cause = "would lose its form as a number; put it in quotes, or write it as a JSON number"
            raise BadFile(_line(event), f"{text[:50]} {cause}")
        return decode(text) if len(text) <= _LONGEST_INTEGER else Raw(text)

    def _variable(self, found: re.Match[str], event: Any) -> str:
        if found[0] == "$${":
            return "${"
        if not (name := found[1]):
            raise BadFile(_line(event), "`${` must begin a variable such as ${NAME}; write `$${` for the text itself")
        # A CI system gives a secret that it does not have as empty text.
        if not (value := self._environment.get(name)):
            raise BadFile(_line(event), f"the variable {name} is {'not set' if value is None else 'empty'}")
        if re.search("[\ud800-\udfff]", value):
            raise BadFile(_line(event), f"the variable {name} is not UTF-8 text")
        self._grow(event, len(value), 0)
        self.templates.setdefault(value, found[0])
        return value

    def _grow(self, event: Any, size: int, depth: int) -> None:
        self._size, self._deepest = self._size + size, max(self._deepest, depth)
        if self._size > MOST_EXPANDED:
            raise BadFile(_line(event), "with its aliases and variables written out, the file is larger than 16 MiB")
        if depth > DEEPEST:
            raise BadFile(_line(event), f"is nested more than {DEEPEST} levels deep")


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _in_words(error: Any) -> str:
    """Without the line's text, which may be a secret."""
    context = f" {error.context}" if error.context else ""
    if error.context_mark and error.context_mark.line != error.problem_mark.line:
        context += f" from line {error.context_mark.line + 1}"
    if any(word in context for word in ("alias", "flow", "next token")):
        context += f". YAML is indented with spaces, and {_QUOTE}"
    return f"is not valid YAML: {error.problem}{context}"
