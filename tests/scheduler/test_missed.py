from datetime import timedelta

import pytest

from duely_contracts.topics import EVENTS
from duely_scheduler.cycles import generator, history
from duely_scheduler.cycles.store import PASS_STEPS
from duely_scheduler.dispatch.passes import dispatch
from tests.scheduler.stage import DAILY, DAY, NINE, PARTNER, SECOND, copy, drain, make, ran, read, sent, skips, up_since

BACK = NINE + 3 * DAY - SECOND


@pytest.mark.parametrize(("policy", "runs"), [("all", [0, 1, 2]), ("latest", [2]), ("skip", [])])
async def test_after_three_days_down_a_daily_order_follows_its_policy(db, policy, runs):
    schedule = await make(db, DAILY, on_missed=policy)
    await up_since(db, NINE - SECOND)
    await drain(db, BACK)
    missed = [NINE + n * DAY for n in range(3) if n not in runs]
    assert [nominal for nominal, _ in await ran(db)] == [NINE + n * DAY for n in runs]
    assert await skips(db) == [(nominal, "missed", None) for nominal in missed]
    told = [(e.data.nominal_at, e.data.until) for e in await sent(db, EVENTS) if e.type == "schedule.missed"]
    assert told == ([(missed[0], missed[-1])] if missed else [])
    assert (await read(db, schedule)).next_at == NINE + 3 * DAY


@pytest.mark.parametrize("rule", [{"every": "PT1S"}, {"cron": "* * * * * *"}, {"rrule": "FREQ=SECONDLY"}], ids=str)
@pytest.mark.parametrize("policy", ["latest", "skip"])
async def test_three_days_of_seconds_are_one_pass_and_one_record(db, rule, policy):
    schedule = await make(db, rule, on_missed=policy)
    await up_since(db, NINE - SECOND)
    generator._known.cache_clear()
    assert len(await drain(db, BACK)) == 1
    assert generator._known.cache_info().misses < 300
    assert await ran(db) == ([(BACK, BACK)] if policy == "latest" else [])
    assert await skips(db) == [(NINE, "missed", BACK - SECOND if policy == "latest" else BACK)]
    assert (await read(db, schedule)).next_at == BACK + SECOND


@pytest.mark.long
async def test_all_of_three_days_of_seconds_run_in_bounded_passes(db):
    await make(db, {"every": "PT1S"}, on_missed="all")
    await up_since(db, NINE - SECOND)
    counts = [one.dispatched for one in await drain(db, BACK)]
    assert (sum(counts), max(counts)) == (3 * 86400, PASS_STEPS)
    recorded = await db.call("fetchrow", "SELECT count(*), min(nominal_at), max(nominal_at) FROM occurrences")
    assert tuple(recorded) == (3 * 86400, NINE, BACK)


async def test_a_downtime_within_missed_after_only_makes_runs_late(db):
    await make(db, {"every": "PT1M"}, on_missed="skip")
    await up_since(db, NINE - SECOND)
    await drain(db, NINE + timedelta(minutes=4))
    assert (len(await ran(db)), await skips(db)) == (5, [])


async def test_a_backlog_never_makes_an_occurrence_missed(db):
    await make(db, DAILY, on_missed="skip", missed_after=3)
    await copy(db, 6 * PASS_STEPS - 1)
    await up_since(db, NINE - SECOND)
    # A pass every two seconds falls far behind missed_after. The downtime after that began when they were already due.
    for seconds in (0, 2, 4, 6, 8):
        await dispatch(db, NINE + seconds * SECOND)
    await drain(db, NINE + timedelta(hours=1))
    assert (len(await ran(db)), await skips(db)) == (6 * PASS_STEPS, [])


async def upgraded(db, *stretches):
    for since, until in stretches:
        await db.call("execute", "INSERT INTO upgrades VALUES (gen_random_uuid(), $1, $2)", since, until)


@pytest.mark.parametrize(
    ("stretches", "runs"),
    [
        pytest.param([(NINE - DAY, BACK)], [0, 1, 2], id="it waited for the old release"),
        pytest.param([(NINE + SECOND, NINE + DAY / 2), (BACK - SECOND, BACK)], [0, 1, 2], id="a migrator was killed"),
        pytest.param([(NINE + DAY / 2, BACK)], [1, 2], id="it began after a downtime"),
        pytest.param([(NINE - DAY, NINE + DAY / 2)], [0], id="a downtime followed it"),
        pytest.param([(NINE - 9 * DAY, NINE - 8 * DAY), (BACK - SECOND, BACK)], [], id="an earlier one was given up"),
    ],
)
async def test_the_time_of_an_upgrade_makes_runs_late_and_only_the_rest_makes_them_missed(db, stretches, runs):
    await make(db, DAILY, on_missed="skip")
    await up_since(db, NINE - SECOND)
    await upgraded(db, *stretches)
    await drain(db, BACK)
    assert [nominal for nominal, _ in await ran(db)] == [NINE + n * DAY for n in runs]
    assert await skips(db) == [(NINE + n * DAY, "missed", None) for n in range(3) if n not in runs]


async def test_skips_do_not_count_towards_max_runs(db):
    schedule = await make(db, DAILY, on_missed="latest", max_runs=2)
    await up_since(db, NINE - SECOND)
    await drain(db, BACK)
    await drain(db, BACK + SECOND)
    assert [nominal for nominal, _ in await ran(db)] == [NINE + 2 * DAY, NINE + 3 * DAY]
    assert (await read(db, schedule)).state == "done"


@pytest.mark.parametrize("rule", [DAILY, {"rrule": "FREQ=DAILY;COUNT=3"}, {"every": "PT24H"}], ids=str)
async def test_by_default_a_daily_order_runs_for_each_of_three_days_down(db, rule):
    assert (await make(db, rule, on_missed=None)).on_missed == "recent"
    await up_since(db, NINE - SECOND)
    await drain(db, BACK)
    assert ([nominal for nominal, _ in await ran(db)], await skips(db)) == ([NINE + n * DAY for n in range(3)], [])


@pytest.mark.parametrize(
    ("rule", "runs", "missed"), [(DAILY, range(13, 20), range(13)), ({"every": "P10D"}, [10], [0])], ids=str
)
async def test_recent_runs_the_last_seven_days_and_the_latest_and_tells_of_the_rest(db, caplog, rule, runs, missed):
    schedule = await make(db, rule, on_missed="recent")
    await up_since(db, NINE - SECOND)
    await drain(db, NINE + 20 * DAY - SECOND)
    assert [nominal for nominal, _ in await ran(db)] == [NINE + n * DAY for n in runs]
    assert await skips(db) == [(NINE + n * DAY, "missed", None) for n in missed]
    assert f"schedule {schedule.id} of partner {PARTNER} missed its cycles from 2090-01-31T09:00:00Z" in caplog.text
    assert await history.sql.missed_lately(db) == len(missed)


async def test_a_rule_that_fires_more_than_once_a_day_runs_only_the_latest_by_default(db):
    assert (await make(db, {"cron": "0 9,15 * * *"}, on_missed=None)).on_missed == "latest"
