"""Email, as a local SMTP server sees it."""

from email import message_from_bytes, policy
from uuid import uuid4

import msgspec
import pytest
from aiosmtpd.controller import Controller
from pydantic import AnyUrl

from duely_notifier.channels.mail import Mail
from duely_notifier.deliveries.attempt import Attempt
from tests.notifier.events import event
from tests.support.ports import free_port
from tests.support.processes import Up
from tests.support.waiting import wait_for


class Mailbox(list):
    async def handle_RCPT(self, server, session, envelope, address, options):
        if address[:3].isdigit():
            return f"{address[:3]} not now, hunter2"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.append(envelope)
        return "250 OK"


@pytest.fixture
def smtp():
    server = Controller(
        Mailbox(), hostname="127.0.0.1", port=free_port(), server_hostname="localhost", ready_timeout=60
    )
    server.start()
    yield server
    server.stop()


async def send(smtp, to, login="", **data):
    body = msgspec.json.encode(event(**data))
    delivery = Attempt(uuid4(), 1, uuid4(), uuid4(), uuid4(), "run.failed", uuid4(), body, None, to, None, b"")
    return await Mail(AnyUrl(f"smtp://{login}127.0.0.1:{smtp.port}"), "duely@bank.example").send(delivery, to)


def test_mail_goes_only_to_allowed_addresses(tmp_path, database_url, smtp):
    settings = {"DUELY_SMTP_URL": f"smtp://127.0.0.1:{smtp.port}", "DUELY_SMTP_FROM": "duely@bank.example"}
    with Up(tmp_path, database_url, **settings, DUELY_PUBLIC_URL="https://duely.example/") as duely:
        api = duely.partner(email_recipients=["@shop.example"])
        made = api.create("/v1/subscriptions", events=["run.done"], email={"to": ["ops@shop.example"]})
        for address in ("a@other.example", "a@shop.example\nBcc: b", "a,b@shop.example", "a%b.example@shop.example"):
            body = {"events": ["*"], "email": {"to": ["ops@shop.example", address]}}
            for request in (("POST", "/v1/subscriptions"), ("PATCH", f"/v1/subscriptions/{made['id']}")):
                assert api.call(*request, body, expect=422)["detail"].startswith("email.to[1]: ")
        api.create("/v1/jobs", name="checkout", handler="noop")
        run = api.create("/v1/runs", job="checkout")
        wait_for(lambda: api.items("/v1/deliveries", state="delivered"))
        test = f"/v1/subscriptions/{made['id']}/test"
        assert api.call("POST", test)["status"] == 250
        duely.admin.call("PATCH", f"/v1/admin/partners/{api.id}", {"email_recipients": []})
        assert "no longer allows mail" in api.call("POST", test, expect=409)["detail"]
    mail, trial = smtp.handler
    assert b"This is a test of your subscription." in trial.content
    lines = message_from_bytes(mail.content, policy=policy.default).get_content().splitlines()
    assert lines[:2] == ["A run is done.", f"https://duely.example/console#/runs/{run['id']}"]
    assert (mail.mail_from, mail.rcpt_tos) == ("duely@bank.example", ["ops@shop.example"])
    assert b"Subject: [Duely] run.done " in mail.content


async def test_users_text_adds_no_header_and_no_recipient(smtp):
    text = "é\r\nBcc: x@other.example\r\n\r\n.\r\nRCPT TO:<x@other.example>" + "x" * 2000
    await send(smtp, ["ops@shop.example"])
    await send(smtp, ["ops@shop.example"], external_id=text, error=text, job=text, name=text)
    plain, odd = (message_from_bytes(mail.content, policy=policy.default) for mail in smtp.handler)
    assert odd.keys() == plain.keys()
    assert smtp.handler[1].rcpt_tos == ["ops@shop.example"]
    for field in ("external_id", "name"):
        assert f"{field}: {msgspec.json.encode(text).decode()}" in odd.get_content().splitlines()


async def test_an_outage_is_told_in_words(smtp):
    await send(smtp, ["ops@shop.example"], type="job.down", job="pay", error="HTTP 502")
    await send(smtp, ["ops@shop.example"], type="job.up", job="pay")
    down, up = (message_from_bytes(mail.content, policy=policy.default).get_content() for mail in smtp.handler)
    assert down.startswith("Calls to this job are failing")
    assert {'job: "pay"', 'error: "HTTP 502"'} <= set(down.splitlines())
    assert up.startswith("Calls to this job succeed again")


@pytest.mark.parametrize(
    ("others", "code", "state"),
    [([], 550, "retrying"), (["ops@shop.example"], 550, "delivered"), (["ops@shop.example"], 450, "retrying")],
)
async def test_a_refused_recipient_is_named(smtp, others, code, state):
    outcome = await send(smtp, [*others, f"{code}@shop.example"])
    assert (outcome.state, outcome.error) == (state, f"the mail server refused {code}@shop.example ({code})")


async def test_labels_stay_text(smtp):
    await send(smtp, ["ops@shop.example"], labels={"customer": "007", "shop": "Café"})
    [mail] = smtp.handler
    text = message_from_bytes(mail.content, policy=policy.default).get_content()
    assert 'labels: {"customer":"007","shop":"Café"}' in text.splitlines()
