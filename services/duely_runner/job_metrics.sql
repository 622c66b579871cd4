-- name: oldest
SELECT partner_id, id, name, (
    SELECT finished_at FROM ended_runs WHERE job_id = oldest.id AND state = 'done' ORDER BY due_at DESC, id DESC LIMIT 1
) AS success_at
FROM (SELECT partner_id, id, name FROM jobs WHERE deleted_at IS NULL ORDER BY created_at, id LIMIT :limit) AS oldest;

-- name: count_past$
SELECT greatest(count(*) - :limit, 0) FROM jobs WHERE deleted_at IS NULL;
