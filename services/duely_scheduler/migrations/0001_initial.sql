CREATE TABLE schedules (
    id              uuid PRIMARY KEY,
    partner_id      uuid NOT NULL,
    job_id          uuid NOT NULL,
    job             text NOT NULL,
    external_id     text,
    max_runs        integer,
    on_missed       text NOT NULL,
    missed_after    interval NOT NULL,
    overlap         text NOT NULL,
    remind_before   interval,
    state           text NOT NULL CHECK (state IN ('active', 'paused', 'done')),
    paused_until    timestamptz,
    wake_at         timestamptz,  -- when dispatch next has something to do: an occurrence, a reminder or a resumption
    next_at         timestamptz,
    last_at         timestamptz,
    last_nominal_at timestamptz,  -- the latest that has fired or been skipped; with rolling it may be in the future
    backfill_after  timestamptz,  -- up to here the history cannot tell what the present rule has run
    runs            integer NOT NULL DEFAULT 0,
    sequence        integer NOT NULL DEFAULT 0,  -- of its latest event
    has_overrides   boolean NOT NULL DEFAULT false,
    error           text,
    created_at      timestamptz NOT NULL DEFAULT clock_timestamp(),
    plan            text NOT NULL,  -- a Plan of agenda.py, as JSON
    payload         text NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0.02);
CREATE INDEX schedules_due ON schedules (wake_at) WHERE wake_at IS NOT NULL;
CREATE INDEX schedules_due_by_partner ON schedules (partner_id, wake_at) WHERE wake_at IS NOT NULL;
CREATE INDEX schedules_newest ON schedules (partner_id, created_at, id);
CREATE UNIQUE INDEX schedules_external_id ON schedules (partner_id, external_id) WHERE external_id IS NOT NULL;

-- An override takes its occurrence out of the rule's hands. A spent one stays until the rule has passed it too.
CREATE TABLE overrides (
    schedule_id uuid NOT NULL REFERENCES schedules ON DELETE CASCADE,
    nominal_at  timestamptz NOT NULL,
    due_at      timestamptz NOT NULL,
    moved       boolean NOT NULL,
    skip        boolean NOT NULL,
    spent       boolean NOT NULL DEFAULT false,
    payload     text,
    PRIMARY KEY (schedule_id, nominal_at)
);

-- What has run, and what was skipped. No foreign keys: the history outlives its schedule.
CREATE TABLE occurrences (
    schedule_id uuid NOT NULL,
    nominal_at  timestamptz NOT NULL,
    partner_id  uuid NOT NULL,
    due_at      timestamptz NOT NULL,
    origin      text NOT NULL,
    PRIMARY KEY (schedule_id, nominal_at)
);
CREATE INDEX occurrences_oldest ON occurrences (due_at);

CREATE TABLE skips (
    schedule_id uuid NOT NULL,
    nominal_at  timestamptz NOT NULL,
    reason      text NOT NULL,
    partner_id  uuid NOT NULL,
    due_at      timestamptz NOT NULL,
    until       timestamptz,  -- the last nominal time of a long run of skips
    PRIMARY KEY (schedule_id, nominal_at, reason)
);
CREATE INDEX skips_oldest ON skips (due_at);

-- When dispatch last ran, and each stretch in which it did not.
CREATE TABLE dispatch_clock (
    one     boolean PRIMARY KEY DEFAULT true CHECK (one),
    last_at timestamptz NOT NULL
);
INSERT INTO dispatch_clock (last_at) VALUES (now());

CREATE TABLE downtimes (
    until timestamptz PRIMARY KEY,
    since timestamptz NOT NULL
);
