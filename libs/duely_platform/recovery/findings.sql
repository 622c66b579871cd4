-- name: all
SELECT {Finding} FROM findings ORDER BY until, id;

-- name: lock!
-- Findings are added and resumed one at a time.
SELECT FROM progress FOR UPDATE;

-- name: declare
-- The count and the floor come from the clock, so they pass whatever any forgotten copy of the data had reached.
-- A finding that proves no loss leaves the count as evidence for the witness, and `leap` follows.
WITH before AS (
    -- Data that has met the wrong Kafka first has been counting without having caught up.
    SELECT least(counted_at, (
        SELECT min(since) FROM findings
        WHERE service = :service AND cause IN ('empty_kafka', 'other_kafka') AND resumed_at IS NULL
    )) AS counted_at
    FROM progress
), raised AS (
    UPDATE progress SET
        count = CASE WHEN :proves_loss
            THEN greatest(count + 1, :seen::bigint + 1, (extract(epoch FROM clock_timestamp()) * 1e6)::bigint)
            ELSE count
        END,
        sequence_floor = greatest(
            sequence_floor + 1, :lowest_floor::int, extract(epoch FROM clock_timestamp() - '2026-01-01Z')::int
        )
)
INSERT INTO findings (id, service, cause, message, since, until, proves_loss)
SELECT gen_random_uuid(), :service, :cause, :message,
    least(coalesce(least(counted_at, :since::timestamptz), now() - :retention::interval), now()), clock_timestamp(),
    :proves_loss
FROM before
RETURNING {Finding};

-- name: leap$
UPDATE progress SET count = greatest(count + 1, (extract(epoch FROM clock_timestamp()) * 1e6)::bigint) RETURNING count;

-- name: take!
INSERT INTO findings (id, service, cause, message, since, until, proves_loss, announced, caught_up)
VALUES (:id, :service, :cause, :message, :since, :until, :proves_loss, true, true)
ON CONFLICT (id) DO NOTHING;

-- name: note_announced!
UPDATE findings SET announced = true WHERE id = :id;

-- name: note_recalled!
UPDATE findings SET recalled = true WHERE id = ANY(:ids::uuid[]);

-- name: note_caught_up!
UPDATE findings SET caught_up = true WHERE id = ANY(:ids::uuid[]);

-- name: lock_catching_up$
SELECT pg_try_advisory_lock(hashtext('duely.catch_up.' || current_schema()));

-- name: resume
UPDATE findings SET resumed_at = clock_timestamp(), nothing_lost = :nothing_lost
WHERE id = ANY(:ids::uuid[]) AND resumed_at IS NULL
RETURNING {Finding};

-- name: count_open$
SELECT count(*) FROM findings WHERE resumed_at IS NULL AND service = :service;

-- name: add_to_do!
INSERT INTO things_to_do AS old (finding_id, code, message, count, subjects)
VALUES (:finding_id, :code, :message, :count, (:subjects::text[])[1 : :most::int])
ON CONFLICT (finding_id, code) DO UPDATE SET
    message = excluded.message,
    count = old.count + excluded.count - (SELECT count(*) FROM unnest(old.subjects) AS one WHERE one = ANY(:subjects)),
    subjects = (old.subjects || ARRAY(SELECT one FROM unnest(:subjects) AS one WHERE one <> ALL(old.subjects)))[1 : :most];

-- name: clear_to_do!
DELETE FROM things_to_do WHERE finding_id = ANY(:ids::uuid[]);

-- name: to_do
SELECT {ToDo} FROM things_to_do JOIN (SELECT id, service, until FROM findings) AS finding ON id = finding_id
ORDER BY until, code;

-- name: progress
-- `place` changes when Postgres is restarted or replaced, and when a dump is loaded.
SELECT {Stored}, concat(pg_postmaster_start_time(), ' ', tableoid) AS place, EXISTS (SELECT FROM findings) AS has_findings
FROM progress;

-- name: has_progress$
SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = :schema AND tablename = 'progress');

-- name: raise_count$
UPDATE progress SET count = count + 1, counted_at = now() RETURNING count;

-- name: note_start!
UPDATE progress SET is_new = false, declared = ARRAY(
    SELECT DISTINCT one FROM unnest(declared || :value::text) AS one WHERE one IS NOT NULL
)
WHERE is_new OR :value <> ALL(declared);
