-- What the gateway has told of each partner. One without a row is in good standing.
CREATE TABLE partners (
    id        uuid PRIMARY KEY,
    version   bigint NOT NULL,
    closed_at timestamptz
);

CREATE TABLE suspensions (
    partner_id uuid NOT NULL,
    since      timestamptz NOT NULL,
    until      timestamptz,
    PRIMARY KEY (partner_id, since)
);
