-- name: set_if_newer$
INSERT INTO partners (id, version, suspended, closed_at) VALUES (:id, :version, :suspended, :closed_at)
ON CONFLICT (id) DO UPDATE SET version = excluded.version, suspended = excluded.suspended, closed_at = excluded.closed_at
WHERE partners.version < excluded.version
RETURNING true;

-- name: extend_holds!
-- Once for each suspension, by as much of it as each batch was there for.
WITH counted AS (
    UPDATE partners SET resumed_at = :until WHERE id = :id AND (resumed_at < :until) IS NOT FALSE RETURNING id
)
UPDATE batches SET wait_until = wait_until + (:until::timestamptz - greatest(:since::timestamptz, created_at))
WHERE id IN (
    SELECT id FROM batches
    WHERE partner_id = (SELECT id FROM counted) AND state = 'held' AND wait_until IS NOT NULL AND created_at < :until
    ORDER BY id FOR NO KEY UPDATE
);

-- name: suspended_among$
SELECT ARRAY(SELECT id FROM partners WHERE id = ANY(:ids::uuid[]) AND suspended);

-- name: is_closed$
SELECT EXISTS (SELECT FROM partners WHERE id = :id AND closed_at IS NOT NULL);
