-- name: others
-- The job's batches that were unfinished in the six days before this one came, or since. Latest first.
WITH this AS (
    SELECT * FROM batches WHERE id = :id
), recent AS (
    SELECT batches.id FROM batches, this WHERE batches.job_id = this.job_id AND batches.finished_at IS NULL
    UNION
    SELECT batches.id FROM batches, this
    WHERE batches.job_id = this.job_id AND batches.finished_at > this.created_at - this.looks_back
        -- Reports and reversals that came days later do not make next week's file a repeat.
        AND coalesce(batches.ran_until, batches.finished_at) > this.created_at - this.looks_back
    UNION
    SELECT extends FROM this WHERE extends IS NOT NULL
)
SELECT other.id, other.name, other.state, other.created_at, other.total - other.settled AS records,
    CASE WHEN other.finished_at IS NOT NULL THEN coalesce(other.ran_until, other.finished_at) END AS finished_at,
    other.unscreened OR NOT other.started AS waits,
    coalesce(other.target <> this.target AND other.finished_at < this.target_since, false) AS went_elsewhere,
    coalesce(other.duplicate_of NOT IN (SELECT id FROM recent), false) AS inherits
FROM batches AS other JOIN recent USING (id), this
WHERE other.id <> this.id AND other.state <> 'received'
    AND other.pending + other.succeeded + other.needs_review + other.reversed > 0
    -- Where both have the same `unique_by`, their keys decide.
    AND (this.unique_by = other.unique_by) IS NOT TRUE
    AND CASE
        -- It was let repeat what came before it. A later batch may still have run its records in its stead.
        WHEN this.repeats = 'allow' THEN other.created_at > this.created_at AND other.repeats <> 'allow'
        -- A file for a later date still runs if its twin was let run before it.
        WHEN this.start_at IS NOT NULL AND NOT this.started
            THEN other.created_at < this.created_at OR other.repeats <> 'allow'
        ELSE true
    END
ORDER BY other.created_at DESC;

-- name: page
SELECT {StoredTasks}, batch_id, prints, CASE WHEN prints IS NULL THEN records END AS records FROM chunks
WHERE batch_id = ANY(:ids::uuid[]) AND (batch_id, first_index) > (:first, :after)
ORDER BY batch_id, first_index LIMIT :limit;

-- name: chunks_with_repeats$
SELECT ARRAY(SELECT first_index FROM chunks WHERE batch_id = :id AND duplicates > 0);

-- name: is_kept$
SELECT EXISTS (SELECT FROM batches WHERE id = :id);
