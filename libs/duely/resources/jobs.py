"""`client.jobs`. A job is named by its name or its id."""

from collections.abc import Iterator, Mapping
from typing import Any, Unpack, cast

from duely._connection import Resource, route
from duely.inputs import AnyOf, Id, JobChanges, JobOptions
from duely.results import Job, JobWithSecret, PreviewedCall


class Jobs(Resource):
    def create(self, name: str, *, idempotency_key: str | None = None, **options: Unpack[JobOptions]) -> JobWithSecret:
        """Give `http` or `handler`. Keep the `signing_secret`: it is shown once."""
        return cast(JobWithSecret, self._api.create(route("jobs"), {"name": name, **options}, idempotency_key))

    def get(self, job: Id) -> Job:
        return cast(Job, self._api.get(route("jobs", job)))

    def list(self, *, owner: AnyOf[str] = None) -> Iterator[Job]:
        return self._api.pages(route("jobs"), {"owner": owner})

    def preview(self, job: Id, payload: Any = None) -> PreviewedCall:
        """The request that a run with this payload would send, with its secrets hidden. Nothing is called."""
        path = route("jobs", job, "preview")
        return cast(PreviewedCall, self._api.send("POST", path, {"payload": payload}, only_reads=True))

    def update(self, job: Id, *, if_match: str | None = None, **changes: Unpack[JobChanges]) -> Job:
        """Each field given is replaced whole. With the `etag` as `if_match`, an edit since then makes it a 412."""
        return cast(Job, self._api.edit(route("jobs", job), changes, if_match))

    def dry_run(self, fields: Mapping[str, Any], job: Id | None = None) -> dict[str, Any]:
        """Try `create` with these fields, or `update` if `job` is given. The reply's `dry_run` has the difference."""
        return self._api.dry_run("jobs", job, fields)

    def delete(self, job: Id, *, cascade: bool = False) -> None:
        """A 409 while schedules or subscriptions name it, unless `cascade` deletes them. Waiting runs are cancelled."""
        self._api.send("DELETE", route("jobs", job), query={"cascade": "true" if cascade else None})

    def pause(self, job: Id) -> Job:
        """Hold its runs, without spending attempts."""
        return cast(Job, self._api.send("POST", route("jobs", job, "pause")))

    def resume(self, job: Id, *, retry_now: bool = False) -> Job:
        """A job that is down is probed at once. `retry_now` brings forward the runs that wait for a retry."""
        body = {"retry_now": True} if retry_now else None
        return cast(Job, self._api.send("POST", route("jobs", job, "resume"), body))

    def rotate_secret(self, job: Id) -> JobWithSecret:
        """Calls are signed with the old secret too, for a day."""
        return cast(JobWithSecret, self._api.send("POST", route("jobs", job, "rotate-secret")))
