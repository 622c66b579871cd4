-- policy/run.py says what these mean.
ALTER TABLE runs
    ADD origin_at timestamptz,
    ADD doubted_until timestamptz,
    ADD forgotten boolean NOT NULL DEFAULT false,
    ADD put_off_until timestamptz;

-- The latest that Kafka says of each run of a forgotten stretch. The run itself may come later, or never.
CREATE TABLE recalled (
    run_id       uuid PRIMARY KEY,
    partner_id   uuid,
    job_id       uuid,  -- null for a batch's record, whose results name no job
    job          text,
    is_one_off   boolean NOT NULL,
    external_id  text,
    sequence     integer NOT NULL,
    state        text NOT NULL,
    attempt      integer NOT NULL,
    try_number   integer NOT NULL,
    declined_try integer,
    until        timestamptz,
    at           timestamptz NOT NULL,
    error        text,
    result       text,
    recalled_at  timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX recalled_oldest ON recalled (recalled_at);
