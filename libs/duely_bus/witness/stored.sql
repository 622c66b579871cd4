-- name: link
SELECT {Link} FROM kafka_link, progress;

-- name: offsets
SELECT {Offset} FROM inbox_offsets;

-- name: adopt!
UPDATE kafka_link SET link = :link, stranger = NULL, proposed = gen_random_uuid();

-- name: note_stranger!
UPDATE kafka_link SET stranger = :stranger, proposed = gen_random_uuid();

-- name: forget_offsets!
DELETE FROM inbox_offsets;

-- name: place!
INSERT INTO inbox_offsets (topic, partition, next, explained) VALUES (:topic, :partition, :next, :explained)
ON CONFLICT (topic, partition) DO UPDATE SET next = excluded.next, explained = excluded.explained;

-- name: advance$
-- Counts the partitions whose stored offset reaches what was read. Any other would skip messages.
WITH advanced AS (
    UPDATE inbox_offsets SET next = greatest(next, read.stop)
    FROM unnest(:partitions::int[], :starts::bigint[], :stops::bigint[]) AS read (partition, start, stop)
    WHERE topic = :topic AND inbox_offsets.partition = read.partition AND next >= read.start
    RETURNING 1
)
SELECT count(*) FROM advanced;

-- name: explain!
UPDATE inbox_offsets SET explained = :explained WHERE topic = :topic AND partition = :partition;

-- name: pass_count!
UPDATE progress SET count = greatest(count, :count) + 1;

-- name: renew$
UPDATE progress SET counted_at = now() WHERE counted_at IS NULL OR counted_at < now() - :after::interval RETURNING true;

-- name: catch_up_afresh!
-- What caught up beside a stranger has read nothing back.
UPDATE findings SET recalled = false, caught_up = false WHERE service = :service AND resumed_at IS NULL;
