-- name: enqueue!
-- A repeated message finds the work waiting, leased, dead or done, and changes nothing.
-- Reversals come in bursts, so their summary waits for more of them: the longer, the more it costs to write.
UPDATE batches SET work = 'waiting', failures = 0, work_at = now() + CASE
    WHEN reversed > 0 THEN least(interval '1 second' + total * interval '0.1 milliseconds', interval '5 minutes')
    ELSE interval '0'
END
WHERE id IN (
    SELECT id FROM batches WHERE id = ANY(:ids::uuid[]) AND stage = :state AND work IS NULL
    ORDER BY id FOR NO KEY UPDATE
);

-- name: revive!
UPDATE batches SET work = NULL, error = NULL WHERE id = :id AND stage = :state AND work = 'dead';

-- name: sizes_waiting$
SELECT ARRAY(
    SELECT DISTINCT large FROM batches WHERE stage = :state AND work = 'waiting' AND work_at <= now() ORDER BY large
);

-- name: claim
-- Fair to partners: a batch's place counts its partner's batches that are in flight or have waited longer.
-- `in_flight` has the partner of each batch of this size that the replica is working on, and each may have `each`.
WITH queue AS (
    SELECT id, row_number() OVER (PARTITION BY partner_id ORDER BY work = 'waiting', work_at) AS place
    FROM batches
    WHERE stage = :state AND large = :large AND (work = 'leased' OR (work = 'waiting' AND work_at <= now()))
), startable AS MATERIALIZED (
    SELECT id, place, cardinality(array_positions(:in_flight::uuid[], partner_id))
        + row_number() OVER (PARTITION BY partner_id ORDER BY NOT unscreened, place) AS slot
    FROM batches JOIN queue USING (id)
    WHERE work = 'waiting'
        -- A partner's batches are screened one at a time.
        AND (NOT unscreened OR id = (
            SELECT id FROM batches AS own
            WHERE unscreened AND partner_id = batches.partner_id
                AND (work = 'leased' OR (work = 'waiting' AND work_at <= now() AND large = :large))
            ORDER BY work = 'waiting', work_at, id LIMIT 1
        ))
), due AS MATERIALIZED (
    SELECT id FROM batches JOIN startable USING (id)
    WHERE slot <= :each AND work = 'waiting' AND work_at <= now() AND stage = :state AND large = :large
    ORDER BY place, work_at LIMIT :limit FOR NO KEY UPDATE OF batches SKIP LOCKED
)
UPDATE batches SET work = 'leased', work_at = now() + :lease::interval, attempt = attempt + 1
FROM due WHERE batches.id = due.id
RETURNING {batches.StoredBatch};

-- name: lock_if_current
SELECT {StoredBatch} FROM batches
WHERE id = :id AND attempt = :attempt AND work = 'leased' FOR NO KEY UPDATE;

-- name: extend_if_current!
UPDATE batches SET work_at = now() + :lease::interval
WHERE id IN (
    SELECT id FROM batches JOIN unnest(:ids::uuid[], :attempts::int[]) AS in_flight (id, attempt) USING (id, attempt)
    WHERE work = 'leased' ORDER BY id FOR NO KEY UPDATE OF batches
);

-- name: lock_expired
SELECT {StoredBatch} FROM batches WHERE work = 'leased' AND work_at < now() AND stage = :state
LIMIT 100 FOR NO KEY UPDATE SKIP LOCKED;

-- name: release!
UPDATE batches SET work = NULL, work_at = NULL WHERE id = :id;

-- name: wait!
UPDATE batches SET work = 'waiting', work_at = now() + :delay::interval, failures = :failures WHERE id = :id;

-- name: give_up!
UPDATE batches SET work = 'dead', work_at = NULL, error = :error WHERE id = :id;
