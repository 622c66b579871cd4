"""What a mock of Slack's incoming webhook gets."""

import json
import re
from datetime import UTC, datetime
from uuid import uuid4

import pytest

from duely_contracts.events import TYPES
from duely_notifier.channels.slack import slack_message
from duely_notifier.channels.words import TEST, WORDS
from tests.notifier.events import event
from tests.support.waiting import wait_for

URL = "https://duely.example"


def message(one, url=URL):
    return json.loads(slack_message(one, url))


def texts(sent):
    for block in sent["blocks"]:
        yield from block.get("fields") or block.get("elements") or [block["text"]]


def test_a_run_in_review_arrives_in_words_with_a_link_to_its_page(api, receiver):
    api.create("/v1/jobs", name="export", http={"url": receiver.url("/export", lambda call: call.reply(500))})
    webhook = {"url": receiver.url("/services/T0/B0/token"), "format": "slack", "headers": {"X-Key": "key"}}
    api.create("/v1/subscriptions", events=["run.failed", "run.needs_review"], webhook=webhook)
    run = api.create("/v1/runs", job="export")
    wait_for(lambda: api.items("/v1/deliveries", state="delivered"))
    [call] = receiver.calls_to("/services/T0/B0/token")
    link = f"<{str(api.base_url).rstrip('/')}/console#/runs/{run['id']}|Open it in Duely>"
    assert call.json["text"] == f"export: A run needs review.\n{link}"
    assert (call.headers["Content-Type"], call.headers["X-Key"]) == ("application/json", "key")
    opening, *facts = (one["text"] for one in texts(call.json))
    assert opening.endswith(link)
    assert "Job: export" in facts
    assert any(fact.startswith("Reason: ") and "500" in fact for fact in facts)


def test_every_type_has_its_words():
    assert set(WORDS) == {*TYPES, TEST}


@pytest.mark.parametrize(
    ("type", "has", "page"),
    [
        ("run.reversed", ["job_id", "batch_id"], "runs/{subject}"),
        ("schedule.overdue", ["job_id", "run_id"], "schedules/{subject}"),
        ("schedule.deleted", ["job_id"], "jobs/{job_id}"),
        ("batch.held", ["job_id", "batch_id"], "batches/{subject}"),
        ("batch.failed", ["job_id"], "jobs/{job_id}"),
        ("batch.failed", [], "batches"),
        ("job.paused", ["job_id"], "jobs/{subject}"),
        (TEST, [], "subscriptions/{subject}"),
    ],
)
def test_the_link_goes_to_the_subjects_page_or_else_its_jobs(type, has, page):
    ids = {name: uuid4() for name in ("subject", *has)}
    assert f"<{URL}/console#/{page.format(**ids)}|" in message(event(type, **ids))["text"]


def test_without_a_public_url_there_is_no_link():
    assert message(event(), None)["text"] == "A run is done."


@pytest.mark.parametrize(
    "text", ["<!channel> @here <https://x.example|pay> x.example *b* `c`\nJob: y", "&" * 9000], ids=["markup", "long"]
)
def test_users_text_stays_text_and_within_slacks_limits(text):
    now = datetime.now(UTC)
    users = dict.fromkeys(("job", "external_id", "name", "error"), text) | {"labels": {"a": text}}
    sent = message(event(**users, due_at=now, until=now, attempt=1, try_number=1, counts={"done": 1}))
    assert re.fullmatch(rf"[\w ,]+: A run is done.\n<{URL}/console#/runs/[\w-]+\|Open it in Duely>", sent["text"])
    opening, *rest = texts(sent)
    assert re.fullmatch(r"\*A run is done.\*\n<[^<>]+>", opening["text"])
    assert {one["type"] for one in rest} == {"plain_text"}
    assert not any(re.search(r"[<>\n]|&(?!amp;|lt;|gt;)", one["text"]) for one in rest)
    assert max(len(one["text"]) for one in rest) <= 3000
    fields = sent["blocks"][1]["fields"]
    assert len(fields) <= 10
    assert max(len(one["text"]) for one in fields) <= 2000
