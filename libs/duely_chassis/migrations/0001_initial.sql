CREATE TABLE idempotency_keys (
    owner       uuid NOT NULL,
    key         text NOT NULL,
    fingerprint bytea NOT NULL,
    reply       bytea,
    created_at  timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (owner, key)
);
