ALTER TABLE schedules ADD pause_after_failures integer;

-- How the runs of a schedule with `pause_after_failures` stand, since its count began. Dispatch writes each row, and
-- events only change it. So an event about any other run does nothing, and deleting the rows starts a fresh count.
CREATE TABLE outcomes (
    schedule_id uuid NOT NULL REFERENCES schedules ON DELETE CASCADE,
    nominal_at  timestamptz NOT NULL,
    heard_at    timestamptz,
    sequence    integer NOT NULL DEFAULT 1,  -- of the event that gave the state
    state       text NOT NULL DEFAULT 'scheduled',
    PRIMARY KEY (schedule_id, nominal_at)
) WITH (autovacuum_vacuum_scale_factor = 0.02);
CREATE INDEX outcomes_failures ON outcomes (schedule_id, nominal_at) WHERE state IN ('failed', 'reversed');
CREATE INDEX outcomes_breaks ON outcomes (schedule_id, nominal_at)
    WHERE state NOT IN ('failed', 'reversed', 'cancelled', 'skipped');
CREATE INDEX outcomes_oldest ON outcomes (heard_at) WHERE state IN ('done', 'cancelled', 'skipped');
