CREATE TABLE partners (
    id           uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    name         text NOT NULL,
    handlers     text[] NOT NULL,
    suspended    boolean NOT NULL,
    email_recipients    text[] NOT NULL,
    requests_per_second integer,
    -- Counts the changes to `handlers` and `suspended`. The runner is known to have `told_version`.
    version      bigint NOT NULL DEFAULT 1,
    told_version bigint NOT NULL DEFAULT 0,
    created_at   timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX partners_newest ON partners (created_at, id);
CREATE INDEX partners_untold ON partners (id) WHERE told_version < version;

CREATE TABLE api_keys (
    id         uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    partner_id uuid NOT NULL REFERENCES partners,
    digest     bytea NOT NULL UNIQUE,
    name       text,
    last_four  text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz
);
CREATE INDEX api_keys_newest ON api_keys (partner_id, created_at, id);
