-- name: upsert
INSERT INTO jobs (
    id, partner_id, name, handler, url, reconcile_url, header_names, secrets, idempotent, timeout, expires_after,
    max_attempts, initial_delay, max_delay, concurrency, calls_per_second, records_per_call, payload_schema, files,
    breaker, wait, declines, shape, call_mark, check_mark, on_doubt, owner
) VALUES (
    :id, :partner_id, :name, :handler, :url, :reconcile_url, :header_names, :secrets, :idempotent, :timeout,
    :expires_after, :max_attempts, :initial_delay, :max_delay, :concurrency, :calls_per_second, :records_per_call,
    :payload_schema, :files, :breaker, :wait, :declines, :shape, :call_mark, :check_mark, :on_doubt, :owner
)
ON CONFLICT (id) DO UPDATE SET
    name = :name, handler = :handler, url = :url, reconcile_url = :reconcile_url, header_names = :header_names,
    secrets = :secrets, idempotent = :idempotent, timeout = :timeout, expires_after = :expires_after,
    max_attempts = :max_attempts, initial_delay = :initial_delay, max_delay = :max_delay, concurrency = :concurrency,
    calls_per_second = :calls_per_second, records_per_call = :records_per_call, version = jobs.version + 1,
    payload_schema = :payload_schema, files = :files, breaker = :breaker, wait = :wait, declines = :declines,
    shape = :shape, call_mark = :call_mark, check_mark = :check_mark, on_doubt = :on_doubt, owner = :owner,
    got_202_at = CASE WHEN excluded.wait IS NULL AND jobs.url = excluded.url THEN jobs.got_202_at END,
    target_since = CASE
        WHEN (jobs.url, jobs.handler) IS DISTINCT FROM (excluded.url, excluded.handler) THEN clock_timestamp()
        ELSE jobs.target_since
    END,
    next_call_at = CASE WHEN jobs.calls_per_second = :calls_per_second THEN jobs.next_call_at END
RETURNING {WholeJob};

-- name: note_target!
INSERT INTO targets (job_id, version, url, reconcile_url, handler)
SELECT id, version, url, reconcile_url, handler FROM jobs
WHERE id = :id AND NOT EXISTS (
    SELECT FROM (SELECT * FROM targets WHERE job_id = :id ORDER BY version DESC LIMIT 1) AS latest
    WHERE (latest.url, latest.reconcile_url, latest.handler) IS NOT DISTINCT FROM (jobs.url, jobs.reconcile_url, jobs.handler)
);

-- name: find
SELECT {WholeJob} FROM jobs WHERE partner_id = :partner_id AND (id = :id OR name = :name) AND deleted_at IS NULL;

-- name: find_and_lock
SELECT {WholeJob} FROM jobs WHERE partner_id = :partner_id AND (id = :id OR name = :name) AND deleted_at IS NULL
FOR NO KEY UPDATE;

-- name: find_even_deleted$
-- The runs of a deleted job can still be listed. A name means the latest job that had it.
SELECT id FROM jobs WHERE partner_id = :partner_id AND (id = :id OR name = :name)
ORDER BY deleted_at DESC NULLS FIRST LIMIT 1;

-- name: deleted_among$
SELECT ARRAY(SELECT id FROM jobs WHERE id = ANY(:ids::uuid[]) AND deleted_at IS NOT NULL);

-- name: with_second_approver$
SELECT ARRAY(SELECT id FROM jobs WHERE id = ANY(:ids::uuid[]) AND (files::json ->> 'second_approver')::bool);

-- name: page
-- The names of `files.columns` are checked again as they are shown, and so count for more than their bytes.
SELECT {WholeJob}, has_next FROM (
    SELECT *, sum(size) OVER listed - size AS bytes_before, lead(true, 1, false) OVER listed AS has_next
    FROM (
        SELECT *, octet_length(secrets) + coalesce(octet_length(payload_schema), 0)
            + 4 * octet_length(concat(files, shape)) AS size
        FROM jobs
        WHERE partner_id = :partner_id AND deleted_at IS NULL AND (:owners::text[] IS NULL OR owner = ANY(:owners))
            AND (created_at, id) < (:before_at, :before_id)
        ORDER BY created_at DESC, id DESC
        LIMIT :limit
    ) AS page
    WINDOW listed AS (ORDER BY created_at DESC, id DESC)
) AS sized
WHERE bytes_before < :page_bytes
ORDER BY created_at DESC, id DESC;

-- name: by_ids
SELECT {JobSettings} FROM jobs WHERE id = ANY(:ids::uuid[]);

-- name: delete!
UPDATE jobs SET deleted_at = now(), paused = false, next_call_at = NULL,
    health = NULL, down = false, wait_until = NULL, most_calls = NULL
WHERE id = :id;

-- name: set_paused
UPDATE jobs
SET paused = :paused, version = version + 1, sequence = greatest(sequence + 1, (SELECT sequence_floor FROM progress))
WHERE id = :id RETURNING {WholeJob};

-- name: forget_headers!
UPDATE jobs SET header_names = '{}' WHERE id = :id;

-- name: set_secrets
UPDATE jobs SET secrets = :secrets, version = version + 1 WHERE id = :id RETURNING {WholeJob};

-- name: has_runs_in_doubt$
SELECT EXISTS (
    SELECT FROM live_runs
    WHERE partner_id = :partner_id AND job_id = :id AND state IN ('waiting', 'retrying', 'reconciling', 'needs_review')
        AND (unsettled OR state <> 'retrying'
            OR (step_state::json ->> 'lasting_effects')::int > 0 OR step_state::json -> 'to_undo' IS NOT NULL)
);

-- name: note_202!
UPDATE jobs SET got_202_at = now() WHERE id = :id AND wait IS NULL;

-- name: set_partner!
INSERT INTO partners (id, suspended, handlers, version, closed_at)
VALUES (:id, :suspended, :handlers, :version, :closed_at)
ON CONFLICT (id) DO UPDATE SET suspended = :suspended, handlers = :handlers, version = :version, closed_at = :closed_at
WHERE partners.version <= :version;

-- name: wait_for_claims!
-- A claim that began before a suspension holds its job's row until it has committed.
SELECT FROM jobs WHERE partner_id = :id ORDER BY id FOR NO KEY UPDATE;
