-- name: store_if_current$
WITH current AS (
    SELECT id FROM batches WHERE id = :batch_id AND attempt = :attempt AND work = 'leased' FOR SHARE
), stored AS (
    INSERT INTO chunks (
        batch_id, first_index, total, pending, failed, duplicates, records, tasks, prints, details, has_keys
    )
    SELECT id, :first_index::int, :total::int, :total::int - :settled::int, :settled::int, :settled::int,
        :records::bytea, :tasks::bytea, :prints::bytea, :details::bytea, :has_keys::bool
    FROM current
)
SELECT EXISTS (SELECT FROM current);

-- name: discard_some$
WITH gone AS (
    DELETE FROM chunks
    WHERE batch_id = :batch_id AND first_index IN (
        SELECT first_index FROM chunks JOIN batches ON id = batch_id
        WHERE batch_id = :batch_id AND attempt = :attempt AND work = 'leased' LIMIT 200
    )
    RETURNING 1
)
SELECT count(*) FROM gone;

-- name: fill_window
-- A chunk fills the window only by the share of it that is pending, so a few slow records do not stop the rest.
-- Records that wait may do so for days, and fill none of it. Here and below, `pending > 0` is for the index.
WITH next AS (
    SELECT first_index FROM chunks WHERE batch_id = :batch_id AND NOT sent AND pending > 0 AND pending > waiting
    ORDER BY first_index
    LIMIT (
        SELECT greatest(0, :window::int - ceil(coalesce(sum((pending - waiting)::float / total), 0)))::int
        FROM chunks WHERE batch_id = :batch_id AND sent AND pending > 0 AND pending > waiting
    )
), marked AS (
    UPDATE chunks SET sent = true
    WHERE batch_id = :batch_id AND first_index = ANY(ARRAY(SELECT first_index FROM next))
    RETURNING {StoredChunk}
)
SELECT {StoredChunk} FROM marked ORDER BY first_index;

-- name: in_flight
-- Of the chunks that were sent whole. Each counts by the share of it that is pending and does not wait.
SELECT ceil(coalesce(sum((pending - waiting)::float / total), 0))::int AS chunks,
    coalesce(sum(pending - waiting), 0) AS records
FROM chunks WHERE batch_id = :batch_id AND sent AND pending > 0 AND pending > waiting;

-- name: first_unsent
SELECT {StoredChunk} FROM chunks WHERE batch_id = :batch_id AND NOT sent AND pending > 0 AND pending > waiting
ORDER BY first_index LIMIT 1;

-- name: mark_sent!
UPDATE chunks SET sent = :whole, sent_until = :until WHERE batch_id = :batch_id AND first_index = :first_index;

-- name: details$
SELECT details FROM chunks WHERE batch_id = :batch_id AND first_index = :first_index;

-- name: containing
SELECT {StoredTasks} FROM chunks
WHERE batch_id = :batch_id AND first_index = ANY(ARRAY(
    SELECT DISTINCT (SELECT max(first_index) FROM chunks WHERE batch_id = :batch_id AND first_index <= wanted)
    FROM unnest(:indexes::int[]) AS wanted
));

-- name: update_tasks!
UPDATE chunks
SET tasks = new.tasks, pending = new.pending, failed = new.failed, needs_review = new.needs_review,
    duplicates = new.duplicates, waiting = new.waiting, reversed = new.reversed, withheld = false, redriven_as = NULL
FROM unnest(
    :first_indexes::int[], :tasks::bytea[], :pending::int[], :failed::int[], :needs_review::int[], :duplicates::int[],
    :waiting::int[], :reversed::int[]
) AS new (first_index, tasks, pending, failed, needs_review, duplicates, waiting, reversed)
WHERE batch_id = :batch_id AND chunks.first_index = new.first_index;

-- name: store_responses!
INSERT INTO responses (batch_id, call, redrive, responses)
SELECT :batch_id::uuid, call, redrive, responses
FROM unnest(:calls::int[], :redrives::int[], :responses::bytea[]) AS new (call, redrive, responses)
ON CONFLICT (batch_id, call, redrive) DO UPDATE SET responses = excluded.responses;

-- name: withhold_unsent
-- Fails the pending records of up to `limit` chunks that were never sent.
WITH unsent AS (
    SELECT first_index, pending - waiting AS pending FROM chunks
    WHERE batch_id = :batch_id AND NOT sent AND pending > 0 AND pending > waiting
    ORDER BY first_index LIMIT :limit
), marked AS (
    UPDATE chunks SET withheld = true, redriven_as = NULL, failed = failed + pending - waiting, pending = waiting
    WHERE batch_id = :batch_id AND first_index = ANY(ARRAY(SELECT first_index FROM unsent))
)
SELECT count(*) AS chunks, coalesce(sum(pending), 0) AS records FROM unsent;

-- name: redrive_failed!
UPDATE chunks
SET redriven_as = :redrive, withheld = false, sent = false, sent_until = 0,
    pending = failed - duplicates - reversed, failed = duplicates + reversed
WHERE batch_id = :batch_id AND failed > duplicates + reversed;

-- name: next_with
-- The chunk that holds record `start` or, if it has no record in these states, the next one that has.
SELECT {StoredChunk} FROM chunks
WHERE batch_id = :batch_id
    AND first_index >= (SELECT max(first_index) FROM chunks WHERE batch_id = :batch_id AND first_index <= :start)
    AND (:states::text[] IS NULL
        OR 'pending' = ANY(:states) AND pending > 0
        OR 'succeeded' = ANY(:states) AND total > pending + failed + needs_review
        OR 'failed' = ANY(:states) AND failed > 0
        OR 'needs_review' = ANY(:states) AND needs_review > 0)
ORDER BY first_index LIMIT 1;

-- name: stored_bytes$
SELECT (SELECT coalesce(sum(octet_length(records)), 0) FROM chunks WHERE batch_id = :batch_id)
    + (SELECT coalesce(sum(octet_length(responses)), 0) FROM responses WHERE batch_id = :batch_id);

-- name: responses_from
-- About `bytes` of responses, with all the redrives of each call. The next read starts at the last row's `next_call`.
SELECT {StoredResponses}
FROM (
    SELECT call, redrive, responses, lead(call) OVER (ORDER BY call, redrive) AS next_call,
        sum(octet_length(responses)) OVER (ORDER BY call) AS bytes_so_far
    FROM responses WHERE batch_id = :batch_id AND call >= :start AND call < :end
) AS sized
WHERE bytes_so_far <= :bytes OR call = (SELECT min(call) FROM responses WHERE batch_id = :batch_id AND call >= :start)
ORDER BY call, redrive;
