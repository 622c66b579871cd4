-- What the gateway has told of each partner. One with no row is in good standing.
CREATE TABLE partners (
    id         uuid PRIMARY KEY,
    version    bigint NOT NULL,
    suspended  boolean NOT NULL,
    resumed_at timestamptz,  -- the end of the last suspension that its held batches have been given back
    closed_at  timestamptz,
    removed    boolean NOT NULL DEFAULT false  -- it is closed, and its rows and objects have gone
);
CREATE INDEX partners_closing ON partners (closed_at) WHERE closed_at IS NOT NULL AND NOT removed;
