"""Options that several groups take, and the JSON that they give."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, get_args
from uuid import UUID

import msgspec
from typer import Argument, BadParameter, Option

from duely_cli.commands.output import as_json_line
from duely_cli.failure import Exit, Failure

JSON = "JSON|@FILE"
FROM_ENVIRONMENT = "@env:"
_SECRET = "@FILE|@env:NAME"

Id = Annotated[UUID, Argument(metavar="ID", show_default=False)]
Limit = Annotated[int, Option(min=0, max=10**9, metavar="N", help="The most to list. 0 lists all.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask. Needed where there is no terminal.")]
Wait = Annotated[bool, Option("--wait", help="Wait for the outcome, which the exit code gives.")]
Timeout = Annotated[float | None, Option(min=0, metavar="SECONDS", help="Stop waiting after this. The work goes on.")]
Key = Annotated[
    str | None,
    Option("--idempotency-key", metavar="KEY", help="Repeating the command with the same key does it only once."),
]
IfMatch = Annotated[
    str | None, Option(metavar="ETAG", help="The etag that `show` gave. Changes nothing if it has been edited since.")
]
Headers = Annotated[
    list[str] | None,
    Option(metavar="'NAME: VALUE'", help="Sent with each call. Give a secret one as @FILE, or 'NAME: @env:VARIABLE'."),
]
SigningSecret = Annotated[str | None, Option(metavar=_SECRET, help="Your own whsec_… secret, instead of a new one.")]
Owner = Annotated[str | None, Option(help="The owner of the `duely apply` file that keeps it. '' removes it.")]
WithOwner = Annotated[list[str] | None, Option(metavar="OWNER", help="Only those of this owner, or of several.")]
Payload = Annotated[str | None, Option(metavar=JSON, help="What the job is given. @- reads stdin.")]
Data = Annotated[
    str | None, Option(metavar=JSON, help="Any of the API's fields, as an object. Other options override it.")
]

_WITH_PARTS = ("http", "webhook", "retry", "wait", "declines", "calendar", "files")
# A number with a fraction is sent as it was typed.
_decode = msgspec.json.Decoder(float_hook=msgspec.Raw).decode


class Whole(dict[str, Any]):
    """A part of a field that replaces the stored part, and is not laid over it."""


def secret(help: str) -> Any:
    return Option(metavar=_SECRET, help=help)


def duration(help: str) -> Any:
    return Option(metavar="DURATION", help=help)


def time(help: str) -> Any:
    return Option(metavar="TIME", help=help)


def search(help: str) -> Any:
    return Option("--search", "-q", metavar="TEXT", help=help)


def one_of(name: str, literal: Any) -> Any:
    """For a `list[str]`, since Typer takes no list of a Literal."""
    choices = ", ".join(get_args(literal))

    def checked(value: str) -> str:
        if value not in get_args(literal):
            raise BadParameter(f"{value!r} is not one of {choices}")
        return value

    return Option(name, parser=checked, metavar=name[2:].upper(), help=f"One of {choices}. Repeat it for several.")


def given(**fields: object) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def json_field(name: str, text: str | None) -> dict[str, Any]:
    """The option `--name` as a field. An option that is left out gives no field, which differs from null."""
    if text is None:
        return {}
    try:
        return {name.replace("-", "_"): _decode(text_of(name, text))}
    except UnicodeError:
        raise Failure(f"--{name}: is not UTF-8 text", Exit.USAGE) from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise Failure(f"--{name}: {error}", Exit.USAGE) from None


def text_of(name: str, text: str) -> str:
    """The value of the option `--name`, which may be given as @FILE, @- or @env:NAME."""
    if text.startswith(FROM_ENVIRONMENT):
        # CI gives a secret that it does not have as an empty variable.
        if not (value := os.environ.get(variable := text.removeprefix(FROM_ENVIRONMENT))):
            raise Failure(f"--{name}: the variable {variable} is empty or not set", Exit.USAGE)
        return value
    if not text.startswith("@"):
        return text
    # Path.expanduser raises for a name like ~draft.json.
    path = Path(os.path.expanduser(text[1:]))  # noqa: PTH111
    try:
        return (sys.stdin.buffer.read() if text == "@-" else path.read_bytes()).decode("utf-8-sig")
    except OSError as error:
        raise Failure(f"--{name}: cannot read {text[1:]}: {error.strerror}", Exit.USAGE) from None
    except UnicodeError:
        raise Failure(f"--{name}: is not UTF-8 text", Exit.USAGE) from None


def line_of(name: str, text: str | None) -> str | None:
    """As `text_of`, without the line break that ends a file."""
    return text and text_of(name, text).rstrip("\r\n")


def clearable(**fields: str | None) -> dict[str, Any]:
    """An empty option clears its field."""
    return {name: value or None for name, value in given(**fields).items()}


def headers_of(texts: list[str] | None) -> dict[str, str] | None:
    return dict(map(_header, texts or ())) or None


def _header(text: str) -> tuple[str, str]:
    name, colon, value = text_of("header", text).partition(":")
    if not colon:
        raise Failure("--header: must look like 'Name: value'", Exit.USAGE)
    if not text.startswith("@") and value.strip().startswith(FROM_ENVIRONMENT):
        value = text_of("header", value.strip())
    return name.strip(), value.strip()


def etag_for(options: Mapping[str, Any], current: Mapping[str, Any], if_match: str | None) -> str | None:
    """A field's other parts are sent back as they were read, which must not undo an edit made since."""
    return current["etag"] if if_match is None and options.keys() & _WITH_PARTS else if_match


def request(data: str | None, shape: type, options: dict[str, Any], current: Mapping[str, Any] = {}) -> dict[str, Any]:
    """`--data`, which may have the fields of the TypedDict `shape`, with the other options laid over it."""
    body = json_field("data", data).get("data", {})
    if not isinstance(body, dict):
        raise Failure("--data: must be a JSON object", Exit.USAGE)
    if unknown := body.keys() - shape.__annotations__.keys():
        raise Failure(f"--data: cannot set {', '.join(sorted(unknown))}", Exit.USAGE)
    # The API replaces a field whole, but an option that sets one part of a field should keep the other parts.
    known = {**_decode(as_json_line(current)), **body}
    parts = {name: _overlaid(known.get(name), options[name]) for name in _WITH_PARTS if name in options}
    return body | options | parts


def _overlaid(old: object, new: object) -> object:
    if isinstance(old, dict) and isinstance(new, dict) and not isinstance(new, Whole):
        # A header's name has no case: the old token must not be sent beside the new one.
        replaced = {name.lower() for name in new}
        kept = {name: value for name, value in old.items() if name.lower() not in replaced}
        return kept | {name: _overlaid(old.get(name), value) for name, value in new.items()}
    return new


def require_wait(wait: bool, **options: object) -> None:
    if not wait and (idle := given(**options)):
        raise Failure(f"--{next(iter(idle))} goes only with --wait", Exit.USAGE)


def require_change(*changes: object) -> None:
    if not any(changes):
        raise Failure("nothing to change: --help lists what can be", Exit.USAGE)
