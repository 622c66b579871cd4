"""Settings, read from DUELY_* environment variables."""

import re
from datetime import timedelta
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from duely_platform.db.url import parse_url
from duely_platform.durations import Duration

SHORTEST_SECRET = 8


class SettingsError(Exception):
    """One line that names each setting at fault."""


def _split(value: object) -> object:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def _check_secrets(values: list[str]) -> list[str]:
    if not values or any(len(value) < SHORTEST_SECRET for value in values):
        raise ValueError(f"must be a long random string (at least {SHORTEST_SECRET} characters), or a list of them")
    if not all(value.isascii() and value.isprintable() for value in values):
        raise ValueError("must be printable ASCII")
    return values


def _check_key_names(values: list[str]) -> list[str]:
    if not all(re.fullmatch(r"key-[0-9a-f]{8}", value) for value in values):
        raise ValueError("must list names such as key-0123abcd, as a service gives them when it refuses to start")
    return values


def _check_service_url(value: str) -> str:
    try:
        parts = urlsplit(value)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise ValueError("must be a URL such as http://host:port")
    return value.rstrip("/")


def _check_database_url(value: str) -> str:
    parse_url(value)
    return value


CommaList = Annotated[list[str], NoDecode, BeforeValidator(_split)]
Secrets = Annotated[CommaList, AfterValidator(_check_secrets)]
ServiceUrl = Annotated[str, AfterValidator(_check_service_url)]
DatabaseUrl = Annotated[str, AfterValidator(_check_database_url)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="DUELY_", env_ignore_empty=True, extra="ignore")

    @classmethod
    def load(cls, **given: Any) -> Self:
        """Read the environment, with `given` laid over it. Errors never repeat a value, which may be a secret."""
        try:
            return cls(**given)
        except ValidationError as error:
            raise SettingsError("; ".join(_describe(fault) for fault in error.errors())) from None


def _describe(fault: Any) -> str:
    cause = "not set" if fault["type"] == "missing" else fault["msg"].removeprefix("Value error, ")
    return f"DUELY_{str(fault['loc'][0]).upper()}: {cause}" if fault["loc"] else cause


class LogSettings(Settings):
    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)] = "info"


class ServiceSettings(Settings):
    database_url: DatabaseUrl
    internal_token: Secrets
    secret_key: Secrets
    lost_secret_keys: Annotated[CommaList, AfterValidator(_check_key_names)] = Field(default_factory=list)
    retention: Duration = timedelta(days=30)
    audit_retention: Duration = timedelta(days=400)
    lease: Duration = timedelta(seconds=30)
    restored: str | None = None

    @field_validator("retention", "audit_retention", "lease")
    @classmethod
    def _at_least_a_second(cls, value: timedelta) -> timedelta:
        if value < timedelta(seconds=1):
            raise ValueError("must be at least PT1S")
        return value
