-- name: waiting$
-- No more for a job than its limits would let start, since more replicas would not help with the rest.
SELECT coalesce(sum(least(ready, concurrency, ceil(calls_per_second))), 0)::float
FROM (SELECT job_id, count(*) AS ready FROM live_runs WHERE ready_at <= now() GROUP BY job_id) AS queues
JOIN jobs ON jobs.id = job_id
WHERE NOT paused AND NOT down AND NOT EXISTS (SELECT FROM partners WHERE id = jobs.partner_id AND suspended);

-- name: down$
SELECT count(*) FROM jobs
WHERE down AND NOT paused AND EXISTS (SELECT FROM live_runs WHERE job_id = jobs.id AND ready_at IS NOT NULL);

-- name: in_review$
SELECT coalesce(sum(own.count), 0)::float FROM jobs, LATERAL (
    SELECT count(*) FROM live_runs WHERE job_id = jobs.id AND state = 'needs_review'
) AS own;
