-- name: note_dispatch$
WITH clock AS (
    SELECT coalesce(:now::timestamptz, now()) AS now
), stale AS (
    SELECT last_at FROM dispatch_clock, clock WHERE last_at < now - :every::interval FOR UPDATE OF dispatch_clock
), noted AS (
    UPDATE dispatch_clock SET last_at = now FROM stale, clock
), ended AS (
    INSERT INTO downtimes (since, until)
    SELECT since, until FROM stale, clock, outside_upgrades(last_at, now) WHERE until - since > :shortest::interval
)
SELECT now FROM clock;

-- name: between
SELECT since, until, EXISTS (
    SELECT FROM findings
    WHERE findings.since <= gaps.until AND gaps.since < findings.until AND cause <> 'dropped_messages'
) AS forgotten
FROM (
    SELECT since, least(until, :now::timestamptz) AS until FROM downtimes WHERE until >= :earliest AND since < :now
    UNION ALL
    SELECT since, until FROM dispatch_clock, outside_upgrades(last_at, :now) WHERE until - since > :shortest::interval
) AS gaps;

-- name: seconds_to_settle$
SELECT extract(epoch FROM until + least((until - since) / 2, :longest::interval) - :now::timestamptz)::float8
FROM (SELECT * FROM downtimes WHERE until <= :now ORDER BY until DESC LIMIT 1) AS last
WHERE until > :now::timestamptz - :longest::interval AND (SELECT min(wake_at) FROM schedules) <= until;
