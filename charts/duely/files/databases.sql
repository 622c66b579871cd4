-- Gives each service a role and a database that only this role can connect to. It can be run again.
-- Run it with psql 15 or later, as a role with CREATEROLE and CREATEDB, with these five variables in the environment.
\set ON_ERROR_STOP on
\getenv gateway GATEWAY_PASSWORD
\getenv scheduler SCHEDULER_PASSWORD
\getenv runner RUNNER_PASSWORD
\getenv notifier NOTIFIER_PASSWORD
\getenv batch BATCH_PASSWORD

SELECT
    CASE WHEN to_regrole(name) IS NULL THEN format('CREATE ROLE %I', name) END,
    format('ALTER ROLE %I LOGIN PASSWORD %L', name, password),
    -- Managed Postgres has no true superuser, and only a member of a role can give it a database.
    format('GRANT %I TO CURRENT_USER', name),
    CASE WHEN name NOT IN (SELECT datname FROM pg_database) THEN format('CREATE DATABASE %1$I OWNER %1$I', name) END,
    format('REVOKE ALL ON DATABASE %I FROM PUBLIC', name)
FROM (VALUES
    ('duely_gateway', :'gateway'),
    ('duely_scheduler', :'scheduler'),
    ('duely_runner', :'runner'),
    ('duely_notifier', :'notifier'),
    ('duely_batch', :'batch')
) AS service (name, password)
\gexec
