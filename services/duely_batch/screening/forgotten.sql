-- name: stretch
SELECT min(since) AS since, max(until) AS until FROM findings JOIN blind_findings USING (id)
WHERE nothing_lost IS NOT TRUE
    AND (SELECT created_at > since AND created_at - looks_back < until FROM batches WHERE id = :id);
