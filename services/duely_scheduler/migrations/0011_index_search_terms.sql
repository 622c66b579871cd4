-- With no pending list, which a search would read once for each block.
CREATE INDEX search_terms_keys ON search_terms USING gin (search_keys(id, partner_id, position / 8192, terms, pairs))
WITH (fastupdate = off);
ANALYZE search_terms (id, partner_id, position);
