-- The schedules that a request made while the data may have been behind, and so may have forgotten the key.
ALTER TABLE idempotency_keys ADD made uuid[];

-- The findings after which the gateway has told the scheduler of every partner's standing again.
CREATE TABLE told_findings (id uuid PRIMARY KEY);
