ALTER TABLE dead_letters ADD partner_id uuid;  -- null if the message names none
CREATE INDEX dead_letters_of_partner ON dead_letters (partner_id);

-- In these topics the partner comes before any text of its own.
UPDATE dead_letters SET partner_id = substring(
    encode(substring(value FOR 1000), 'escape') FROM '"partner_?id":"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"'
)::uuid
WHERE topic IN ('activations', 'events', 'batch.records');

-- The other topics named only a batch.
DO $$ BEGIN
    IF to_regclass('batches') IS NOT NULL THEN
        UPDATE dead_letters SET partner_id = batches.partner_id FROM batches WHERE key = convert_to(batches.id::text, 'UTF8');
    END IF;
END $$;
