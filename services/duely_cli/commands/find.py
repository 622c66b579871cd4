"""`duely find`."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Annotated

from typer import Argument, Option

from duely.search import MOST_FOUND, Found
from duely_cli.commands.group import Group
from duely_cli.commands.output import Column, Item, print_table, remark
from duely_cli.commands.session import Session
from duely_cli.failure import Exit, Failure

group = Group()

_SCHEDULES: list[Column] = [
    ("schedule", itemgetter("id")),
    "job",
    "state",
    "external_id",
    "next_at",
    "deleted_at",
    "labels",
]
_RUNS: list[Column] = [("run", itemgetter("id")), "job", "state", "external_id", "due_at", "labels", "error"]
_RECORDS: list[Column] = [
    ("batch", itemgetter("batch_id")),
    ("file", itemgetter("batch_name")),
    "index",
    "row",
    "state",
    ("run", itemgetter("run_id")),
    "request",
]


@group.command("find")
def find(
    cli: Session,
    text: Annotated[str, Argument(metavar="TEXT", help="An id, an external id, a label's value or a record's value.")],
    batches: Annotated[int, Option(min=0, metavar="N", help="How many of the newest batches to read through.")] = 10,
    limit: Annotated[int, Option(min=1, max=MOST_FOUND, metavar="N", help="The most to list of each kind.")] = 20,
) -> None:
    """Say what happened to an order: its schedules, deleted ones too, its runs, and its rows in files."""
    found = cli.client.find(text, limit=limit, batches=batches)
    if cli.json:
        cli.show(found)
    else:
        _print(found)
    if cut := [name for name in found["more"] if name != "batches"]:
        remark(f"There are more {' and '.join(cut)} than these: give more of the text, or raise --limit.")
    if "batches" in found["more"]:
        remark(f"Older batches than the newest {batches:,} were not read through: raise --batches.")
    if not (found["schedules"] or found["runs"] or found["records"]):
        raise Failure(f"nothing matches {text!r}. A run is found only by the start of its reference.", Exit.NOT_FOUND)


def _print(found: Found) -> None:
    tables: list[tuple[Sequence[Item], list[Column]]] = [
        (found["schedules"], _SCHEDULES),
        (found["runs"], _RUNS),
        (found["records"], _RECORDS),
    ]
    for number, (items, columns) in enumerate(table for table in tables if table[0]):
        if number:
            print()
        print_table(items, columns)
