"""One run for a person to read: its fields, then its history in order of time."""

from datetime import datetime
from typing import Any

from duely.results import RunDetails
from duely_cli.commands.output import Item, print_table
from duely_cli.commands.session import Session

_HISTORY = ("attempts", "checks", "steps", "decisions", "reports", "next_cursor")


def show_run(cli: Session, run: RunDetails) -> None:
    if run.get("next_cursor"):  # the reply to a change has only the first page of a long history
        run = cli.client.runs.get(run["id"])
    cli.show(run if cli.json else {name: value for name, value in run.items() if name not in _HISTORY})
    if not cli.json and (entries := _timeline(run)):
        print()
        print_table(entries, ["time", "what", "outcome", "took", "to", "detail"])


def _timeline(run: RunDetails) -> list[Item]:
    entries: list[Item] = []
    for kind, calls in (("attempt", run["attempts"]), ("check of attempt", run["checks"])):
        for call in calls:
            detail = call["error"] or (f"HTTP {call['status']}" if call["status"] else None)
            entry = _span(call, f"{kind} {call['attempt']}{_of_try(run, call)}", call["outcome"] or "in flight", detail)
            entries.append({**entry, "to": call["url"] or (call["handler"] and f"handler {call['handler']}")})
    for step in run["steps"]:
        entries.append(
            _span(step, f"{'once step' if step['once'] else 'step'} {step['name']}", step["state"], step["result"])
        )
    for report in run.get("reports", ()):  # a reply that is replayed from before an upgrade has none
        what = f"report on step {report['step']}" if report["step"] else "report"
        outcome = f"{report['outcome']}, final" if report["final"] else report["outcome"]
        detail = report["reason"] or report["result"]
        entries.append(_entry(report["at"], what + _of_try(run, report) + _with_key(report), outcome, detail))
    for decision in run["decisions"]:
        what = f"{decision['action']} by {decision['by']}" if decision["by"] else decision["action"]
        entries.append(_entry(decision["at"], what + _with_key(decision), decision["outcome"], decision["note"]))
    return sorted(entries, key=lambda entry: entry["at"])


def _with_key(entry: Item) -> str:
    return f" (key {entry['key_name']})" if entry.get("key_name") else ""


def _of_try(run: RunDetails, entry: Item) -> str:
    return f" (try {entry['try']})" if run.get("try", 1) > 1 else ""


def _span(span: Item, what: str, outcome: str, detail: object) -> Item:
    entry = _entry(span["started_at"], what, outcome, detail)
    if span["finished_at"]:
        entry["took"] = f"{(datetime.fromisoformat(span['finished_at']) - entry['at']).total_seconds():.2f} s"
    return entry


def _entry(instant: str, what: str, outcome: str | None, detail: object) -> dict[str, Any]:
    at = datetime.fromisoformat(instant)
    time = at.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return {"at": at, "time": time, "what": what, "outcome": outcome, "detail": detail}
