-- name: is_redoing$
-- Where Kafka has given the changes back, one that is made during the hold is a new one.
SELECT EXISTS (
    SELECT FROM findings JOIN things_to_do ON finding_id = id
    WHERE resumed_at IS NULL AND code = 'forgotten_schedule_changes'
);
