-- One row for each change that this service has made for a request. A change of several things that it names also has
-- a part for each of them, which only a search by subject shows.
CREATE TABLE audit (
    id         uuid PRIMARY KEY,
    owner      uuid NOT NULL,
    at         timestamptz NOT NULL DEFAULT clock_timestamp(),
    action     text NOT NULL,
    subject    uuid,
    is_part    boolean NOT NULL,
    key_id     uuid,
    key_name   text,
    request_id text,
    before     text,
    after      text,
    count      bigint
);
CREATE INDEX audit_of_owner ON audit (owner, at, id) WHERE NOT is_part;
CREATE INDEX audit_of_key ON audit (key_id, at, id) WHERE NOT is_part;
CREATE INDEX audit_of_subject ON audit (subject, at, id);
CREATE INDEX audit_oldest ON audit (at);
