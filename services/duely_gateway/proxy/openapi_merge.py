"""Merges the services' OpenAPI documents into one."""

import re
from collections.abc import Mapping
from typing import Any

from duely_gateway.access.gate import is_for_operator
from duely_gateway.proxy.openapi_requests import let_fields_be_left_out
from duely_platform.http.problems import MEDIA_TYPE, ProblemDetails
from duely_platform.service import VERSION

Json = dict[str, Any]

_REF = "#/components/schemas/"
# FastAPI describes its own 422, which Duely never sends.
_FASTAPI_SCHEMAS = ("HTTPValidationError", "ValidationError")
_PROBLEM = ProblemDetails.model_json_schema() | {"title": "Problem"}
_SECURITY_SCHEMES = {
    "PartnerKey": {"type": "http", "scheme": "bearer", "description": "A partner's API key."},
    "AdminToken": {"type": "http", "scheme": "bearer", "description": "The operator's `DUELY_ADMIN_TOKEN`."},
}


def merge(parts: Mapping[str, Json], description: str) -> Json:
    """`parts` are by service. If two schemas differ but share a name, the later gets its service's prefix."""
    schemas: Json = {}
    paths: Json = {}
    webhooks: Json = {}
    operation_ids: set[str] = set()
    for service, original in parts.items():
        part = _renamed(original, {name: _plain_name(name) for name in _schemas(original)})
        part = _without_clashes(part, schemas, service.title())
        schemas |= _schemas(part)
        webhooks |= part.get("webhooks", {})
        paths |= part["paths"]
        for path, operations in part["paths"].items():
            for operation in operations.values():
                operation["security"] = [{"AdminToken" if is_for_operator(path) else "PartnerKey": []}]
                if operation["operationId"] in operation_ids:
                    operation["operationId"] = f"{service}_{operation['operationId']}"
                operation_ids.add(operation["operationId"])
    for operations in [*paths.values(), *webhooks.values()]:
        for operation in operations.values():
            if f"{_REF}HTTPValidationError" in str(operation.get("responses", {}).get("422")):
                del operation["responses"]["422"]
            for response in operation.get("responses", {}).values():
                if MEDIA_TYPE in response.get("content", {}):
                    response["content"][MEDIA_TYPE] = {"schema": {"$ref": f"{_REF}Problem"}}
                    schemas["Problem"] = _PROBLEM
    for operations in webhooks.values():
        for operation in operations.values():
            operation["security"] = []  # Duely's calls carry no key: their signature is among the parameters
    let_fields_be_left_out(paths, schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Duely", "version": VERSION, "description": description},
        "servers": [{"url": "/"}],
        "paths": dict(sorted(paths.items(), key=lambda item: is_for_operator(item[0]))),
        "webhooks": webhooks,
        "components": {
            "schemas": {name: schemas[name] for name in sorted(schemas) if name not in _FASTAPI_SCHEMAS},
            "securitySchemes": _SECURITY_SCHEMES,
        },
    }


def _schemas(part: Json) -> Json:
    schemas: Json = part.get("components", {}).get("schemas", {})
    return schemas


def _plain_name(name: str) -> str:
    """Client generators name classes after schemas: `Page_Job_` becomes `JobPage`, and `Retry-Input` `RetryInput`."""
    return re.sub(r"^Page_(\w+)_", r"\1Page", name).removesuffix("-Output").replace("-", "")


def _without_clashes(part: Json, taken: Json, prefix: str) -> Json:
    """Renaming a schema changes the schemas that refer to it, and those may then clash too."""
    while clashes := [name for name, schema in _schemas(part).items() if taken.get(name, schema) != schema]:
        part = _renamed(part, {name: prefix + name for name in clashes})
    return part


def _renamed(part: Json, names: Mapping[str, str]) -> Json:
    """A copy, whose schemas have these new names."""
    copy: Json = _with_refs(part, {_REF + old: _REF + new for old, new in names.items()})
    schemas = {names.get(name, name): schema for name, schema in _schemas(copy).items()}
    return copy | {"components": {"schemas": {name: schema | {"title": name} for name, schema in schemas.items()}}}


def _with_refs(value: Any, renamed: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _with_refs(item, renamed) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_refs(item, renamed) for item in value]
    return renamed.get(value, value)
