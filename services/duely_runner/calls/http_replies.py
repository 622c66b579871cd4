"""What an endpoint's reply, or its check's, means."""

import re
from collections.abc import Callable, Sequence
from typing import Literal, cast

import msgspec
from msgspec import Raw, Struct

from duely.outcomes import Kind
from duely_outbound.client import LONGEST_RETRY_AFTER, Reply
from duely_platform.error_text import storable
from duely_platform.json_text import NULL, as_text, check_limits
from duely_runner.policy.run import Outcome, Rules, Run, Sign
from duely_runner.requests.shape import Rule, outcome_by_rules

# These refuse the caller or the address. Other refusals are of one order.
_OF_THE_ENDPOINT = (301, 307, 308, 401, 403, 404, 405)
_may_be_data = re.compile(r"""^[{\[]|["']success["']\s*:|[\x00-\x08\x0e-\x1f]""").search


# The reply's body with its secrets hidden, given whether it tells of an error. Only the body as it came is judged.
Shown = Callable[[bool], bytes]


class _Answer(Struct):
    outcome: Literal["applied", "not_applied", "unknown", "pending", "declined"]
    result: Raw = NULL


class _Decline(Struct):
    final: Raw = NULL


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


def outcome_of(
    reply: Reply, run: Run, rules: Rules, own: Sequence[Rule], url_names_order: bool, shown: Shown
) -> Outcome:
    """`own` are the job's `outcomes`."""
    ruled = _by_rules(reply, own)
    kind = ruled or _by_status(reply, run, rules)
    if kind == "success":
        return _success(kind, reply, _result(reply, shown, strict=run.batch_id is not None))
    if kind == "pending":
        said = _success("success", reply, _result(reply, shown, strict=False))
        return Outcome(kind, said.result, status=reply.status, sent=True, sign="working")
    if kind == "declined":
        return Outcome(
            kind, None, _error(reply, shown), reply.status, sent=True, sign="working", final=_is_final(reply)
        )
    is_of_the_order = kind == "permanent" and (ruled or (reply.status == 404 and url_names_order))
    sign = "working" if is_of_the_order else sign_of(reply, kind)
    # A router that gives up answers as it likes, while the endpoint behind it is still at work.
    return Outcome(
        kind, None, _error(reply, shown), reply.status, reply.sent, kind != "ambiguous", reply.retry_after, sign=sign
    )


def verdict_of(reply: Reply, own: Sequence[Rule] | None, shown: Shown) -> Outcome:
    """`own` are the rules of the job's `check`, or None for a `reconcile_url`."""
    error, kind, result = _error(reply, shown), None, None
    if own is not None:
        kind = None if (ruled := _by_rules(reply, own)) == "ambiguous" else ruled
        result = _result(reply, shown, strict=False) if kind == "applied" else None
    elif reply.status == 200 and not reply.error:
        try:
            answer = msgspec.json.decode(shown(False).decode("utf-8-sig"), type=_Answer)
            kind, result = answer.outcome, answer.result
        except (ValueError, msgspec.DecodeError, RecursionError) as fault:
            error = storable(f"the check's reply is not a verdict: {fault}")
    if kind is None:
        sign = sign_of(reply, "unknown") if reply.status != 409 else None
        return Outcome("unknown", error=error, status=reply.status, retry_after=reply.retry_after, sign=sign)
    if kind == "applied":
        return _success(kind, reply, result)
    error = {"unknown": "the check cannot tell", "declined": "its check says that it was declined"}.get(kind)
    final = kind == "declined" and _is_final(reply)
    return Outcome(kind, error=error, status=reply.status, retry_after=reply.retry_after, sign="checking", final=final)


def _by_rules(reply: Reply, own: Sequence[Rule]) -> Kind | None:
    if not own or reply.status is None:
        return None
    return cast(Kind | None, outcome_by_rules(own, reply.status, None if reply.error else reply.body))


def _by_status(reply: Reply, run: Run, rules: Rules) -> Kind:
    if rules.wait and reply.status == 202:
        return "pending"
    if rules.declines and reply.status in rules.declines.statuses:
        return "declined"
    return classify(reply, run.unsettled)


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


def _result(reply: Reply, shown: Shown, strict: bool) -> Raw | None:
    return None if reply.error else _as_json(shown((reply.status or 0) >= 300), strict)


def _as_json(body: bytes, strict: bool) -> Raw | None:
    """A body that is not JSON is kept as a string. If `strict`, not one that may be JSON gone wrong."""
    text = body.decode("utf-8-sig", errors="replace").strip()
    try:
        return msgspec.json.decode(text or "null", type=Raw)
    except (msgspec.DecodeError, RecursionError):
        return None if strict and _may_be_data(text) else Raw(msgspec.json.encode(text))


def _error(reply: Reply, shown: Shown) -> str | None:
    if reply.status is None:
        return reply.error
    said = reply.error or shown(True)[:500].decode(errors="replace").strip()
    cut = " (Retry-After counts as a day at most)" if reply.retry_after == LONGEST_RETRY_AFTER else ""
    return storable(f"HTTP {reply.status}{cut}: {said}".removesuffix(": "))
