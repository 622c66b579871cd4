from datetime import UTC, datetime
from decimal import Decimal

import pytest
from standardwebhooks import Webhook

from duely import BadSignature, DuelyError, PastDeadline, verify_call, verify_event
from duely_outbound.signing import new_secret
from tests.support.waiting import wait_for


def test_a_call_and_an_event_verify_only_as_they_were_sent(client, receiver):
    old = client.jobs.create("pay", http={"url": receiver.url("/pay")})["signing_secret"]
    secret = client.jobs.rotate_secret("pay")["signing_secret"]
    events = client.subscriptions.create(["run.done"], webhook={"url": receiver.url("/events")})["signing_secret"]
    run = client.runs.create("pay", {"amount": Decimal("19.990")})
    call, event = wait_for(lambda: len(receiver.calls) == 2 and receiver.calls)

    for either in (old, f" {secret}\n"):
        verified = verify_call(either, call.body, call.headers)
        assert (verified["run_id"], str(verified["payload"]["amount"])) == (run["id"], "19.990")
    assert verify_event(events, event.body, event.headers)["subject"] == run["id"]

    long_ago = datetime(2020, 1, 1, tzinfo=UTC)
    stale = {
        "webhook-id": run["id"],
        "webhook-timestamp": str(int(long_ago.timestamp())),
        "webhook-signature": Webhook(secret).sign(run["id"], long_ago, call.body),
    }
    for cause, arguments in [
        ("no matching signature", (new_secret(), call.body, call.headers)),
        ("no matching signature", (secret, call.body.replace(b"19.990", b"91.990"), call.headers)),
        ("missing required headers", (secret, call.body, {})),
        ("too old", (secret, call.body, stale)),
    ]:
        for verify in (verify_call, verify_event):
            with pytest.raises(BadSignature, match=cause):
                verify(*arguments)
    with pytest.raises(DuelyError, match="use verify_event"):
        verify_call(events, event.body, event.headers)
    with pytest.raises(DuelyError, match="use verify_call"):
        verify_event(secret, call.body, call.headers)
    for wrong in ("", "whsec_", secret[:-3]):
        with pytest.raises(DuelyError, match=r"^secret: "):
            verify_call(wrong, call.body, call.headers)


def test_a_late_call_is_refused_and_a_timely_check_is_not(client, receiver):
    def check(call):
        checks.append(verify_call(job["signing_secret"], call.body, call.headers))

    checks = []
    http = {"url": receiver.url("/pay", lambda call: call.hang()), "reconcile_url": receiver.url("/check", check)}
    job = client.jobs.create("pay", http=http, timeout=1, retry={"initial_delay": 0})
    run = client.runs.create("pay")
    wait_for(lambda: checks)
    client.jobs.pause("pay")
    assert (checks[0]["type"], checks[0]["run_id"]) == ("reconcile", run["id"])
    [call] = wait_for(lambda: receiver.calls_to("/pay"))
    with pytest.raises(PastDeadline, match=run["id"]):
        verify_call(job["signing_secret"], call.body, call.headers)
