-- name: next_ids$
-- Oldest first, since a summary's rows name the records of an earlier batch.
SELECT ARRAY(
    SELECT id FROM recalled_batches AS recalled
    WHERE NOT EXISTS (SELECT FROM expired_batches WHERE id = recalled.id)
        AND NOT EXISTS (SELECT FROM partners WHERE id = recalled.partner_id AND removed)
    ORDER BY (manifest::jsonb ->> 'created_at')::timestamptz NULLS FIRST, id
);

-- name: recalled
SELECT {_Recalled} FROM recalled_batches WHERE id = :id;

-- name: is_recalled$
SELECT EXISTS (SELECT FROM recalled_batches WHERE id = :id);

-- name: note_unfinished!
INSERT INTO recalled_batches (id, partner_id, to_do)
SELECT id, partner_id, 'batches_to_compare' FROM batches WHERE finished_at IS NULL AND created_at <= :until
ON CONFLICT (id) DO UPDATE SET to_do = coalesce(recalled_batches.to_do, excluded.to_do);

-- name: to_do$
SELECT ARRAY(
    SELECT concat('batch ', id, ' of partner ' || partner_id) FROM recalled_batches WHERE to_do = :code ORDER BY id
);

-- name: note_blind!
INSERT INTO blind_findings (id) SELECT unnest(:ids::uuid[]) ON CONFLICT DO NOTHING;

-- name: backdate!
UPDATE batches SET created_at = least(created_at, :at) WHERE id = :id;

-- name: end_leases!
-- Their workers are those of the backup's time, or work on data that has gone.
UPDATE batches SET work = 'waiting', work_at = now() WHERE work = 'leased';

-- name: sequence$
SELECT sequence FROM batches WHERE id = :id;

-- name: remember_event!
UPDATE batches SET sequence = greatest(sequence, :sequence), revision = greatest(revision, :revision) WHERE id = :id;

-- name: approve!
UPDATE batches SET approved_at = :at, approved_by = :by, approved_by_name = :name, repeats = :repeats WHERE id = :id;

-- name: let_run
-- A batch is screened only if it has something left to send, and was not screened before the backup.
UPDATE batches
SET started = started OR :started, wait_until = NULL, failures = 0, error = NULL, unscreened = :screen,
    state = CASE WHEN start_at > now() AND NOT :started THEN 'scheduled' ELSE 'processing' END,
    repeats = CASE repeats WHEN 'refuse' THEN 'skip' ELSE repeats END,
    work = CASE WHEN :screen THEN 'waiting' END, work_at = CASE WHEN :screen THEN now() END
WHERE id = :id
RETURNING {StoredBatch};

-- name: always_hold!
UPDATE batches SET rules = jsonb_set(rules::jsonb, '{hold}', '"always"')::text WHERE id = :id;

-- name: note_drop!
INSERT INTO drops (key, version, batch_ids, batch_id, sizes)
VALUES (:key, '', ARRAY[:id::uuid], :id, array_remove(ARRAY[:size::bigint], NULL))
ON CONFLICT (key) DO UPDATE SET version = '', batch_ids = drops.batch_ids || :id::uuid, batch_id = :id, error = NULL,
    stale = true, sizes = excluded.sizes || drops.sizes;

-- name: unread
SELECT {StoredBatch} FROM batches WHERE state = 'received' AND NOT unscreened AND created_at <= :until;

-- name: summaries
SELECT {_Summary} FROM batches
WHERE id > :after AND summary_key IS NOT NULL AND finished_at > now() - :retention::interval ORDER BY id LIMIT 100;

-- name: gather_again!
UPDATE batches SET state = 'gathering', summary_key = NULL, finished_at = NULL
WHERE id = :id AND finished_at IS NOT NULL;

-- name: queue_idle!
-- The message that would have queued them may be gone.
UPDATE batches SET work = 'waiting', work_at = now(), failures = 0
WHERE stage IN ('received', 'gathering') AND work IS NULL;
