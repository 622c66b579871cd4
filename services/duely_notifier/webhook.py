"""The webhook channel: the event as a signed POST."""

import asyncio

from duely_chassis.vault import SealedWithAnotherKey, Vault
from duely_notifier.attempt import Attempt, Outcome, failure
from duely_outbound.client import Client
from duely_outbound.signing import signature_headers

TIMEOUT_SECONDS = 15


class Webhooks:
    def __init__(self, client: Client, vault: Vault) -> None:
        self._client = client
        self._vault = vault

    async def send(self, delivery: Attempt) -> Outcome:
        try:
            secret = self._vault.open(delivery.secret).decode()
        except SealedWithAnotherKey as error:
            return failure(delivery.attempt, str(error))
        headers = signature_headers([secret], str(delivery.event_id), delivery.body)
        headers["Content-Type"] = "application/cloudevents+json"
        deadline = asyncio.get_running_loop().time() + TIMEOUT_SECONDS
        reply = await self._client.post(delivery.url, delivery.body, headers, deadline)
        if reply.status is None:
            return failure(delivery.attempt, reply.error or "there was no reply")
        if 200 <= reply.status < 300:
            return Outcome("delivered", reply.status)
        return failure(delivery.attempt, f"the receiver answered {reply.status}", reply.status, reply.retry_after)
