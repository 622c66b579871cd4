-- name: update_if_unchanged$
WITH updated AS (
    UPDATE runs SET
        state = new.state, sequence = new.sequence, lease_token = new.lease_token, attempt = new.attempt,
        attempt_base = new.attempt_base, checks = new.checks, ready_at = new.ready_at, lease_until = new.lease_until,
        claimed_at = new.claimed_at, deadline = new.deadline, started_at = new.started_at,
        finished_at = new.finished_at, unsettled = new.unsettled, cancelling = new.cancelling, rules = new.rules,
        doubted = new.doubted, refused = new.refused, error = new.error, result = new.result, wake_at = new.wake_at,
        step_state = new.step_state, try_number = new.try_number, try_end = new.try_end,
        wait_ends_at = new.wait_ends_at, disputed = new.disputed, held_reports = new.held_reports,
        resent = new.resent, is_last_try = new.is_last_try, doubted_until = new.doubted_until,
        forgotten = new.forgotten, put_off_until = new.put_off_until,
        first_ended_at = coalesce(runs.first_ended_at, new.first_ended_at),
        first_status = coalesce(runs.first_status, new.first_status),
        first_version = coalesce(runs.first_version, new.first_version)
    FROM unnest(:ids::uuid[], :positions::int[]) AS run (id, position)
    JOIN unnest(
        :from_state::text[], :from_lease_token::int[], :state::text[], :sequence::int[], :lease_token::int[],
        :attempt::int[], :attempt_base::int[], :checks::int[], :ready_at::timestamptz[], :lease_until::timestamptz[],
        :claimed_at::timestamptz[], :deadline::timestamptz[], :started_at::timestamptz[], :finished_at::timestamptz[],
        :unsettled::bool[], :cancelling::bool[], :rules::bytea[], :error::text[], :result::text[], :doubted::bool[],
        :refused::bool[], :wake_at::timestamptz[], :step_state::text[], :try_number::int[], :try_end::text[],
        :wait_ends_at::timestamptz[], :disputed::bool[], :held_reports::int[], :resent::bool[], :is_last_try::bool[],
        :doubted_until::timestamptz[], :forgotten::bool[], :put_off_until::timestamptz[],
        :first_ended_at::timestamptz[], :first_status::int[], :first_version::bigint[]
    ) WITH ORDINALITY AS new (
        from_state, from_lease_token, state, sequence, lease_token, attempt, attempt_base, checks, ready_at,
        lease_until, claimed_at, deadline, started_at, finished_at, unsettled, cancelling, rules, error, result,
        doubted, refused, wake_at, step_state, try_number, try_end, wait_ends_at, disputed, held_reports, resent,
        is_last_try, doubted_until, forgotten, put_off_until, first_ended_at, first_status, first_version, position
    ) USING (position)
    WHERE runs.id = run.id AND runs.state = new.from_state AND runs.lease_token = new.from_lease_token
    RETURNING 1
)
SELECT count(*) FROM updated;

-- name: add_history!
INSERT INTO history (
    run_id, kind, attempt, started_at, outcome, status, error, job_version, key_id, decided_by, note, try_number,
    key_name, finished_at
)
SELECT *, :now::timestamptz FROM unnest(
    :run_id::uuid[], :kind::text[], :attempt::int[], :started_at::timestamptz[], :outcome::text[], :status::int[],
    :error::text[], :job_version::bigint[], :key_id::uuid[], :decided_by::text[], :note::text[], :try_number::int[],
    :key_name::text[]
);
