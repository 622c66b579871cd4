"""The request of one attempt or check. A job's preview is made by the same code."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple
from uuid import uuid4

import msgspec
from msgspec import Raw

from duely.run import key_of_try
from duely_outbound.guard import LONGEST_URL
from duely_platform.json_text import NULL, as_text
from duely_runner.policy.run import Run
from duely_runner.requests.shape import Call
from duely_runner.requests.templates import Filler, Unsendable

_LONGEST_HEADER = 8000
_JSON, _FORM = "application/json", "application/x-www-form-urlencoded"


class Request(NamedTuple):
    method: str
    url: str
    headers: dict[str, str]
    body: bytes | None


def usual_body(run: Run, payload: str, type: str) -> dict[str, Any]:
    return {
        "type": type,
        "run_id": run.id,
        "job": run.job,
        "attempt": run.attempt or 1,  # a check after a restore asks about an attempt that is not on record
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
        "payload": Raw(payload),
    }


def build(
    call: Call, url: str, headers: Mapping[str, str], templated: Collection[str], usual: dict[str, Any]
) -> Request:
    """`templated` names the headers that are templates. Raises Unsendable."""
    key = key_of_try(usual["run_id"], usual["try"])
    sent = {**headers, "Idempotency-Key": key} if usual["type"] == "run" else dict(headers)
    body, kind = msgspec.json.encode(usual), _JSON
    if templated or "{{" in url or call.form is not None or call.json != NULL:
        values = msgspec.json.decode(body, type=dict[str, Raw])
        filler = of_headers = Filler(values | {"idempotency_key": Raw(f'"{key}"')})
        if usual["type"] != "run" and call.method != "GET":
            # An API would keep the check's reply under the order's key, and give it to the next attempt.
            of_headers = Filler(values | {"idempotency_key": Raw(f'"{uuid4()}"')})
        url = filler.url(url)
        sent |= {name: of_headers.header(headers[name]) for name in templated}
        if len(url) > LONGEST_URL or any(len(sent[name]) > _LONGEST_HEADER for name in templated):
            raise Unsendable(f"its URL would pass {LONGEST_URL:,} characters, or a header {_LONGEST_HEADER:,}")
        if call.form is not None:
            body, kind = filler.form(call.form), _FORM
        elif call.json != NULL:
            body = filler.json(as_text(call.json))
    if call.method == "GET":
        return Request("GET", url, sent, None)
    return Request(call.method, url, sent | {"Content-Type": kind}, body)
