"""`client.keys` and `client.audit`."""

import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Literal, Unpack, cast

from duely._connection import Connection, Resource, route, with_from
from duely.inputs import AuditFilter, Id
from duely.results import AuditEntry, CreatedKey, Key, Role


class Keys(Resource):
    def create(
        self,
        role: Role,
        *,
        name: str | None = None,
        expires_at: str | datetime | None = None,
        idempotency_key: str | None = None,
    ) -> CreatedKey:
        """Keep the `api_key`: it is shown once."""
        body = {"role": role, "name": name, "expires_at": expires_at}
        return cast(CreatedKey, self._api.create(route("keys"), body, idempotency_key))

    def list(self) -> Iterator[Key]:
        """Revoked and expired ones too."""
        return self._api.pages(route("keys"))

    def revoke(self, id: Id) -> None:
        """A 409 for an `admin` key, unless another lasts at least as long."""
        self._api.send("DELETE", route("keys", id))


class Audit(Resource):
    def __init__(self, connection: Connection, path: str) -> None:
        super().__init__(connection)
        self._path = path

    def list(self, **where: Unpack[AuditFilter]) -> Iterator[AuditEntry]:
        """The changes that were made through the API, newest first."""
        return self._api.pages(self._path, with_from(where))

    def export(
        self, path: str | os.PathLike[str], *, delimiter: Literal[",", ";"] = ",", **where: Unpack[AuditFilter]
    ) -> Path:
        """Save every entry that matches as CSV. `path` is replaced only once all of it has come."""
        return self._api.download(self._path, {**with_from(where), "format": "csv", "delimiter": delimiter}, path)
