"""The partner that is calling, with what the operator has granted it."""

from dataclasses import dataclass
from typing import Annotated
from uuid import UUID

from fastapi import Depends, Request

from duely_platform.http.caller import Role, current_caller

HANDLERS_HEADER = "x-duely-handlers"
RECIPIENTS_HEADER = "x-duely-recipients"


@dataclass(frozen=True)
class Identity:
    id: UUID
    handlers: tuple[str, ...] = ()
    key_id: UUID | None = None
    email_recipients: tuple[str, ...] = ()
    key_name: str | None = None
    role: Role = "read"

    def may_use(self, handler: str) -> bool:
        return "*" in self.handlers or handler in self.handlers

    def may_email(self, address: str) -> bool:
        """Whether the operator allowed this address, or its very domain. Case does not count."""
        local, _, domain = address.lower().partition("@")
        allowed = {entry.lower() for entry in self.email_recipients}
        return bool(local) and address.isascii() and not allowed.isdisjoint({f"{local}@{domain}", f"@{domain}"})


async def _partner(request: Request) -> Identity:
    caller = current_caller.get()
    assert caller, "its role has been checked"
    handlers, recipients = (
        tuple(filter(None, request.headers.get(name, "").split(","))) for name in (HANDLERS_HEADER, RECIPIENTS_HEADER)
    )
    return Identity(caller.owner, handlers, caller.key_id, recipients, caller.key_name, caller.role)


Partner = Annotated[Identity, Depends(_partner)]
