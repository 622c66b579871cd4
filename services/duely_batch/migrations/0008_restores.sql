-- Of a dropped file: its name under `input/`, and when it was written there.
ALTER TABLE batches ADD drop_key text, ADD dropped_at timestamptz;

-- What the topics and the manifests say of each batch of a forgotten stretch. Emptied by the resume.
CREATE TABLE recalled_batches (
    id         uuid PRIMARY KEY,
    partner_id uuid,
    manifest   text,
    cancelled  integer,  -- the highest redrive that the runner was told to stop
    sequence   integer NOT NULL DEFAULT 0,
    event      bytea,    -- its latest, which has that sequence
    to_do      text      -- a code of recovery/to_do.py
);

-- Messages that were sent to the runner, until their batch has been rebuilt.
CREATE TABLE recalled_records (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    batch_id    uuid NOT NULL,
    first_index integer NOT NULL,
    last_index  integer NOT NULL,
    message     bytea NOT NULL
);
CREATE INDEX recalled_records_of_batch ON recalled_records (batch_id);

-- The findings for which no topic could say what had been sent.
CREATE TABLE blind_findings (id uuid PRIMARY KEY);

-- The runner's findings after which it has been sent the unsettled calls again.
CREATE TABLE answered_findings (id uuid PRIMARY KEY);
