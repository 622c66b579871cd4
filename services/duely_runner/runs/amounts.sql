-- name: fields
SELECT id, name, files::json ->> 'amount' AS amount, files::json ->> 'currency' AS currency,
    files::json ->> 'decimal' AS decimal
FROM jobs WHERE id = ANY(:ids::uuid[]);
