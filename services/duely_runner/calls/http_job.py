"""Calls a partner's endpoint or its check, and says what the reply means."""

import re
from typing import Literal
from uuid import uuid4

import msgspec
from msgspec import Raw, Struct

from duely.outcomes import Kind
from duely.run import key_of_try
from duely_outbound.client import LONGEST_RETRY_AFTER, Client, Reply
from duely_outbound.signing import signature_headers
from duely_platform.error_text import storable
from duely_platform.json_text import NULL, as_text, check_limits
from duely_platform.secrets.vault import SealedWithAnotherKey
from duely_platform.telemetry import tracing
from duely_runner.policy.run import Outcome, Rules, Run, Sign
from duely_runner.queue.claim import Claim

# These refuse the caller or the address. Other refusals are of one order.
_OF_THE_ENDPOINT = (301, 307, 308, 401, 403, 404, 405)
_may_be_data = re.compile(r"""^[{\[]|["']success["']\s*:|[\x00-\x08\x0e-\x1f]""").search


class _Answer(Struct):
    outcome: Literal["applied", "not_applied", "unknown", "pending", "declined"]
    result: Raw = NULL


class _Decline(Struct):
    final: Raw = NULL


async def perform(client: Client, claim: Claim) -> Outcome:
    run, job = claim.run, claim.job
    checking = run.state == "reconciling"
    try:
        secrets = job.secrets
    except SealedWithAnotherKey as error:
        return Outcome("unknown" if checking else "transient", error=str(error))
    body = _body(claim, "reconcile" if checking else "run")
    key = key_of_try(run.id, run.try_number)
    signed = signature_headers(secrets.signing.in_use(), str(uuid4()) if checking else key, body)
    signed |= tracing.headers()
    url = job.row.reconcile_url if checking else job.row.url
    assert url, "a claim is made only for a call that the job has"
    if checking:
        return _verdict(await client.post(url, body, secrets.headers | signed, claim.deadline, run.partner_id))
    headers = secrets.headers | signed | {"Idempotency-Key": key}
    return _outcome(await client.post(url, body, headers, claim.deadline, run.partner_id), run, job.rules)


def _body(claim: Claim, type: str) -> bytes:
    run = claim.run
    return msgspec.json.encode(
        {
            "type": type,
            "run_id": run.id,
            "job": run.job,
            "attempt": run.attempt,
            "try": run.try_number,
            "deadline": run.deadline,
            "schedule_id": run.schedule_id,
            "external_id": run.external_id,
            "labels": run.label_pairs,
            "nominal_at": run.nominal_at,
            "timezone": run.timezone,
            "local_date": run.local_date,
            "previous_nominal_at": run.previous_nominal_at,
            "due_at": run.due_at,
            "batch_id": run.batch_id,
            "index": run.record_index,
            "payload": Raw(claim.payload),
        }
    )


def classify(reply: Reply, after_ambiguity: bool) -> Kind:
    status = reply.status
    if status is None:
        return "ambiguous" if reply.sent else "permanent" if reply.refused else "transient"
    if 200 <= status < 300:
        return "success"
    if status in (408, 425, 429) or (status == 503 and reply.retry_after is not None):
        return "transient"
    if status == 409 and after_ambiguity:
        return "ambiguous"
    # 302 and 303 are how a form says "done, now look here".
    return "permanent" if 400 <= status < 500 or status in (301, 307, 308) else "ambiguous"


def sign_of(reply: Reply, kind: Kind) -> Sign:
    if reply.status == 429 or (reply.status == 503 and reply.retry_after is not None):
        return "throttling"
    is_of_the_order = reply.status == 409 or (kind == "permanent" and reply.status not in (None, *_OF_THE_ENDPOINT))
    return "working" if kind == "success" or is_of_the_order else "failing"


def _outcome(reply: Reply, run: Run, rules: Rules) -> Outcome:
    if rules.wait and reply.status == 202:
        said = _success("success", reply, None if reply.error else _as_json(reply.body, strict=False))
        return Outcome("pending", said.result, status=202, sent=True, sign="working")
    if rules.declines and reply.status in rules.declines.statuses:
        return Outcome("declined", None, _error(reply), reply.status, sent=True, sign="working", final=_is_final(reply))
    kind = classify(reply, run.unsettled)
    if kind == "success":
        return _success(kind, reply, None if reply.error else _as_json(reply.body, strict=run.batch_id is not None))
    # A router that gives up answers as it likes, while the endpoint behind it is still at work.
    over = kind != "ambiguous"
    return Outcome(
        kind, None, _error(reply), reply.status, reply.sent, over, reply.retry_after, sign=sign_of(reply, kind)
    )


def _verdict(reply: Reply) -> Outcome:
    error = _error(reply)
    if reply.status == 200 and not reply.error:
        try:
            answer = msgspec.json.decode(reply.body.decode("utf-8-sig"), type=_Answer)
        except (ValueError, msgspec.DecodeError, RecursionError) as fault:
            error = storable(f"the check's reply is not a verdict: {fault}")
        else:
            if answer.outcome == "applied":
                return _success("applied", reply, answer.result)
            if answer.outcome == "declined":
                error = "its check says that it was declined"
                return Outcome("declined", error=error, status=200, sign="checking", final=_is_final(reply))
            error = "the check cannot tell" if answer.outcome == "unknown" else None
            return Outcome(answer.outcome, error=error, status=200, retry_after=reply.retry_after, sign="checking")
    sign = sign_of(reply, "unknown") if reply.status != 409 else None
    return Outcome("unknown", error=error, status=reply.status, retry_after=reply.retry_after, sign=sign)


def _is_final(reply: Reply) -> bool:
    try:
        return bytes(msgspec.json.decode(reply.body.decode("utf-8-sig"), type=_Decline).final) == b"true"
    except (ValueError, RecursionError):
        return False


def _success(kind: Kind, reply: Reply, result: Raw | None) -> Outcome:
    """The effect has happened, whether or not its result can be kept."""
    sign: Sign = "working" if kind == "success" else "checking"
    try:
        if result is None:
            raise ValueError(f"could not be read: {reply.error or 'it is neither JSON nor plain text'}")
        check_limits(bytes(result))
    except ValueError as error:
        return Outcome(kind, error=f"the result {error}", status=reply.status, result_lost=True, sign=sign)
    return Outcome(kind, as_text(result), status=reply.status, sign=sign)


def _as_json(body: bytes, strict: bool) -> Raw | None:
    """A body that is not JSON is kept as a string. If `strict`, not one that may be JSON gone wrong."""
    text = body.decode("utf-8-sig", errors="replace").strip()
    try:
        return msgspec.json.decode(text or "null", type=Raw)
    except (msgspec.DecodeError, RecursionError):
        return None if strict and _may_be_data(text) else Raw(msgspec.json.encode(text))


def _error(reply: Reply) -> str | None:
    if reply.status is None:
        return reply.error
    said = reply.error or reply.body[:500].decode(errors="replace").strip()
    cut = " (Retry-After counts as a day at most)" if reply.retry_after == LONGEST_RETRY_AFTER else ""
    return storable(f"HTTP {reply.status}{cut}: {said}".removesuffix(": "))
