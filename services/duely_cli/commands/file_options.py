"""The options that say how a file is read and checked: for one upload, or for all of a job's files."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from typer import Option

from duely.results import HiddenRows, Repeats
from duely_cli.commands.labels import Labels, parse_labels
from duely_cli.commands.options import given, time


def _for_files(help: str, metavar: str | None = None, min: int | None = None) -> Any:
    return Option(help=help, metavar=metavar, min=min, rich_help_panel="Files")


@dataclass
class _Reading:
    format: Annotated[Literal["json", "jsonl", "csv", "xlsx"] | None, _for_files("If its name does not say.")] = None
    encoding: Annotated[str | None, _for_files("Of text that is not UTF-8, such as windows-1252.")] = None
    delimiter: Annotated[str | None, _for_files("Of a CSV, if it is not plain to see.")] = None
    sheet: Annotated[str | None, _for_files("Of a workbook that has several.")] = None
    columns: Annotated[str | None, _for_files("Names for a table that has no header.", "A,B")] = None
    skip_rows: Annotated[int | None, _for_files("The lines above the header.", min=0)] = None
    trailer_rows: Annotated[int | None, _for_files("The rows at the end that are not records.", min=0)] = None
    hidden_rows: Annotated[HiddenRows | None, _for_files("What to do with the rows that a sheet hides.")] = None
    repeats: Annotated[Repeats | None, _for_files("What to do with a file that repeats an earlier one.")] = None


@dataclass
class Upload(_Reading):
    hold: Annotated[bool, Option("--hold", help="Show the file, and run nothing until it is approved.")] = False
    start_at: Annotated[str | None, time("When it is to run, with an offset.")] = None
    expect_count: Annotated[int | None, Option(min=0, help="Run nothing unless it has this many records.")] = None
    expect_total: Annotated[
        str | None, Option(metavar="AMOUNT", help="Run nothing unless its amounts add up to this.")
    ] = None
    max_failed: Annotated[int | None, Option(min=0, help="Stop once more records than this have failed.")] = None
    labels: Labels = None

    def given(self) -> dict[str, Any]:
        return given(**vars(self) | {"hold": self.hold or None, "labels": parse_labels(self.labels)})


@dataclass
class Rules(_Reading):
    hold: Annotated[Literal["never", "on_warning", "always"] | None, _for_files("When a file awaits approval.")] = None
    hold_for: Annotated[str | None, _for_files("A file that is held this long is cancelled.", "DURATION")] = None
    second_approver: Annotated[bool | None, _for_files("Whether each file needs another key than its uploader's.")] = (
        None
    )
    unique_by: Annotated[str | None, _for_files("The fields that identify a record, which runs once.", "A,B")] = None
    unique_for: Annotated[str | None, _for_files("How long their values are remembered.", "DURATION")] = None
    amount: Annotated[str | None, _for_files("The field to add up.", "FIELD")] = None
    currency: Annotated[str | None, _for_files("The field that gives the amount's currency.", "FIELD")] = None
    decimal: Annotated[str | None, _for_files("The amounts' decimal mark: . or ,", "MARK")] = None

    def given(self) -> dict[str, Any]:
        """An empty value clears a rule."""
        files = {name: None if value == "" else value for name, value in given(**vars(self)).items()}
        for field in ("columns", "unique_by"):
            if names := files.get(field):
                files[field] = [name.strip() for name in names.split(",")]
        return {"files": files} if files else {}
