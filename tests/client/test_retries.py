import socket
from types import SimpleNamespace

import pytest

from duely import ApiError, Client, DuelyError, Unreachable, _waits
from tests.support.lossy_proxy import cut_reply, lose_reply, refuse, time_out
from tests.support.waiting import wait_for

YEARLY = {"every": "P1Y"}


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The waits between tries, noted instead of waited."""
    noted = []
    monkeypatch.setattr(_waits, "time", SimpleNamespace(sleep=noted.append))
    return noted


@pytest.mark.parametrize("fault", [lose_reply, cut_reply, time_out])
def test_a_lost_reply_leaves_one_run(client, proxy, proxied, fault):
    client.jobs.create("pay", handler="noop")
    proxy.faults = [fault]
    run = proxied.runs.create("pay")
    assert len(proxy.requests) == 2
    assert [one["id"] for one in client.runs.list()] == [run["id"]]


def test_everything_that_creates_does_so_once(client, admin, duely, proxy, proxied, receiver, tmp_path):
    def once(create, *arguments, **options):
        proxy.faults = [lose_reply]
        return create(*arguments, **options)

    def ids(things, field="id"):
        return sorted(thing[field] for thing in things)

    job = once(proxied.jobs.create, "pay", http={"url": receiver.url("/pay", lambda call: call.reply(400))})
    assert ids(client.jobs.list()) == [job["id"]]
    schedule = once(proxied.schedules.create, "pay", YEARLY)
    many = once(proxied.schedules.create_many, [{"job": "pay", "recurrence": YEARLY}])
    assert ids(client.schedules.list()) == ids([schedule, *many])
    extra = once(proxied.schedules.trigger, schedule["id"])
    assert ids(client.schedules.occurrences(schedule["id"]), "run_id") == [extra["run_id"]]

    (tmp_path / "one.csv").write_text("item\n1\n")
    batch = once(proxied.batches.submit, tmp_path / "one.csv", job="pay")
    assert [request.body for request in proxy.requests[-2:]] == [b"item\n1\n"] * 2
    assert ids(client.batches.list()) == [batch["id"]]
    client.batches.wait(batch["id"], 30)
    once(proxied.batches.redrive, batch["id"])
    assert client.batches.wait(batch["id"], 30)["revision"] == 2
    assert len([call for call in receiver.calls if call.json["batch_id"]]) == 2

    subscription = once(proxied.subscriptions.create, ["schedule.done"], webhook={"url": receiver.url("/events")})
    assert ids(client.subscriptions.list()) == [subscription["id"]]
    with Client(proxy.url, duely.admin.key) as operator:
        partner = once(operator.partners.create, job["id"])
        once(operator.partners.add_key, partner["id"])
    assert ids(one for one in admin.partners.list() if one["name"] == job["id"]) == [partner["id"]]
    assert len(list(admin.partners.keys(partner["id"]))) == 2


@pytest.mark.parametrize("fault", [lose_reply, time_out])
def test_a_retry_whose_reply_is_lost_is_not_sent_again(client, proxy, proxied, receiver, fault):
    client.jobs.create("pay", http={"url": receiver.url("/pay", lambda call: call.reply(400))})
    run = client.runs.create("pay")["id"]
    wait_for(lambda: client.runs.get(run)["state"] == "failed")
    proxy.faults = [fault]
    with pytest.raises(DuelyError, match="the outcome is unknown: check before you repeat it") as caught:
        proxied.runs.retry(run)
    assert (caught.value.outcome_unknown, caught.value.idempotency_key) == (True, None)
    assert len(proxy.requests) == 1
    assert [one["action"] for one in client.runs.get(run)["decisions"]] == ["retry"]


def test_no_change_without_a_key_is_sent_twice(proxy, proxied):
    changes = [
        lambda: proxied.runs.resolve("x", "not_applied", retry=True),
        lambda: proxied.runs.retry_matching(job="x"),
        lambda: proxied.jobs.rotate_secret("x"),
        lambda: proxied.jobs.delete("x"),
        lambda: proxied.subscriptions.rotate_secret("x"),
        lambda: proxied.deliveries.retry("x"),
        lambda: proxied.schedules.update("x", payload=1),
        lambda: proxied.schedules.skip("x", "2040-01-01"),
        lambda: proxied.schedules.backfill("x", since="2020-01-01", until="2020-01-02"),
        lambda: proxied.dead_letters.redrive("runner", "x"),
    ]
    for sent, change in enumerate(changes, 1):
        proxy.faults = [refuse(503)]
        with pytest.raises(ApiError, match="outcome is unknown"):
            change()
        assert len(proxy.requests) == sent


def test_a_change_that_the_gateway_says_had_no_effect_is_repeated_and_not_in_doubt(client, proxy, proxied):
    client.jobs.create("pay", handler="noop")
    down = refuse(503, type="urn:duely:nothing-changed")
    proxy.faults = [down]
    assert proxied.jobs.pause("pay")["paused"]
    proxy.faults = [down] * 3
    with pytest.raises(ApiError) as caught:
        proxied.jobs.resume("pay")
    assert not caught.value.outcome_unknown
    # It says nothing of an earlier try.
    proxy.faults = [lose_reply, down, down]
    with pytest.raises(ApiError) as caught:
        proxied.runs.create("pay")
    assert caught.value.outcome_unknown


def test_an_unknown_outcome_carries_the_key_that_settles_it(client, proxy, proxied):
    client.jobs.create("pay", handler="noop")
    proxy.faults = [lose_reply, refuse(429), refuse(429)]
    with pytest.raises(ApiError) as caught:
        proxied.runs.create("pay")
    error = caught.value
    assert error.outcome_unknown and error.idempotency_key in str(error)
    run = client.runs.create("pay", idempotency_key=error.idempotency_key)
    assert [one["id"] for one in client.runs.list()] == [run["id"]]


def test_reads_are_repeated_and_never_in_doubt(api, proxy, proxied):
    proxy.faults = [lose_reply, refuse(503)]
    assert proxied.me()["id"] == api.id
    proxy.faults = [lose_reply] * 3
    with pytest.raises(Unreachable) as caught:
        proxied.schedules.preview(YEARLY)
    assert not caught.value.outcome_unknown
    assert len(proxy.requests) == 6


def test_a_429_is_repeated_after_the_wait_that_it_asks_for_unless_that_is_long(client, proxy, proxied, pauses):
    client.jobs.create("pay", handler="noop")
    proxy.faults = [refuse(429, 7)]
    assert proxied.jobs.pause("pay")["paused"]
    proxy.faults = [refuse(429, 31)]
    with pytest.raises(ApiError, match=r"^HTTP 429: not now$"):
        proxied.jobs.resume("pay")
    assert pauses == [7]


def test_a_request_that_never_left_is_repeated_and_not_in_doubt(pauses):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        with Client(url, "key") as client, pytest.raises(Unreachable, match=url) as caught:
            client.jobs.rotate_secret("pay")
    assert not caught.value.outcome_unknown
    assert len(pauses) == 4 and pauses == sorted(pauses)


def test_a_refusal_is_not_repeated(proxy, proxied):
    with pytest.raises(ApiError, match=r"^HTTP 422: job: "):
        proxied.runs.create("nothing")
    assert len(proxy.requests) == 1


def test_a_page_from_another_server_is_no_answer(proxy, proxied):
    proxy.faults = [lambda request: request.answer(200, b"<h1>Sign in</h1>")] * 3
    with pytest.raises(Unreachable, match="not JSON"):
        proxied.me()


@pytest.mark.parametrize("fault", [lose_reply, time_out])
def test_an_edit_that_was_made_is_never_reported_as_stale(client, proxy, proxied, fault):
    job = client.jobs.create("pay", handler="noop")
    proxy.faults = [fault]
    with pytest.raises(DuelyError) as caught:
        proxied.jobs.update("pay", if_match=job["etag"], concurrency=2)
    assert (caught.value.outcome_unknown, len(proxy.requests)) == (True, 1)
    assert client.jobs.get("pay")["concurrency"] == 2


def test_a_stale_edit_is_refused_for_certain(client, receiver):
    job = client.jobs.create("pay", handler="noop")
    subscription = client.subscriptions.create(["batch.done"], webhook={"url": receiver.url("/events")})
    for things, one, edit in (
        (client.jobs, job, {"timeout": 2}),
        (client.subscriptions, subscription, {"enabled": False}),
    ):
        things.update(one["id"], if_match=one["etag"], **edit)
        with pytest.raises(ApiError) as caught:
            things.update(one["id"], if_match=one["etag"], **edit)
        assert (caught.value.status, caught.value.outcome_unknown, caught.value.warnings) == (412, False, [])
        with pytest.raises(DuelyError, match="if_match: "):
            things.update(one["id"], if_match="", **edit)


def test_a_refusal_has_its_warnings(proxy, proxied):
    warnings = [{"code": "odd", "detail": "It is odd."}]
    proxy.faults = [refuse(409, warnings=warnings)]
    with pytest.raises(ApiError) as caught:
        proxied.jobs.update("pay", timeout=2)
    assert caught.value.warnings == warnings
