"""`client.partners`, `client.dead_letters` and `client.recovery`, which need the admin token."""

from collections.abc import Callable, Iterator
from typing import Literal, Unpack, cast

from duely._connection import Resource, route
from duely._polling import polls
from duely.errors import ApiError, StillRunning
from duely.inputs import Id, KeyOptions, PartnerChanges, PartnerOptions
from duely.results import CreatedKey, CreatedPartner, DeadLetter, Key, Partner, Recovery

Service = Literal["scheduler", "runner", "notifier", "batch"]


class Partners(Resource):
    def create(
        self, name: str, *, idempotency_key: str | None = None, **options: Unpack[PartnerOptions]
    ) -> CreatedPartner:
        """Keep the `api_key`: it is shown once."""
        body = {"name": name, **options}
        return cast(CreatedPartner, self._api.create(route("admin", "partners"), body, idempotency_key))

    def get(self, id: Id) -> Partner:
        return cast(Partner, self._api.get(route("admin", "partners", id)))

    def list(self) -> Iterator[Partner]:
        return self._api.pages(route("admin", "partners"))

    def update(self, id: Id, **changes: Unpack[PartnerChanges]) -> Partner:
        """Each field given is replaced whole."""
        return cast(Partner, self._api.send("PATCH", route("admin", "partners", id), changes))

    def close(self, id: Id) -> None:
        """For good: its keys, schedules, runs, batches and subscriptions end, and retention then removes its data."""
        self._api.send("DELETE", route("admin", "partners", id), safe_to_repeat=True)

    def add_key(
        self, id: Id, name: str | None = None, *, idempotency_key: str | None = None, **options: Unpack[KeyOptions]
    ) -> CreatedKey:
        """Without a `role` it is an `admin` key."""
        path = route("admin", "partners", id, "keys")
        return cast(CreatedKey, self._api.create(path, {"name": name, **options}, idempotency_key))

    def keys(self, id: Id) -> Iterator[Key]:
        """Revoked and expired ones too."""
        return self._api.pages(route("admin", "partners", id, "keys"))

    def revoke_key(self, id: Id, key_id: Id) -> None:
        self._api.send("DELETE", route("admin", "partners", id, "keys", key_id))


class DeadLetters(Resource):
    def list(self, service: Service, *, queue: str | None = None) -> Iterator[DeadLetter]:
        return self._api.pages(route("admin", service, "dead-letters"), {"queue": queue})

    def redrive(self, service: Service, id: Id, *, even_if_old: bool = False) -> DeadLetter:
        """Handle the message again. One older than the retention period may have run already."""
        path = route("admin", service, "dead-letters", id, "redrive")
        return cast(DeadLetter, self._api.send("POST", path, query={"even_if_old": even_if_old}))


class Recoveries(Resource):
    def get(self) -> Recovery:
        """Whether calls are held after a restore, what was forgotten, and what is left to do."""
        return cast(Recovery, self._api.get(route("admin", "recovery")))

    def resume(
        self,
        *,
        nothing_lost: bool = False,
        timeout: float | None = None,
        on_progress: Callable[[Recovery], object] | None = None,
    ) -> Recovery:
        """Let calls go on, once every service has caught up. After `timeout` seconds, raises StillRunning.

        `nothing_lost` says that the data was only moved, so that no run is in doubt.
        """
        path, body = route("admin", "recovery", "resume"), {"nothing_lost": nothing_lost}
        for _ in polls(timeout, self._api.waits.sleep):
            found = self.get()
            if on_progress:
                self._api.waits.call_back(on_progress, found)
            if not found["waiting_for"]:
                try:
                    return cast(Recovery, self._api.send("POST", path, body, safe_to_repeat=True))
                except ApiError as error:
                    if error.status != 409 or not (found := self.get())["waiting_for"]:
                        raise
        raise StillRunning(f"after {timeout:g} s nothing has been resumed: {'; '.join(found['waiting_for'])}")
