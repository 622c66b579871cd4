CREATE TABLE schedules (
    id              uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    partner_id      uuid NOT NULL,
    job_id          uuid NOT NULL,
    job             text NOT NULL,
    external_id     text,
    payload         text NOT NULL,
    kind            text NOT NULL,
    rule            text NOT NULL,
    timezone        text NOT NULL,
    start_at        timestamp NOT NULL,  -- wall-clock time in the zone
    start_fold      smallint NOT NULL,   -- 1 in the second pass of a repeated time
    state           text NOT NULL DEFAULT 'active' CHECK (state IN ('active', 'paused', 'done')),
    next_nominal_at timestamptz,
    next_at         timestamptz,         -- when the occurrence of next_nominal_at is due
    last_nominal_at timestamptz,
    last_at         timestamptz,
    error           text,
    sequence        integer NOT NULL DEFAULT 0,  -- of its latest event
    created_at      timestamptz NOT NULL DEFAULT clock_timestamp(),
    CHECK (state <> 'active' OR (next_at IS NOT NULL AND next_nominal_at IS NOT NULL))
) WITH (autovacuum_vacuum_scale_factor = 0.02);
CREATE INDEX schedules_due ON schedules (next_at) WHERE state = 'active';
CREATE INDEX schedules_newest ON schedules (partner_id, created_at, id);
CREATE UNIQUE INDEX schedules_external_id ON schedules (partner_id, external_id) WHERE external_id IS NOT NULL;

-- No foreign key: the history outlives its schedule.
CREATE TABLE occurrences (
    schedule_id uuid NOT NULL,
    nominal_at  timestamptz NOT NULL,
    partner_id  uuid NOT NULL,
    due_at      timestamptz NOT NULL,
    run_id      uuid NOT NULL,
    PRIMARY KEY (schedule_id, nominal_at)
);
