import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from duely_chassis.identity import Identity
from tests.gateway.test_proxy import raw_request
from tests.support.ports import free_port
from tests.support.processes import Api
from tests.support.waiting import wait_for

MIB = 1024 * 1024


def test_a_rate_holds_across_keys_and_replicas_and_for_that_partner_alone(gateway, behind):
    replica = gateway.spawn(["serve", "gateway"], free_port()).ready()
    api, other = gateway.partner(requests_per_second=5), gateway.partner(requests_per_second=None)
    path = f"/v1/admin/partners/{api.id}"
    with Api(replica.url, gateway.admin.create(f"{path}/keys")["api_key"]) as twin, ThreadPoolExecutor(10) as pool:
        began = time.monotonic()
        replies = list(pool.map(lambda client: client.get("/v1/jobs"), [api, twin] * 30))
        seconds = time.monotonic() - began
    replica.kill()
    refused = [reply for reply in replies if reply.status_code != 200]
    assert 5 <= len(behind.calls) == 60 - len(refused) <= 5 + 5 * seconds
    assert {(reply.status_code, reply.headers["retry-after"]) for reply in refused} == {(429, "1")}
    assert all(other.get("/v1/me").is_success for _ in range(20))
    wait_for(lambda: api.get("/v1/me").is_success)

    assert gateway.admin.call("PATCH", path, {"name": "renamed"})["requests_per_second"] == 5
    gateway.admin.call("PATCH", path, {"requests_per_second": None})
    assert all(api.get("/v1/me").is_success for _ in range(20))


@pytest.mark.parametrize(("path", "size"), [("/v1/jobs", 16 * MIB + 1), ("/v1/batches", 2050 * MIB)])
def test_a_body_declared_too_large_is_refused_unread(gateway, behind, path, size):
    with raw_request(gateway, gateway.partner(), "POST", path, Content_Length=str(size)) as connection:
        assert connection.getresponse().status == 413
    assert behind.calls == []


@pytest.mark.parametrize(
    ("path", "mib", "status"), [("/v1/jobs", 16, 200), ("/v1/jobs", 17, 413), ("/v1/batches", 17, 200)]
)
def test_a_body_of_unknown_length_is_cut_off_at_its_limit(gateway, behind, path, mib, status):
    def take(call):
        try:
            call.answer(body=b"%d" % sum(map(len, call.chunks())))
        except (EOFError, OSError):
            call.hang_up()

    behind.on_call = take
    assert gateway.partner().post(path, content=(bytes(MIB) for _ in range(mib))).status_code == status


def test_every_reply_has_a_request_id_of_its_own(gateway, behind):
    api = gateway.partner()
    replies = [api.get(path) for path in ("/v1/jobs", "/v1/me", "/docs", "/nowhere", "/v1/subscriptions")]
    replies += [httpx.get(f"{gateway.url}/v1/me", trust_env=False), api.get("/v1/me", headers={"X-Request-Id": "<a>"})]
    ids = [reply.headers["x-request-id"] for reply in replies]
    assert len({uuid.UUID(id) for id in ids}) == 7
    assert behind.calls[0].headers["x-request-id"] == ids[0]
    assert f"request {ids[4]}: the gateway answered GET '/v1/subscriptions' with 503" in gateway.processes[0].output()
    assert api.get("/v1/jobs", headers={"X-Request-Id": "mine-1"}).headers["x-request-id"] == "mine-1"


def test_only_listed_addresses_and_exact_domains_may_be_mailed():
    partner = Identity(uuid.uuid4(), email_recipients=("Ops@a.example", "@k.example"))
    allowed = ["ops@A.example", "any@k.example"]
    refused = ["x@a.example", "x@sub.k.example", "x@k.example.org", "x@c.example@k.example", "@k.example", "k.example"]
    assert list(filter(partner.may_email, [*allowed, *refused, "x@\N{KELVIN SIGN}.example"])) == allowed
