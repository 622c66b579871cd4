-- Where a rare filter starts from. Neither the usual cycle of a schedule nor its usual run writes to these.
CREATE INDEX schedules_not_active ON schedules (partner_id, state, job_id, job) WHERE state <> 'active';
CREATE INDEX last_runs_not_done ON last_runs (state) WHERE state <> 'done';
CREATE INDEX deleted_schedules_by_job ON deleted_schedules (partner_id, job_id, job);
CREATE INDEX deleted_schedules_of_owner ON deleted_schedules (partner_id, owner, created_at, id) WHERE owner IS NOT NULL;
