-- name: since
SELECT {_Suspension} FROM suspensions
WHERE partner_id = ANY(:partner_ids::uuid[]) AND (until IS NULL OR until > :earliest)
ORDER BY since;
