-- name: owners
SELECT id, partner_id FROM jobs WHERE id = ANY(:ids::uuid[]);

-- name: closed_among$
SELECT ARRAY(SELECT id FROM partners WHERE id = ANY(:ids::uuid[]) AND closed_at IS NOT NULL);

-- name: insert_new
WITH inserted AS (
    INSERT INTO runs (
        id, partner_id, job_id, payload, schedule_id, external_id, nominal_at, batch_id, record_index, record_count,
        redrive, cycle, timezone, local_date, previous_nominal_at, labels, origin_at, due_at, priority, ready_at
    )
    SELECT id, partner_id, job_id, payload, schedule_id, external_id, nominal_at, batch_id, record_index, record_count,
        redrive, cycle, timezone, local_date, previous_nominal_at, labels, origin_at, coalesce(due_at, now()),
        (batch_id IS NOT NULL)::int,
        -- A file's first records get a head start, so that a small file does not queue behind a large one's window.
        CASE WHEN NOT queued THEN coalesce(due_at, now() - coalesce(interval '1 day' / record_index, '0')) END
    FROM unnest(
        :id::uuid[], :partner_id::uuid[], :job_id::uuid[], :payload::text[], :schedule_id::uuid[],
        :external_id::text[], :nominal_at::timestamptz[], :due_at::timestamptz[], :queued::bool[], :batch_id::uuid[],
        :record_index::int[], :record_count::int[], :redrive::int[], :cycle::text[], :timezone::text[],
        :local_date::date[], :previous_nominal_at::timestamptz[], :labels::text[], :origin_at::timestamptz[]
    ) AS new (
        id, partner_id, job_id, payload, schedule_id, external_id, nominal_at, due_at, queued, batch_id, record_index,
        record_count, redrive, cycle, timezone, local_date, previous_nominal_at, labels, origin_at
    )
    ON CONFLICT (id) DO NOTHING
    RETURNING id, partner_id, due_at, ready_at
), their_terms AS (
    INSERT INTO run_terms (partner_id, run_id, due_at, term)
    SELECT partner_id, id, due_at, term
    FROM unnest(:term_run_ids::uuid[], :terms::bytea[]) AS new (id, term) JOIN inserted USING (id)
)
SELECT count(*), ARRAY(SELECT id FROM inserted WHERE ready_at IS NULL) AS queued FROM inserted;

-- name: with_results
SELECT {runs.StoredRun}, '' AS job, statement_timestamp() AS now
FROM runs WHERE id = ANY(:ids::uuid[]) AND ready_at IS NULL AND lease_until IS NULL;

-- name: to_cancel$
SELECT ARRAY(
    SELECT id FROM runs
    WHERE (schedule_id = :schedule_id OR (batch_id = :batch_id AND redrive <= :redrive))
        AND CASE
            WHEN state IN ('scheduled', 'retrying', 'started', 'waiting', 'reconciling') THEN NOT cancelling
            -- Only with these can a run in review come to be called again without a person.
            WHEN state = 'needs_review' THEN NOT cancelling
                AND (forgotten OR (SELECT coalesce(wait, declines) IS NOT NULL FROM jobs WHERE id = job_id))
        END
    LIMIT :limit
);

-- name: to_review$
SELECT ARRAY(
    SELECT id FROM runs
    WHERE schedule_id = :schedule_id AND due_at <= :at AND id <> ALL(:spared::uuid[]) AND attempt = 0
        AND state IN ('scheduled', 'retrying', 'reconciling') AND lease_until IS NULL AND NOT cancelling
    LIMIT :limit
);

-- name: lock_unfinished
SELECT {runs.StoredRun}, (SELECT name FROM jobs WHERE id = job_id) AS job, statement_timestamp() AS now
FROM runs WHERE id = ANY(:ids::uuid[]) AND finished_at IS NULL
ORDER BY id FOR UPDATE;
