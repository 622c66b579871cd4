"""What Duely has, in the form that a file gives it: no secret, no null, and nothing that only Duely sets."""

import re
from collections.abc import Iterator
from typing import Any

from duely_cli.applying.manifest import JOB, KINDS, SCHEDULE, SUBSCRIPTION, Kind
from duely_cli.applying.server import Server
from duely_cli.applying.values import Fields, alike

HIDDEN = "(hidden)"
# A pause is left out, or an old file would stop again what a person has resumed.
PAUSES = ("paused", "paused_until", "enabled")
_ORIGIN = re.compile(r"[^/]*//[^/?#]*")
_PARAMETER = re.compile(r"([^&=]*=)?([^&]+)")
_PLACEHOLDER = re.compile(r"\{\{[^{}]*\}\}")


def export(server: Server, owner: str | None) -> tuple[Fields, list[str]]:
    """The file's content, and remarks about what it lacks."""
    content: Fields = {"owner": owner} if owner else {}
    remarks = []
    job_names = {job["id"]: job["name"] for job in server.listed(JOB)}
    for kind in KINDS:
        items, nameless = [], 0
        for one in server.listed(kind, owner=owner):
            if one[kind.key] is None:
                nameless += 1
                continue
            if is_stopped(one):
                remarks.append(f"{kind.noun} {one[kind.key]} is paused or disabled, which the file does not say")
            fields = {kind.key: one[kind.key]} | written(server, kind, with_job_name(one, job_names))
            if "at" in fields.get("recurrence", ()):
                del fields["start_at"]
            left_out = (*PAUSES, "owner" if owner else "", "" if one.get("runs_before") else "runs_before")
            items.append({name: value for name, value in fields.items() if name not in left_out})
        if nameless:
            remarks.append(f"left out {nameless:,} of the {kind.plural}, for having no {kind.key}")
        content[kind.plural] = sorted(items, key=lambda item: item[kind.key])
    return content, remarks


def with_job_name(one: Fields, job_names: dict[str, str]) -> Fields:
    """The API gives the name that its job had when it was chosen."""
    return one | {"job": job_names[one["job_id"]]} if one.get("job_id") in job_names else one


def is_stopped(one: Fields) -> bool:
    return bool(one.get("paused") or one.get("state") == "paused" or one.get("enabled") is False)


def written(server: Server, kind: Kind, one: Fields) -> Fields:
    fields: Fields = _written(server, server.fields(kind), one)
    if kind == SUBSCRIPTION and "webhook" in fields and (origin := _ORIGIN.match(url := fields["webhook"]["url"])):
        # A chat service puts its whole credential in the path.
        fields["webhook"]["url"] = url if url[origin.end() :] in ("", "/") else f"{origin[0]}/{HIDDEN}"
    return {name: value for name, value in fields.items() if value != {} or name != "labels"}


def _written(server: Server, known: Fields, value: Any) -> Any:
    if isinstance(value, list) and known:
        return [_written(server, known, one) for one in value]
    if not (isinstance(value, dict) and known):
        return value
    return {
        name: _without_tokens(one) if name.endswith("url") else _written(server, server.properties(known[name]), one)
        for name, one in value.items()
        if name in known and one is not None
    }


def _without_tokens(url: str) -> str:
    """Any value in a query may be a token, unless it is a placeholder."""
    path, mark, query = url.partition("?")
    return (
        path + mark + _PARAMETER.sub(lambda m: m[0] if _PLACEHOLDER.fullmatch(m[2]) else (m[1] or "") + HIDDEN, query)
    )


def restored(given: Any, exported: Any, stored: Any) -> Any:
    """`given`, with the stored value wherever it has what an export would have."""
    if alike(given, exported):
        return stored
    if isinstance(given, dict) and isinstance(exported, dict):
        return {k: restored(v, exported[k], stored[k]) if k in exported else v for k, v in given.items()}
    return given


def unknown_secrets(kind: Kind, given: Any, stored: Any, path: str = "") -> Iterator[str]:
    """The fields that say `(hidden)` where Duely has nothing for that to stand for."""
    if isinstance(given, str) and HIDDEN in given and given != stored:
        yield path
    elif isinstance(given, dict) and kind != SCHEDULE:
        for name, value in given.items():
            own = stored.get(name) if isinstance(stored, dict) else None
            yield from unknown_secrets(kind, value, own, f"{path}.{name}" if path else name)
