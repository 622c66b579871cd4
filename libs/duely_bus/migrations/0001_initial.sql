CREATE TABLE outbox (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    topic      text NOT NULL,
    messages   bytea NOT NULL,  -- a MessagePack list of [key, value]
    created_at timestamptz NOT NULL DEFAULT now()
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);
-- A row lives for milliseconds, so compressing it is wasted work.
ALTER TABLE outbox ALTER messages SET STORAGE EXTERNAL;

CREATE TABLE dead_letters (
    id         uuid PRIMARY KEY,
    queue      text NOT NULL,
    topic      text NOT NULL,
    key        bytea NOT NULL,
    value      bytea NOT NULL,
    error      text NOT NULL,
    written_at timestamptz NOT NULL,  -- to its sender's outbox
    created_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX dead_letters_newest ON dead_letters (created_at, id);
