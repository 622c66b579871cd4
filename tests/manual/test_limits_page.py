import re

from tests.support.processes import ROOT

ROWS = re.findall(r"(?m)^\| (.+?) \| (.+?) \|", (ROOT / "doc/limits.md").read_text())
UPPER_BOUNDS = {"maxLength": 0, "maxItems": 0, "maxProperties": 0, "maximum": 0, "exclusiveMaximum": -1}


def bounds(node, field=None):
    """Each upper bound in an OpenAPI document, with the name of its field or parameter."""
    if isinstance(node, list):
        for item in node:
            yield from bounds(item, field)
    elif isinstance(node, dict):
        for key, value in node.items():
            if key in UPPER_BOUNDS:
                yield field, int(value) + UPPER_BOUNDS[key]
            elif key == "properties":
                for name, schema in value.items():
                    yield from bounds(schema, name)
            else:
                yield from bounds(value, node["name"] if "in" in node else field)


def is_stated(field, most):
    return any(
        re.search(rf"[`.]{field}`", what) and f"{most:,}" in re.findall(r"\d+(?:,\d+)*", limit) for what, limit in ROWS
    )


def test_the_page_states_every_bound_that_the_api_declares(api):
    declared = set(bounds(api.read("/openapi.json")))
    assert ("max_attempts", 1000) in declared
    missing = sorted(bound for bound in declared if not is_stated(*bound))
    assert not missing, str(missing)
