-- name: insert
INSERT INTO batches (
    id, partner_id, job_id, job, records_per_call, concurrency, job_paused, calls_before_expiry, rules, unique_by,
    payload_schema, target, target_since, name, input_key, options, repeats, max_failed, start_at, expect_count,
    expect_total, extends, extends_a_line, labels, uploaded_by, uploaded_by_name, drop_key, dropped_at
) VALUES (
    :id, :partner_id, :job_id, :job, :records_per_call, :concurrency, :job_paused, :calls_before_expiry, :rules, :unique_by,
    :payload_schema, :target, :target_since, :name, :input_key, :options, :repeats, :max_failed, :start_at, :expect_count,
    :expect_total, :extends, :extends_a_line, :labels, :uploaded_by, :uploaded_by_name, :drop_key, :dropped_at
)
RETURNING {StoredBatch};

-- name: reading
SELECT {Reading} FROM batches WHERE id = :id;

-- name: find_own
SELECT {StoredBatch} FROM batches WHERE id = :id AND partner_id = :partner_id;

-- name: page
SELECT {StoredBatch}, has_next FROM (
    SELECT *, sum(size) OVER listed - size AS bytes_before, lead(true, 1, false) OVER listed AS has_next
    FROM (
        SELECT *, columns_bytes + octet_length(concat(error, stop_reason, totals, warnings, labels)) AS size
        FROM batches
        WHERE partner_id = :partner_id AND (created_at, id) < (:before_at, :before_id)
            AND (:states::text[] IS NULL OR state = ANY(:states))
            AND (:labels::jsonb IS NULL OR labels @> :labels)
            -- Postgres reads an index in order for `=`, and sorts for `= ANY`.
            AND CASE
                WHEN :jobs::uuid[] IS NULL THEN true
                WHEN cardinality(:jobs) = 1 THEN job_id = (:jobs::uuid[])[1]
                ELSE job_id = ANY(:jobs)
            END
        ORDER BY created_at DESC, id DESC
        LIMIT :limit
    ) AS page
    WINDOW listed AS (ORDER BY created_at DESC, id DESC)
) AS sized
WHERE bytes_before < :page_bytes
ORDER BY created_at DESC, id DESC;

-- name: lock
SELECT {StoredBatch} FROM batches WHERE id = ANY(:ids::uuid[]) ORDER BY id FOR NO KEY UPDATE;

-- name: note_read!
UPDATE batches
SET total = :total, pending = :total::int - :settled::int, failed = :settled, duplicates = :settled, settled = :settled,
    columns = :columns, delimiter = :delimiter, totals = :totals, warnings = :warnings, payload_schema = NULL,
    columns_bytes = coalesce(octet_length(:columns::text[]::text), 0),
    unscreened = true, work = 'waiting', work_at = now(), failures = 0
WHERE id = :id;

-- name: note_told$
UPDATE batches SET told = told || :state::text WHERE id = :id RETURNING now();

-- name: fail!
UPDATE batches SET state = 'failed', error = :error, finished_at = now() WHERE id = :id;

-- name: add_to_counts
UPDATE batches
SET pending = pending + :pending, succeeded = succeeded + :succeeded, failed = failed + :failed,
    needs_review = needs_review + :needs_review, duplicates = duplicates + :duplicates,
    not_run = greatest(not_run + :not_run, 0), waiting = waiting + :waiting, reversed = reversed + :reversed,
    totals = coalesce(:totals, totals), changes = changes + 1,
    ran_until = CASE
        WHEN ran_until IS NULL AND :waiting = 0 AND :reversed = 0 AND (finished_at IS NULL OR :needs_review <= 0)
            THEN NULL
        WHEN :pending::int < :waiting::int THEN now()
        ELSE coalesce(ran_until, finished_at, now())
    END
WHERE id = :id
RETURNING {StoredBatch};

-- name: begin_gathering
UPDATE batches SET state = 'gathering' WHERE id = :id RETURNING {StoredBatch};

-- name: resume
-- A gather that is under way loses its lease.
UPDATE batches SET state = 'processing', error = NULL, finished_at = NULL, work = NULL, work_at = NULL
WHERE id = :id
RETURNING {StoredBatch};

-- name: publish_summary!
UPDATE batches SET state = :state, error = :error, summary_key = :key, revision = revision + 1, finished_at = now()
WHERE id = :id;

-- name: next_event
UPDATE batches SET sequence = greatest(sequence + 1, (SELECT sequence_floor FROM progress)) WHERE id = :id
RETURNING {StoredBatch}, sequence, now();

-- name: lock_own
SELECT {StoredBatch} FROM batches WHERE id = :id AND partner_id = :partner_id FOR NO KEY UPDATE;

-- name: queue_as_large!
-- One that has been cancelled meanwhile stays small, and its next attempt ends it.
UPDATE batches SET large = stop IS NULL OR state <> 'received', work = 'waiting', work_at = now() WHERE id = :id;

-- name: note_unread!
UPDATE batches SET large = false, stop_reason = :reason WHERE id = :id;

-- name: is_wanted$
SELECT EXISTS (SELECT FROM batches WHERE id = :id AND stop IS NULL);

-- name: mark_stopped
-- A file that is yet to be read need not wait for a large one's slot only to be ended.
UPDATE batches SET stop = :stop, stop_reason = :reason, wait_until = NULL, large = large AND total > 0
WHERE id = :id
RETURNING {StoredBatch};

-- name: redrive
-- A gather that is under way loses its lease.
UPDATE batches
SET state = 'processing', redrive = redrive + 1, pending = failed - duplicates - reversed,
    failed = duplicates + reversed, not_run = 0, totals = :totals, told = '{}', changes = changes + 1, stop = NULL,
    stop_reason = NULL, error = NULL, finished_at = NULL, unscreened = true, work = 'waiting', work_at = now(), failures = 0
WHERE id = :id
RETURNING {StoredBatch};
