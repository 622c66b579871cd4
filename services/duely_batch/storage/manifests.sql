-- name: of_batch$
SELECT (to_jsonb(batches) - '{columns,error,totals,warnings}'::text[] || jsonb_build_object(
    'written_at', now(), 'written_by', (SELECT id FROM lineage ORDER BY since DESC LIMIT 1)
))::text
FROM batches WHERE id = :id;

-- name: is_own$
SELECT EXISTS (SELECT FROM lineage WHERE id = :written_by);

-- name: restore!
INSERT INTO batches (
    id, partner_id, job_id, job, records_per_call, concurrency, job_paused, calls_before_expiry, rules, unique_by,
    payload_schema, target, target_since, name, input_key, options, repeats, max_failed, start_at, expect_count,
    expect_total, extends, extends_a_line, labels, uploaded_by, uploaded_by_name, drop_key, dropped_at, created_at
)
SELECT
    id, partner_id, job_id, job, records_per_call, concurrency, job_paused, calls_before_expiry, rules, unique_by,
    payload_schema, target, target_since, name, input_key, options, repeats, max_failed, start_at, expect_count,
    expect_total, extends, extends_a_line, labels, uploaded_by, uploaded_by_name, drop_key, dropped_at, created_at
FROM jsonb_populate_record(NULL::batches, :manifest::text::jsonb);
