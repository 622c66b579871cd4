"""The webhook channel: the event as a signed POST."""

import asyncio
import re
from dataclasses import replace
from datetime import timedelta
from urllib.parse import unquote, urlsplit

import msgspec

from duely_contracts.events import Event
from duely_notifier.channels.slack import slack_message
from duely_notifier.channels.words import TEST
from duely_notifier.deliveries.attempt import TIMEOUT_SECONDS, Attempt, Outcome, failure
from duely_notifier.subscriptions.sealed_secrets import Credentials, open_credentials, open_secrets
from duely_outbound.client import Client, Reply
from duely_outbound.given_headers import HIDDEN
from duely_outbound.signing import signature_headers
from duely_platform.error_text import storable
from duely_platform.secrets.vault import SealedWithAnotherKey, Vault
from duely_platform.telemetry import tracing

# How often a delivery looks whether the key is back, or its subscription has a new secret.
_WITHOUT_SECRET = timedelta(minutes=1)
_LONGEST_REPLY = 4000
_LONGEST_LOGGED_REPLY = 500
_SHORTEST_SECRET = 6


class Webhooks:
    def __init__(self, client: Client, vault: Vault, public_url: str | None) -> None:
        self._client = client
        self._vault = vault
        self._public_url = public_url

    async def send(self, delivery: Attempt, url: str) -> Outcome:
        try:
            secrets = open_secrets(self._vault, delivery.secret)
            credentials = open_credentials(self._vault, delivery.credentials)
        except SealedWithAnotherKey as error:
            return Outcome("retrying", error=str(error), delay=_WITHOUT_SECRET, counts=False)
        body, media_type = delivery.body, "application/cloudevents+json"
        if delivery.format == "slack":
            body = slack_message(msgspec.json.decode(body, type=Event), self._public_url)
            media_type = "application/json"
        headers = signature_headers(secrets.in_use(), str(delivery.event_id), body)
        headers |= {"Content-Type": media_type, **tracing.headers(), **credentials.headers}
        deadline = asyncio.get_running_loop().time() + TIMEOUT_SECONDS
        reply = await self._client.post(credentials.url or url, body, headers, deadline, delivery.partner_id)
        reply.error = reply.error and _without(credentials, reply.error)
        outcome = _outcome_of(reply, delivery.attempt, url)
        is_test = delivery.type == TEST
        if reply.status is None or not (is_test or reply.body):
            return outcome
        text = _without(credentials, reply.body.decode(errors="replace"))
        if is_test:
            return replace(outcome, reply=storable(text, _LONGEST_REPLY))
        return replace(outcome, reply=storable(_without_path(credentials.url or url, text), _LONGEST_LOGGED_REPLY))


def _outcome_of(reply: Reply, attempt: int, url: str) -> Outcome:
    if reply.status is None:
        return failure(attempt, reply.error or "there was no reply")
    if 200 <= reply.status < 300:
        return Outcome("delivered", reply.status)
    if reply.status == 410:
        # A 410 disables the subscription, so this delivery is held until it is enabled again.
        return Outcome("retrying", 410, "the receiver answered 410", timedelta(0), gone_url=url)
    return failure(attempt, f"the receiver answered {reply.status}", reply.status, reply.retry_after)


def _without(credentials: Credentials, text: str) -> str:
    """Error pages repeat the path that was asked for, and the token that was refused."""
    url = urlsplit(credentials.url or "")
    parts = [url.path, url.query, *url.path.split("/")[-1:]]
    parts += [part for value in credentials.headers.values() for part in (value, value.rpartition(" ")[2])]
    return _hiding(parts, text)


def _without_path(url: str, text: str) -> str:
    """Any key reads the log, but only an admin key a URL's path and query. A page may escape what joins their parts."""
    split = urlsplit(url)
    parts = [split.path, split.query, *re.split("[/&=]", f"{split.path}/{split.query}")]
    return _hiding([*parts, *map(unquote, parts)], text)


def _hiding(parts: list[str], text: str) -> str:
    for secret in sorted(parts, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, HIDDEN)
    return text
