"""The fields of an OpenAPI document or a JSON Schema, named by their paths and never by the names of schemas."""

import json


def fields(schema, document, name, is_input, _entered=()):
    """Yields (name, traits). An input must stay optional and take null; an output must stay present."""
    if reference := schema.get("$ref"):
        if reference not in _entered:
            target = document
            for part in reference.split("/")[1:]:
                target = target[part]
            yield from fields(target, document, name, is_input, (*_entered, reference))
        return
    kinds = schema.get("type", [])
    traits = {kinds} if isinstance(kinds, str) else set(kinds)
    values = [schema["const"]] if "const" in schema else schema.get("enum", [])
    yield name, (traits if is_input else traits - {"null"}) | {choice(value) for value in values}

    inner = [(name, one) for word in ("anyOf", "oneOf", "allOf") for one in schema.get(word, [])]
    for word, suffix in (("items", "[]"), ("additionalProperties", ".*"), ("propertyNames", ".(key)")):
        if isinstance(schema.get(word), dict):
            inner.append((name + suffix, schema[word]))
    for field, one in schema.get("properties", {}).items():
        inner.append((f"{name}.{field}", one))
        if is_input != (field in schema.get("required", [])):
            yield f"{name}.{field}", {"optional" if is_input else "always"}
    for path, one in inner:
        yield from fields(one, document, path, is_input, _entered)


def choice(value):
    """The trait for one value of an enum."""
    return "=" + json.dumps(value).replace(" ", "\\u0020")


def operations(document):
    for section, kind in (("paths", "route"), ("webhooks", "webhook")):
        for path, methods in document[section].items():
            for method, operation in methods.items():
                # In a webhook Duely writes the request and reads the reply.
                yield from _operation(operation, document, f"{kind} {path} {method.upper()}", kind == "route")


def _operation(operation, document, name, takes_request):
    yield name, set()
    for one in operation.get("parameters", []):
        parameter = f"{name} {one['in']} {one['name']}"
        yield parameter, {"optional"} if takes_request and not one.get("required") else set()
        # A parameter that may be repeated still takes one value as it did.
        for path, traits in fields(one["schema"], document, parameter, takes_request):
            yield from ((path, traits), (path.removesuffix("[]"), traits))
    if body := operation.get("requestBody"):
        yield f"{name} request", {"optional"} if takes_request and not body.get("required") else set()
        yield from _content(body, document, f"{name} request", takes_request)
    for status, reply in operation["responses"].items():
        yield f"{name} reply {status}", set()
        yield from _content(reply, document, f"{name} reply {status}", not takes_request)


def _content(message, document, name, is_input):
    for media_type, content in message.get("content", {}).items():
        yield name, {media_type}
        # Every route has the same problem, so its fields are listed once.
        owner = "problem" if media_type == "application/problem+json" else name
        yield from fields(content.get("schema", {}), document, owner, is_input)
