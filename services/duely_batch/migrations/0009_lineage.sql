CREATE TABLE installation (id uuid PRIMARY KEY DEFAULT gen_random_uuid());
INSERT INTO installation DEFAULT VALUES;

-- The names that this data has had. A copy starts with a finding, whose id the original never learns.
CREATE VIEW lineage AS
SELECT id, '-infinity'::timestamptz AS since FROM installation
UNION ALL
SELECT id, until FROM findings WHERE cause NOT IN ('behind', 'dropped_messages');
