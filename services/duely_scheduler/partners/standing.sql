-- name: put$
INSERT INTO partners (id, version, closed_at) VALUES (:id, :version, :closed_at)
ON CONFLICT (id) DO UPDATE SET version = excluded.version, closed_at = excluded.closed_at
WHERE partners.version < excluded.version
RETURNING true;

-- name: put_suspensions!
INSERT INTO suspensions (partner_id, since, until)
SELECT :id, * FROM unnest(:sinces::timestamptz[], :untils::timestamptz[])
ON CONFLICT (partner_id, since) DO UPDATE SET until = excluded.until;
