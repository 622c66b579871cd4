-- name: screened
-- A repeat that appears only later is no reason to refuse the whole batch.
UPDATE batches
SET unscreened = false, state = 'processing', warnings = :warnings, duplicate_of = coalesce(:duplicate_of, duplicate_of),
    repeats = CASE repeats WHEN 'refuse' THEN 'skip' ELSE repeats END
WHERE id = :id
RETURNING {StoredBatch};

-- name: hold!
-- Its uploader may have approved it before its job had `second_approver`.
UPDATE batches
SET state = 'held', wait_until = now() + :hold_for::interval, approved_at = NULL, approved_by = NULL, approved_by_name = NULL
WHERE id = :id;

-- name: set_rules!
UPDATE batches SET rules = :rules WHERE id = :id;

-- name: schedule!
UPDATE batches SET state = 'scheduled', wait_until = start_at WHERE id = :id;

-- name: start_if_due
UPDATE batches SET started = true WHERE id = :id AND (start_at IS NULL OR start_at <= now()) RETURNING {StoredBatch};

-- name: approve!
UPDATE batches
SET approved_at = now(), approved_by = :key_id, approved_by_name = :key_name, repeats = coalesce(:repeats, repeats)
WHERE id = :id;

-- name: screen_again
UPDATE batches
SET state = CASE WHEN start_at > now() THEN 'scheduled' ELSE 'processing' END, wait_until = NULL,
    unscreened = true, work = 'waiting', work_at = now(), failures = 0
WHERE id = :id
RETURNING {StoredBatch};

-- name: any_waited$
SELECT EXISTS (
    SELECT FROM batches
    WHERE wait_until <= now() AND NOT EXISTS (SELECT FROM partners WHERE id = partner_id AND suspended)
);

-- name: lock_waited
SELECT {StoredBatch} FROM batches
WHERE wait_until <= now() AND NOT EXISTS (SELECT FROM partners WHERE id = partner_id AND suspended)
ORDER BY wait_until LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED;
