"""Saves a list as CSV, or prints it."""

import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from typer import Option

from duely_cli.commands.session import Session
from duely_cli.failure import Exit, Failure


@dataclass
class Csv:
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Instead of stdout.")] = None
    delimiter: Annotated[Literal[",", ";"], Option(help="The one that your spreadsheet expects.")] = ","

    def write(self, cli: Session, group: str, what: str, export: Callable[..., Path]) -> None:
        if self.output:
            if not self.output.parent.is_dir():
                raise Failure(f"--output: there is no folder {self.output.parent}", Exit.USAGE)
            export(self.output, delimiter=self.delimiter)
            cli.report({"file": str(self.output)}, f"Saved {what} in {self.output}")
        elif cli.json:
            raise Failure(f"an export is CSV: for JSON, use `duely {group} list --json --limit 0`", Exit.USAGE)
        else:
            # By way of a file, so that a download that breaks off prints nothing.
            with TemporaryDirectory() as folder:
                with export(Path(folder, "export.csv"), delimiter=self.delimiter).open("rb") as file:
                    shutil.copyfileobj(file, sys.stdout.buffer)
                sys.stdout.buffer.flush()
