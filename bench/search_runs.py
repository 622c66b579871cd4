"""Runs made by SQL, and the searches among them."""

import time
from typing import Any
from uuid import UUID

from bench.stage import Stage, instant
from tests.support.waiting import wait_for

AT_ONCE = 100_000
PAGE = 100

_COUNTERS = ("priority", "sequence", "lease_token", "attempt", "attempt_base", "checks", "try_number", "held_reports")
_FLAGS = ("unsettled", "cancelling", "doubted", "refused", "resent", "is_last_try", "disputed", "forgotten")
_BATCH, _SCHEDULE = str(UUID(int=1)), str(UUID(int=2))
_USUAL = {
    "batch": _BATCH,
    "schedule": _SCHEDULE,
    "columns": ", ".join(["id", "partner_id", "job_id", "payload", *_COUNTERS, *_FLAGS]),
    "usual": ", ".join(["partner_id", "id", "'null'", "0, 3, 1, 1, 0, 0, 1, 0", *["false"] * len(_FLAGS)]),
}

# Run n of `total`. The first fifth are one old file, due within minutes. The rest are standing orders, over 28 days,
# each day's due at one instant. A customer has 20 of those, and 200 have failed, whatever the total.
# Half of the orders are of one schedule.
_ADD = """
    WITH made AS (
        INSERT INTO runner.ended_runs (
            {columns}, batch_id, schedule_id, state, due_at, finished_at, external_id, labels
        )
        SELECT md5(n::text)::uuid, {usual}, CASE WHEN is_record THEN '{batch}'::uuid END,
            CASE WHEN is_record THEN NULL WHEN n % 2 = 0 THEN '{schedule}'
                ELSE md5('of' || n % ({total} / 25))::uuid END,
            CASE WHEN n % ({total} / 200) = 0 THEN 'failed' ELSE 'done' END,
            date_trunc('day', job.created_at) - CASE WHEN is_record THEN interval '29 d' - n * interval '1 ms'
                ELSE (1 + ({total} - n) * 35 / {total}) * interval '1 d' - interval '9 h' END,
            now(), CASE WHEN is_record THEN 'INV-' ELSE 'order-' END || lpad(n::text, 8, '0'),
            CASE WHEN is_record THEN jsonb_build_object('file', 'payroll')
                ELSE jsonb_build_object('plan', (ARRAY['gold', 'silver'])[1 + n % 2],
                    'customer', 'k' || lpad((n % ({total} / 25))::text, 7, '0')) END
        FROM runner.jobs AS job, generate_series({first}, {last}) AS n,
            LATERAL (SELECT n <= {total} / 5) AS kind (is_record)
        WHERE id = '{job}'
        RETURNING partner_id, id, due_at, external_id, labels
    )
    INSERT INTO runner.run_terms (partner_id, run_id, due_at, term)
    SELECT partner_id, id, due_at, term FROM made, LATERAL (
        SELECT lower(external_id)::bytea
        UNION ALL SELECT value::bytea || '\\x00'::bytea || key::bytea FROM jsonb_each_text(labels::jsonb)
    ) AS own (term)"""

# Whatever the total, the oldest 3,000 are another job's.
_ADD_REFUNDS = """
    WITH made AS (
        INSERT INTO runner.ended_runs ({columns}, state, due_at, finished_at, external_id)
        SELECT md5('back' || n)::uuid, {usual}, 'done',
            created_at - interval '40 d' + n * interval '1 min', now(), 'back-' || n
        FROM runner.jobs, generate_series(1, 3000) AS n WHERE id = '{job}'
        RETURNING partner_id, id, due_at, external_id
    )
    INSERT INTO runner.run_terms (partner_id, run_id, due_at, term)
    SELECT partner_id, id, due_at, external_id::bytea FROM made"""

# What is looked for, and how many runs its first page must have.
SEARCHES: dict[str, tuple[dict[str, Any], int]] = {
    "q, one reference": ({"q": "inv-00000711"}, 1),
    "q, one id": ({"q": "c4ca4238-a0b9"}, 1),
    "q, one customer": ({"q": "k0000711"}, 20),
    "q, absent": ({"q": "nobody"}, 0),
    "q, absent but like an id": ({"q": "abcdef012"}, 0),
    "q, a sixteenth of the ids": ({"q": "a"}, PAGE),
    "q, most references": ({"q": "order"}, PAGE),
    "q, 100 customers": ({"q": "k00007"}, PAGE),
    "q, common but only in the oldest": ({"q": "inv"}, PAGE),
    "q, the start of an old file": ({"q": "inv-0000"}, PAGE),
    "label, one customer": ({"label": "customer:k0000711"}, 20),
    "label, absent": ({"label": "plan:none"}, 0),
    "label, common": ({"label": "plan:gold"}, PAGE),
    "label, common but only in the oldest": ({"label": "file:payroll"}, PAGE),
    "labels, common and rare": ({"label": ["plan:silver", "customer:k0000711"]}, 20),
    "label, common, of the failed": ({"label": "plan:gold", "state": "failed"}, PAGE),
    "q, common, of the done": ({"q": "order", "state": "done", "job": "pay"}, PAGE),
    "q, common, of a small job that has none": ({"q": "order", "job": "refund"}, 0),
    "label, common, of a small job that has none": ({"label": "plan:gold", "job": "refund"}, 0),
    "q, of a small and old job": ({"q": "back", "job": "refund"}, PAGE),
    "q, one reference, of a large job": ({"q": "inv-00000711", "job": "pay"}, 1),
}
_FILTERS = [
    {},
    {"job": "pay"},
    {"job": ["pay", "refund"], "state": "done"},
    {"external_id": "order-01000000", "job": "pay"},
    {"schedule_id": _SCHEDULE},
    {"schedule_id": _SCHEDULE, "job": "pay", "state": "failed"},
    {"batch_id": _BATCH},
    {"batch_id": _BATCH, "finished_until": "2020-01-01T00:00:00Z"},
    {"finished_until": "2020-01-01T00:00:00Z"},
    {"cause": "HTTP 500"},
    {"label": "plan:gold"},
    {"q": "a"},
    {"q": "inv"},
]
COUNTS = [(f"/v1/runs{path}", where) for path in ("", "/stats", "/totals") for where in _FILTERS]
COUNTS += [("/v1/runs/series", {"from": instant(time.time() - 40 * 86400), "step": "P1D"})]


def store(stage: Stage, total: int) -> None:
    job = stage.api.create("/v1/jobs", name="pay", handler="noop")["id"]
    for first in range(1, total + 1, AT_ONCE):
        last = min(first + AT_ONCE - 1, total)
        stage.duely.query(_ADD.format(job=job, total=total, first=first, last=last, **_USUAL))
    refund = stage.api.create("/v1/jobs", name="refund", handler="noop")["id"]
    stage.duely.query(_ADD_REFUNDS.format(job=refund, **_USUAL))
    stage.duely.query("ANALYZE runner.ended_runs, runner.run_terms")
    wait_for(lambda: _vacuum(stage), timeout=600)
    stage.duely.query("CHECKPOINT")


def _vacuum(stage: Stage) -> bool:
    """Whether it reached every page. It leaves those that are newer than a snapshot, such as an automatic ANALYZE's."""
    stage.duely.query("VACUUM runner.ended_runs, runner.run_terms")
    return bool(
        stage.duely.query("SELECT relallvisible = relpages FROM pg_class WHERE oid = 'runner.ended_runs'::regclass")
    )
