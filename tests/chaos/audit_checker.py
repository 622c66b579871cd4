"""Every change that the API acknowledged has exactly one audit entry, however often it was sent."""

import json
import re
from collections import Counter, defaultdict

CREATION = re.compile(r"POST /v1/(admin/)?\w+")
# These happen once to a thing, whoever asks and however often.
FINAL = re.compile(r"DELETE .*|PUT .*/overrides/.*|POST .*/(approve|cancel)")


def check_audit(trail):
    """A list of faults, each starting with its kind."""
    entries = defaultdict(list)
    for entry in trail.entries:
        entries[entry["request_id"]].append(entry)
    return [*_check_counts(trail, entries), *_check_entries(trail)]


def _check_counts(trail, entries):
    changes = defaultdict(list)
    for request_id, asked in trail.asked.items():
        route = f"{asked.method} {asked.path}"
        changes[route, None if FINAL.fullmatch(route) else request_id].append(request_id)
    sendings = Counter()
    for asked in trail.asked.values():
        sendings[f"{asked.method} {asked.path}"] += asked.sendings
    for (route, _), request_ids in changes.items():
        own = [trail.asked[request_id] for request_id in request_ids]
        actions = [entry["action"] for request_id in request_ids for entry in entries[request_id]]
        if not actions and any(_surely_changed(route, asked) for asked in own):
            yield f"no entry: {route} was acknowledged, as {request_ids}"
        if len(actions) > _most_entries(route, own, sendings):
            yield f"doubled entry: {route} has {actions}, as {request_ids}"


def _surely_changed(route, asked):
    """A pause, a report and their kin can rightly find nothing to change."""
    always = CREATION.fullmatch(route) or FINAL.fullmatch(route) or route.endswith("/rotate-secret")
    return asked.has_altered or (asked.is_acknowledged and always)


def _most_entries(route, own, sendings):
    if route.endswith("/cancel"):
        # A copy that a frozen process held may stop a redrive too.
        return min(sendings[route], 1 + sendings[route.removesuffix("cancel") + "redrive"])
    if CREATION.fullmatch(route) or FINAL.fullmatch(route) or route.startswith("PATCH"):
        return 1
    # Another change may have come between two sendings of a pause, say, and each new secret is a change.
    return sum(asked.sendings for asked in own)


def _check_entries(trail):
    for entry in trail.entries:
        asked, name = trail.asked.get(entry["request_id"]), f"{entry['action']} of {entry['subject']}"
        if asked is None:
            yield f"stray entry: nobody asked for {name}"
        elif entry["subject"] != asked.made and asked.made and CREATION.fullmatch(f"{asked.method} {asked.path}"):
            yield f"wrong subject: {name} is of the request that made {asked.made}"
        text = json.dumps(entry)
        if any(secret.removeprefix("whsec_") in text for secret in trail.secrets):
            yield f"secret in an entry: {name}"
