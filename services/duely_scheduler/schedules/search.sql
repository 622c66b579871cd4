-- name: add!
INSERT INTO search_terms (id, partner_id, terms, pairs)
SELECT id, partner_id, terms::text[], pairs::text[]
FROM unnest(:ids::uuid[], :partner_ids::uuid[], :terms::text[], :pairs::text[]) AS new (id, partner_id, terms, pairs);

-- name: update!
UPDATE search_terms SET terms = :terms, pairs = :pairs
WHERE id = :id AND (terms, pairs) <> (:terms::text[], :pairs::text[]);

-- name: next
-- The OFFSET keeps its subquery a step of a nested loop, which goes from the newest block back until it has enough.
SELECT id, position
FROM generate_series(least((SELECT last_value FROM search_terms_position_seq), :before) / 8192, 0, -1) AS block,
LATERAL (
    SELECT id, position FROM search_terms
    WHERE search_keys(id, partner_id, position / 8192, terms, pairs)
            @@ format(:keys::text, left(:partner_id::uuid::text, 4) || block)::tsquery
        AND partner_id = :partner_id AND position < :before
        AND (strpos(array_to_string(terms, chr(10)), :text::text) > 0 OR starts_with(id::text, :text))
    ORDER BY position DESC OFFSET 0
) AS found
LIMIT :most;

-- name: among
SELECT id, position FROM unnest(:ids::uuid[]) AS given, LATERAL (
    SELECT * FROM search_terms WHERE id = given OFFSET 0
) AS own
WHERE position < :before AND pairs @> :labels::text[]
    AND (strpos(array_to_string(terms, chr(10)), :text::text) > 0 OR starts_with(id::text, :text))
ORDER BY position DESC;
