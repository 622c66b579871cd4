-- name: note_made!
UPDATE idempotency_keys SET made = :made WHERE owner = :owner AND key = :key;
