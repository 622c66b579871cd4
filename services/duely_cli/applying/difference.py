"""What a step changes, for people. The values are the audit log's, which holds no secret."""

from collections.abc import Mapping
from typing import Any

from duely_cli.applying.steps import Step
from duely_cli.applying.values import Fields, alike, leaves
from duely_cli.commands.output import as_json_line

_CHANGED = "(changed)"
_LONGEST = 200


def changes(step: Step, templates: Mapping[str, str]) -> list[Fields]:
    """Each has `field`, `before` and `after`. What came from the environment is shown as the file has it."""
    if step.action not in ("create", "edit"):
        return []
    before, after = (dict(leaves(step.tried["dry_run"][side])) for side in ("before", "after"))
    stored, tried, given = (dict(leaves(one)) for one in (step.current or {}, step.tried, step.body))
    found = []
    for path in after | before if step.current else given:
        old, new = before.get(path), after.get(path, None if step.current else "(hidden)")
        if not step.current and given[path] is None:
            continue
        if step.current and {} in (old, new) and any(one.startswith(f"{path}.") for one in after | before):
            continue  # its members have their own lines
        if alike(old, new):
            # The audit log hides a part of a URL.
            if alike(stored.get(path), tried.get(path)):
                continue
            new = _CHANGED
        if new != _CHANGED and not alike(written := _as_written(given.get(path), templates), given.get(path)):
            old, new = None if old is None else "(hidden)", written
        if old is not None and any(as_json_line(secret)[1:-1] in as_json_line(old) for secret in templates):
            old = "(hidden)"
        found.append({"field": path, "before": old, "after": new})
    if step.current and step.current.get("job_id") != step.tried.get("job_id") and "job" not in after:
        found.append({"field": "job_id", "before": step.current["job_id"], "after": _CHANGED})
    return found


def lines(step: Step, templates: Mapping[str, str]) -> list[str]:
    found = [f"{step.action} {step.kind.noun} {step.name}"]
    for one in changes(step, templates):
        old = "" if step.action == "create" or one["after"] == _CHANGED else f"{_short(one['before'])} -> "
        found.append(f"  {one['field']}: {old}{_short(one['after'])}")
    return found


def _as_written(value: Any, templates: Mapping[str, str]) -> Any:
    if isinstance(value, list):
        return [_as_written(one, templates) for one in value]
    if isinstance(value, dict):
        return {name: _as_written(one, templates) for name, one in value.items()}
    return templates.get(value, value) if isinstance(value, str) else value


def _short(value: Any) -> str:
    text = value if value in (_CHANGED, "(hidden)") else as_json_line(value)
    return str(text if len(text) <= _LONGEST else f"{text[:_LONGEST]}...")
