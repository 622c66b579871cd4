-- name: lock_jobs
-- Every call passes here, so a finding holds them all, even in a replica that has not heard of it yet.
SELECT {jobs.StoredJob}, (SELECT handlers FROM partners WHERE id = jobs.partner_id) AS grants,
    statement_timestamp() AS now, (SELECT max(until) FROM findings WHERE NOT nothing_lost) AS restored_at
FROM jobs WHERE id = ANY(:ids::uuid[]) AND NOT paused AND NOT EXISTS (SELECT FROM findings WHERE resumed_at IS NULL)
FOR NO KEY UPDATE SKIP LOCKED;

-- name: loads
-- A statement of its own after lock_jobs, so that it sees the leases and suspensions committed before that lock.
SELECT job.id, leases.count AS leased, least(leases.oldest, statement_timestamp()) AS oldest_claim,
    statement_timestamp() AS now
FROM unnest(:ids::uuid[], :partner_ids::uuid[], :claimed_from::timestamptz[]) AS job (id, partner_id, claimed_from),
    LATERAL (
        SELECT count(*), min(claimed_at) AS oldest FROM live_runs
        WHERE job_id = job.id AND lease_until IS NOT NULL AND claimed_at >= claimed_from
    ) AS leases
WHERE NOT EXISTS (SELECT FROM partners WHERE id = job.partner_id AND suspended);

-- name: lock_ready_runs
-- Scheduled runs go before records. Runs past the byte limit are locked but not read: it goes round the jobs, the
-- smallest payloads first.
WITH locked AS (
    SELECT run.*, share.name AS job, octet_length(run.payload) AS bytes
    FROM unnest(:job_ids::uuid[], :names::text[], :wanted::int[], :ready_from::timestamptz[])
        AS share (job_id, name, wanted, ready_from),
    LATERAL (
        SELECT ready.*, row_number() OVER () AS round FROM (VALUES (0), (1)) AS kinds (kind), LATERAL (
            SELECT * FROM live_runs WHERE job_id = share.job_id AND priority = kind AND ready_at BETWEEN ready_from AND :now
            ORDER BY ready_at LIMIT share.wanted FOR UPDATE SKIP LOCKED
        ) AS ready
        LIMIT share.wanted
    ) AS run
)
SELECT {run.StoredRun}, run.job, run.payload FROM locked AS run
WHERE (SELECT sum(bytes) FROM locked) <= :bytes OR id = ANY(ARRAY(
    SELECT id FROM (
        SELECT id, sum(bytes) OVER (ORDER BY round, bytes ROWS UNBOUNDED PRECEDING) - bytes AS bytes_before FROM locked
    ) AS sized
    WHERE bytes_before < :bytes
));

-- name: lock_expired
SELECT {run.StoredRun}, :name::text AS job, run.payload FROM live_runs AS run
WHERE id = ANY(ARRAY(
        SELECT id FROM generate_series(0, 1) AS kind, LATERAL (
            SELECT id FROM live_runs WHERE job_id = :job_id AND priority = kind AND ready_at <= :now
            ORDER BY ready_at LIMIT :limit
        ) AS ready
    ))
    AND (ready_at <= :now AND state <> 'reconciling' AND due_at < :due_before) IS TRUE
FOR UPDATE SKIP LOCKED;

-- name: lock_probe
-- A check if one is wanted. Otherwise an order, and if possible one that has not failed before.
-- A record goes before a standing order, since a batch's failures are put right together.
SELECT {run.StoredRun}, :name::text AS job, run.payload FROM live_runs AS run
WHERE id = (
        SELECT id FROM generate_series(0, 1) AS kind, LATERAL (
            SELECT id, state, attempt, attempt_base, ready_at FROM live_runs
            WHERE job_id = :job_id AND priority = kind AND ready_at <= :now ORDER BY ready_at LIMIT 2 * :most::int + 100
        ) AS ready
        ORDER BY (state = 'reconciling') <> :check, attempt > attempt_base, attempt, kind DESC,
            CASE WHEN :later::bool THEN ready_at END DESC, ready_at
        LIMIT 1
    )
    AND (ready_at <= :now) IS TRUE
FOR UPDATE SKIP LOCKED;

-- name: set_next_calls!
UPDATE jobs SET next_call_at = new.at FROM unnest(:ids::uuid[], :times::timestamptz[]) AS new (id, at)
WHERE jobs.id = new.id;
