-- schedules/row.py says what the columns mean.
ALTER TABLE schedules ADD owner text, ADD expect_done_within interval, ADD overdue_since timestamptz,
    ADD last_run_due_at timestamptz, ADD last_run_nominal_at timestamptz;
ALTER TABLE deleted_schedules ADD owner text, ADD expect_done_within interval, ADD overdue_since timestamptz,
    ADD last_run_due_at timestamptz, ADD last_run_nominal_at timestamptz;
CREATE INDEX schedules_of_owner ON schedules (partner_id, owner, created_at, id) WHERE owner IS NOT NULL;
CREATE INDEX schedules_overdue ON schedules (partner_id, created_at, id) WHERE overdue_since IS NOT NULL;

-- What events have told of each schedule's runs. A usual run changes no indexed column, so its update stays in the page.
CREATE TABLE last_runs (
    schedule_id    uuid PRIMARY KEY,
    due_at         timestamptz,
    nominal_at     timestamptz,
    success_at     timestamptz,
    success_due_at timestamptz,
    missed_at      timestamptz,  -- while it is overdue: the latest deadline that it has missed
    sequence       integer,      -- of the event that gave the state
    recovering     boolean NOT NULL DEFAULT false,  -- `schedule.recovered` is owed
    state          text
) WITH (fillfactor = 80);
CREATE INDEX last_runs_recovering ON last_runs (schedule_id) WHERE recovering;

-- The cycles of schedules with `expect_done_within` that are not known to be done, until their time is up.
CREATE TABLE deadlines (
    schedule_id uuid NOT NULL REFERENCES schedules ON DELETE CASCADE,
    nominal_at  timestamptz NOT NULL,
    due_at      timestamptz NOT NULL,
    deadline    timestamptz NOT NULL,
    PRIMARY KEY (schedule_id, nominal_at)
) WITH (autovacuum_vacuum_scale_factor = 0.02);
CREATE INDEX deadlines_soonest ON deadlines (deadline);
