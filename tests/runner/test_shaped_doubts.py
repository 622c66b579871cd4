"""Shaped calls whose job is edited, or whose reply is not what its rules expect."""

import pytest

from duely_runner.requests.templates import names_in
from tests.support.provider import Provider
from tests.support.receiver import Call
from tests.support.runs import QUICK, at_rest, hurried, start

DECLINED = {"status": 200, "where": {"paid": False}, "outcome": "permanent"}


def ended(api, http):
    api.create("/v1/jobs", name="checkout", http=http, retry={**QUICK, "max_attempts": 2})
    return at_rest(api, start(api))


@pytest.mark.parametrize(("new_check", "state"), [(True, "needs_review"), (False, "done")])
def test_a_run_in_doubt_is_not_looked_for_under_a_new_reference(duely, api, receiver, new_check, state):
    provider = Provider(receiver)
    provider.job(api)
    provider.after_charge = [lambda call: call.reply(500)]
    path = start(api, payload={"customer": "cus_1", "amount": 1990})
    api.until(path, "reconciling")
    http = provider.http(headers={"Request-Key": "order-{{idempotency_key}}"})
    http["form"]["reference"] = "order-{{run_id}}"
    if new_check:
        http["check"]["url"] = http["check"]["url"].replace("={{", "=order-{{")
    edited = api.call("PATCH", "/v1/jobs/checkout", {"http": http})
    assert (hurried(duely, api, path)["state"], len(provider.charges)) == (state, 1)
    assert [warning["code"] for warning in edited["warnings"]] == ["runs_in_doubt"]


def test_rules_read_the_reply_before_a_header_that_it_repeats_is_hidden(api, receiver):
    url = receiver.url("/", lambda call: call.reply(409, {"merchant": 12345678, "code": "exists"}))
    rule = {"status": 409, "where": {"code": "exists"}, "outcome": "success"}
    assert ended(api, {"url": url, "headers": {"Merchant": "12345678"}, "outcomes": [rule]})["state"] == "done"


@pytest.mark.parametrize("header", ["Bearer very-secret", "key=very-secret;job={{job}}"])
def test_an_error_hides_a_header_whatever_the_status(api, receiver, header):
    url = receiver.url("/", lambda call: call.reply(200, {"paid": False, "got": call.headers["Key"]}))
    run = ended(api, {"url": url, "headers": {"Key": header}, "outcomes": [DECLINED]})
    assert (run["state"], "very-secret" in run["error"]) == ("failed", False)


@pytest.mark.parametrize(
    ("body", "state"), [(b'{"paid": fal', "needs_review"), (b"<p>Back soon", "needs_review"), (b"OK", "done")]
)
def test_a_reply_that_a_rule_cannot_read_is_no_success(api, receiver, body, state):
    url = receiver.url(
        "/",
        lambda call: call.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + body) and setattr(call, "close_connection", True),
    )
    assert ended(api, {"url": url, "outcomes": [DECLINED]})["state"] == state


def test_a_hidden_client_secret_is_not_sent_to_another_host(api, receiver):
    http = Provider(receiver).job(api)["http"]
    http["oauth2"]["token_url"] += "/v2"
    api.call("PATCH", "/v1/jobs/checkout", {"http": http})
    http["oauth2"]["token_url"] = "http://127.0.0.1:1/token"
    refused = api.call("PATCH", "/v1/jobs/checkout", {"http": http}, expect=422)
    assert refused["detail"].startswith("http.oauth2.client_secret: ")


def test_the_longest_form_value_can_be_read_back(api, receiver):
    http = f'{{"url": "{receiver.url("/")}", "form": {{"a": 0.{"1" * 7998}}}}}'
    api.post("/v1/jobs", content=f'{{"name": "x", "http": {http}}}').raise_for_status()
    assert api.read("/v1/jobs/x")["http"]["form"] == {"a": "0." + "1" * 7998}


def test_a_template_of_spaces_is_read_in_one_pass():
    assert names_in("{{  payload.Unit price  }}") == ["payload.Unit price"]
    with pytest.raises(ValueError, match="not closed"):
        names_in("{{" + " " * 60_000)


def test_a_check_that_is_posted_does_not_spend_the_orders_key(duely, api, receiver):
    replies, charges, lost = {}, [], [Call.reset]

    def answer(call):
        key = call.headers["Request-Key"]
        if call.path == "/pay" and lost:
            return lost.pop()(call)
        if call.path == "/pay" and key not in replies:
            charges.append(call.json)
        return call.reply(200, replies.setdefault(key, {"total": len(charges)}))

    origin, body = receiver.url("*", answer).removesuffix("*"), {"json": {"reference": "{{run_id}}"}}
    check = {
        "url": f"{origin}/search",
        "method": "POST",
        "outcomes": [{"where": {"total": 0}, "outcome": "not_applied"}],
    }
    http = {"url": f"{origin}/pay", "headers": {"Request-Key": "{{idempotency_key}}"}, "check": check | body, **body}
    api.create("/v1/jobs", name="checkout", http=http, retry=QUICK, timeout=600)
    assert (hurried(duely, api, start(api))["state"], len(charges)) == ("done", 1)
