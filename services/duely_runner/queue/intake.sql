-- name: owners
SELECT id, partner_id FROM jobs WHERE id = ANY(:ids::uuid[]);

-- name: closed_among$
SELECT ARRAY(SELECT id FROM partners WHERE id = ANY(:ids::uuid[]) AND closed_at IS NOT NULL);

-- name: insert_new
-- A run is new if it gets a place, which takes both its id and its cycle. The order keeps replicas from deadlocking.
WITH new AS (
    SELECT * FROM unnest(
        spread(:id::uuid[], :rows), spread(:partner_id::uuid[], :rows), spread(:job_id::uuid[], :rows),
        spread(:payload::text[], :rows), spread(:schedule_id::uuid[], :rows), spread(:external_id::text[], :rows),
        spread(:nominal_at::timestamptz[], :rows), spread(:due_at::timestamptz[], :rows), spread(:queued::bool[], :rows),
        spread(:batch_id::uuid[], :rows), spread(:record_index::int[], :rows), spread(:record_count::int[], :rows),
        spread(:redrive::int[], :rows), spread(:cycle::text[], :rows), spread(:timezone::text[], :rows),
        spread(:local_date::date[], :rows), spread(:previous_nominal_at::timestamptz[], :rows), spread(:labels::text[], :rows),
        spread(:origin_at::timestamptz[], :rows)
    ) WITH ORDINALITY AS new (
        id, partner_id, job_id, payload, schedule_id, external_id, nominal_at, due_at, queued, batch_id, record_index,
        record_count, redrive, cycle, timezone, local_date, previous_nominal_at, labels, origin_at, position
    )
), places AS (
    INSERT INTO ended_runs (id, schedule_id, cycle)
    SELECT id, schedule_id, cycle FROM new ORDER BY cycle COLLATE "C", schedule_id, position
    ON CONFLICT DO NOTHING
    RETURNING id
), inserted AS (
    INSERT INTO live_runs (
        id, partner_id, job_id, payload, schedule_id, external_id, nominal_at, batch_id, record_index, record_count,
        redrive, cycle, timezone, local_date, previous_nominal_at, labels, origin_at, due_at, priority, ready_at
    )
    SELECT id, partner_id, job_id, payload, schedule_id, external_id, nominal_at, batch_id, record_index, record_count,
        redrive, cycle, timezone, local_date, previous_nominal_at, labels, origin_at, coalesce(due_at, now()),
        (batch_id IS NOT NULL)::int,
        -- A file's first records get a head start, so that a small file does not queue behind a large one's window.
        CASE WHEN NOT queued THEN coalesce(due_at, now() - coalesce(interval '1 day' / record_index, '0')) END
    FROM new WHERE (id IN (SELECT id FROM places)) IS TRUE
    RETURNING id, partner_id, due_at, ready_at
), their_terms AS (
    INSERT INTO run_terms (partner_id, run_id, due_at, term)
    SELECT partner_id, id, due_at, term
    FROM unnest(:term_run_ids::uuid[], :terms::bytea[]) AS new (id, term) JOIN inserted USING (id)
)
SELECT count(*), ARRAY(SELECT id FROM inserted WHERE ready_at IS NULL) AS queued FROM inserted;

-- name: note_ignored
-- The ids are kept, or the scheduler would wait for ever for such a run to arrive.
WITH ignored AS (
    SELECT came.*, place.id AS run_id
    FROM unnest(:ids::uuid[], :schedule_ids::uuid[], :cycles::text[]) AS came (id, schedule_id, cycle)
    JOIN ended_runs AS place
        ON place.schedule_id = came.schedule_id AND place.cycle COLLATE "C" = came.cycle AND place.id <> came.id
), noted AS (
    INSERT INTO ignored_runs SELECT id, run_id FROM ignored ORDER BY id ON CONFLICT DO NOTHING
)
SELECT {_Ignored} FROM ignored;

-- name: with_results
SELECT {runs.StoredRun}, '' AS job, statement_timestamp() AS now
FROM runs WHERE id = ANY(:ids::uuid[]) AND ready_at IS NULL AND lease_until IS NULL;

-- name: to_cancel$
SELECT ARRAY(
    SELECT id FROM (
        SELECT * FROM live_runs WHERE schedule_id = :schedule_id
        UNION ALL
        SELECT * FROM live_runs WHERE batch_id = :batch_id AND state <> 'started'
        UNION ALL
        SELECT * FROM live_runs WHERE batch_id = :batch_id AND lease_until IS NOT NULL AND state = 'started'
    ) AS run
    WHERE NOT cancelling AND (batch_id IS NULL OR redrive <= :redrive)
        -- Only with these can a run in review come to be called again without a person.
        AND (state <> 'needs_review' OR forgotten OR (SELECT coalesce(wait, declines) IS NOT NULL FROM jobs WHERE id = job_id))
    LIMIT :limit
);

-- name: to_review$
SELECT ARRAY(
    SELECT id FROM live_runs
    WHERE schedule_id = :schedule_id AND due_at <= :at AND id <> ALL(:spared::uuid[]) AND attempt = 0
        AND state IN ('scheduled', 'retrying', 'reconciling') AND lease_until IS NULL AND NOT cancelling
    LIMIT :limit
);
