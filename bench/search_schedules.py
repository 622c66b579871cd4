"""Schedules made by SQL, and the searches among them."""

from typing import Any

from bench.stage import Stage

AT_ONCE = 20_000
PAGE = 20

# Each with the length of its page, which is the same at either size.
SEARCHES: dict[str, tuple[dict[str, Any], int]] = {
    "a whole reference": ({"q": "Order-0004711"}, 1),
    "part of a reference": ({"q": "r-0004711"}, 1),
    "a customer's address": ({"q": "c4711@example.com"}, 1),
    "the start of an id": ({"q": "6b7e6f7d"}, 1),
    "an absent term": ({"q": "nowhere"}, 0),
    "an absent term of common pieces": ({"q": "order-gold"}, 0),
    "one common letter": ({"q": "e"}, PAGE),
    "one absent letter": ({"q": "z"}, 0),
    "two digits": ({"q": "47"}, PAGE),
    "two absent letters": ({"q": "qx"}, 0),
    "a term in every schedule": ({"q": "order"}, PAGE),
    "a term in the oldest half": ({"q": "import"}, PAGE),
    "a rare label": ({"label": "customer:c4711@example.com"}, 1),
    "an absent label": ({"label": "plan:none"}, 0),
    "a label of a third": ({"label": "plan:gold"}, PAGE),
    "two common labels": ({"label": ["plan:gold", "source:import"]}, PAGE),
    "a rare term of a common state": ({"q": "r-0004711", "state": "active"}, 1),
    "a common term of a common state": ({"q": "order", "state": "active"}, PAGE),
    "a small job that lacks a common term": ({"q": "shop", "job": "small"}, 0),
}
RARE: dict[str, tuple[dict[str, Any], int]] = {
    "the paused": ({"state": "paused"}, 10),
    "a small job": ({"job": "small"}, PAGE),
    "an unknown job": ({"job": "none"}, 0),
    "one reference": ({"external_id": "order-0004711"}, 1),
    "an owner": ({"owner": "ann"}, 10),
    "the failed": ({"last_state": "failed"}, 10),
    "the overdue": ({"overdue": True}, 10),
}
COMMON = {"alone": {}, "with a common term": {"q": "order"}, "with a common label": {"label": "source:import"}}
SEARCHES |= {
    f"{rare}, {common}": (where | search, length)
    for rare, (where, length) in RARE.items()
    for common, search in COMMON.items()
}

# Whatever the total, the rare ones are the oldest, which a walk from the newest reaches last.
_MAKE_RARE = """
    WITH changed AS (
        UPDATE scheduler.schedules SET job = 'small', job_id = '{job}',
            state = CASE WHEN is_few THEN 'paused' ELSE state END, owner = CASE WHEN is_few THEN 'ann' END,
            overdue_since = CASE WHEN is_few THEN now() END
        FROM generate_series(1, 3000) AS n,
            LATERAL (SELECT 'order-' || lpad(n::text, 7, '0'), n <= 10) AS oldest (name, is_few)
        WHERE partner_id = '{partner}' AND external_id = name
        RETURNING id, is_few
    )
    INSERT INTO scheduler.last_runs (schedule_id, state, due_at, nominal_at, sequence)
    SELECT id, CASE WHEN is_few THEN 'failed' ELSE 'done' END, now(), now(), 1 FROM changed"""
_INDEX = "SELECT pg_get_indexdef('scheduler.search_terms_keys'::regclass)"

_COPY = """
    WITH new AS (
        SELECT n, CASE n WHEN 4711 THEN '6b7e6f7d-0000-4000-8000-000000000000' ELSE gen_random_uuid() END AS id,
            'order-' || lpad(n::text, 7, '0') AS name, 'c' || n || '@example.com' AS customer,
            (ARRAY['gold', 'silver', 'tin'])[1 + n % 3] AS plan,
            CASE WHEN n <= {half} THEN 'import' ELSE 'shop' END AS source
        FROM generate_series({first}, {last}) AS n
    ), copied AS (
        INSERT INTO scheduler.schedules SELECT copy.* FROM new, scheduler.schedules AS one,
        jsonb_populate_record(one, jsonb_build_object(
            'id', new.id, 'external_id', name, 'created_at', one.created_at + n * interval '1 ms',
            'labels', json_build_object('customer', customer, 'plan', new.plan, 'source', source)::text
        )) AS copy
        WHERE one.id = '{id}'
    )
    INSERT INTO scheduler.search_terms (id, partner_id, terms, pairs)
    SELECT id, '{partner}', ARRAY[name, customer, plan, source],
        ARRAY['customer:' || customer, 'plan:' || plan, 'source:' || source]
    FROM new"""


def store(stage: Stage, total: int) -> None:
    """Duely makes one schedule, and SQL copies it, each with a reference and three labels."""
    one = stage.api.create("/v1/schedules", job=stage.job(), recurrence={"every": "P1M"}, start_at="2090-01-01")
    # Building this index at the end is several times as fast as keeping it up.
    create_index = stage.duely.query(_INDEX)
    stage.duely.query("DROP INDEX scheduler.search_terms_keys")
    for first in range(1, total + 1, AT_ONCE):
        last = min(first + AT_ONCE - 1, total)
        stage.duely.query(_COPY.format(id=one["id"], partner=stage.api.id, first=first, last=last, half=total // 2))
    small = stage.api.create("/v1/jobs", name="small", handler="noop")["id"]
    stage.duely.query(_MAKE_RARE.format(job=small, partner=stage.api.id))
    # Before the index, whose keys it would work out again for its sample.
    stage.duely.query("VACUUM ANALYZE scheduler.schedules, scheduler.search_terms, scheduler.last_runs")
    stage.duely.query(create_index)
    stage.duely.query("CHECKPOINT")
