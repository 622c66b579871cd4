-- name: waiting$
SELECT count(*) FROM runs JOIN jobs ON jobs.id = runs.job_id
WHERE ready_at <= now() AND NOT paused AND NOT EXISTS (SELECT FROM partners WHERE id = jobs.partner_id AND suspended);
