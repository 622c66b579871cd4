ALTER TABLE subscriptions
    ADD name text,
    ADD owner text,
    ADD format text NOT NULL DEFAULT 'cloudevents',
    ADD header_names text[] NOT NULL DEFAULT '{}',
    ADD credentials bytea;  -- sealed: the headers, and a Slack URL, for which `url` holds a stand-in
CREATE UNIQUE INDEX subscriptions_named ON subscriptions (partner_id, name) WHERE name IS NOT NULL;
