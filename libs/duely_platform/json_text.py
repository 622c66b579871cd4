"""Payloads, records and results, which stay JSON text so that `19.990` is never turned into a float."""

from itertools import accumulate
from typing import Annotated

from msgspec import Raw
from pydantic import PlainSerializer, PlainValidator, WithJsonSchema

LARGEST = 256 * 1024
DEEPEST = 64
NULL = Raw(b"null")

_NOT_MARKS = bytes(set(range(256)) - set(b'[]{}"'))


def check_limits(text: bytes) -> None:
    """Raise ValueError if this well-formed JSON is too large or too deep."""
    if len(text) > LARGEST:
        raise ValueError(f"is {len(text):,} bytes, and the limit is 256 KiB")
    if len(text) > 2 * DEEPEST and text.count(b"[") + text.count(b"{") > DEEPEST:
        marks = text.replace(rb"\\", b"").replace(rb"\"", b"").translate(None, _NOT_MARKS)
        # Every other piece is inside a string. Most strings hold no bracket, and go first.
        brackets = b"".join(marks.replace(b'""', b"").split(b'"')[::2])
        if max(accumulate(1 if bracket in b"[{" else -1 for bracket in brackets), default=0) > DEEPEST:
            raise ValueError(f"is nested more than {DEEPEST} levels deep")


def as_text(raw: Raw) -> str:
    return str(raw, "utf-8")


def _validate(value: object) -> Raw:
    if isinstance(value, Raw):
        check_limits(bytes(value))
        return value
    # From a text column, where it was checked on the way in.
    return NULL if value is None else Raw(str(value))


JsonText = Annotated[
    Raw,
    PlainValidator(_validate),
    PlainSerializer(lambda raw: raw),
    WithJsonSchema({"description": "Any JSON, kept exactly as sent. Up to 256 KiB and 64 levels deep."}),
]
