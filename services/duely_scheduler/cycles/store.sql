-- name: now$
SELECT clock_timestamp();

-- name: sequence_floor$
SELECT sequence_floor FROM progress;

-- name: lock
SELECT {StoredSchedule} FROM schedules WHERE id = ANY(:ids::uuid[]) AND partner_id = :partner_id ORDER BY id FOR UPDATE;

-- name: cycles
-- Of each schedule: first the rows that the generator must know of, and then the others in firing order.
SELECT {own._StoredCycle} FROM unnest(:ids::uuid[]) AS wanted (id), LATERAL (
    SELECT schedule_id, name, nominal_at, due_at, local_date, timezone, state, moved, skip,
        coalesce(octet_length(payload), 0) AS own_bytes
    FROM cycles WHERE schedule_id = wanted.id
    ORDER BY state = 'pending' AND NOT moved AND NOT skip AND payload IS NULL, due_at, nominal_at
    LIMIT :limit
) AS own;

-- name: own_payloads
SELECT schedule_id, name, payload
FROM cycles JOIN unnest(:ids::uuid[], :names::text[]) AS wanted (schedule_id, name) USING (schedule_id, name)
WHERE payload IS NOT NULL;

-- name: set_own_payload!
UPDATE cycles SET payload = :payload WHERE schedule_id = :id AND name = :name;

-- name: insert_unless_known$
-- In the order of their external ids, so that two requests with the same ones cannot deadlock.
WITH inserted AS (
    INSERT INTO schedules (
        id, partner_id, job_id, job, external_id, max_runs, on_missed, missed_after, overlap, remind_before, payload,
        plan, created_at, runs_before, version, state, paused_until, error, failures, runs, sequence, has_rows,
        wake_at, next_at, next_nominal_at, last_at, backfill_after, announce_at, pause_after_failures, labels,
        owner, expect_done_within
    )
    SELECT * FROM unnest(
        :id::uuid[], :partner_id::uuid[], :job_id::uuid[], :job::text[], :external_id::text[], :max_runs::int[],
        :on_missed::text[], :missed_after::interval[], :overlap::text[], :remind_before::interval[], :payload::text[],
        :plan::text[], :created_at::timestamptz[], :runs_before::int[], :version::int[], :state::text[],
        :paused_until::timestamptz[], :error::text[], :failures::int[], :runs::int[], :sequence::int[],
        :has_rows::bool[], :wake_at::timestamptz[], :next_at::timestamptz[], :next_nominal_at::timestamptz[],
        :last_at::timestamptz[], :backfill_after::timestamptz[], :announce_at::timestamptz[],
        :pause_after_failures::int[], :labels::text[], :owner::text[], :expect_done_within::interval[]
    )
    ORDER BY 5
    ON CONFLICT DO NOTHING
    RETURNING id
)
SELECT ARRAY(SELECT id FROM inserted);

-- name: update!
UPDATE schedules SET
    plan = new.plan, state = new.state, paused_until = new.paused_until, error = new.error, runs = new.runs,
    sequence = new.sequence, has_rows = new.has_rows, wake_at = new.wake_at, next_at = new.next_at,
    next_nominal_at = new.next_nominal_at, last_at = new.last_at, announce_at = new.announce_at, failures = 0,
    last_run_due_at = new.last_run_due_at, last_run_nominal_at = new.last_run_nominal_at
FROM (
    unnest(:id::uuid[], :plan::text[], :runs::int[], :sequence::int[], :positions::int[])
        AS own (id, plan, runs, sequence, position)
    JOIN unnest(
        :state::text[], :paused_until::timestamptz[], :error::text[], :has_rows::bool[], :wake_at::timestamptz[],
        :next_at::timestamptz[], :next_nominal_at::timestamptz[], :last_at::timestamptz[], :announce_at::timestamptz[],
        :last_run_due_at::timestamptz[], :last_run_nominal_at::timestamptz[]
    ) WITH ORDINALITY AS shared (
        state, paused_until, error, has_rows, wake_at, next_at, next_nominal_at, last_at, announce_at, last_run_due_at,
        last_run_nominal_at, position
    ) USING (position)
) AS new
WHERE schedules.id = new.id;

-- name: put_cycles!
INSERT INTO cycles (schedule_id, name, nominal_at, due_at, local_date, timezone, state, moved, skip)
SELECT * FROM unnest(
    :schedule_id::uuid[], :name::text[], :nominal_at::timestamptz[], :due_at::timestamptz[], :local_date::date[],
    :timezone::text[], :state::text[], :moved::bool[], :skip::bool[]
)
ON CONFLICT (schedule_id, name) DO UPDATE SET
    nominal_at = excluded.nominal_at, due_at = excluded.due_at, local_date = excluded.local_date,
    timezone = excluded.timezone, state = excluded.state, moved = excluded.moved, skip = excluded.skip;

-- name: delete_cycles!
DELETE FROM cycles WHERE (schedule_id, name) IN (SELECT * FROM unnest(:ids::uuid[], :names::text[]));
