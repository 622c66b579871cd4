-- name: of_jobs
SELECT partner_id, job_id, max(job) AS job, count(*) AS schedules, (sum(count(*)) OVER ())::bigint AS total
FROM schedules WHERE overdue_since IS NOT NULL
GROUP BY partner_id, job_id ORDER BY schedules DESC, job_id LIMIT :limit;
