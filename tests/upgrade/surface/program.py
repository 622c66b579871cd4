"""The commands, exit codes, settings and Python names of a source tree. It names no module, so all may move.

It runs in a process of its own, with that tree first on the path, and prints JSON.
"""

import json
import re
import sys
import typing
from enum import IntEnum
from importlib import import_module
from pathlib import Path

import typer
from pydantic_settings import BaseSettings

from tests.upgrade.surface.package import public_names
from tests.upgrade.surface.schemas import choice


def listed_choices(parameter):
    """An option that repeats checks its own choices, and names them in its help."""
    listed = re.match(r"One of (.+?)\. Repeat", parameter.help or "")
    return listed[1].split(", ") if listed else []


def commands(command, name):
    yield f"command {name}", set()
    arguments = [one for one in command.params if one.param_type_name == "argument"]
    for one in command.params:
        traits = {choice(value) for value in one.type_descriptor.choices or listed_choices(one)}
        traits |= set() if one.required else {"optional"}
        if one in arguments:
            yield f"command {name} argument {arguments.index(one) + 1}", traits
        else:
            traits |= {"switch" if one.is_flag else "value", *(["repeats"] if one.multiple else [])}
            yield from ((f"command {name} {flag}", traits) for flag in one.opts + one.secondary_opts)
    if hasattr(command, "list_commands"):
        context = command.context_class(command)
        for word in command.list_commands(context):
            # As a call does it, because a group is only a placeholder until then.
            yield from commands(command.resolve_command(context, [word])[1], f"{name} {word}")


def modules(root):
    for folder in (root / "libs", root / "services"):
        for path in sorted(folder.rglob("*.py")):
            if path.stem != "__main__":
                yield import_module(".".join(path.relative_to(folder).with_suffix("").parts).removesuffix(".__init__"))


def settings_and_exit_codes(module):
    for name in re.findall(
        r'(?:environ\.get\(|environ\[|getenv\(|envvar=)"(DUELY_\w+)"', Path(module.__file__).read_text()
    ):
        yield f"setting {name}", set()
    for kind in vars(module).values():
        if not isinstance(kind, type) or kind.__module__ != module.__name__:
            continue
        if issubclass(kind, BaseSettings):
            for name, field in kind.model_fields.items():
                is_enum = typing.get_origin(field.annotation) is typing.Literal
                values = typing.get_args(field.annotation) if is_enum else []
                yield f"setting {kind.model_config['env_prefix']}{name.upper()}", {choice(value) for value in values}
        elif issubclass(kind, IntEnum) and "Exit" in kind.__name__:
            yield from ((f"exit code {code.value}", set()) for code in kind)


def main(root, entry_point):
    module, name = entry_point.split(":")
    found = [*commands(typer.main.get_command(getattr(import_module(module), name)), "duely"), *public_names()]
    for one in modules(root):
        assert Path(one.__file__).is_relative_to(root), f"{one} is not from {root}"
        found += settings_and_exit_codes(one)
    print(json.dumps(found, default=sorted))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
