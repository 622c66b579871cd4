"""Jobs that call an API which was not written for Duely."""

import json
import ssl
from urllib.parse import parse_qsl, unquote

import pytest

from duely import verify_call
from tests.support.provider import SECRET, Provider
from tests.support.receiver import Call, Receiver
from tests.support.runs import QUICK, at_rest, hurried, start
from tests.support.self_signed import serve_as_loopback, write_certificate
from tests.support.shop import answer
from tests.support.waiting import wait_for

ORDER = {"customer": "cus_1", "amount": 1990}
AWKWARD = ["../x?y#z", "a\r\nX-Evil: 1", "{{run_id}}", 'å "&=%41+ \\']


@pytest.fixture
def provider(receiver):
    return Provider(receiver)


def job(api, http, **fields):
    return api.create("/v1/jobs", **{"name": "checkout", "http": http, "retry": {**QUICK, "max_attempts": 2}, **fields})


@pytest.mark.parametrize("secret_in_body", [False, True])
def test_each_order_is_charged_once_through_lost_replies_and_expired_tokens(duely, api, provider, secret_in_body):
    provider.secret_in_body = secret_in_body
    provider.job(api)
    provider.before_charge, provider.after_charge = [Call.reset, lambda call: call.reply(500)], [Call.reset] * 2
    paths = [start(api, payload=ORDER) for _ in range(6)]
    runs = [hurried(duely, api, path) for path in paths]
    assert len(provider.issued) == 1
    provider.tokens.clear()
    runs.append(at_rest(api, start(api, payload=ORDER)))
    assert ({run["state"] for run in runs}, runs[-1]["attempt"], len(provider.issued)) == ({"done"}, 1, 2)
    assert sorted(provider.charges, key=str) == [
        {"reference": id, "amount": "1990", "currency": "eur"} for id in sorted(run["id"] for run in runs)
    ]


def test_no_token_means_that_nothing_was_sent_and_no_secret_is_shown(api, provider):
    provider.secret_in_body, wrong = True, "not-" + SECRET
    provider.job(
        api, {"oauth2": provider.http()["oauth2"] | {"client_secret": wrong}}, retry={**QUICK, "max_attempts": 2}
    )
    run = at_rest(api, start(api, payload=ORDER))
    assert (run["state"], run["checks"]) == ("failed", [])
    assert run["error"].startswith("no token: the token URL answered 401: invalid_client")
    assert {call.path for call in provider.receiver.calls} == {"/token"}

    api.call("PATCH", "/v1/jobs/checkout", {"http": provider.http()})
    shown = api.call("PATCH", "/v1/jobs/checkout", {"http": api.read("/v1/jobs/checkout")["http"]})
    provider.tokens = type("Forgetful", (set,), {"add": lambda *_: None})()
    run = at_rest(api, start(api, payload=ORDER))
    assert (run["state"], len(provider.issued), "(hidden) has expired" in run["error"]) == ("failed", 2, True)
    edit, _ = api.items("/v1/audit", subject=shown["id"])
    assert edit["after"]["http"]["oauth2"]["client_secret"] == "(changed)"
    preview = api.call("POST", "/v1/jobs/checkout/preview", {"payload": ORDER})
    seen = json.dumps([shown, run, preview, api.items("/v1/audit")])
    assert [secret for secret in (SECRET, *provider.issued) if secret in seen] == []


@pytest.mark.parametrize("value", AWKWARD)
def test_a_value_stays_text_in_every_place(api, receiver, value):
    http = {"url": receiver.url("/a/{{payload.v}}/b?q={{ payload.v }}&r=1"), "headers": {"X-V": "<{{payload.v}}>"}}
    job(api, http | {"json": {"whole": "{{payload.v}}", "part": "<{{payload.v}}>"}})
    job(api, http | {"form": {"v": "{{payload.v}}"}, "method": "PUT"}, name="form")
    for name in ("checkout", "form"):
        assert at_rest(api, start(api, name, {"v": value}))["state"] == "done"
    as_json, as_form = receiver.calls
    assert (as_json.json, parse_qsl(as_form.body.decode())) == ({"whole": value, "part": f"<{value}>"}, [("v", value)])
    for call in receiver.calls:
        path, _, query = call.path.partition("?")
        assert [unquote(part) for part in path.split("/")] == ["", "a", value, "b"]
        assert parse_qsl(query) == [("q", value), ("r", "1")]
        assert call.headers["X-V"] == f"<{value}>".replace("\r\n", "%0D%0A").replace("å", "%C3%A5")
    assert as_form.command == "PUT"


def test_json_keeps_types_and_digits_and_a_preview_shows_what_is_sent(api, receiver):
    body = '{"all": "{{payload}}", "n": "{{payload.items.0.Unit price}}", "fixed": 1.50, "text": "{{\\"{{\\"}}x}}"}'
    http = f'{{"url": "{receiver.url("/")}", "headers": {{"A": "secret {{{{job}}}}", "B": "secret"}}, "json": {body}}}'
    api.post("/v1/jobs", content=f'{{"name": "checkout", "http": {http}}}').raise_for_status()
    payload = '{"items": [{"Unit price": 19.990}]}'
    preview = api.post("/v1/jobs/checkout/preview", content=f'{{"payload": {payload}}}').json()
    assert receiver.calls == []
    at_rest(
        api, "/v1/runs/" + api.post("/v1/runs", content=f'{{"job": "checkout", "payload": {payload}}}').json()["id"]
    )
    [call] = receiver.calls
    assert (
        call.body.decode()
        == preview["body"]
        == f'{{"all": {payload}, "n": 19.990, "fixed": 1.50, "text": "{{{{x}}}}"}}'
    )
    assert (call.headers["A"], preview["headers"]["A"], preview["headers"]["B"]) == (
        "secret checkout",
        "(hidden)checkout",
        "(hidden)",
    )


@pytest.mark.parametrize("payload", [{}, {"v": None}, {"v": ".."}, {"v": ""}, {"v": "x" * 3000}])
def test_a_missing_or_misleading_value_fails_the_run_unsent(api, receiver, payload):
    job(api, {"url": receiver.url("/a/{{payload.v}}/b")})
    run = at_rest(api, start(api, payload=payload))
    assert (run["state"], run["error"][:16], receiver.calls) == ("failed", "nothing was sent", [])
    assert "unsent" in api.call("POST", "/v1/jobs/checkout/preview", {"payload": payload}, expect=422)["detail"]


@pytest.mark.parametrize(
    ("http", "place"),
    [
        ({"url": "https://{{payload.host}}/"}, "http.url"),
        ({"url": "https://a.example{{payload.host}}"}, "http.url"),
        ({"url": "https://a.example/{{nothing}}"}, "http.url"),
        ({"url": "https://a.example/{{run_id"}, "http.url"),
        ({"headers": {"A": "{{due_at.x}}"}}, "http.headers"),
        ({"json": {"{{job}}": 1}}, "http.json"),
        ({"form": {"a": {"b": 1}}}, "http.form.a"),
        ({"json": 1, "method": "GET"}, "http"),
        ({"outcomes": [{"status": 202, "outcome": "pending"}]}, "body"),
        (
            {"check": {"url": "http://169.254.169.254/", "outcomes": [{"status": 200, "outcome": "applied"}]}},
            "http.check.url",
        ),
        (
            {"oauth2": {"token_url": "http://10.0.0.1/", "client_id": "a", "client_secret": "b"}},
            "http.oauth2.token_url",
        ),
        (
            {"oauth2": {"token_url": "https://a.example/", "client_id": "a", "client_secret": "(hidden)"}},
            "http.oauth2.client_secret",
        ),
        ({"tls": {"ca": "nonsense"}}, "http.tls.ca"),
        ({"tls": {"cert": "nonsense", "key": "nonsense"}}, "http.tls.key"),
    ],
)
def test_a_bad_shape_is_refused_by_its_place(api, http, place):
    refused = api.call("POST", "/v1/jobs", {"name": "x", "http": {"url": "https://a.example/", **http}}, expect=422)
    assert refused["detail"].startswith(f"{place}: "), refused


@pytest.mark.parametrize(
    ("status", "body", "state"),
    [
        (200, {"ok": False}, "failed"),
        (200, {"ok": 0}, "done"),
        (200, {"ok": False, "pad": "x" * 300_000}, "needs_review"),
        (200, {"data": [{"state": "open"}]}, "waiting"),
        (409, {"error": {"code": "exists"}}, "done"),
        (409, {"error": {"code": "other"}}, "failed"),
    ],
)
def test_the_first_rule_that_matches_decides_and_then_the_usual_table(api, shop, status, body, state):
    shop.script = [answer(status, body)]
    rules = [
        {"status": 200, "where": {"ok": False}, "outcome": "permanent"},
        {"where": {"data.0.state": "open"}, "outcome": "pending"},
        {"status": 409, "where": {"error.code": "exists"}, "outcome": "success"},
    ]
    job(api, {"url": shop.url, "outcomes": rules}, wait={})
    assert api.until(start(api), "done", "failed", "needs_review", "waiting")["state"] == state


@pytest.mark.parametrize("method", ["GET", "PUT", "DELETE"])
def test_no_method_is_sent_again_when_its_connection_breaks(api, receiver, method):
    job(api, {"url": receiver.url("/", Call.reset), "method": method})
    assert (at_rest(api, start(api))["state"], [call.command for call in receiver.calls]) == ("needs_review", [method])
    assert bool(receiver.calls[0].body) == (method != "GET")


def test_a_server_that_needs_a_client_certificate_and_a_private_ca(api, tmp_path):
    context = serve_as_loopback(tmp_path / "server.pem")
    ours, strangers = (
        {"key": write_certificate(path).read_text(), "cert": path.read_text()}
        for path in (tmp_path / "ours.pem", tmp_path / "stranger.pem")
    )
    context.verify_mode = ssl.CERT_REQUIRED
    context.load_verify_locations(cadata=ours["cert"])
    ca = {"ca": (tmp_path / "server.pem").read_text()}
    with Receiver(context) as server:
        url, seen = server.url("/").replace("http:", "https:"), {}
        for name, tls in {"both": ca | ours, "no ca": ours, "no certificate": ca, "stranger": ca | strangers}.items():
            made = job(api, {"url": url, "tls": tls}, name=name)
            seen[name] = at_rest(api, start(api, name))["state"]
        assert (made["http"]["tls"]["key"], len(server.calls)) == ("(hidden)", 1)
    assert seen == {"both": "done", "no ca": "failed", "no certificate": "failed", "stranger": "failed"}


def test_a_job_that_moves_no_money_may_fail_in_doubt(api, shop):
    shop.script = [answer(500)]
    shop.job(api, on_doubt="fail")
    run = at_rest(api, start(api))
    assert (run["state"], "may have had an effect" in run["error"], len(shop.calls)) == ("failed", True, 1)


def test_a_job_may_begin_paused_with_its_own_secret_and_a_pause_has_events(api, shop, receiver):
    api.create("/v1/subscriptions", events=["job.*"], webhook={"url": receiver.url("/events")})
    secret = "whsec_" + "A" * 32
    assert shop.job(api, paused=True, signing_secret=secret, owner="git")["signing_secret"] == secret
    path = start(api)
    assert api.read(path)["waiting_for"] == "Its job is paused."
    api.call("PATCH", "/v1/jobs/checkout", {"signing_secret": secret})
    api.call("POST", "/v1/jobs/checkout/pause"), api.call("POST", "/v1/jobs/checkout/resume")
    at_rest(api, path)
    assert verify_call(secret, shop.calls[0].body, shop.calls[0].headers)["run_id"] == path[-36:]
    assert " " not in shop.calls[0].headers["webhook-signature"]
    wait_for(lambda: [call.json["type"] for call in receiver.calls_to("/events")] == ["job.paused", "job.resumed"])
    assert (len(api.items("/v1/jobs", owner="git")), api.items("/v1/jobs", owner="other")) == (1, [])


def test_a_result_that_repeats_a_credential_hides_it_and_keeps_other_headers(api, receiver):
    url = receiver.url("/", lambda call: call.reply(200, [call.headers["X-Api-Key"], call.headers["X-Tenant"]]))
    job(api, {"url": url, "headers": {"X-Api-Key": "sk_live_123456", "X-Tenant": "acme-europe"}})
    assert at_rest(api, start(api))["result"] == ["(hidden)", "acme-europe"]


def test_a_preview_shows_a_value_that_only_the_check_lacks(api):
    job(api, {"url": "https://a.example/pay", "reconcile_url": "https://a.example/{{payload.ref}}"})
    assert "check could not be sent" in api.call("POST", "/v1/jobs/checkout/preview", {}, expect=422)["detail"]
