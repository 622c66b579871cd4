-- With a value here, `messages` is an LZ4 block. A burst's messages are alike, and most of Postgres's log was theirs.
ALTER TABLE outbox ADD unpacked_bytes integer;
