ALTER TABLE batches
    ADD labels jsonb,  -- null for none
    ADD uploaded_by uuid,
    ADD uploaded_by_name text,
    ADD approved_by_name text;
CREATE INDEX batches_by_label ON batches USING gin (labels jsonb_path_ops) WHERE labels IS NOT NULL;
CREATE INDEX batches_newest_of_job ON batches (job_id, created_at, id);

-- Removed batches whose `record_keys` may outlive them, so that a closed partner's keys can be found.
CREATE TABLE keyed_batches (
    partner_id uuid NOT NULL,
    id         uuid NOT NULL,
    PRIMARY KEY (partner_id, id)
);
-- How far the search for a closed partner's keys has come.
ALTER TABLE partners ADD keys_after uuid NOT NULL DEFAULT '00000000-0000-0000-0000-000000000000';
