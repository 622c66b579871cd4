import gzip
import threading
import uuid

import httpx
import pytest

from tests.gateway.raw_request import raw_request
from tests.support.processes import SECRETS
from tests.support.waiting import wait_for

PIECE = bytes(range(256)) * 1024


@pytest.fixture
def api(gateway):
    return gateway.partner(handlers=["a", "b"], email_recipients=["@a.example", "b@b.example"])


def test_a_service_gets_the_true_identity_and_only_listed_headers(gateway, api, behind):
    [key] = gateway.admin.items(f"/v1/admin/partners/{api.id}/keys")
    forged = {
        f"X-Duely-{name}": "forged"
        for name in ("Token", "Partner", "Handlers", "Key", "Operator", "Recipients", "Role", "Change")
    }
    headers = {**forged, "Cookie": "a=b", "X-Request-Id": "r", "Idempotency-Key": "k", "Content-Type": "text/csv"}
    assert api.post("/v1/batches?name=a%26b+c&x=%C3%A5", content=b"1,2", headers=headers).content == b"1,2"
    [call] = behind.calls
    assert call.target == "/v1/batches?name=a%26b+c&x=%C3%A5"
    assert uuid.UUID(call.headers.pop("x-duely-change"))
    assert {name: value for name, value in call.headers.items() if name not in ("host", "connection")} == {
        "accept": "*/*",
        "content-length": "3",
        "content-type": "text/csv",
        "idempotency-key": "k",
        "x-duely-handlers": "a,b",
        "x-duely-key": key["id"],
        "x-duely-key-name": "",
        "x-duely-role": "admin",
        "x-duely-partner": api.id,
        "x-duely-recipients": "@a.example,b@b.example",
        "x-request-id": "r",
        "x-duely-token": SECRETS["DUELY_INTERNAL_TOKEN"],
    }


def test_an_idempotency_key_that_is_not_ascii_is_passed_on(api, behind):
    for key in ("å".encode(), "å".encode(), b"\xff"):
        assert api.post("/v1/jobs", headers={"Idempotency-Key": key}).status_code == 200
    first, again, other = (call.headers["idempotency-key"] for call in behind.calls)
    assert first == again != other


def test_dead_letters_are_asked_for_as_the_operator(gateway, behind):
    gateway.admin.call("POST", "/v1/admin/batch/dead-letters/1/redrive")
    gateway.admin.call("GET", "/v1/admin/batch/anything-else", expect=404)
    [call] = behind.calls
    assert "x-duely-operator" in call.headers
    assert "x-duely-partner" not in call.headers


def test_a_reply_is_not_followed_unpacked_or_remembered(api, behind):
    packed = gzip.compress(b"text")
    headers = {"Location": "/internal/jobs", "Set-Cookie": "a=b", "Content-Encoding": "gzip", "X-Inside": "1"}
    behind.on_call = lambda call: call.answer(307, packed, headers)
    for _ in range(2):
        with api.stream("GET", "/v1/jobs") as reply:
            assert (reply.status_code, b"".join(reply.iter_raw())) == (307, packed)
        assert not {"set-cookie", "x-inside"} & set(reply.headers)
    assert [(call.target, call.headers.get("cookie")) for call in behind.calls] == [("/v1/jobs", None)] * 2


def test_no_path_leads_out_of_a_services_routes(gateway, api, behind):
    for target in (
        "/internal/jobs",
        "/v1/jobs/../../internal/jobs",
        "/v1/jobs/%2e%2E/.%2e/internal/jobs",
        "/v1/jobs/..%2F..%2Finternal/jobs",
        "/v1/jobs%2f..%2f..%2fmetrics",
        "/v1/jobs/../admin/runner/dead-letters",
        "/v1/jobs/./x",
        "/v1/jobs//x",
        "//v1/jobs",
        "/v1/jobsx",
    ):
        with raw_request(gateway, api, "GET", target) as connection:
            assert connection.getresponse().status == 404, target
    assert behind.calls == []


def test_an_encoded_path_stays_encoded(api, behind):
    targets = ["/v1/jobs/%252e%252e/x", "/v1/jobs/a%3Fb%23c", "/v1/jobs/a%20%C3%A5%00", "/v1/jobs/..%5Cx"]
    for target in targets:
        api.get(target)
    assert [call.target for call in behind.calls] == targets
    assert api.get("/v1/jobs", params={"x": "y" * 20_000}).status_code == 414


@pytest.mark.parametrize("headers", [{}, {"Content-Length": str(len(PIECE) * 8)}], ids=["chunked", "sized"])
def test_an_upload_reaches_the_service_before_it_has_ended(api, behind, headers):
    received = bytearray()

    def take(call):
        for chunk in call.chunks():
            received.extend(chunk)
        call.answer(202)

    def file():
        yield PIECE
        wait_for(lambda: received)
        yield PIECE * 7

    behind.on_call = take
    assert api.post("/v1/batches", content=file(), headers=headers).status_code == 202
    assert received == PIECE * 8


def test_an_upload_that_is_cut_short_never_looks_whole(gateway, api, behind):
    ends = []

    def take(call):
        try:
            ends.append(len(b"".join(call.chunks())))
        except EOFError:
            ends.append("cut short")

    behind.on_call = take
    with raw_request(gateway, api, "POST", "/v1/batches", Transfer_Encoding="chunked") as connection:
        connection.send(b"20000\r\n" + b"a" * 0x20000 + b"\r\n")  # a small one would not be passed on yet
        wait_for(lambda: behind.calls)
    assert wait_for(lambda: ends) == ["cut short"]
    assert "Traceback" not in gateway.processes[0].output()


def test_a_download_streams_and_breaks_if_the_service_does(api, behind):
    begun = threading.Event()

    def give_half(call):
        call.answer(200, b"3\r\nabc\r\n", {"Content-Length": None, "Transfer-Encoding": "chunked"})
        begun.wait(30)
        call.hang_up()

    behind.on_call = give_half
    with api.stream("GET", "/v1/batches/1/summary") as reply:
        chunks = reply.iter_raw()
        assert next(chunks) == b"abc"
        begun.set()
        with pytest.raises(httpx.RemoteProtocolError):
            next(chunks)


def test_a_service_that_is_down_is_a_503_on_its_own_routes(api):
    for method, body in (("GET", b""), ("POST", b"{}"), ("POST", PIECE), ("PUT", b"{}"), ("DELETE", b"")):
        reply = api.request(method, "/v1/subscriptions", content=body)
        assert (reply.status_code, reply.headers["retry-after"]) == (503, "1")
        assert "notifier service is not answering, and nothing was changed" in reply.json()["detail"]
        assert reply.json()["type"] == "urn:duely:nothing-changed"
    assert api.get("/v1/jobs").status_code == 200


def test_a_service_that_would_close_a_kept_connection_causes_no_error(api, behind):
    def answer_once(call):
        if call.calls_on_this_connection > 1:
            return call.hang_up()
        call.close_connection = False
        return call.answer(body=b"".join(call.chunks()))

    behind.on_call = answer_once
    requests = [("GET", b""), ("POST", PIECE), ("POST", b"{}"), ("GET", b""), ("PATCH", b"{}"), ("DELETE", b"")]
    for method, body in requests:
        assert api.request(method, "/v1/jobs", content=body).status_code == 200
    assert len(behind.calls) == len(requests)


@pytest.mark.parametrize("method", ["POST", "PATCH", "PUT", "DELETE"])
def test_a_write_that_got_no_reply_is_not_repeated(api, behind, method):
    behind.on_call = lambda call: call.hang_up()
    problem = api.call(method, "/v1/runs", {}, expect=503)
    assert (problem["type"], "may have taken effect" in problem["detail"]) == ("about:blank", True)
    assert len(behind.calls) == 1


def test_no_header_is_made_up_for_a_request_that_lacks_it(gateway, api, behind):
    with raw_request(gateway, api, "POST", "/v1/jobs", Content_Length="2") as connection:
        connection.send(b"{}")
        assert connection.getresponse().read() == b"{}"
    assert not behind.calls[0].headers.keys() & {"accept", "accept-encoding", "content-type", "user-agent"}


def test_a_file_that_is_refused_early_gets_the_services_reason(duely):
    api = duely.partner()
    for _ in range(3):
        reply = api.post("/v1/batches?job=missing", content=(PIECE for _ in range(64)))
        assert (reply.status_code, reply.json()["detail"]) == (422, "job: there is no job named 'missing'")


@pytest.mark.parametrize("method", ["GET", "PATCH", "DELETE"])
def test_the_gateway_hangs_up_on_the_service_when_its_client_leaves(gateway, api, behind, method):
    rest = []

    def wait_for_the_end(call):
        rest.append(call.rfile.read())
        call.hang_up()

    behind.on_call = wait_for_the_end
    with raw_request(gateway, api, method, "/v1/schedules/one"):
        wait_for(lambda: behind.calls)
    # Sooner than the gateway gives up on a service.
    assert wait_for(lambda: rest, timeout=30) == [b""]
