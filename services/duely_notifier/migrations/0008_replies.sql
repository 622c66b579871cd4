-- The start of what a webhook answered to the latest attempt.
ALTER TABLE deliveries ADD reply text;

CREATE OR REPLACE VIEW delivery_log AS
SELECT d.id, d.partner_id, d.subscription_id, d.event_id, d.type, d.subject, d.sequence, d.attempt, d.status, d.error,
       d.body, d.created_at, d.finished_at,
       CASE
           WHEN d.next_attempt_at IS NULL THEN d.state
           WHEN s.id IS NULL THEN 'cancelled'
           WHEN s.is_held THEN 'held'
           ELSE d.state
       END AS state,
       CASE WHEN NOT s.is_held THEN d.next_attempt_at END AS next_attempt_at,
       d.reply
FROM deliveries AS d LEFT JOIN subscriptions AS s ON s.id = d.subscription_id;
