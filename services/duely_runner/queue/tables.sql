-- name: update_live$
-- `:ids` are sorted, so width_bucket gives a run's place in the other arrays. A join would be planned by statistics,
-- which often say that the table is empty.
WITH changes AS (
    SELECT ARRAY(SELECT one FROM json_populate_recordset(NULL::live_runs, :changes) AS one) AS list
), updated AS (
    UPDATE live_runs AS run SET
        ({Shared}) = (
            SELECT {(own).Shared}
            FROM (SELECT (TABLE changes)[(:positions::int[])[width_bucket(run.id, :ids::uuid[])]] AS own OFFSET 0) AS change
        ),
        result = (:results::text[])[width_bucket(id, :ids)]
    WHERE id = ANY(:ids) AND lease_token = (:lease_tokens::int[])[width_bucket(id, :ids)]
    RETURNING 1
)
SELECT count(*) FROM updated;

-- name: end$
-- Each run leaves live_runs, and is written to its place in ended_runs.
WITH changes AS (
    SELECT ARRAY(SELECT one FROM json_populate_recordset(NULL::live_runs, :changes) AS one) AS list
), removed AS (
    DELETE FROM live_runs
    WHERE id = ANY(:ids::uuid[]) AND lease_token = (:lease_tokens::int[])[width_bucket(id, :ids)]
    RETURNING *, width_bucket(id, :ids) AS number
), ended AS (
    UPDATE ended_runs AS place SET
        ({Kept}) = ({removed.Kept}),
        ({Shared}) = (
            SELECT {(own).Shared} FROM (SELECT (TABLE changes)[(:positions::int[])[number]] AS own OFFSET 0) AS change
        ),
        result = (:results::text[])[number]
    -- With `=`, Postgres could read all the places and sort them.
    FROM removed WHERE place.id = ANY(ARRAY[removed.id])
    RETURNING 1
)
SELECT count(*) FROM ended;

-- name: reopen!
WITH copied AS (INSERT INTO live_runs SELECT * FROM ended_runs WHERE id = ANY(:ids::uuid[]) AND state IS NOT NULL)
UPDATE ended_runs SET state = NULL, finished_at = NULL, payload = NULL, result = NULL WHERE id = ANY(:ids);

-- name: lock_live
SELECT {live_runs.StoredRun}, (SELECT name FROM jobs WHERE id = job_id) AS job, statement_timestamp() AS now
FROM live_runs WHERE id = ANY(:ids::uuid[])
ORDER BY id FOR UPDATE;

-- name: lock_ended
SELECT {ended_runs.StoredRun}, (SELECT name FROM jobs WHERE id = job_id) AS job, statement_timestamp() AS now
FROM ended_runs WHERE id = ANY(:ids::uuid[]) AND state IS NOT NULL
ORDER BY id FOR UPDATE;

-- name: stored_among$
SELECT ARRAY(SELECT id FROM runs WHERE id = ANY(:ids::uuid[]) AND (partner_id = :partner_id) IS NOT false);
