-- name: jobs_with_work
-- Hops from one job's queue to the next, so it reads a few rows for each job however long the queues are.
-- It starts at each of `:job_ids`, and goes on as far as the next of them.
WITH RECURSIVE queues (job_id, next_id, ready_from, claimed_from) AS (
    SELECT * FROM unnest(:job_ids::uuid[], :next_ids::uuid[], :ready_from::timestamptz[], :claimed_from::timestamptz[])
    UNION ALL
    SELECT next.job_id, next_id, '-infinity', '-infinity' FROM queues, LATERAL (
        SELECT job_id FROM live_runs WHERE ready_at IS NOT NULL AND job_id > queues.job_id AND job_id < next_id
        ORDER BY job_id LIMIT 1
    ) AS next
)
SELECT job.id, job.partner_id, heads.priority, heads.ready_at,
    extract(epoch FROM greatest(heads.ready_at, job.next_call_at, job.wait_until) - now())::float AS wait,
    CASE WHEN heads.ready_at <= now() THEN greatest(least(job.concurrency, job.most_calls) - (
        SELECT count(*) FROM live_runs WHERE job_id = job.id AND lease_until IS NOT NULL AND claimed_at >= claimed_from
    ), 0) END AS room,
    now(), extract(epoch FROM clock_timestamp() - statement_timestamp())::float AS took
FROM queues,
    LATERAL (SELECT * FROM jobs WHERE id = queues.job_id AND NOT paused LIMIT 1) AS job,
    LATERAL (
        SELECT min(kind) FILTER (WHERE ready_at <= now()) AS priority, min(ready_at) AS ready_at
        FROM (VALUES (0), (1)) AS kinds (kind), LATERAL (
            SELECT ready_at FROM live_runs WHERE job_id = job.id AND priority = kind AND ready_at >= ready_from
            ORDER BY ready_at LIMIT 1
        ) AS head
    ) AS heads
WHERE heads.ready_at IS NOT NULL AND NOT EXISTS (SELECT FROM partners WHERE id = job.partner_id AND suspended);
