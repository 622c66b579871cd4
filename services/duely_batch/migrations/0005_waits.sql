ALTER TABLE batches
    ADD waiting integer NOT NULL DEFAULT 0,   -- the part of `pending` that waits for a report or its next try
    ADD reversed integer NOT NULL DEFAULT 0,  -- a part of `failed`
    -- Once a record has waited, been reversed or been reopened: when the last was first answered.
    ADD ran_until timestamptz;

ALTER TABLE chunks ADD waiting integer NOT NULL DEFAULT 0, ADD reversed integer NOT NULL DEFAULT 0;

-- The keys of records whose ending a report has changed. They count whichever record has taken them since.
CREATE TABLE reopened_keys (LIKE record_keys, PRIMARY KEY (key, batch_id, index));
CREATE INDEX reopened_keys_ended ON reopened_keys (keep_until);
