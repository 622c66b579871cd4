-- name: owners$
-- The partner's among those that are asked for. An index of a schedule's or a batch's runs does not say whose they are.
SELECT CASE :kind::text
    WHEN 'job' THEN ARRAY(SELECT id FROM jobs WHERE partner_id = :partner_id AND (id = ANY(:job_ids::uuid[])) IS NOT false)
    WHEN 'schedule' THEN ARRAY(
        SELECT DISTINCT owner FROM unnest(:schedule_id::uuid[]) AS owner WHERE (
            SELECT partner_id = :partner_id FROM runs WHERE schedule_id = owner AND state <> 'started' ORDER BY state LIMIT 1
        )
    )
    WHEN 'batch' THEN ARRAY(
        SELECT DISTINCT owner FROM unnest(:batch_id::uuid[]) AS owner WHERE (
            SELECT partner_id = :partner_id AND (job_id = ANY(:job_ids)) IS NOT false
            FROM runs WHERE batch_id = owner AND state <> 'started' ORDER BY state LIMIT 1
        )
    )
END::text[];

-- name: started
-- No line has them. There are no more than the runners have slots.
SELECT run.due_at, leased.id FROM jobs, LATERAL (
    SELECT id FROM live_runs WHERE job_id = jobs.id AND lease_until IS NOT NULL AND state = 'started' OFFSET 0
) AS leased, matching_run(
    leased.id, :partner_id, :job_ids, :schedule_id, :external_ids, :batch_id, :states, :pairs, :since, :until,
    :finished_from, :finished_until, :cause
) AS run
WHERE jobs.partner_id = :partner_id AND (jobs.id = ANY(:job_ids)) IS NOT false AND 'started' = ANY(:states);

-- name: latest
-- The latest of each owner in each state, and then the latest of those. Postgres drops the branches of other kinds.
SELECT due_at, id FROM unnest(:owners::text[]) AS owner, unnest(:states::text[]) AS wanted, LATERAL (
    (
        SELECT due_at, id FROM runs
        WHERE :kind = 'job' AND job_id = owner::uuid AND state = wanted AND state <> 'started'
            AND due_at BETWEEN :earliest AND :latest AND (due_at, id) < (:before_at, :before_id)
            AND (:finished_from::timestamptz IS NULL OR finished_at >= :finished_from)
            AND (:finished_until::timestamptz IS NULL OR finished_at <= :finished_until)
        ORDER BY due_at DESC, id DESC LIMIT :step
    ) UNION ALL (
        SELECT due_at, id FROM runs
        WHERE :kind = 'batch' AND batch_id = owner::uuid AND state = wanted AND state <> 'started'
            AND due_at BETWEEN :earliest AND :latest AND (due_at, id) < (:before_at, :before_id)
        ORDER BY due_at DESC, id DESC LIMIT :step
    ) UNION ALL (
        SELECT due_at, id FROM runs
        WHERE :kind = 'schedule' AND schedule_id = owner::uuid AND state = wanted AND state <> 'started'
            AND (job_id = ANY(:job_ids::uuid[])) IS NOT false
            AND due_at BETWEEN :earliest AND :latest AND (due_at, id) < (:before_at, :before_id)
        ORDER BY due_at DESC, id DESC LIMIT :step
    ) UNION ALL (
        SELECT due_at, id FROM runs
        WHERE :kind = 'external_id' AND external_id = owner AND partner_id = :partner_id AND state = wanted AND state <> 'started'
            AND (job_id = ANY(:job_ids::uuid[])) IS NOT false
            AND (:schedule_id::uuid[] IS NULL OR schedule_id = ANY(:schedule_id))
            AND (:batch_id::uuid[] IS NULL OR batch_id = ANY(:batch_id))
            AND due_at BETWEEN :earliest AND :latest AND (due_at, id) < (:before_at, :before_id)
        ORDER BY due_at DESC, id DESC LIMIT :step
    )
) AS run
ORDER BY due_at DESC, id DESC LIMIT :step;

-- name: count
-- From the indexes alone.
SELECT wanted AS state, sum(own.count)::bigint AS count
FROM unnest(:owners::text[]) AS owner, unnest(:states::text[]) AS wanted, LATERAL (
    SELECT count(*) FROM (
        SELECT FROM runs
        WHERE :kind = 'job' AND job_id = owner::uuid AND state = wanted AND state <> 'started'
            AND due_at BETWEEN :earliest AND :latest
            AND (:finished_from::timestamptz IS NULL OR finished_at >= :finished_from)
            AND (:finished_until::timestamptz IS NULL OR finished_at <= :finished_until)
        UNION ALL
        SELECT FROM runs
        WHERE :kind = 'batch' AND batch_id = owner::uuid AND state = wanted AND state <> 'started'
            AND due_at BETWEEN :earliest AND :latest
        UNION ALL
        SELECT FROM runs
        WHERE :kind = 'schedule' AND schedule_id = owner::uuid AND state = wanted AND state <> 'started'
            AND (job_id = ANY(:job_ids::uuid[])) IS NOT false
            AND due_at BETWEEN :earliest AND :latest
        UNION ALL
        SELECT FROM runs
        WHERE :kind = 'external_id' AND external_id = owner AND partner_id = :partner_id AND state = wanted AND state <> 'started'
            AND (job_id = ANY(:job_ids::uuid[])) IS NOT false
            AND (:schedule_id::uuid[] IS NULL OR schedule_id = ANY(:schedule_id))
            AND (:batch_id::uuid[] IS NULL OR batch_id = ANY(:batch_id))
            AND due_at BETWEEN :earliest AND :latest
    ) AS run
) AS own
GROUP BY wanted;

-- name: keep_to_indexes!
-- By its statistics, Postgres would read a whole table once for each state of a job that has most of the runs.
SELECT set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
    set_config('max_parallel_workers_per_gather', '0', true);
