-- name: job_of$
SELECT job_id FROM runs WHERE id = :id AND partner_id = :partner_id;

-- name: set_payload!
UPDATE runs SET payload = :payload WHERE id = :id;
