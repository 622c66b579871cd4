"""Who a request is from, as the gateway tells the services, and itself."""

from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal, Self, cast
from urllib.parse import quote, unquote
from uuid import UUID, uuid4

from starlette.datastructures import Headers

from duely_platform.http.headers import PARTNER_HEADER

# `operator` is the admin token's, and no key can have it.
Role = Literal["read", "report", "approve", "operate", "admin", "operator"]

# Owns the operator's idempotency keys and audit entries.
OPERATOR = UUID(int=0)

_OPERATOR_HEADER = "x-duely-operator"
_KEY_HEADER = "x-duely-key"
_KEY_NAME_HEADER = "x-duely-key-name"
_ROLE_HEADER = "x-duely-role"
_CHANGE_HEADER = "x-duely-change"


@dataclass(frozen=True)
class Caller:
    owner: UUID  # a partner, or OPERATOR
    role: Role
    # The gateway's own name for the request. X-Request-Id will not do, as a client chooses that.
    change_id: UUID
    key_id: UUID | None = None
    key_name: str | None = None

    def headers(self) -> dict[str, str]:
        who = {_OPERATOR_HEADER: "true"} if self.role == "operator" else {PARTNER_HEADER: str(self.owner)}
        key = {_KEY_HEADER: str(self.key_id or ""), _KEY_NAME_HEADER: quote(self.key_name or "")}
        return who | key | {_ROLE_HEADER: self.role, _CHANGE_HEADER: str(self.change_id)}

    @classmethod
    def of(cls, headers: Headers) -> Self | None:
        change_id = UUID(given) if (given := headers.get(_CHANGE_HEADER)) else uuid4()
        if _OPERATOR_HEADER in headers:
            return cls(OPERATOR, "operator", change_id)
        if PARTNER_HEADER not in headers:
            return None
        # A gateway that has not been upgraded yet sends no role, and knows only keys that may do everything.
        role = cast(Role, headers.get(_ROLE_HEADER, "admin"))
        key_id = UUID(key) if (key := headers.get(_KEY_HEADER)) else None
        return cls(
            UUID(headers[PARTNER_HEADER]), role, change_id, key_id, unquote(headers.get(_KEY_NAME_HEADER, "")) or None
        )


# Of the request that this task serves.
current_caller: ContextVar[Caller | None] = ContextVar("current_caller", default=None)
