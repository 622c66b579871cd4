-- What the gateway has told of each partner. A partner with no row is in good standing.
CREATE TABLE partners (
    id               uuid PRIMARY KEY,
    version          bigint NOT NULL,
    suspended        boolean NOT NULL,
    handlers         text[] NOT NULL,
    email_recipients text[] NOT NULL,
    closed_at        timestamptz
);

-- The standing as it bears on each subscription, so that a claim reads no other table.
-- `withheld` is its listener, or those of its recipients, that the operator does not grant.
ALTER TABLE subscriptions
    ADD suspended boolean NOT NULL DEFAULT false,
    ADD withheld text[] NOT NULL DEFAULT '{}',
    ADD is_held boolean NOT NULL GENERATED ALWAYS AS (
        disabled_at IS NOT NULL OR suspended OR coalesce(email_to, ARRAY[listener]) <@ withheld
    ) STORED;

CREATE OR REPLACE VIEW delivery_log AS
SELECT d.id, d.partner_id, d.subscription_id, d.event_id, d.type, d.subject, d.sequence, d.attempt, d.status, d.error,
       d.body, d.created_at, d.finished_at,
       CASE
           WHEN d.next_attempt_at IS NULL THEN d.state
           WHEN s.id IS NULL THEN 'cancelled'
           WHEN s.is_held THEN 'held'
           ELSE d.state
       END AS state,
       CASE WHEN NOT s.is_held THEN d.next_attempt_at END AS next_attempt_at
FROM deliveries AS d LEFT JOIN subscriptions AS s ON s.id = d.subscription_id;
