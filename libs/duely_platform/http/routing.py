"""What every route shares: strict models, exact JSON in and out, and access to its service's parts."""

import functools
from collections.abc import Callable, Coroutine
from datetime import UTC, datetime
from typing import Annotated, Any, get_args, get_origin

import msgspec
from fastapi import APIRouter, Depends, Request, Response
from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import APIRoute
from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, create_model
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from duely_platform.db.database import Database
from duely_platform.db.dry_run import current_dry_run
from duely_platform.http import dry_run
from duely_platform.http.caller import Caller, current_caller
from duely_platform.http.etags import etag_header
from duely_platform.http.lanes import in_turn, lane_of
from duely_platform.http.problems import MEDIA_TYPE, ProblemDetails, from_error, invalid
from duely_platform.http.request_body import BodyType, JsonRequest
from duely_platform.http.roles import check_role, in_words, roles_of
from duely_platform.secrets.vault import Vault


class Input(BaseModel):
    """What a client sends. An unknown field is a 422."""

    model_config = ConfigDict(extra="forbid")


def examples(*bodies: Any) -> ConfigDict:
    """A model's `model_config`. "Try it out" starts from the first, so it must work as it stands."""
    return ConfigDict(json_schema_extra={"examples": list(bodies)})


def all_optional(model: type[Input], name: str, *bodies: Any) -> type[Input]:
    """The body of a PATCH: the model's fields, none required. `model_fields_set` says which were given."""
    fields: dict[str, Any] = {
        key: (field.rebuild_annotation(), Field(default_factory=lambda: None, description=field.description))
        for key, field in model.model_fields.items()
    }
    return create_model(name, __base__=Input, __config__=examples(*bodies) if bodies else None, **fields)


def _in_utc(instant: datetime) -> datetime:
    if not 1900 <= instant.year <= 9000:
        raise ValueError("must be between the years 1900 and 9000")
    return instant.astimezone(UTC)


Instant = Annotated[AwareDatetime, AfterValidator(_in_utc)]


def encode(model: BaseModel) -> bytes:
    # pydantic cannot write JSON text through untouched; msgspec can.
    return msgspec.json.encode(model.model_dump(by_alias=True))


def respond(model: BaseModel, status: int) -> Response:
    return Response(encode(model), status, etag_header(getattr(model, "etag", None)), "application/json")


_TAGGED = {"headers": {"ETag": {"description": "The same as `etag` in the body.", "schema": {"type": "string"}}}}


def _is_list(annotation: Any) -> bool:
    return list in (get_origin(one) for one in (annotation, *get_args(annotation)))


class Route(APIRoute):
    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        @functools.wraps(endpoint)
        async def encoding(*args: Any, **kwargs: Any) -> Any:
            reply = await endpoint(*args, **kwargs)
            reply = respond(reply, status) if isinstance(reply, BaseModel) else reply
            return dry_run.answer(tried, reply) if (tried := current_dry_run.get()) else reply

        status = options.get("status_code") or 200
        super().__init__(path, encoding, **options)
        if (roles := roles_of(endpoint)) and "x-roles" not in (self.openapi_extra or {}):
            self.openapi_extra = {**(self.openapi_extra or {}), "x-roles": list(roles)}
            self.description += "" if "operator" in roles else f"\n\nFor a key with the role {in_words(roles)}."
        if "etag" in getattr(self.response_model, "model_fields", ()):
            self.responses = {status: _TAGGED, **self.responses}

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        # A task can inherit the context of its connection's last request.
        current_dry_run.set(None)
        if scope["path"].startswith(("/v1/", "/internal/")):
            current_caller.set(Caller.of(request.headers))
        # Before all else, and so before a replay, whose reply may hold a secret. A wrong method is still a 405.
        if scope["path"].startswith("/v1/") and scope["method"] in (self.methods or ()):
            check_role(current_caller.get(), roles_of(self.endpoint))
        await in_turn(lane_of(self.endpoint, request), super().handle, request, send)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        known = {parameter.alias for parameter in get_flat_params(self.dependant)}
        lists = {one.alias for one in get_flat_params(self.dependant) if _is_list(one.field_info.annotation)}
        takes_body = self.body_field or "requestBody" in (self.openapi_extra or {})
        body = BodyType(self.body_field.field_info.annotation) if self.body_field else None

        async def checked(request: Request) -> Response:
            # A mistyped filter that was ignored would match everything.
            for name, value in [*request.query_params.multi_items(), *request.path_params.items()]:
                if name not in known and name not in request.path_params:
                    raise invalid(name[:100], "unknown query parameter")
                if name not in lists and len(request.query_params.getlist(name)) > 1:
                    raise invalid(name, "may be given only once")
                if "\0" in value:
                    raise invalid(name, "may not hold a NUL character")
            try:
                if request.method == "POST" and not takes_body:
                    # A field that was ignored would make the request do something other than what was meant.
                    request = JsonRequest(request)
                    await request.refuse_fields()
                return await handle(JsonRequest(request, body) if body else request)
            except HTTPException:
                raise
            except Exception as error:
                raise from_error(error) from error

        return checked


_PROBLEM = {"content": {MEDIA_TYPE: {"schema": ProblemDetails.model_json_schema()}}}


def new_router(prefix: str, tag: str | None = None) -> APIRouter:
    """A router whose endpoints are async and return models. One without a tag stays out of the OpenAPI document."""
    return APIRouter(
        prefix=prefix,
        tags=[tag] if tag else None,
        include_in_schema=tag is not None,
        route_class=Route,
        generate_unique_id_function=lambda route: route.name,
        responses={
            "4XX": {"description": "The request was refused; `detail` names the field and the cause.", **_PROBLEM},
            "5XX": {"description": "Duely could not answer. Try again with the same Idempotency-Key.", **_PROBLEM},
        },
    )


def provided(kind: type) -> Any:
    """A dependency on the part of this type that the service was given with `Service.provide`."""

    async def find(request: Request) -> Any:
        return request.app.state.parts[kind]

    return Depends(find)


Db = Annotated[Database, provided(Database)]
OwnVault = Annotated[Vault, provided(Vault)]
