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
