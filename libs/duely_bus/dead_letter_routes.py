"""The operator's routes for one service's dead letters."""

import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from fastapi import APIRouter
from pydantic import BaseModel

from duely_bus import outbox
from duely_bus.dead_letters import OUTBOX, StoredLetter, TakenLetter, page, take
from duely_bus.inbox import Inbox
from duely_bus.transport import LARGEST_MESSAGE
from duely_platform.audit import entries as audit
from duely_platform.db.database import Transaction
from duely_platform.db.errors import is_fault
from duely_platform.error_text import describe
from duely_platform.http.paging import Page, Paging
from duely_platform.http.problems import Problem, not_found
from duely_platform.http.roles import needs
from duely_platform.http.routing import Db, new_router
from duely_platform.service import Service

Revive = Callable[[Transaction, Any], Awaitable[None]]


class DeadLetter(BaseModel):
    id: UUID
    queue: str
    topic: str
    key: str
    message: str
    error: str
    created_at: datetime


def _letter(row: StoredLetter) -> DeadLetter:
    return DeadLetter(
        id=row.id,
        queue=row.queue,
        topic=row.topic,
        key=row.key.decode(errors="replace"),
        message=row.value.decode(errors="replace"),
        error=row.error,
        created_at=row.created_at,
    )


def dead_letter_routes(owner: Service, inboxes: Mapping[str, Inbox[Any]], revive: Mapping[str, Revive]) -> APIRouter:
    service = owner.name
    router = new_router(f"/v1/admin/{service}/dead-letters", "Operator")

    @router.get("", name=f"list_{service}_dead_letters", response_model=Page[DeadLetter])
    @needs("operator")
    async def list_dead_letters(db: Db, paging: Paging, queue: str | None = None) -> Page[DeadLetter]:
        """Messages that this service could not handle, newest first."""
        return paging.sized_page(await page(db, queue=queue, **paging.newest_first()), _letter)

    @router.post("/{id}/redrive", name=f"redrive_{service}_dead_letter")
    @needs("operator")
    async def redrive_dead_letter(db: Db, id: UUID, even_if_old: bool = False) -> DeadLetter:
        """Handle the message again. If that fails too, the letter stays and the reply is a 409 with the cause."""
        async with db.transaction() as tx:
            row = await take(tx, id=id)
            if row is None:
                raise not_found("dead letter", id)
            if not even_if_old and await is_old(tx, row):
                why = "it is older than the retention period, so Duely cannot tell whether it has already run"
                raise Problem(409, f"{why}; if you can, add even_if_old=true (in the command, --even-if-old)")
            try:
                await redrive(tx, row)
            except Exception as error:
                if not is_fault(error):
                    raise
                raise Problem(409, f"the message still cannot be handled: {describe(error)}") from error
            await audit.record(tx, "dead_letter.redrive", id, after={"service": service, "queue": row.queue})
        return _letter(row)

    async def is_old(tx: Transaction, row: TakenLetter) -> bool:
        retention, inbox = owner.settings.retention, inboxes.get(row.queue)
        written_at = time.time() - row.age.total_seconds()
        return written_at < await inbox.oldest(tx, retention) if inbox else row.age > retention

    async def redrive(tx: Transaction, row: StoredLetter) -> None:
        if row.queue == OUTBOX:
            if len(row.value) > LARGEST_MESSAGE:
                raise ValueError("it is too large to send")
            await outbox.send_encoded(tx, row.topic, [(row.key, row.value)])
            return
        inbox = inboxes[row.queue]
        body = inbox.decode(row.value)
        if inbox.queue in revive:
            await revive[inbox.queue](tx, body)
        left: Sequence[Any] = [body]
        while left:
            left = await inbox.apply(tx, left)

    return router
