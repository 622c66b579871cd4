"""The batches and dropped files of a partner that is suspended or closed."""

from datetime import UTC, datetime, timedelta

import pytest

from duely_batch.batches import retention
from duely_batch.partners import closing
from duely_batch.partners.standing import set_partner
from duely_batch.pipeline import release
from duely_batch.storage.objects import Objects
from duely_contracts.standing import Standing, Suspension
from tests.batch.payouts import Payouts
from tests.support.schema import migrated

DAY = timedelta(days=1)


@pytest.fixture
async def pay(database_url, tmp_path):
    async with migrated(database_url, "batch") as db:
        yield Payouts(db, tmp_path)


async def tell(pay, version, suspended, **more):
    await set_partner(pay.db, pay.partner, Standing(version=version, suspended=suspended, handlers=[], **more))


async def test_a_hold_does_not_run_down_during_a_suspension(pay):
    batch, now = await pay.send("a", hold=True), datetime.now(UTC)
    await pay.pass_days(20)
    await pay.db.call("execute", "UPDATE batches SET wait_until = $1", now - 6 * DAY)
    await tell(pay, 2, True)
    await tell(pay, 1, False)
    await release.end_one_wait(pay.db)
    assert (await batch.row())["state"] == "held"

    for version in (3, 3, 4):
        await tell(pay, version, False, suspensions=[Suspension(since=now - 10 * DAY, until=now)])
    assert (await batch.row())["wait_until"] == now + 4 * DAY


async def test_a_closed_partners_batches_end_and_then_nothing_of_it_is_left(pay):
    other = Payouts(pay.db, pay.folder)
    for one in (pay, other):
        one.rules(unique_by=("ref",))
        await one.ran("ab")
    await pay.forget()  # which leaves their keys
    running, held, others = await pay.send("cd"), await pay.send("e", hold=True), await other.send("e", hold=True)
    for folder in (
        f"input/{pay.partner}",
        f"output/{pay.partner}",
        f"input/{pay.partner.hex}",
        f"input/{other.partner}",
    ):
        (pay.folder / folder / "pay").mkdir(parents=True)
        (pay.folder / folder / "pay/a.json").write_text("[]")
    await pay.db.call("execute", "INSERT INTO drops VALUES ($1, '')", f"input/{pay.partner.hex}/pay/a.json")

    now = datetime.now(UTC)
    await tell(pay, 1, True, closed_at=now)
    while not await closing.cancel_one(pay.db):
        pass
    await pay.gather(held)
    assert (await held.row())["state"] == (await running.row())["stop"] == "cancelled"

    objects = Objects(pay.folder.as_uri())
    assert not await closing.remove_some(objects, pay.db, now - DAY, 1000)
    while await closing.remove_some(objects, pay.db, now + DAY, 1000):
        await retention.remove_ended(objects, pay.db, now - DAY, 1000)
    files = {str(path.relative_to(pay.folder)) for path in pay.folder.rglob("*") if path.is_file()}
    assert files == {str(others.id), f"input/{other.partner}/pay/a.json", f"manifests/{other.partner}/{others.id}"}
    left = {"batches": 1, "chunks": 1, "record_keys": 3, "keyed_batches": 1, "drops": 0, "expired_batches": 0}
    assert {table: await pay.db.call("fetchval", f"SELECT count(*) FROM {table}") for table in left} == left
