"""What a run's result means for each of its records: a state, and the `response` in the summary."""

import msgspec
from msgspec import Raw, Struct

from duely_batch.storage.tasks import LOST, REPEAT, SETTLED, WITHHELD, State
from duely_contracts.batches import Result
from duely_platform.error_text import storable

OK = b'{"success":true,"message":"Ok."}'
# By the task's sequence.
NOT_SENT = {
    WITHHELD: b'{"success":false,"message":"Not run: the batch was stopped."}',
    REPEAT: b'{"success":false,"message":"Left out: it repeats a record that has run, or is waiting to run."}',
    SETTLED: b'{"success":false,"message":"Left out: the summary that it came from shows it as settled."}',
    LOST: b'{"success":false,"message":"Left out: it had not been sent when a restore lost its file."}',
}

_WITH_RESULT = b'{"success":true,"message":"Ok.","result":%b}'
_REVERSED = b'{"success":false,"duely_reversed":true,"message":'
_STATES = {b"true": "succeeded", b"false": "failed", b"null": "needs_review"}


class _Verdict(Struct):
    success: Raw = Raw()
    message: Raw = Raw()


_split = msgspec.json.Decoder(list[Raw]).decode
_verdict = msgspec.json.Decoder(_Verdict).decode


def for_records(result: Result, count: int, listed: bool) -> list[tuple[State, bytes]]:
    """`listed` says that the call's payload was a list of its `count` records."""
    if result.state == "needs_review":
        return [(State.NEEDS_REVIEW, _reason(None, result.error or "The run needs review."))] * count
    text = bytes(result.result)
    if result.state == "failed" and not listed and (refusal := _from_value(text))[0] is State.FAILED:
        return [refusal]
    if result.state != "done":
        return [_not_done(result)] * count
    if text == b"null" or not listed:
        return [_from_value(text)] * count
    values = _split(text)
    if len(values) != count:
        raise ValueError(f"the call at record {result.index} has {count} records but {len(values)} results")
    if not _may_give_verdicts(text):
        return [(State.SUCCEEDED, _WITH_RESULT % value) for value in values]
    return [_from_value(bytes(value)) for value in values]


def _may_give_verdicts(text: bytes) -> bool:
    """Otherwise each value is a plain result, and none need be read."""
    return b"success" in text or b"null" in text or b"\\u" in text


def _not_done(result: Result) -> tuple[State, bytes]:
    if result.state == "waiting":
        return State.WAITING, b"null"
    if result.state == "reversed":
        return State.REVERSED, b"%b%b}" % (_REVERSED, msgspec.json.encode(result.error or "It was reversed."))
    return State.FAILED, _reason(False, result.error or f"The run ended as {result.state}.")


def state_of(response: bytes) -> str:
    """As a summary's `duely_state` gives it."""
    state = _STATES[bytes(_verdict(response).success)]
    return "reversed" if state == "failed" and response.startswith(_REVERSED) else state


def message_of(response: bytes) -> str | None:
    message = bytes(_verdict(response).message)
    return storable(msgspec.json.decode(message, type=str)) if message.startswith(b'"') else None


def _reason(success: bool | None, message: str) -> bytes:
    return msgspec.json.encode({"success": success, "message": message})


def _from_value(text: bytes) -> tuple[State, bytes]:
    if text == b"null":
        return State.SUCCEEDED, OK
    success = bytes(_verdict(text).success) if text.startswith(b"{") else None
    if success in (b"true", b"false"):
        return State.SUCCEEDED if success == b"true" else State.FAILED, text
    return State.SUCCEEDED, _WITH_RESULT % text
