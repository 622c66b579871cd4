"""Declares commands. A dataclass parameter is expanded into its fields, so that commands can share options."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Any

import typer

from duely import ApiError, DuelyError
from duely_cli.commands.errors import as_failure
from duely_cli.commands.output import drop_unwritable, remark, write_utf8
from duely_cli.failure import Failure

Command = Callable[..., None]

_LAST_IN_HELP = ("data", "key", "yes", "limit", "json", "url")


class Group:
    def __init__(self, panel: str = "Commands") -> None:
        self.app = typer.Typer(add_completion=False)
        self._panel = panel

    def command(self, name: str) -> Callable[[Command], Command]:
        def declare(function: Command) -> Command:
            self.app.command(name, help=inspect.getdoc(function), rich_help_panel=self._panel)(_flattened(function))
            return function

        return declare


def _flattened(function: Command) -> Command:
    declared = inspect.signature(function).parameters
    bundles: dict[str, Any] = {name: p.annotation for name, p in declared.items() if is_dataclass(p.annotation)}
    fields = {name: inspect.signature(kind).parameters for name, kind in bundles.items()}
    own = [parameter for name, parameter in declared.items() if name not in bundles]
    parameters = own + [parameter for bundle in fields.values() for parameter in bundle.values()]
    parameters.sort(key=lambda parameter: parameter.name in _LAST_IN_HELP)

    def call(**values: Any) -> None:
        bundled = {name: kind(**{field: values.pop(field) for field in fields[name]}) for name, kind in bundles.items()}
        write_utf8()
        try:
            function(**bundled, **values)
        except (Failure, DuelyError, OSError, UnicodeEncodeError, KeyboardInterrupt) as error:
            drop_unwritable()
            cli = bundled["cli"]
            if isinstance(error, ApiError):
                cli.warn(error.warnings)
            failure = error if isinstance(error, Failure) else as_failure(error, cli.advice, cli.waiting)
            # A closed pipe, as after `| head`, is reported only if the command has advice about what it did.
            if cli.advice or not isinstance(error, BrokenPipeError):
                remark(f"duely: {failure}")
            raise typer.Exit(failure.code) from None

    call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    call.__dict__["__signature__"] = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in parameters])
    return call
