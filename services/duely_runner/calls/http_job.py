"""Calls a partner's endpoint or its check."""

import asyncio
import re
import ssl
from functools import partial
from uuid import uuid4

from duely_outbound.client import Client, Reply
from duely_outbound.given_headers import HIDDEN
from duely_outbound.signing import signature_headers
from duely_outbound.tls import context_of
from duely_platform.error_text import describe, storable
from duely_platform.secrets.vault import SealedWithAnotherKey
from duely_platform.telemetry import tracing
from duely_runner.calls import http_replies
from duely_runner.calls.tokens import Credentials, NoToken, Tokens
from duely_runner.jobs.store import JobSecrets
from duely_runner.policy.run import Outcome
from duely_runner.queue.claim import Claim
from duely_runner.requests.building import Request, build, usual_body
from duely_runner.requests.shape import Call
from duely_runner.requests.templates import Unsendable, own_words

_USUAL_CHECK = Call()
# Anything shorter is too likely to be an ordinary word.
_SHORTEST_SECRET = 8
_names_a_credential = re.compile("auth|key|token|secret|password|cookie", re.IGNORECASE).search


async def perform(client: Client, tokens: Tokens, claim: Claim) -> Outcome:
    run, job, shape = claim.run, claim.job, claim.job.shape
    checking = run.state == "reconciling"
    call, url = (shape.check or _USUAL_CHECK, job.row.reconcile_url) if checking else (shape, job.row.url)
    assert url, "a claim is made only for a call that the job has"
    used: list[str] = []
    try:
        secrets = job.secrets
        usual = usual_body(run, claim.payload, "reconcile" if checking else "run")
        reply = await _send(client, tokens, claim, build(call, url, secrets.headers, secrets.templated, usual), used)
    except SealedWithAnotherKey as error:
        return Outcome("unknown" if checking else "transient", error=str(error))
    except Unsendable as error:
        return Outcome("unknown" if checking else "permanent", error=storable(f"nothing was sent: {error}"))
    except NoToken as error:
        return Outcome("unknown" if checking else "transient", error=storable(f"no token: {error}"), sign="failing")
    hide = partial(_shown, reply.body, secrets, used)
    if checking:
        return http_replies.verdict_of(reply, shape.check.outcomes if shape.check else None, hide)
    return http_replies.outcome_of(reply, run, job.rules, shape.outcomes, "{{" in url, hide)


async def _send(client: Client, tokens: Tokens, claim: Claim, request: Request, used: list[str]) -> Reply:
    """Adds each token that it sends to `used`."""
    job, partner_id, deadline = claim.job, claim.run.partner_id, claim.deadline
    method, url, headers, body = request
    message_id = headers.get("Idempotency-Key") or str(uuid4())
    headers |= signature_headers(job.secrets.signing.in_use(), message_id, body or b"") | tracing.headers()
    try:
        tls = await _tls_of(claim) if job.shape.tls else None
    except (OSError, ValueError) as error:
        return Reply(deadline, error=f"its tls could not be loaded: {describe(error)}")
    if not job.shape.oauth2:
        return await client.send(method, url, body, headers, deadline, partner_id, tls)
    credentials, token = (
        Credentials(job.row.id, partner_id, job.shape.oauth2, job.secrets.client_secret or "", tls),
        None,
    )
    for _ in range(2):
        token = await tokens.get(credentials, deadline, refused=token)
        used.append(token)
        reply = await client.send(
            method, url, body, headers | {"Authorization": f"Bearer {token}"}, deadline, partner_id, tls
        )
        if reply.status != 401:
            break
    return reply


async def _tls_of(claim: Claim) -> ssl.SSLContext:
    """The calls of one claim share the work, and so the context, by which connections are kept."""
    job = claim.job
    async with job.tls_lock:
        assert job.shape.tls
        job.tls = job.tls or await asyncio.to_thread(
            context_of, job.shape.tls.ca, job.shape.tls.cert, job.secrets.tls_key
        )
    return job.tls


def _shown(body: bytes, secrets: JobSecrets, tokens: list[str], is_error: bool) -> bytes:
    """An endpoint may repeat a credential, which any key can then read. A result may hold other headers as data."""
    values = [
        value
        for name, value in secrets.headers.items()
        if is_error or (_names_a_credential(name) and name not in secrets.templated and not value.isdecimal())
    ]
    words = [text.strip() for value in values for text in own_words(value)]
    for secret in (*tokens, secrets.client_secret or "", *words, *(text.rpartition(" ")[2] for text in words)):
        if len(secret) >= _SHORTEST_SECRET:
            body = body.replace(secret.encode(), HIDDEN.encode())
    return body
