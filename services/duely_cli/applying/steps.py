"""Works out the one request that brings a job, schedule or subscription to what the file says, and tries it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from duely import ApiError
from duely.results import Caution
from duely_cli.applying import exporting
from duely_cli.applying.manifest import SCHEDULE, Item, Kind
from duely_cli.applying.server import UNUSED_NAME, Server
from duely_cli.applying.values import Fields, alike

_BOUNDS = ("start_at", "end_at")
_TIMING = ("recurrence", "timezone", *_BOUNDS)
# Leaving one of these out changes nothing: the default start is now, and the default of a pause would end it.
_KEPT = ("start_at", *exporting.PAUSES)
# The API only warns of these in a new schedule. But a file is applied again, perhaps after its orders have run.
_STOP_A_NEW_SCHEDULE = ("runs_now", "count_restarts")


class Refused(Exception):
    """Its text begins with the field, where there is one."""


@dataclass
class Step:
    action: Literal["create", "edit", "delete", "keep"]
    kind: Kind
    name: str
    current: Fields | None
    body: Fields = field(default_factory=dict)
    tried: Fields = field(default_factory=dict)  # the reply to its dry run
    warnings: list[Caution] = field(default_factory=list)
    to_accept: list[str] = field(default_factory=list)  # codes

    def stop_for(self, code: str, detail: str) -> None:
        self.warnings.append({"code": code, "detail": detail})
        self.to_accept.append(code)


@dataclass
class Planner:
    server: Server
    item: Item
    assume_job: bool

    def create(self, was_deleted: bool) -> Step:
        self._check(self.item.fields, None)
        tried = self._try(self.item.fields, None)
        step = Step("create", self.item.kind, self.item.name, None, self.item.fields, tried, tried.get("warnings", []))
        step.to_accept = [one["code"] for one in step.warnings if one["code"] in _STOP_A_NEW_SCHEDULE]
        if was_deleted:
            step.stop_for("was_deleted", "It has been deleted, and would start again with none of its orders counted.")
        return step

    def edit(self, current: Fields, has_other_job: bool) -> Step:
        """`has_other_job`: the job's name is the same, but now belongs to another job."""
        step = Step("keep", self.item.kind, self.item.name, current, self._differing(current))
        if has_other_job:
            step.body["job"] = self.item.fields["job"]
        self._keep_paused(step.body, current)
        if not step.body:
            return step
        try:
            step.tried = self._try(step.body, current)
        except ApiError as error:
            if error.status != 409 or not error.warnings:
                raise
            step.to_accept = [one["code"] for one in error.warnings if f'"{one["code"]}"' in error.detail]
            step.body["accept"] = list(step.to_accept)
            step.tried = self._try(step.body, current)
        if step.tried["dry_run"]["after"] or has_other_job:
            step.action, step.warnings = "edit", step.tried.get("warnings", [])
        if step.action == "edit" and step.kind == SCHEDULE:
            self._check_bounds(step.tried)
            if current["state"] == "done" != step.tried["state"]:
                step.stop_for("was_done", "It is done, and this would give it more orders.")
        return step

    def _differing(self, current: Fields) -> Fields:
        """What is not plainly the same. Only the server can tell `60` from `PT1M`, or one secret from another."""
        server, kind = self.server, self.item.kind
        if current["owner"] not in (None, self.item.fields.get("owner")):
            raise Refused(
                f"owner: it belongs to {current['owner']!r}; to hand it over, first edit its owner in the API"
            )
        given = exporting.restored(dict(self.item.fields), exporting.written(server, kind, current), current)
        # All of `current`, if the item is just what an export would have.
        given = {name: given[name] for name in self.item.fields}
        self._check(given, current)
        editable = server.editable(kind)
        left_out = [name for name in server.fields(kind) if name in current and name not in (*given, *_KEPT)]
        defaults = server.defaults(kind, given)
        wanted = given | {name: defaults.get(name) for name in left_out if name in editable}
        body = {k: v for k, v in wanted.items() if v is not ... and not (k in current and alike(v, current[k]))}
        for name in body.keys() - editable.keys():
            raise Refused(f"{name}: can be given only when the {kind.noun} is made, and is {current.get(name)}")
        if body.keys() & _TIMING:
            # They are read together: a bound that was not sent would follow a new zone, and differ the next time.
            body |= {name: given[name] for name in _TIMING if name in given}
        return {name: value for name, value in body.items() if value is not None or name not in _KEPT}

    def _check(self, given: Fields, current: Fields | None) -> None:
        kind = self.item.kind
        known = self.server.fields(kind)
        for name in given:
            if name not in known:
                raise Refused(f"{name[:100]}: unknown field")
        for name in self.server.required(kind):
            if name not in given:
                raise Refused(f"{name}: is required")
        for path in exporting.unknown_secrets(kind, given, current):
            raise Refused(f"{path}: Duely has no value for `(hidden)` to stand for; give the value, as ${{NAME}}")

    def _keep_paused(self, body: Fields, current: Fields) -> None:
        """A file may pause, or make a pause longer. It never ends one, or brings its end forward."""
        for name, running in (("paused", False), ("enabled", True)):
            if body.get(name) is running:
                del body[name]
        if "paused_until" in body and current["state"] != "active":
            until = current["paused_until"]
            new = until and self._try({"paused_until": body["paused_until"]}, current)["paused_until"]
            if not new or datetime.fromisoformat(new) <= datetime.fromisoformat(until):
                del body["paused_until"]

    def _check_bounds(self, tried: Fields) -> None:
        """An edit moves a bound to keep the same orders within it. The next apply would move it back, and lose one."""
        given = self.item.fields
        moved = [name for name in _BOUNDS if given.get(name) and name in tried["dry_run"]["after"]]
        if not moved or "at" in tried["recurrence"]:
            return
        for name in moved:
            # With a rule that fires at any time, the reply is the bound as the file means it.
            asked = {
                "job": UNUSED_NAME,
                "recurrence": {"every": "PT1S"},
                "timezone": tried["timezone"],
                name: given[name],
            }
            try:
                meant = self.server.dry_run(SCHEDULE, asked, assume_job=True)[name]
            except ApiError as error:
                if error.status != 422:
                    raise
                continue  # an end that is past
            if meant != tried[name]:
                cause = "the new time would move an order across it"
                raise Refused(f"{name}: {cause}; to keep the same orders, write {tried[name]}")

    def _try(self, body: Fields, current: Fields | None) -> Fields:
        return self.server.dry_run(self.item.kind, body, current, self.assume_job)
