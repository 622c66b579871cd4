"""Follows a batch until it ends or waits for something, and shows where it has got to."""

from itertools import islice
from pathlib import Path

from duely.results import Batch, BatchState
from duely_cli.commands import summary_file
from duely_cli.commands.output import print_table, remark
from duely_cli.commands.progress import describe, progress
from duely_cli.commands.session import Session
from duely_cli.failure import Exit, Failure

_FIRST_ROWS = 5


def follow(cli: Session, id: str, output: Path | None, timeout: float | None, past_start: bool = False) -> None:
    """Returns only if every record succeeded. With `past_start` it also waits for a batch's `start_at`."""
    batch = _wait(cli, id, output, timeout, [] if past_start else ["scheduled"])
    if batch["state"] in ("held", "scheduled"):
        raise Failure(_show_waiting(cli, batch, {"summary": None}), Exit.STILL_RUNNING)
    _show_outcome(cli, batch, output)


def until_held(cli: Session, id: str, timeout: float | None) -> None:
    batch = _wait(cli, id, None, timeout, ["scheduled"])
    if batch["state"] in ("held", "scheduled"):
        remark(_show_waiting(cli, batch, {}))
    else:
        _show_outcome(cli, batch, None)


def _wait(cli: Session, id: str, output: Path | None, timeout: float | None, or_until: list[BatchState]) -> Batch:
    cli.resume_with("batches", "wait", id, *(["--output", output] if output else []))
    remark(f"Waiting for the batch {id}")
    with progress() as update:

        def seen(batch: Batch) -> None:
            cli.warn(batch["warnings"])
            update(describe(batch), batch["counts"]["total"] - batch["counts"]["pending"], batch["counts"]["total"])

        return cli.client.batches.wait(id, timeout, seen, or_until=or_until)


def _show_waiting(cli: Session, batch: Batch, more: dict[str, None]) -> str:
    """Prints what a person decides by, and returns what to do next."""
    id = batch["id"]
    first = list(islice(cli.client.batches.records(id), _FIRST_ROWS))
    if not cli.json:
        print_table(first, [("row", lambda record: record["row"] or record["index"]), "request"])
    cli.report({**batch, **more, "first_records": first}, describe(batch))
    if not cli.json and batch["totals"]:
        print_table(batch["totals"], ["currency", "total"])
    if batch["state"] == "scheduled":
        return f"Nothing runs until {batch['start_at']}. To wait for it: {cli.line('batches', 'wait', id)}"
    codes = dict.fromkeys(one["code"] for one in batch["warnings"])
    approve = cli.line("batches", "approve", id, *(word for code in codes for word in ("--accept", code)))
    return f"Nothing has run, and it is held until {batch['held_until']}. To approve it: {approve}"


def _show_outcome(cli: Session, batch: Batch, output: Path | None) -> None:
    id, path = batch["id"], None
    if batch["revision"]:
        with summary_file.place(output, batch["name"]) as path:
            cli.client.batches.save_summary(id, path)
    saved = f". The summary is in {path}" if path else ""
    cli.report({**batch, "summary": path and str(path)}, describe(batch) + saved)
    if not cli.json and batch["totals"] and path:
        print_table(batch["totals"], ["currency", "total", "succeeded", "failed", "needs_review"])
    if batch["counts"]["needs_review"]:
        review = cli.line("runs", "list", "--batch", id, "--state", "needs_review")
        raise Failure(f"some records need review. See: {review}", Exit.NEEDS_REVIEW)
    if batch["counts"]["failed"] and path:
        counts = batch["counts"]
        others = "were reversed" if counts["reversed"] else "were left out as repeats"
        what = "failed" if counts["failed"] > counts["duplicates"] + counts["reversed"] else others
        failures = cli.line("batches", "records", id, "--state", "failed")
        raise Failure(f"some records {what}. See: {failures}", Exit.FAILED)
    if batch["state"] != "done":
        raise Failure(f"the batch ended {batch['state']}: {batch['error'] or 'no record ran'}", Exit.FAILED)
