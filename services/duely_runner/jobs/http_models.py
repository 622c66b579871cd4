"""A job's `http` in the API: where its calls go, what they hold, and how their replies are read."""

from typing import Annotated, Any, Literal, Self

import msgspec
from msgspec import Raw
from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from duely_outbound.given_headers import HIDDEN, check_headers
from duely_platform.http.routing import Input
from duely_platform.json_text import NULL, JsonText, as_text
from duely_runner.jobs.store import StoredJob
from duely_runner.requests import templates
from duely_runner.requests.shape import Shape, read_shape

_LONGEST_JSON = 64 * 1024
_LONGEST_VALUE = 8000

Method = Literal["GET", "POST", "PUT", "PATCH", "DELETE"]
Url = Annotated[str, AfterValidator(templates.check_url)]
Pem = Annotated[str, Field(min_length=1, max_length=32_000)]


def _check_json(json: Raw) -> Raw:
    if len(json) > _LONGEST_JSON:
        raise ValueError(f"is {len(json):,} bytes, and the limit is 64 KiB")
    for text in templates.strings_in(as_text(json)):
        templates.names_in(text)
    return json


def _check_field(value: Raw) -> Raw:
    """Always a string, so that a number keeps its digits."""
    given = as_text(value)
    text = msgspec.json.decode(given, type=str) if given[0] == '"' else given
    if given[0] in "[{n" or len(text.encode()) > _LONGEST_VALUE:
        raise ValueError("must be text of up to 8,000 bytes, a number or a boolean; write a nested name as a[b]")
    templates.names_in(text)
    return Raw(msgspec.json.encode(text))


def _check_small(value: Raw) -> Raw:
    if len(value) > 1000:
        raise ValueError("may be at most 1,000 bytes")
    return value


def _as_stored(value: Any) -> Any:
    return Raw(msgspec.json.encode(value)) if isinstance(value, str) else value


_Name = Annotated[str, Field(min_length=1, max_length=200)]
_FormValue = Annotated[JsonText, BeforeValidator(_as_stored), AfterValidator(_check_field)]


class _Rule(Input):
    status: int | None = Field(None, strict=True, ge=200, le=599)
    where: dict[_Name, Annotated[JsonText, AfterValidator(_check_small)]] = Field(
        {}, max_length=20, description="Dotted paths into a JSON reply, and the value that each must have."
    )

    @model_validator(mode="after")
    def _matches_something(self) -> Self:
        if self.status is None and not self.where:
            raise ValueError("give status, where or both")
        return self


class OutcomeRule(_Rule):
    outcome: Literal["success", "transient", "permanent", "declined", "pending", "ambiguous"]


class CheckRule(_Rule):
    outcome: Literal["applied", "not_applied", "declined", "pending", "unknown"]


class _Call(Input):
    url: Url = Field(description="Its path and query may hold `{{…}}`.", examples=["https://shop.example/checkout"])
    method: Method = "POST"
    json_body: Annotated[JsonText, AfterValidator(_check_json)] = Field(
        default_factory=lambda: NULL, alias="json", description="The body, in place of the usual one."
    )
    form: dict[_Name, _FormValue] | None = Field(None, max_length=100, description="Likewise, as a form.")

    @model_validator(mode="after")
    def _one_body(self) -> Self:
        bodies = (self.json_body != NULL) + (self.form is not None)
        if bodies > (self.method != "GET"):
            raise ValueError("a GET has no body" if self.method == "GET" else "give json or form, and not both")
        return self


class Check(_Call):
    method: Method = "GET"
    outcomes: list[CheckRule] = Field(min_length=1, max_length=50, description="What none matches is `unknown`.")


class OAuth2(Input):
    token_url: str
    client_id: str = Field(min_length=1, max_length=2000)
    client_secret: str = Field(min_length=1, max_length=8000, description="Never returned.")
    scope: str | None = Field(None, max_length=2000)


class Tls(Input):
    ca: Pem | None = Field(None, description="Trusted beside the system's authorities.")
    cert: Pem | None = None
    key: Pem | None = Field(None, description="Never returned.")

    @model_validator(mode="after")
    def _a_pair(self) -> Self:
        if (self.cert is None) != (self.key is None):
            raise ValueError("give cert and key together")
        return self


class Http(_Call):
    headers: dict[str, str] = Field({}, max_length=50, description="Sent with each call. Values are never returned.")
    reconcile_url: Url | None = Field(None, description="Is asked whether an ambiguous attempt had its effect.")
    check: Check | None = Field(None, description="In place of `reconcile_url`, for an API that you did not write.")
    outcomes: list[OutcomeRule] = Field([], max_length=50, description="The first that matches decides.")
    oauth2: OAuth2 | None = None
    tls: Tls | None = None

    @field_validator("headers")
    @classmethod
    def _sendable(cls, headers: dict[str, str]) -> dict[str, str]:
        for name, value in check_headers(headers).items():
            try:
                templates.names_in(value)
            except ValueError:
                # Not the cause, which would quote a part of what may be a secret.
                raise ValueError(
                    f'the value of {name} has an unknown or unclosed {{{{…}}}}; {{{{"{{{{"}}}} sends two braces'
                ) from None
        return headers

    @model_validator(mode="after")
    def _agrees(self) -> Self:
        if self.check and self.reconcile_url:
            raise ValueError("give check or reconcile_url, and not both")
        if self.oauth2 and "authorization" in map(str.lower, self.headers):
            raise ValueError("give oauth2 or an Authorization header, and not both")
        if self.tls and not self.url.lower().startswith("https:"):
            raise ValueError("tls needs a url that starts with https://")
        return self

    @property
    def check_url(self) -> str | None:
        return self.check.url if self.check else self.reconcile_url

    def shape(self) -> str | None:
        """As it is stored. None if its calls are the usual ones."""
        secret = {"oauth2": {"client_secret"}, "tls": {"key"}}
        apart: Any = {"url": True, "headers": True, "reconcile_url": True, "check": {"url"}, **secret}
        text = msgspec.json.encode(self.model_dump(by_alias=True, exclude=apart)).decode()
        return None if read_shape(text) == Shape() else text

    @classmethod
    def of(cls, row: StoredJob) -> Self:
        shape = read_shape(row.shape)
        fields = _as_given(shape) | {"url": row.url, "headers": dict.fromkeys(row.header_names, HIDDEN)}
        if shape.check:
            fields["check"]["url"] = row.reconcile_url
        else:
            fields["reconcile_url"] = row.reconcile_url
        if shape.oauth2:
            fields["oauth2"]["client_secret"] = HIDDEN
        if shape.tls and shape.tls.cert:
            fields["tls"]["key"] = HIDDEN
        return cls(**fields)


def _as_given(value: Any) -> Any:
    if isinstance(value, msgspec.Struct):
        return {name: _as_given(one) for name, one in msgspec.structs.asdict(value).items()}
    return [_as_given(one) for one in value] if isinstance(value, tuple) else value
