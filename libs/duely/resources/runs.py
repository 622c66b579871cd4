"""`client.runs`."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, Unpack, cast

from duely._connection import Resource, route, with_from
from duely.errors import DuelyError
from duely.inputs import (
    AnyOf,
    HeartbeatOptions,
    Id,
    Remark,
    ReportOptions,
    Resolution,
    RetryOptions,
    RunFilter,
    RunOptions,
    RunResolution,
    SeenRun,
    Time,
)
from duely.results import (
    Changed,
    Heard,
    Reported,
    ReportedOutcome,
    ResolvedItem,
    RunActions,
    RunAndActions,
    RunAndPayload,
    RunDetails,
    RunSummary,
    RunTotals,
    Series,
    Stats,
)


class Runs(Resource):
    def create(
        self, job: Id, payload: Any = None, *, idempotency_key: str | None = None, **options: Unpack[RunOptions]
    ) -> RunDetails:
        """Run a job once, now. `external_id` is a reference to find it by, and does not stop a second run."""
        body = {"job": job, "payload": payload, **options}
        return cast(RunDetails, self._api.create(route("runs"), body, idempotency_key))

    def get(self, id: Id) -> RunDetails:
        """With all of its history, which the server gives in pages if it is long."""
        run = self._api.get(route("runs", id))
        while run["next_cursor"]:
            earlier, run = run, self._api.get(route("runs", id), {"cursor": run["next_cursor"]})
            run |= {name: earlier[name] + run[name] for name in ("attempts", "checks", "decisions", "steps", "reports")}
        return cast(RunDetails, run)

    def list(self, **where: Unpack[RunFilter]) -> Iterator[RunSummary]:
        """The latest due first."""
        return self._api.pages(route("runs"), with_from(where))

    def list_with_payloads(self, **where: Unpack[RunFilter]) -> Iterator[RunAndPayload]:
        return self._api.pages(route("runs"), {**with_from(where), "include": "payload"})

    def list_with_actions(self, **where: Unpack[RunFilter]) -> Iterator[RunAndActions]:
        return self._api.pages(route("runs"), {**with_from(where), "include": "actions"})

    def actions(self, id: Id) -> RunActions:
        """What this key could do to the run now, with its amount and its job's state."""
        return cast(RunActions, self._api.get(route("runs", id, "actions")))

    def totals(self, **where: Unpack[RunFilter]) -> RunTotals:
        """How many of the latest 10,000 that match, and how much, for each job, state and cause."""
        return cast(RunTotals, self._api.get(route("runs", "totals"), with_from(where)))

    def export(
        self, path: str | os.PathLike[str], *, delimiter: Literal[",", ";"] = ",", **where: Unpack[RunFilter]
    ) -> Path:
        """Save every run that matches as CSV. `path` is replaced only once all of it has come."""
        return self._api.download(route("runs"), {**with_from(where), "format": "csv", "delimiter": delimiter}, path)

    def stats(self, **where: Unpack[RunFilter]) -> Stats:
        """How many runs are in each state. With `more`, only the latest were counted."""
        return cast(Stats, self._api.get(route("runs", "stats"), with_from(where)))

    def series(
        self, *, job: AnyOf[Id] = None, since: Time | None = None, until: Time | None = None, step: str | int = "PT1H"
    ) -> Series:
        """How many runs were due in each `step`, and how late they started. The default is the last 24 hours."""
        query = {"job": job, "from": since, "until": until, "step": step}
        return cast(Series, self._api.get(route("runs", "series"), query))

    def report(
        self, id: Id, outcome: ReportedOutcome, *, try_number: int | None = None, **more: Unpack[ReportOptions]
    ) -> Reported:
        """Give the provider's word on a try. `try_number` is the call's `try`, and is needed once there are several."""
        body = {"outcome": outcome, "try": try_number, **more}
        return cast(Reported, self._api.send("POST", route("runs", id, "report"), body, safe_to_repeat=True))

    def heartbeat(self, id: Id, **more: Unpack[HeartbeatOptions]) -> Heard:
        """Say that the work goes on. If the reply has `cancelling`, stop; report `declined` if it had no effect."""
        return cast(Heard, self._api.send("POST", route("runs", id, "heartbeat"), more, safe_to_repeat=True))

    def resolve(self, id: Id, outcome: Literal["applied", "not_applied"], **more: Unpack[Resolution]) -> RunDetails:
        """Say whether a run that needs review had its effect. With `retry`, one that had not is tried again."""
        return cast(RunDetails, self._api.send("POST", route("runs", id, "resolve"), {"outcome": outcome, **more}))

    def resolve_many(self, items: Sequence[RunResolution], *, by: str | None = None) -> Sequence[ResolvedItem]:
        """Up to 1,000, each on its own. A refusal is not raised: look at each result's `status`, in the same order."""
        reply = self._api.send("POST", route("runs", "resolve"), {"items": items, "by": by})
        return cast(Sequence[ResolvedItem], reply["items"])

    def decide_many(
        self, action: Literal["retry", "reconcile", "cancel"], items: Sequence[SeenRun], **remark: Unpack[Remark]
    ) -> Sequence[ResolvedItem]:
        """Up to 1,000, each on its own. As with `resolve_many`, a refusal is not raised."""
        reply = self._api.send("POST", route("runs", "decide"), {"action": action, "items": items, **remark})
        return cast(Sequence[ResolvedItem], reply["items"])

    def retry(self, id: Id, **more: Unpack[RetryOptions]) -> RunDetails:
        """Give a failed run a fresh allowance of attempts, or bring forward one that waits for a retry or a next try.

        A `payload` other than None replaces the run's, and makes a new try.
        """
        return cast(RunDetails, self._api.send("POST", route("runs", id, "retry"), more))

    def reconcile(self, id: Id, **remark: Unpack[Remark]) -> RunDetails:
        """Ask the check now, about a run that needs review or is waiting."""
        return cast(RunDetails, self._api.send("POST", route("runs", id, "reconcile"), remark))

    def cancel(self, id: Id, **remark: Unpack[Remark]) -> RunDetails:
        """A run in flight gets no further attempt, and its outcome is still recorded. One in doubt needs review."""
        return cast(RunDetails, self._api.send("POST", route("runs", id, "cancel"), remark))

    def retry_matching(self, **where: Unpack[RunFilter]) -> Changed:
        return self._change_matching("retry", where)

    def reconcile_matching(self, **where: Unpack[RunFilter]) -> Changed:
        return self._change_matching("reconcile", where)

    def cancel_matching(self, **where: Unpack[RunFilter]) -> Changed:
        return self._change_matching("cancel", where)

    def _change_matching(self, action: str, where: RunFilter) -> Changed:
        # As with `external_id=order["external_id"]`, for an order that has none.
        if unset := [name for name, value in where.items() if value is None]:
            raise DuelyError(f"{unset[0]}: is None, which would match every run; leave it out if you mean that")
        if "q" in where and not str(where["q"]).strip():
            raise DuelyError("q: is empty, which would match every run; leave it out if you mean that")
        return cast(Changed, self._api.send("POST", route("runs", action), query=with_from(where)))
