-- Each discovery that a service's data has gone back, or is not where it was. Doubt outlasts the resume, so rows stay.
CREATE TABLE findings (
    id           uuid PRIMARY KEY,
    service      text NOT NULL,  -- another's, if that service has asked this one to hold as well
    cause        text NOT NULL,
    message      text NOT NULL,
    since        timestamptz NOT NULL,  -- the data remembers everything before this
    until        timestamptz NOT NULL,  -- the forgotten system may have worked until this
    proves_loss  boolean NOT NULL,
    announced    boolean NOT NULL DEFAULT false,
    recalled     boolean NOT NULL DEFAULT false,  -- it has caught up, except perhaps in its inboxes
    caught_up    boolean NOT NULL DEFAULT false,
    resumed_at   timestamptz,
    nothing_lost boolean NOT NULL DEFAULT false
);

CREATE TABLE things_to_do (
    finding_id uuid NOT NULL REFERENCES findings,
    code       text NOT NULL,
    message    text NOT NULL,
    count      bigint NOT NULL,
    subjects   text[] NOT NULL,
    PRIMARY KEY (finding_id, code)
);

-- One row, which says how far this data has come.
CREATE TABLE progress (
    only_row       boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    count          bigint NOT NULL DEFAULT 0,  -- rises after changes, and is committed before anybody is told of it
    counted_at     timestamptz,                -- null while the data remembers nothing
    is_new         boolean NOT NULL,           -- until the first start on a database that was empty
    declared       text[] NOT NULL DEFAULT '{}',  -- each value that DUELY_RESTORED has had
    sequence_floor int NOT NULL DEFAULT 0
) WITH (fillfactor = 10);

-- An old backup may be migrated long after it was taken, so `counted_at` is not now.
INSERT INTO progress (counted_at, is_new)
SELECT greatest(max(applied_at), (SELECT max(at) FROM audit)), count(*) = 0 FROM migration_ledger WHERE applied_at <> now();
