"""Fills a table with copies of the rows that Duely has made, which is quicker than having it make them all."""

from typing import Any

AT_ONCE = 200_000


def copy_rows(duely: Any, table: str, where: str, total: int, **changes: str) -> None:
    """Adds about `total`. Each of `changes` is SQL for a column, and may use `n`, the number of the copy."""
    names = duely.query(f"""
        SELECT array_agg(attname::text ORDER BY attnum) FROM pg_attribute
        WHERE attrelid = '{table}'::regclass AND attnum > 0 AND NOT attisdropped AND attidentity = ''""")
    duely.query(f"CREATE TABLE public.sample AS SELECT * FROM {table} WHERE {where}")
    sample = duely.query("SELECT count(*) FROM public.sample")
    copies, step = -(-total // sample), max(AT_ONCE // sample, 1)
    for first in range(1, copies + 1, step):
        duely.query(f"""
            INSERT INTO {table} ({", ".join(names)}) SELECT {", ".join(changes.get(name, name) for name in names)}
            FROM generate_series({first}, {min(first + step - 1, copies)}) AS n, public.sample""")
    duely.query("DROP TABLE public.sample")
    duely.query(f"VACUUM ANALYZE {table}")
    duely.query("CHECKPOINT")


def store_ended_runs(duely: Any, total: int) -> None:
    """Each copy is three hours earlier than the one before, and is of a cycle before today's."""
    earlier = {name: f"{name} - n * interval '3 h'" for name in ("due_at", "nominal_at", "started_at", "finished_at")}
    earlier["cycle"] = "(due_at - interval '1 day' - n * interval '3 h')::date::text"
    ids = dict.fromkeys(("id", "schedule_id"), "gen_random_uuid()")
    copy_rows(duely, "runner.ended_runs", "state = 'done' AND cycle IS NOT NULL LIMIT 10000", total, **ids, **earlier)


def store_schedules(duely: Any, total: int) -> None:
    """Of those that are not due within a month."""
    copy_rows(duely, "scheduler.schedules", "wake_at > now() + '30 days'", total, id="gen_random_uuid()")
