"""Makes one OpenAPI document of the services' own."""

from collections.abc import Mapping
from typing import Any

from duely_chassis.service import VERSION
from duely_gateway.gate import is_for_operator

Json = dict[str, Any]

_REF = "#/components/schemas/"
# FastAPI describes its own 422, which Duely never sends.
_FASTAPI_SCHEMAS = ("HTTPValidationError", "ValidationError")
_SECURITY_SCHEMES = {
    "PartnerKey": {"type": "http", "scheme": "bearer", "description": "A partner's API key."},
    "AdminToken": {"type": "http", "scheme": "bearer", "description": "The operator's `DUELY_ADMIN_TOKEN`."},
}


def merge(parts: Mapping[str, Json], description: str) -> Json:
    """`parts` are by service. Where two mean different things by one name, the later gets its service's prefix."""
    schemas: Json = {}
    paths: Json = {}
    webhooks: Json = {}
    operation_ids: set[str] = set()
    for service, original in parts.items():
        part = _without_clashes(original, schemas, service.title())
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
    return {
        "openapi": "3.1.0",
        "info": {"title": "Duely", "version": VERSION, "description": description},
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


def _without_clashes(part: Json, taken: Json, prefix: str) -> Json:
    """A copy. Renaming a schema changes those that refer to it, which may then clash in their turn."""
    while True:
        clashes = {name for name, schema in _schemas(part).items() if taken.get(name, schema) != schema}
        renamed = {_REF + name: _REF + prefix + name for name in clashes}
        part = {key: _with_refs(value, renamed) for key, value in part.items()}
        if not clashes:
            return part
        part["components"]["schemas"] = {
            prefix + name if name in clashes else name: schema for name, schema in _schemas(part).items()
        }


def _with_refs(value: Any, renamed: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _with_refs(item, renamed) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_refs(item, renamed) for item in value]
    return renamed.get(value, value)
