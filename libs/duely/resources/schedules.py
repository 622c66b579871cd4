"""`client.schedules`."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from typing import Any, Unpack, cast

from duely._connection import Resource, route
from duely.inputs import (
    AnyOf,
    Id,
    ImportOptions,
    LabelFilter,
    NewSchedule,
    OnConflict,
    Override,
    PreviewOptions,
    Recurrence,
    ScheduleChanges,
    ScheduleOptions,
    Time,
)
from duely.results import (
    EditPreview,
    Imported,
    LastState,
    PastOccurrence,
    Preview,
    Schedule,
    ScheduleState,
    ScheduleTotals,
    Times,
    Upcoming,
)


class Schedules(Resource):
    def create(
        self, job: Id, recurrence: Recurrence, *, idempotency_key: str | None = None, **options: Unpack[ScheduleOptions]
    ) -> Schedule:
        body = _spelt({"job": job, "recurrence": recurrence, **options})
        return cast(Schedule, self._api.create(route("schedules"), body, idempotency_key))

    def import_many(
        self,
        schedules: Iterable[NewSchedule],
        *,
        on_conflict: OnConflict = "error",
        idempotency_key: str | None = None,
        **options: Unpack[ImportOptions],
    ) -> Imported:
        """Up to 1,000, all or none. `skip` passes over known `external_id`s, and `update` edits them."""
        body = {"schedules": [_spelt(one) for one in schedules], "on_conflict": on_conflict, **options}
        return cast(Imported, self._api.create(route("schedules", "bulk"), body, idempotency_key))

    def create_many(
        self,
        schedules: Iterable[NewSchedule],
        *,
        on_conflict: OnConflict = "error",
        idempotency_key: str | None = None,
        **options: Unpack[ImportOptions],
    ) -> list[Schedule]:
        """The `items` of `import_many`: those that were made or updated."""
        return self.import_many(schedules, on_conflict=on_conflict, idempotency_key=idempotency_key, **options)["items"]

    def preview_timing(self, recurrence: Recurrence, **options: Unpack[PreviewOptions]) -> Preview:
        """The times that a rule gives, the rule in words, and its warnings. Nothing is stored."""
        body = _spelt({"recurrence": recurrence, **options})
        return cast(Preview, self._api.send("POST", route("schedules", "preview"), body, only_reads=True))

    def preview(self, recurrence: Recurrence, **options: Unpack[PreviewOptions]) -> list[Times]:
        """The `items` of `preview_timing`."""
        return self.preview_timing(recurrence, **options)["items"]

    def preview_update(self, id: Id, *, count: int = 10, **changes: Unpack[ScheduleChanges]) -> EditPreview:
        """What would run after `update` with these changes, and its warnings. Nothing is changed."""
        body = _spelt({**changes, "count": count})
        return cast(EditPreview, self._api.send("POST", route("schedules", id, "preview"), body, only_reads=True))

    def backfill(self, id: Id, *, since: Time, until: Time, dry_run: bool = False) -> list[PastOccurrence]:
        """Run the past occurrences in a range, other than those that ran or that an override skipped."""
        body = {"from": since, "until": until, "dry_run": dry_run}
        return list(self._api.send("POST", route("schedules", id, "backfill"), body, only_reads=dry_run)["items"])

    def get(self, id: Id) -> Schedule:
        return cast(Schedule, self._api.get(route("schedules", id)))

    def list(
        self,
        *,
        job: AnyOf[Id] = None,
        state: AnyOf[ScheduleState] = None,
        external_id: AnyOf[str] = None,
        label: LabelFilter = None,
        q: str | None = None,
        owner: AnyOf[str] = None,
        last_state: AnyOf[LastState] = None,
        overdue: bool | None = None,
    ) -> Iterator[Schedule]:
        """Deleted ones are listed with that `state`, or for a `q` with no `state`."""
        where = {"job": job, "state": state, "external_id": external_id, "label": label, "q": q, "owner": owner}
        return self._api.pages(route("schedules"), {**where, "last_state": last_state, "overdue": overdue})

    def totals(
        self,
        *,
        job: AnyOf[Id] = None,
        state: AnyOf[ScheduleState] = None,
        external_id: AnyOf[str] = None,
        label: LabelFilter = None,
        q: str | None = None,
        owner: AnyOf[str] = None,
        last_state: AnyOf[LastState] = None,
        overdue: bool | None = None,
    ) -> ScheduleTotals:
        """How many `list` would give, up to 10,000."""
        where = {"job": job, "state": state, "external_id": external_id, "label": label, "q": q, "owner": owner}
        found = self._api.get(route("schedules", "totals"), {**where, "last_state": last_state, "overdue": overdue})
        return cast(ScheduleTotals, found)

    def update(self, id: Id, *, if_match: str | None = None, **changes: Unpack[ScheduleChanges]) -> Schedule:
        """Each field given is replaced whole. With the `etag` as `if_match`, an edit since then makes it a 412."""
        return cast(Schedule, self._api.edit(route("schedules", id), _spelt(changes), if_match))

    def dry_run(self, fields: Mapping[str, Any], id: Id | None = None, *, assume_job: bool = False) -> dict[str, Any]:
        """Try `create` with these fields, or `update` if `id` is given. The reply's `dry_run` has the difference."""
        return self._api.dry_run("schedules", id, _spelt(fields), assume_job)

    def delete(self, id: Id) -> None:
        """Its waiting runs are cancelled. Its history stays."""
        self._api.send("DELETE", route("schedules", id))

    def pause(self, id: Id, *, since: Time | None = None, until: Time | None = None) -> Schedule:
        """Times that pass meanwhile do not run later. `since` books the pause ahead."""
        body = {"from": since, "until": until}
        return cast(Schedule, self._api.send("POST", route("schedules", id, "pause"), body))

    def call_off_pause(self, id: Id, since: Time) -> None:
        """Call off the booked pause that starts then, and keep the others."""
        self._api.send("DELETE", route("schedules", id, "pauses", since))

    def resume(self, id: Id) -> Schedule:
        """Also calls off every pause that is booked."""
        return cast(Schedule, self._api.send("POST", route("schedules", id, "resume")))

    def trigger(self, id: Id, *, idempotency_key: str | None = None) -> PastOccurrence:
        """One extra run, now."""
        return cast(PastOccurrence, self._api.create(route("schedules", id, "trigger"), None, idempotency_key))

    def upcoming(self, id: Id, *, skipped: bool = False, paused: bool = False) -> Iterator[Upcoming]:
        """What is to come, which may have no end: take what you need with `itertools.islice`."""
        return self._api.pages(route("schedules", id, "upcoming"), {"skipped": skipped, "paused": paused})

    def occurrences(self, id: Id) -> Iterator[PastOccurrence]:
        """The past, latest first."""
        return self._api.pages(route("schedules", id, "occurrences"))

    def override(self, id: Id, nominal_at: Time, **changes: Unpack[Override]) -> Upcoming:
        """Move one occurrence, or give it another payload."""
        return cast(Upcoming, self._api.send("PUT", route("schedules", id, "overrides", nominal_at), changes))

    def skip(self, id: Id, nominal_at: Time) -> Upcoming:
        return cast(Upcoming, self._api.send("PUT", route("schedules", id, "overrides", nominal_at), {"skip": True}))

    def remove_override(self, id: Id, nominal_at: Time) -> None:
        """Undo `override` or `skip`. If the occurrence's own time has passed meanwhile, it runs now."""
        self._api.send("DELETE", route("schedules", id, "overrides", nominal_at))


def _spelt(fields: Mapping[str, Any]) -> Mapping[str, Any]:
    """36 hours would be encoded as a day and 12 hours, and `every` refuses to mix the calendar with elapsed time."""
    match fields:
        case {"recurrence": {"every": timedelta() as step}} if step.seconds:
            return {**fields, "recurrence": {**fields["recurrence"], "every": step.total_seconds()}}
    return fields
