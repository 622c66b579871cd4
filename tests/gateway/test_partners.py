import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.processes import Api
from tests.support.waiting import wait_for

PARTNERS = "/v1/admin/partners"


def test_a_partner_is_created_read_listed_and_described_to_itself(gateway):
    created = gateway.admin.create(PARTNERS, name="Åcme <b>", handlers=["a.b-c_1", "*"])
    with Api(gateway.url, created.pop("api_key")) as api:
        [key] = api.items("/v1/keys")
        of_key = {"role": "admin", "key_id": key["id"], "key_name": None, "key_expires_at": None}
        assert api.read("/v1/me") == created | of_key | {"recovery": "normal"}
    assert (created["name"], created["handlers"], created["suspended"]) == ("Åcme <b>", ["a.b-c_1", "*"], False)
    assert created["created_at"].endswith("Z")
    assert gateway.admin.read(f"{PARTNERS}/{created['id']}") == created
    newer = gateway.partner()
    first = gateway.admin.read(PARTNERS, limit=1)
    assert [item["id"] for item in first["items"]] == [newer.id]
    assert gateway.admin.read(PARTNERS, limit=1, cursor=first["next_cursor"])["items"] == [created]


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"name": ""}, "name"),
        ({"name": None}, "name"),
        ({"name": "a\0"}, "name"),
        ({"name": "a", "handlers": ["ok", "a,b"]}, "handlers[1]"),
        ({"name": "a", "handlers": ["a\n"]}, "handlers[0]"),
        ({"name": "a", "handlers": ["a" * 101]}, "handlers[0]"),
        ({"name": "a", "suspended": None}, "suspended"),
        ({"name": "a", "requests_per_second": 0}, "requests_per_second"),
        ({"name": "a", "requests_per_second": 2**70}, "requests_per_second"),
        ({"name": "a", "email_recipients": ["a.example"]}, "email_recipients[0]"),
        ({"name": "a", "email_recipients": ["a@a.example,@b.example"]}, "email_recipients[0]"),
        ({"name": "a", "colour": 1}, "colour"),
    ],
)
def test_a_bad_field_is_named(gateway, body, field):
    for method, path in (("POST", PARTNERS), ("PATCH", f"{PARTNERS}/{gateway.partner().id}")):
        assert gateway.admin.call(method, path, body, expect=422)["detail"].startswith(f"{field}: ")


def test_an_unknown_partner_is_a_404(gateway):
    path = f"{PARTNERS}/{uuid.uuid4()}"
    for method, rest in (("GET", ""), ("PATCH", ""), ("DELETE", ""), ("GET", "/keys"), ("POST", "/keys")):
        gateway.admin.call(method, path + rest, {}, expect=404)


def test_keys_overlap_until_one_is_revoked_and_are_not_stored(gateway):
    old, other = gateway.partner(), gateway.partner()
    keys = f"{PARTNERS}/{old.id}/keys"
    added = gateway.admin.call("POST", keys, expect=201)
    listed = gateway.admin.items(keys)
    assert [key["last_four"] for key in listed] == [added["api_key"][-4:], old.key[-4:]]
    gateway.admin.call("DELETE", f"{PARTNERS}/{other.id}/keys/{listed[1]['id']}", expect=404)
    assert old.read("/v1/me")["id"] == old.id

    gateway.admin.call("DELETE", f"{keys}/{listed[1]['id']}", expect=204)
    old.call("GET", "/v1/me", expect=401)
    with Api(gateway.url, added["api_key"]) as new:
        assert new.read("/v1/me")["id"] == old.id
    assert [key["revoked_at"] is None for key in gateway.admin.items(keys)] == [True, False]
    stored = gateway.query("SELECT string_agg(k::text || encode(digest, 'escape'), '') FROM gateway.api_keys k")
    assert added["id"] in stored
    assert added["api_key"] not in f"{listed}{stored}"


def test_a_service_that_is_down_keeps_no_other_from_hearing_of_a_suspension(gateway, behind):
    api = gateway.partner(handlers=["a"])
    path = f"{PARTNERS}/{api.id}"
    assert "not yet in: notifier." in gateway.admin.call("PATCH", path, {"suspended": True}, expect=503)["detail"]
    told = behind.pushed(api.id)
    assert (told["suspended"], told["handlers"], told["suspensions"][0]["until"]) == (True, ["a"], None)
    assert "suspended" in api.call("GET", "/v1/jobs", expect=403)["detail"]
    gateway.admin.call("PATCH", path, {"suspended": False, "handlers": []}, expect=503)
    [suspension] = behind.pushed(api.id)["suspensions"]
    assert suspension["until"] > suspension["since"] == told["suspensions"][0]["since"]
    assert api.read("/v1/me")["handlers"] == []


def test_a_change_that_the_runner_missed_is_a_503_and_reaches_it_later(gateway, behind):
    behind.on_push = lambda push: 503
    api = gateway.partner()
    path = f"{PARTNERS}/{api.id}"
    for _ in range(2):
        gateway.admin.call("PATCH", path, {"suspended": True}, expect=503)
    api.call("GET", "/v1/me", expect=403)
    assert gateway.admin.call("PATCH", path, {"name": "renamed"})["name"] == "renamed"
    behind.on_push = lambda push: 204
    wait_for(lambda: behind.pushed(api.id).get("suspended"))


def test_an_edit_that_is_overtaken_does_not_undo_the_later_one(gateway, behind):
    path = f"{PARTNERS}/{(id := gateway.partner().id)}"
    blocked, release = threading.Event(), threading.Event()

    def block_the_first(push):
        if push["handlers"] == ["first"]:
            blocked.set()
            release.wait(30)
        return 204

    behind.on_push = block_the_first
    with ThreadPoolExecutor() as pool:
        first = pool.submit(gateway.admin.call, "PATCH", path, {"handlers": ["first"]}, 503)
        assert blocked.wait(30)
        gateway.admin.call("PATCH", path, {"handlers": ["second"]}, 503)
        assert not first.done()
        release.set()
        first.result()
    assert behind.pushed(id)["handlers"] == gateway.admin.read(path)["handlers"] == ["second"]


def test_every_real_service_takes_a_suspension_and_a_closure_is_for_good(duely, api):
    path = f"{PARTNERS}/{api.id}"
    duely.admin.call("PATCH", path, {"suspended": True, "handlers": ["a"]}, expect=200)
    assert duely.query(f"SELECT handlers FROM runner.partners WHERE id = '{api.id}' AND suspended") == ["a"]
    for _ in range(2):
        duely.admin.call("DELETE", path, expect=204)
    api.call("GET", "/v1/me", expect=401)
    for method, rest in (("PATCH", ""), ("POST", "/keys")):
        assert "closed" in duely.admin.call(method, path + rest, {}, expect=409)["detail"]
    assert duely.admin.read(path)["closed_at"]
    actions = [entry["action"] for entry in duely.admin.items("/v1/admin/audit", subject=api.id)]
    assert actions == ["partner.close", "partner.edit", "partner.create"]
