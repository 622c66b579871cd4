-- name: job_of$
SELECT job_id FROM runs WHERE id = :id AND partner_id = :partner_id;

-- name: replace_payload$
-- Returns the one that it had.
WITH replaced AS (UPDATE live_runs SET payload = :payload WHERE id = :id)
SELECT payload FROM runs WHERE id = :id;

-- name: name_reporter$
-- Null if the report was a repeat, and so was not added.
UPDATE history SET key_name = :key_name WHERE run_id = :id AND kind = 'report' AND started_at = :now RETURNING true;
