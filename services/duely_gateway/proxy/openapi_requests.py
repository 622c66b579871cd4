"""Describes request bodies so that a generated client sends only the fields that its user sets."""

import json
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]


def let_fields_be_left_out(paths: Json, schemas: Json) -> None:
    """Changes every schema that a request can hold, in place. A field that an edit leaves out keeps its value."""
    bodies = [operation.get("requestBody") for operations in paths.values() for operation in operations.values()]
    for schema in list(_objects(bodies, schemas, set())):
        for name, field in schema["properties"].items():
            if name in schema.get("required", ()):
                continue
            # Without this, oapi-codegen sends null for a field that is not set, and null clears it.
            field["x-omitempty"] = True
            # openapi-typescript makes a field with a default required, and other generators send the default.
            if "default" in field:
                _show_default(field, field.pop("default"))


def _show_default(field: Json, default: Any) -> None:
    field["description"] = f"{field.get('description', '')} The default is `{json.dumps(default)}`.".lstrip()
    # "Try it out" starts from the first example, and would otherwise set every flag to true.
    field["examples"] = [default, *(one for one in field.get("examples", ()) if one != default)]


def _objects(value: Any, schemas: Json, entered: set[str]) -> Iterator[Json]:
    """Each schema with properties that `value` holds or refers to."""
    if isinstance(value, list):
        for item in value:
            yield from _objects(item, schemas, entered)
    elif isinstance(value, dict):
        if (reference := value.get("$ref")) and reference not in entered:
            entered.add(reference)
            yield from _objects(schemas[reference.rpartition("/")[2]], schemas, entered)
        if "properties" in value:
            yield value
        # These hold data, which may look like a schema: a job's `payload_schema` is one.
        inner = [item for key, item in value.items() if key not in ("properties", "default", "examples")]
        yield from _objects([*inner, *value.get("properties", {}).values()], schemas, entered)
