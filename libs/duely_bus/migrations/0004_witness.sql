-- One row. A link names the cluster, and the random id that this service's records in the topic `witness` carry.
CREATE TABLE kafka_link (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    link     text,  -- null until this data has first met Kafka
    stranger text,  -- another link, which was found in its place and has led to a finding
    proposed uuid NOT NULL DEFAULT gen_random_uuid()  -- the id for an empty Kafka, so that all replicas write the same
);
INSERT INTO kafka_link DEFAULT VALUES;

CREATE TABLE inbox_offsets (
    topic     text NOT NULL,
    partition int NOT NULL,
    next      bigint NOT NULL,            -- every message before this one is stored
    explained bigint NOT NULL DEFAULT 0,  -- Kafka's committed offset may be this far ahead: a finding has said so
    PRIMARY KEY (topic, partition)
) WITH (fillfactor = 20);
