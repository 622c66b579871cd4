"""The audit checker passes a good trail, and names each way in which one can be bad."""

import pytest

from tests.chaos.audit_checker import check_audit
from tests.chaos.trail import Trail

# Each has exactly one entry.
CHANGES = {
    "creation": ("POST", "/v1/schedules"),
    "upload": ("POST", "/v1/batches?job=pay"),
    "partner": ("POST", "/v1/admin/partners"),
    "edit": ("PATCH", "/v1/schedules/s"),
    "skip": ("PUT", "/v1/schedules/s/overrides/2030-01-01T00:00:00Z"),
    "approval": ("POST", "/v1/batches/b/approve"),
    "cancel": ("POST", "/v1/batches/b/cancel"),
    "cancel of a run": ("POST", "/v1/runs/r/cancel"),
    "deletion": ("DELETE", "/v1/schedules/s"),
}


def send(trail, request_id, method, path, is_acknowledged=True, sendings=3):
    for _ in range(sendings):
        trail.note_sending(request_id, method, path, "the-key")
    if is_acknowledged:
        trail.note_reply(request_id, {"id": "thing", "signing_secret": "whsec_c2lnbmluZw", "api_key": "a-new-key"})


def entry(request_id, **fields):
    return {"request_id": request_id, "action": "thing.change", "subject": "thing", "after": None} | fields


def kinds(trail):
    return [problem.partition(":")[0] for problem in check_audit(trail)]


@pytest.fixture
def trail():
    trail = Trail(entries=[entry(name) for name in CHANGES])
    for name, route in CHANGES.items():
        send(trail, name, *route)
    trail.asked["edit"].has_altered = True
    assert kinds(trail) == []
    return trail


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_needs_its_entry_and_no_second(trail, name):
    trail.entries.append(entry(name))
    assert kinds(trail) == ["doubled entry"]
    trail.entries = [one for one in trail.entries if one["request_id"] != name]
    assert kinds(trail) == ["no entry"]


@pytest.mark.parametrize("name", ["skip", "approval", "cancel", "deletion"])
def test_asking_anew_for_what_has_happened_adds_no_entry(trail, name):
    send(trail, "again", *CHANGES[name])
    assert kinds(trail) == []
    trail.entries.append(entry("again"))
    assert kinds(trail) == ["doubled entry"]


def test_a_redrive_can_be_cancelled_too(trail):
    send(trail, "redrive", "POST", "/v1/batches/b/redrive", sendings=1)
    trail.entries += [entry("redrive"), entry("cancel")]
    assert kinds(trail) == []
    trail.entries += [entry("redrive"), entry("cancel")]
    assert kinds(trail) == ["doubled entry"] * 2


def test_a_change_whose_reply_was_lost_may_have_an_entry_or_none(trail):
    send(trail, "lost", "DELETE", "/v1/schedules/other", is_acknowledged=False)
    assert kinds(trail) == []
    trail.entries.append(entry("lost"))
    assert kinds(trail) == []


@pytest.mark.parametrize(
    ("fields", "kind"),
    [
        ({"subject": "another"}, "wrong subject"),
        ({"after": {"signing_secret": "whsec_c2lnbmluZw"}}, "secret in an entry"),
        ({"after": {"http": {"note": "c2lnbmluZw"}}}, "secret in an entry"),
        ({"before": {"keys": ["a-new-key"]}}, "secret in an entry"),
        ({"key_name": "Bearer the-key"}, "secret in an entry"),
    ],
)
def test_an_entry_names_its_thing_and_holds_no_secret(trail, fields, kind):
    trail.entries[0] |= fields
    assert kinds(trail) == [kind]


def test_an_entry_that_nobody_asked_for_is_stray(trail):
    trail.entries.append(entry(None))
    assert kinds(trail) == ["stray entry"]
