-- name: jobs_with_work
-- Hops from the head of one job's queue to the next, so it reads a row for each queue however long they are.
WITH RECURSIVE heads AS (
    (SELECT job_id, priority, ready_at FROM runs WHERE ready_at IS NOT NULL ORDER BY job_id, priority, ready_at LIMIT 1)
    UNION ALL
    SELECT next.* FROM heads, LATERAL (
        SELECT job_id, priority, ready_at FROM runs
        WHERE ready_at IS NOT NULL AND (job_id, priority) > (heads.job_id, heads.priority)
        ORDER BY job_id, priority, ready_at LIMIT 1
    ) AS next
), queues AS (
    SELECT job_id, min(priority) FILTER (WHERE ready_at <= now()) AS priority, min(ready_at) AS ready_at
    FROM heads GROUP BY job_id
)
SELECT job.id, job.partner_id, queues.priority,
    extract(epoch FROM greatest(queues.ready_at, job.next_call_at, job.wait_until) - now())::float AS wait,
    CASE WHEN queues.ready_at <= now() THEN greatest(least(job.concurrency, job.most_calls) - (
        SELECT count(*) FROM runs WHERE job_id = job.id AND lease_until IS NOT NULL
    ), 0) END AS room
FROM queues, LATERAL (SELECT * FROM jobs WHERE id = queues.job_id LIMIT 1) AS job
WHERE NOT job.paused AND NOT EXISTS (SELECT FROM partners WHERE id = job.partner_id AND suspended);

-- name: lock_jobs
-- Every call passes here, so a finding holds them all, even in a replica that has not heard of it yet.
SELECT {jobs.StoredJob}, (SELECT handlers FROM partners WHERE id = jobs.partner_id) AS grants,
    statement_timestamp() AS now, (SELECT max(until) FROM findings WHERE NOT nothing_lost) AS restored_at
FROM jobs WHERE id = ANY(:ids::uuid[]) AND NOT paused AND NOT EXISTS (SELECT FROM findings WHERE resumed_at IS NULL)
FOR NO KEY UPDATE SKIP LOCKED;

-- name: lock_ready_runs
-- A statement of its own after lock_jobs, so that it sees the leases and suspensions committed before that lock.
-- Runs past the byte limit are locked but not read. It goes round the jobs, the smallest payloads first.
WITH locked AS (
    SELECT run.*, jobs.name AS job, octet_length(run.payload) AS bytes
    FROM unnest(:job_ids::uuid[], :wanted::int[], :most::int[]) AS share (job_id, wanted, most)
    JOIN jobs ON jobs.id = share.job_id
    CROSS JOIN LATERAL (
        SELECT *, row_number() OVER () AS round FROM (
            SELECT * FROM (
                SELECT * FROM runs WHERE job_id = share.job_id AND priority = 0 AND ready_at <= :now
                ORDER BY ready_at LIMIT share.wanted FOR UPDATE SKIP LOCKED
            ) AS scheduled
            UNION ALL
            SELECT * FROM (
                SELECT * FROM runs WHERE job_id = share.job_id AND priority = 1 AND ready_at <= :now
                ORDER BY ready_at LIMIT share.wanted FOR UPDATE SKIP LOCKED
            ) AS records
        ) AS ready
        LIMIT greatest(0, least(share.wanted, share.most - (
            SELECT count(*) FROM runs WHERE job_id = share.job_id AND lease_until IS NOT NULL
        )))
    ) AS run
    WHERE NOT EXISTS (SELECT FROM partners WHERE id = jobs.partner_id AND suspended)
)
SELECT {run.StoredRun}, run.job, run.payload
FROM (SELECT *, sum(bytes) OVER (ORDER BY round, bytes ROWS UNBOUNDED PRECEDING) - bytes AS bytes_before FROM locked) AS run
WHERE bytes_before < :bytes;

-- name: lock_expired
SELECT {run.StoredRun}, jobs.name AS job, run.payload
FROM runs AS run JOIN jobs ON jobs.id = run.job_id
WHERE run.id = ANY(ARRAY(
        SELECT id FROM generate_series(0, 1) AS kind, LATERAL (
            SELECT id FROM runs WHERE job_id = :job_id AND priority = kind AND ready_at <= :now
            ORDER BY ready_at LIMIT :limit
        ) AS ready
    ))
    AND run.ready_at <= :now AND run.state <> 'reconciling' AND run.due_at < :due_before
FOR UPDATE OF run SKIP LOCKED;

-- name: lock_probe
-- A check if one is wanted. Otherwise an order, and if possible one that has not failed before.
-- A record goes before a standing order, since a batch's failures are put right together.
SELECT {run.StoredRun}, jobs.name AS job, run.payload
FROM runs AS run JOIN jobs ON jobs.id = run.job_id
WHERE run.id = (
        SELECT id FROM generate_series(0, 1) AS kind, LATERAL (
            SELECT id, state, attempt, attempt_base, ready_at FROM runs
            WHERE job_id = :job_id AND priority = kind AND ready_at <= :now ORDER BY ready_at LIMIT 2 * :most::int + 100
        ) AS ready
        ORDER BY (state = 'reconciling') <> :check, attempt > attempt_base, attempt, kind DESC,
            CASE WHEN :later::bool THEN ready_at END DESC, ready_at
        LIMIT 1
    )
    AND run.ready_at <= :now
    AND (SELECT count(*) FROM runs WHERE job_id = :job_id AND lease_until IS NOT NULL) < :most
    AND NOT EXISTS (SELECT FROM partners WHERE id = jobs.partner_id AND suspended)
FOR UPDATE OF run SKIP LOCKED;

-- name: set_next_calls!
UPDATE jobs SET next_call_at = new.at FROM unnest(:ids::uuid[], :times::timestamptz[]) AS new (id, at)
WHERE jobs.id = new.id;
