"""Which changes of a service's data or its Kafka hold its work, and above all which do not."""

import asyncio
from functools import partial
from urllib.parse import urlsplit

import pytest
from aiokafka import TopicPartition
from aiokafka.admin import NewPartitions, NewTopic, RecordsToDelete

from duely_bus.transport import Message
from duely_bus.witness import kafka_witness
from duely_platform.audit import entries
from duely_platform.http.problems import Problem
from duely_platform.recovery import findings, routes
from tests.bus.transports import new_prefix, open_transport, publish
from tests.bus.witnessed import Replica, replica
from tests.support.postgres import query
from tests.support.standby import running_pair
from tests.support.waiting import eventually


@pytest.fixture
def calls():
    return []


@pytest.fixture
def prefix():
    return new_prefix()


@pytest.fixture
def start(calls, kafka, prefix):
    return partial(replica, calls=calls, kafka=kafka, prefix=prefix)


@pytest.fixture
def back_up(postgres):
    """Copies a database that is not in use. Starting on the copy later is a restore."""
    copies = []

    def copy(url):
        name = f"{urlsplit(url).path[1:]}_{len(copies)}"
        query(postgres.url, f"CREATE DATABASE {name} TEMPLATE {urlsplit(url).path[1:]}")
        copies.append(urlsplit(url)._replace(path=f"/{name}").geturl())
        return copies[-1]

    yield copy
    for url in copies:
        postgres.drop_database(url)


async def test_restarts_replicas_crashes_and_lag_hold_nothing(start, database_url, calls, kafka, prefix, monkeypatch):
    async with start(database_url, kafka=None, restored="set from the start") as one:
        await one.work()
    # It meets Kafka for the first time, with two replicas at once.
    starts = [start(database_url, restored="set from the start") for _ in range(2)]
    has_both, is_first_gone = asyncio.Barrier(2), asyncio.Event()

    async def first():
        async with starts[0] as one:
            await has_both.wait()
            await one.work(20)
        is_first_gone.set()

    async def second():
        async with starts[1] as one:
            await has_both.wait()
            while not is_first_gone.is_set():  # Kafka is asked again and again, while counts and offsets rise.
                await one.send(5)
                one.recovery.ask_again()
                await eventually(lambda: one.recovery.asked)
                await asyncio.sleep(0.3)
            await one.work(20)

    await asyncio.gather(first(), second())
    # As after a crash: Postgres has committed counts and offsets of which Kafka was never told.
    with monkeypatch.context() as patch:
        patch.setattr(kafka_witness.testimony, "tell", lambda *_: asyncio.sleep(0))
        patch.setattr("aiokafka.AIOKafkaConsumer.commit", lambda *_: asyncio.sleep(0))
        async with start(database_url) as one:
            await one.work()
    async with open_transport(kafka.bootstrap, prefix) as transport:
        await publish(transport, [Message(b"unread", b"while it was down")])
        await transport.publish("witness", [Message(b"notifier", b"{not json")] * 40, partition=2)
    async with start(database_url) as one:
        await one.work()
        assert await eventually(lambda: one.db.call("fetchval", "SELECT count(*) FROM dead_letters")) == 1
        assert (await routes.report(one.recovery)).findings == []
    assert len(calls) == len(set(calls))


async def test_an_upgrade_goes_on_from_kafkas_offsets(start, database_url, calls, kafka, prefix, back_up, postgres):
    async with start(database_url) as one:
        await one.work()
    # The release before had neither the topic, nor stored offsets.
    async with open_transport(kafka.bootstrap) as transport, transport.admin() as admin:
        await admin.delete_topics([f"{prefix}witness"])

        async def is_gone():
            return f"{prefix}witness" not in await admin.list_topics()

        await eventually(is_gone)
    for statement in ("UPDATE notifier.kafka_link SET link = NULL", "TRUNCATE notifier.inbox_offsets, notifier.got"):
        query(database_url, statement)
    from_before = back_up(database_url)
    async with start(database_url) as one:
        after = await one.work()
        assert (await one.causes(), await one.got()) == ([], set(after))
    async with start(from_before) as one:
        assert await one.causes() == ["behind"]
        assert set(after) <= await one.got()
    async with start(empty := postgres.new_database(), restored="left in place") as one:
        assert (await one.causes(), await one.got()) == (["behind"], set(calls))
    postgres.drop_database(empty)
    assert len(calls) == len(set(calls)) == 8


async def test_a_restore_is_held_and_caught_up_and_so_is_a_second(start, database_url, calls, back_up, caplog):
    async with start(database_url) as one:
        remembered = await one.work()
    backup, spare = back_up(database_url), back_up(database_url)
    async with start(database_url) as one:
        forgotten = await one.work(10)
    runner_is_back = asyncio.Event()
    async with start(backup, announce=lambda _: runner_is_back.wait()) as one:
        new = await one.send()
        await eventually(lambda: one.db.call("fetchval", "SELECT count(*) = 14 FROM got"))
        with pytest.raises(Problem, match="tell the runner"):
            await one.resume()
        assert await one.db.call("fetchval", "SELECT count(*) FROM outbox") == 1
        runner_is_back.set()
        assert await one.causes() == ["behind"]
        assert set(forgotten) <= set(one.recalled) & one.had_at_recall
        (to_do,) = (await routes.report(one.recovery)).to_do
        assert (to_do.count, to_do.subjects) == (len(one.recalled), list(map(str, one.recalled)))
        assert "notifier holds its work" in caplog.text
    in_recovery = back_up(backup)
    async with start(backup) as one:
        assert await one.causes() == ["behind"]
        with pytest.raises(Problem, match="something was lost"):
            await one.resume(nothing_lost=True)
        assert sorted(calls) == remembered + forgotten
        floor = one.recovery.sequence_floor
        await one.resume()
        await eventually(lambda: new[0] in calls)
    made = list(calls)
    async with start(in_recovery) as one:
        assert await one.causes() == ["behind", "behind"]
        assert one.recovery.sequence_floor > floor
    async with start(spare, inboxes_last=True) as one:
        assert await one.causes() == ["behind"]
        assert (one.had_at_recall, await one.got()) == (set(remembered), set(calls))
    assert calls == made


async def test_a_change_that_sends_no_message_is_witnessed(start, database_url, back_up):
    async with start(database_url):
        pass
    backup = back_up(database_url)
    async with start(database_url) as one, one.db.transaction() as tx:
        tx.wake(entries.SIGNAL)
    astray = back_up(backup)
    # A finding that proves nothing must not hide the proof, which is what refuses `nothing_lost`.
    async with start(backup, restored="now") as one:
        assert await one.causes() == ["declared", "behind"]
    async with start(astray, prefix=new_prefix()) as one:
        assert await one.causes() == ["empty_kafka"]
        await one.db.call("execute", "UPDATE progress SET counted_at = now()")
    async with start(astray) as one:
        assert await one.causes() == ["empty_kafka", "behind"]
        assert len({finding.since for finding in one.recovery.findings}) == 1


async def test_catching_up_leaves_out_only_a_message_that_cannot_be_applied(start, database_url, monkeypatch):
    recall, lock = Replica.recall, findings.sql.lock_catching_up

    async def recall_all_but_one(self, tx, finding, events):
        if any(event.data.sequence == bad for event in events):
            raise ValueError("a fault")
        await recall(self, tx, finding, events)

    async def lock_as_kafka_is_asked_again(session):
        monkeypatch.setattr(findings.sql, "lock_catching_up", lock)
        one.recovery.ask_again()
        return await lock(session)

    monkeypatch.setattr(Replica, "recall", recall_all_but_one)
    async with start(database_url) as one:
        bad, *good = await one.work()
        monkeypatch.setattr(findings.sql, "lock_catching_up", lock_as_kafka_is_asked_again)
        await one.recovery.declare("declared")
        assert (await one.causes(), set(one.recalled)) == (["declared"], set(good))
        assert {own.code: own.count for own in (await routes.report(one.recovery)).to_do}["not_read_back"] == 1
        assert one.recovery.seen > 10**15  # past any count that a forgotten copy of the data has reached


async def test_a_partition_that_is_added_is_known_at_once_and_holds_nothing(start, database_url, kafka, prefix):
    async with start(database_url) as one, open_transport(kafka.bootstrap, prefix) as transport:
        await one.work()
        async with transport.admin() as admin:
            await admin.create_partitions({f"{prefix}events": NewPartitions(3)})

        async def is_known():
            one.recovery.ask_again()  # as a consumer does that is given the partition
            await one.recovery.until(lambda: one.recovery.asked)
            return await one.db.call("fetchval", "SELECT count(*) = 3 FROM inbox_offsets")

        await eventually(is_known)
        assert await one.causes() == []


async def test_a_copy_leaves_a_strange_kafka_alone_until_it_is_resumed(start, database_url, calls, back_up):
    async with start(database_url) as one:
        await one.work()
    first, second, staging = back_up(database_url), back_up(database_url), new_prefix()
    async with start(first, prefix=staging) as one:
        waiting = await one.send()
        assert await one.causes() == ["empty_kafka"]
    async with start(first, prefix=staging) as one:
        assert await one.causes() == ["empty_kafka"]
        assert await one.db.call("fetchval", "SELECT count(*) FROM outbox") == 1
        await one.resume(nothing_lost=True)
        await eventually(lambda: waiting[0] in calls)
    async with start(second, prefix=staging) as one:
        assert (await one.causes(), one.recalled) == (["other_kafka"], [])
        await one.resume()
        await one.work()
        assert waiting[0] not in await one.got()
    assert len(calls) == len(set(calls)) == 9


async def test_unread_messages_that_kafka_has_dropped_are_a_finding(start, database_url, kafka, prefix):
    async def drop_all():
        async with open_transport(kafka.bootstrap) as transport, transport.admin() as admin:
            await admin.delete_records({TopicPartition(f"{prefix}events", n): RecordsToDelete(-1) for n in (0, 1)})

    async with start(database_url) as one:
        await one.work()
    await drop_all()
    async with start(database_url) as one:
        assert await one.causes() == []
    async with open_transport(kafka.bootstrap, prefix) as transport:
        await publish(transport, [Message(b"never", b"read")])
    await drop_all()
    async with start(database_url) as one:
        assert await one.causes() == ["dropped_messages"]
        assert "in events" in one.recovery.findings[0].message
        await one.resume()
        await one.work()


async def test_idleness_is_no_finding_and_no_part_of_a_forgotten_stretch(start, database_url, kafka, prefix):
    async def expire_records():  # as Kafka does in a topic that was made without compaction
        async with transport.admin() as admin:
            await admin.delete_records({TopicPartition(f"{prefix}witness", 2): RecordsToDelete(-1)})

    async def has_record():
        return (await kafka_witness.testimony.hear(transport, "notifier", [])).record

    async with open_transport(kafka.bootstrap, prefix) as transport:
        async with transport.admin() as admin:
            await admin.create_topics([NewTopic(f"{prefix}witness", 4, 1)])
        async with start(database_url) as one:
            await one.work()
        await expire_records()
        query(database_url, "UPDATE notifier.progress SET counted_at = now() - interval '1 year'")
        async with start(database_url) as one:
            assert await one.causes() == []
            await eventually(has_record)
            await eventually(lambda: one.db.call("fetchval", "SELECT counted_at > now() - interval '1h' FROM progress"))
            assert one.recovery.can_recall_all(await one.recovery.declare("declared"))


async def test_each_new_value_of_the_setting_declares_a_restore_once(calls, database_url, back_up):
    async def causes(url, value):
        async with replica(url, calls, restored=value) as one:
            found = await one.causes()
            await one.resume(nothing_lost=True)
            return found

    assert await causes(database_url, "first") == []
    backup = back_up(database_url)
    found = [await causes(database_url, value) for value in ("second", "second", "first")]
    assert found == [["declared"], [], []]
    assert await causes(backup, "second") == ["declared"]


async def test_under_running_processes_only_a_failover_that_loses_commits_holds(start, calls):
    """One process has no Kafka, and its own memory is the witness. The other has forgotten what it saw, as a replica
    does that was idle, so it must ask Kafka."""
    with running_pair() as pair:
        query(pair.primary.url, "CREATE DATABASE alone")
        alone_url = pair.url.removesuffix("postgres") + "alone"

        async def promote():
            pair.primary.kill()
            await asyncio.to_thread(pair.promote)

        async def can_read(one):
            try:
                return await one.got()
            except Exception:
                return False

        async with start(pair.url) as one, start(alone_url, kafka=None) as alone:
            both = (one, alone)
            await asyncio.gather(*(each.work() for each in both))
            await promote()
            for each in both:
                await eventually(partial(can_read, each))
                await each.work()
                assert await each.causes() == []

            await asyncio.to_thread(pair.rejoin)
            pair.standby.kill()
            await asyncio.to_thread(pair.primary.configure, "synchronous_standby_names", "")
            forgotten, _ = await asyncio.gather(*(each.work() for each in both))
            await asyncio.sleep(2 * kafka_witness._REST_SECONDS)
            made = list(calls)
            pair.primary.kill()
            one.recovery.seen = 0
            await asyncio.to_thread(pair.standby.start)
            await promote()
            for each in both:
                await eventually(lambda each=each: each.recovery.findings)
                assert await each.causes() == ["behind"]
            assert "Kafka has seen" in one.recovery.findings[0].message
            assert set(forgotten) <= await one.got()
            assert calls == made
