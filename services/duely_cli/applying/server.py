"""What apply and export ask of Duely. The fields come from its OpenAPI document, and the defaults from dry runs."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any
from uuid import uuid4

from duely import ApiError, Client
from duely_cli.applying.manifest import JOB, KINDS, SCHEDULE, Kind
from duely_cli.applying.values import Fields, decode
from duely_cli.failure import Exit, Failure

# So that a query stays within its limit, however the names are encoded.
_NAMES_AT_ONCE = 5
_UNFINISHED = ["scheduled", "started", "waiting", "retrying", "reconciling", "needs_review"]
UNUSED_NAME = f"defaults-{uuid4()}"


class Server:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._defaults: dict[str, Fields] = {}

    def listed(self, kind: Kind, **filters: Any) -> Iterator[Fields]:
        return self._items(f"/v1/{kind.plural}", filters)

    def unfinished_runs(self, job_id: str) -> Iterator[Fields]:
        return self._items("/v1/runs", {"job": job_id, "state": _UNFINISHED})

    def _items(self, path: str, filters: Fields) -> Iterator[Fields]:
        query = {**filters, "limit": 1000}
        while True:
            page = self._send("GET", path, query=query, only_reads=True)
            yield from page["items"]
            if not page["next_cursor"]:
                return
            query["cursor"] = page["next_cursor"]

    def schedules_named(self, names: list[str]) -> Iterator[Fields]:
        """Deleted ones too. A partner may have millions of others."""
        for at in range(0, len(names), _NAMES_AT_ONCE):
            states = ["active", "paused", "done", "deleted"]
            yield from self.listed(SCHEDULE, external_id=names[at : at + _NAMES_AT_ONCE], state=states)

    def get(self, kind: Kind, id: str) -> Fields:
        return dict(self._send("GET", f"/v1/{kind.plural}/{id}", only_reads=True))

    def dry_run(self, kind: Kind, body: Fields, current: Fields | None = None, assume_job: bool = False) -> Fields:
        query = {"dry_run": "true", "assume_job": "true" if assume_job else None}
        return self._save(kind, body, current, query=query, only_reads=True)

    def save(self, kind: Kind, body: Fields, current: Fields | None) -> Fields:
        return self._save(kind, body, current, key=None if current else str(uuid4()))

    def delete(self, kind: Kind, id: str) -> None:
        self._send("DELETE", f"/v1/{kind.plural}/{id}")

    def fields(self, kind: Kind) -> Fields:
        """The schema of each field that one can be made with."""
        return self.properties(self._new(kind))

    def required(self, kind: Kind) -> list[str]:
        return list(self._new(kind).get("required", ()))

    def editable(self, kind: Kind) -> Fields:
        paths = self._document["paths"]
        own = next(path for path in paths if path.startswith(f"/v1/{kind.plural}/") and "patch" in paths[path])
        return self.properties(self._body(paths[own]["patch"]))

    def properties(self, schema: Fields) -> Fields:
        """Of an object, or of a list's objects. It is empty for a payload, whose members are the user's own."""
        schema = self._resolved(schema)
        inner = [*schema.get("anyOf", ()), *schema.get("oneOf", ()), *filter(None, [schema.get("items")])]
        return dict(schema.get("properties", {})) | {k: v for one in inner for k, v in self.properties(one).items()}

    def defaults(self, kind: Kind, given: Fields) -> Fields:
        """What the fields that are left out would be, where that is not null. `...` stands for what it is now."""
        if kind == JOB:
            return self._least(JOB, {"name": UNUSED_NAME, "handler": "echo"})
        if kind != SCHEDULE:
            return {}
        try:
            return self._least(SCHEDULE, {"job": UNUSED_NAME, "recurrence": given["recurrence"]})
        except ApiError as error:
            if error.status != 422:
                raise
            # The rule has run out, or is wrong. `on_missed` alone depends on it, and then stays as it is.
            return self._least(SCHEDULE, {"job": UNUSED_NAME, "recurrence": {"every": "P1D"}}) | {"on_missed": ...}

    def _least(self, kind: Kind, body: Fields) -> Fields:
        if (key := repr(body)) not in self._defaults:
            made = self.dry_run(kind, body, assume_job=kind != JOB)
            self._defaults[key] = {name: value for name, value in made.items() if name not in body}
        return self._defaults[key]

    @cached_property
    def _document(self) -> Fields:
        document = dict(self._send("GET", "/openapi.json", only_reads=True))
        # It leaves out the routes of a service that is down.
        if missing := [kind.plural for kind in KINDS if f"/v1/{kind.plural}" not in document["paths"]]:
            raise Failure(f"the service that has the {missing[0]} is not answering; try again shortly", Exit.UNKNOWN)
        return document

    def _new(self, kind: Kind) -> Fields:
        return self._body(self._document["paths"][f"/v1/{kind.plural}"]["post"])

    def _body(self, operation: Fields) -> Fields:
        return self._resolved(operation["requestBody"]["content"]["application/json"]["schema"])

    def _resolved(self, schema: Fields) -> Fields:
        name = schema.get("$ref", "").rpartition("/")[2]
        return self._document["components"]["schemas"][name] if name else schema

    def _save(self, kind: Kind, body: Fields, current: Fields | None, **options: Any) -> Fields:
        if current is None:
            return dict(self._send("POST", f"/v1/{kind.plural}", body, **options))
        return dict(
            self._send("PATCH", f"/v1/{kind.plural}/{current['id']}", body, if_match=current["etag"], **options)
        )

    def _send(self, method: str, path: str, body: Fields | None = None, **options: Any) -> Any:
        # The client's own methods would turn 1e3 into 1E+3.
        return self._client._api.send(method, path, body, read=lambda reply: decode(reply.read() or b"null"), **options)
