-- name: find
SELECT {StoredRun}, (SELECT name FROM jobs WHERE id = job_id) AS job, payload
FROM runs WHERE id = :id AND partner_id = :partner_id;

-- name: history
-- Entries are only ever added, so a count of them is a place in the history.
SELECT {HistoryEntry}, has_next FROM (
    SELECT *, sum(size) OVER listed - size AS bytes_before, lead(true, 1, false) OVER listed AS has_next
    FROM (
        SELECT *, :entry_bytes::int + octet_length(concat(error, note)) + coalesce(octet_length(result), 0) AS size
        FROM whole_history WHERE run_id = :id
        ORDER BY position OFFSET :skip LIMIT :page_bytes::int / :entry_bytes + 2
    ) AS page
    WINDOW listed AS (ORDER BY position)
) AS sized
WHERE bytes_before < :page_bytes
ORDER BY position;

-- name: targets
SELECT wanted AS version, url, reconcile_url, handler FROM unnest(:versions::bigint[]) AS wanted, LATERAL (
    SELECT * FROM targets WHERE job_id = :job_id AND version <= wanted ORDER BY version DESC LIMIT 1
) AS target;

-- name: steps
-- A name is too long for a cursor, so its digest breaks ties.
SELECT {StoredStep}, digest, has_next FROM (
    SELECT *, sum(size) OVER listed - size AS bytes_before, lead(true, 1, false) OVER listed AS has_next
    FROM (
        SELECT *, coalesce(octet_length(result), 0) AS size,
            encode(sha256(convert_to(name, 'UTF8')), 'hex') AS digest
        FROM steps WHERE run_id = :id
    ) AS own
    WHERE (started_at, digest) > (:after_at, :after_digest)
    WINDOW listed AS (ORDER BY started_at, digest)
) AS sized
WHERE bytes_before < :page_bytes
ORDER BY started_at, digest;

-- name: page
SELECT {StoredRun}, (SELECT name FROM jobs WHERE id = job_id) AS job, has_next FROM (
    SELECT *, sum(size) OVER listed - size AS bytes_before, lead(true, 1, false) OVER listed AS has_next
    FROM (
        SELECT *, coalesce(octet_length(result), 0) + coalesce(octet_length(progress), 0)
            + coalesce(octet_length(labels), 0) AS size
        FROM runs WHERE id = ANY(:ids::uuid[])
    ) AS page
    WINDOW listed AS (ORDER BY due_at DESC, id DESC)
) AS sized
WHERE bytes_before < :page_bytes
ORDER BY due_at DESC, id DESC;

-- name: page_with_payloads
SELECT {StoredRun}, (SELECT name FROM jobs WHERE id = job_id) AS job, payload, has_next FROM (
    SELECT *, sum(size) OVER listed - size AS bytes_before, lead(true, 1, false) OVER listed AS has_next
    FROM (
        SELECT *, octet_length(payload) + coalesce(octet_length(result), 0) + coalesce(octet_length(progress), 0)
            + coalesce(octet_length(labels), 0) AS size
        FROM runs WHERE id = ANY(:ids::uuid[])
    ) AS page
    WINDOW listed AS (ORDER BY due_at DESC, id DESC)
) AS sized
WHERE bytes_before < :page_bytes
ORDER BY due_at DESC, id DESC;

-- name: page_of_positions
-- Each of these is then locked and read with its result.
SELECT due_at, id FROM (
    SELECT due_at, id, sum(size) OVER (ORDER BY due_at DESC, id DESC) - size AS bytes_before
    FROM (
        SELECT due_at, id, coalesce(octet_length(result), 0) + coalesce(octet_length(progress), 0)
            + coalesce(octet_length(labels), 0) AS size
        FROM runs WHERE id = ANY(:ids::uuid[])
    ) AS page
) AS sized
WHERE bytes_before < :page_bytes
ORDER BY due_at DESC, id DESC;

-- name: complete_since$
SELECT greatest(now() - :retention::interval, removed_before) FROM retention_mark;
