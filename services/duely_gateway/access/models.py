"""Partners and keys, as the API shows them."""

import re
from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, StrictBool

from duely.registry import NAME_PATTERN
from duely_gateway.access.store import KeyRole
from duely_platform.http.routing import Input, Instant, all_optional, examples

_GRANT = rf"{NAME_PATTERN}|\*"
_RECIPIENT = r"[A-Za-z0-9.!#$%&'*+/=?^_`{|}~-]{0,64}@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*"


def _check_recipient(entry: str) -> str:
    if not re.fullmatch(_RECIPIENT, entry):
        raise ValueError('must be an address such as "ops@acme.example", or a domain such as "@acme.example", in ASCII')
    return entry


def _check_grant(name: str) -> str:
    if not re.fullmatch(_GRANT, name):
        raise ValueError('must be "*", or up to 100 letters, digits, ".", "_" and "-", starting with a letter or digit')
    return name


Grant = Annotated[str, AfterValidator(_check_grant), Field(json_schema_extra={"pattern": f"^({_GRANT})$"})]
Name = Annotated[str, Field(min_length=1, max_length=200, description="For people to read.", examples=["Acme"])]
Handlers = Annotated[
    list[Grant],
    Field(
        # The gateway sends all the grants to a service in one header.
        max_length=200,
        description='The Python handlers that the partner may use, or `"*"` for all. `noop` and `echo` need no grant.',
        examples=[["standing-order"]],
    ),
]
Recipient = Annotated[
    str, Field(max_length=254, json_schema_extra={"pattern": f"^{_RECIPIENT}$"}), AfterValidator(_check_recipient)
]
Recipients = Annotated[
    list[Recipient],
    Field(
        # The gateway sends all the recipients to a service in one header.
        max_length=100,
        description="Where the partner may have email sent: addresses, or `@domain` for all at exactly that domain.",
        examples=[["@acme.example"]],
    ),
]
Rate = Annotated[
    Annotated[int, Field(strict=True, ge=1, le=100_000)] | None,
    Field(description="For all the partner's keys together. Null is no limit.", examples=[100]),
]
Suspended = Annotated[
    StrictBool,
    Field(description="Refuses its keys, pauses its schedules, and holds its runs and deliveries.", examples=[False]),
]
Secret = Annotated[str, Field(description="Shown only here. Send it as `Authorization: Bearer KEY`.")]


class NewPartner(Input):
    name: Name
    handlers: Handlers = []  # noqa: RUF012
    suspended: Suspended = False
    email_recipients: Recipients = []  # noqa: RUF012
    requests_per_second: Rate = None


PartnerEdit: Any = all_optional(NewPartner, "PartnerEdit", {"suspended": True})


class Partner(BaseModel):
    id: UUID
    name: Name
    handlers: Handlers
    suspended: Suspended
    email_recipients: Recipients
    requests_per_second: Rate
    created_at: datetime
    closed_at: datetime | None


class Me(Partner):
    """The partner, and the key that asks."""

    role: KeyRole
    key_id: UUID
    key_name: str | None
    key_expires_at: datetime | None
    recovery: Literal["normal", "held"] = Field(
        description="`held` after a restore: work is taken, but nobody is called until the operator resumes."
    )


class CreatedPartner(Partner):
    api_key: Secret


def _as_text(value: object) -> object:
    """A number would be read as seconds since 1970, where its sender may mean a lifetime."""
    if not isinstance(value, str):
        raise ValueError("must be a time such as 2040-01-01T00:00:00Z")
    return value


class NewKey(Input):
    model_config = examples({"name": "support", "role": "read"})

    name: str | None = Field(None, max_length=200, description="Who or what it is for. The audit log shows it.")
    role: KeyRole
    expires_at: Annotated[Instant, BeforeValidator(_as_text)] | None = Field(
        None, description="From then on it is refused. Null is never."
    )


class OperatorsNewKey(NewKey):
    role: KeyRole = "admin"


class Key(BaseModel):
    id: UUID
    name: str | None
    role: KeyRole
    last_four: str = Field(description="The key's last characters, to tell it from the others.")
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None


class CreatedKey(Key):
    api_key: Secret
