"""`--help` and `--version`, which need no running Duely."""

import re
import subprocess
import sys
import tomllib
from importlib import import_module

import pytest
from typer.main import get_group
from typer.testing import CliRunner

from duely_cli.main import app
from tests.support.processes import ROOT


def every_command():
    yield "duely"
    for name, command in get_group(app).commands.items():
        yield f"duely {name}"
        if hasattr(command, "commands"):
            group = import_module(f"duely_cli.commands.{name.replace('-', '_')}").group
            yield from (f"duely {name} {subcommand}" for subcommand in get_group(group.app).commands)


def run(line):
    done = CliRunner().invoke(app, line.split()[1:], env={"COLUMNS": "200"})
    return re.sub(r"\x1b\[[0-9;]*m", "", done.output)


def test_version_is_the_packages_and_loads_no_service():
    script = """
import sys
from duely_cli.main import app
try:
    app(["--version"])
finally:
    assert {name.split(".")[0] for name in sys.modules if name.startswith("duely")} == {"duely_cli"}
"""
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == f"duely {version}\n"


def test_no_help_gives_a_flag_a_type():
    for command in every_command():
        page = run(f"{command} --help")
        assert re.search(r"--help +Show this message", page), command
        assert "<bool>" not in page, command


@pytest.mark.parametrize("line", ["duely", "duely runs"])
def test_nor_does_the_help_of_a_group_without_a_command(line):
    assert re.search(r"--help +Show this message", run(line))


def test_an_option_that_takes_a_value_keeps_its_type():
    assert re.search(r"--url +<str>", run("duely runs list --help"))
