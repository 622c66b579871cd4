"""Checks on the requests that Duely sends to you."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, cast

from standardwebhooks import Webhook, WebhookVerificationError

from duely.errors import BadSignature, DuelyError, PastDeadline
from duely.exact_json import decode
from duely.results import Event, IncomingCall


def verify_call(secret: str, body: bytes | str, headers: Mapping[str, str]) -> IncomingCall:
    """The call to a job's `url` or `reconcile_url`. Give the job's signing secret, and the body as it arrived.

    Raises BadSignature or PastDeadline.
    """
    call = _verified(secret, body, headers)
    if call.get("type") not in ("run", "reconcile"):
        raise DuelyError("this is not a job's call: for a subscription's webhook, use verify_event")
    if datetime.fromisoformat(call["deadline"]) <= datetime.now(UTC):
        raise PastDeadline(f"this call for run {call['run_id']} had until {call['deadline']}")
    return cast(IncomingCall, call)


def verify_event(secret: str, body: bytes | str, headers: Mapping[str, str]) -> Event:
    """The event in a webhook. Give the subscription's signing secret, and the body as it arrived.

    Raises BadSignature. An event may come twice, with the same `id`.
    """
    event = _verified(secret, body, headers)
    if "specversion" not in event:
        raise DuelyError("this is not an event: for a job's call, use verify_call")
    return cast(Event, event)


def _verified(secret: str, body: bytes | str, headers: Mapping[str, str]) -> Any:
    secret = secret.strip()
    if not re.fullmatch(r"whsec_([A-Za-z0-9+/]{4}){8,21}([A-Za-z0-9+/]{2}(==)?|[A-Za-z0-9+/]{3}=?)?", secret):
        raise DuelyError("secret: give the whole signing_secret of the job or subscription, which starts with whsec_")
    try:
        Webhook(secret).verify(body, dict(headers.items()), json_parse=False)
    except WebhookVerificationError as error:
        raise BadSignature(f"the signature does not hold: {str(error).lower()}") from None
    return decode(body)
