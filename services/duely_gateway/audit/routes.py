"""/v1/audit, and the operator's /v1/admin/audit."""

from collections.abc import AsyncIterator
from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

import msgspec
from fastapi import APIRouter, Query, Request, Response
from msgspec import Raw
from pydantic import BaseModel, Field, PlainSerializer, PlainValidator, WithJsonSchema

from duely_contracts.search import any_of
from duely_gateway.audit.log import AuditLog, position
from duely_platform.audit.entries import ListedEntry, Wanted
from duely_platform.http import csv_export
from duely_platform.http.caller import Role, current_caller
from duely_platform.http.csv_export import AS_CSV, Delimiter
from duely_platform.http.lanes import in_lane
from duely_platform.http.paging import Page, Paging
from duely_platform.http.roles import needs
from duely_platform.http.routing import Instant, new_router, provided

_CSV_ROWS = 1000
_Fields = Annotated[
    Raw, PlainValidator(lambda raw: raw), PlainSerializer(lambda raw: raw), WithJsonSchema({"type": ["object", "null"]})
]


class AuditEntry(BaseModel):
    id: UUID
    at: datetime
    action: str = Field(examples=["schedule.edit"])
    subject: UUID | None = Field(description="What was changed. Null for a change of many things.")
    key_id: UUID | None = Field(description="Null for the operator.")
    key_name: str | None
    request_id: str | None
    before: _Fields = Field(description="The fields that changed, as they were. Null for what was made or done.")
    after: _Fields = Field(description="The same, as they are. A change of many things gives their `count`.")


def _shown(entry: ListedEntry) -> AuditEntry:
    before, after = (Raw(text or "null") for text in (entry.before, _after(entry)))
    return AuditEntry(**msgspec.structs.asdict(entry) | {"before": before, "after": after})


def _after(entry: ListedEntry) -> str | None:
    if entry.count is None:
        return entry.after
    return msgspec.json.encode(
        {"count": entry.count, **msgspec.json.decode(entry.after or "{}", type=dict[str, Raw])}
    ).decode()


async def _pages(log: AuditLog, wanted: Wanted) -> AsyncIterator[csv_export.Rows]:
    has_next = True
    while has_next:
        page, has_next = await log.page(wanted)
        yield [(e.id, e.at, e.action, e.subject, e.key_id, e.key_name, e.request_id, e.before, _after(e)) for e in page]
        if page:
            wanted.before_at, wanted.before_id = position(page[-1])


def _route(path: str, tag: str, name: str, role: Role) -> APIRouter:
    router = new_router(path, tag)

    @router.get("", name=name, response_model=Page[AuditEntry], responses={200: AS_CSV})
    @needs(role)
    @in_lane(csv_export.lane_by_format)
    async def list_entries(
        request: Request,
        log: Annotated[AuditLog, provided(AuditLog)],
        paging: Paging,
        subject: Annotated[list[UUID] | None, any_of("The id of what was changed.")] = None,
        key_id: Annotated[list[UUID] | None, any_of()] = None,
        since: Annotated[Instant | None, Query(alias="from", description="At or after this.")] = None,
        until: Annotated[Instant | None, Query(description="At or before this.")] = None,
        format: Annotated[Literal["json", "csv"], Query(description="A CSV has every entry.")] = "json",
        delimiter: Delimiter = None,
    ) -> Page[AuditEntry] | Response:
        """Every change made through the API, newest first. No entry holds a secret."""
        csv_export.refuse_other_formats_options(request, format)
        caller = current_caller.get()
        assert caller, "its role has been checked"
        start = paging.newest_first() | {"limit": _CSV_ROWS if format == "csv" else paging.limit}
        wanted = Wanted(owner=caller.owner, subjects=subject, key_ids=key_id, since=since, until=until, **start)
        if format == "csv":
            return await csv_export.as_csv(
                "audit", list(AuditEntry.model_fields), _pages(log, wanted), delimiter or ","
            )
        page, has_next = await log.page(wanted)
        return paging.page_by(page, _shown, position, has_next)

    return router


of_partner = _route("/v1/audit", "Account", "list_audit", "read")
of_operator = _route("/v1/admin/audit", "Operator", "list_operator_audit", "operator")
