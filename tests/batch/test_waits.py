"""Records that wait, are reversed or are reopened, with the test answering as the runner."""

import random
from collections import Counter
from dataclasses import replace
from datetime import timedelta

import pytest

from duely_batch.batches import store as batches
from duely_batch.batches.models import Batch
from duely_batch.pipeline import feed, sending
from duely_contracts.topics import EVENTS
from tests.batch.payouts import Payouts, sent, summary
from tests.batch.uploads import OK
from tests.support.schema import migrated

BY_FILE_OR_KEY = pytest.mark.parametrize("unique_by", [None, ["ref"]])


@pytest.fixture
async def pay(database_url, tmp_path):
    async with migrated(database_url, "batch") as db:
        yield Payouts(db, tmp_path)


@pytest.fixture
def small_window(monkeypatch):
    monkeypatch.setattr(sending, "WINDOW", 1)
    monkeypatch.setattr("duely_batch.storage.chunks.MOST_RECORDS", 3)


async def shown(batch):
    [stored] = await batches.lock(batch.db, ids=[batch.id])
    return Batch.from_row(stored)


async def counts(batch):
    return {name: count for name, count in (await shown(batch)).counts if count and name != "total"}


async def events(batch):
    return [event.type for event in await batch.sent(EVENTS)]


async def reverse(pay, batch, *indexes):
    await batch.answer(*indexes, sequence=9, state="reversed", error="account closed")
    await pay.gather(batch)


@pytest.mark.parametrize("max_failed", [None, 0])
async def test_a_file_is_sent_whole_while_its_records_wait(pay, small_window, max_failed):
    batch, answered = await pay.send("abcdefghijklmn", max_failed=max_failed), 0
    while flying := (await batch.called())[answered:]:
        assert len(flying) <= 3
        await batch.answer(*flying, state="waiting")
        answered += len(flying)
    assert (await sent(batch), await counts(batch)) == ("abcdefghijklmn", {"pending": 14})
    assert (await shown(batch)).waiting_for == "14 records are waiting for a report or for another try."

    await batch.answer(*range(1, 15), sequence=2)
    await batch.answer(1, state="waiting")
    await pay.gather(batch)
    assert (await batch.responses(), await events(batch)) == ([OK] * 14, ["batch.started", "batch.done"])


async def test_a_chunk_fills_the_window_only_by_the_records_that_do_not_wait(pay, small_window, monkeypatch):
    monkeypatch.setattr(sending, "WINDOW", 2)
    batch = await pay.send("abcdefghijkl")
    await batch.answer(1, 2, 4, 5, state="waiting")
    assert await sent(batch) == "abcdefghi"


@pytest.mark.parametrize(("max_failed", "not_run"), [(None, 2), (0, 3)])
async def test_a_stop_never_fails_a_record_that_waits(pay, small_window, max_failed, not_run):
    batch = await pay.send("abcde", max_failed=max_failed)
    await batch.answer(1, state="waiting")
    await pay.cancel(batch)
    await batch.answer(*(await batch.called())[1:])
    assert await counts(batch) == {"pending": 1, "succeeded": 4 - not_run, "failed": not_run, "not_run": not_run}

    await batch.answer(1, sequence=2)
    await pay.gather(batch)
    assert ((await shown(batch)).state, (await batch.responses())[0]) == ("cancelled", OK)


async def test_a_record_that_goes_from_review_to_waiting_reopens_its_batch(pay):
    batch = await pay.send("a")
    await batch.answer(1, state="needs_review")
    await pay.gather(batch)
    await batch.answer(1, sequence=2, state="needs_review")
    [claim] = await batch.claim(batch.gather)
    await batch.answer(1, sequence=3, state="waiting")
    await batch.gather.finish([(claim, await batch.gather.perform(claim))])
    await pay.pass_days(100)
    await pay.forget()
    now = await shown(batch)
    assert (now.state, now.revision, now.finished_at, await counts(batch)) == ("processing", 1, None, {"pending": 1})

    await batch.answer(1, sequence=4)
    await pay.gather(batch)
    assert (await sent(batch), (await shown(batch)).revision, await batch.responses()) == ("a", 2, [OK])


@BY_FILE_OR_KEY
async def test_a_record_that_waits_is_neither_sent_by_a_redrive_or_a_repeat_nor_failed_by_its_stop(pay, unique_by):
    pay.rules(unique_by=unique_by, repeats="skip")
    batch = await pay.send("ab")
    await batch.answer(1, state="needs_review")
    await batch.answer(2, state="failed")
    await batch.steer(feed.redrive)
    await batch.answer(1, sequence=2, state="waiting")
    await batch.steer(feed.stop, "cancelled")
    await batch.run(batch.scatter)
    assert (await sent(batch, 1), await batch.states()) == ("", ["pending", "failed"])
    assert await sent(await pay.send("ab")) == "b"


async def test_reports_and_reversals_that_come_late_do_not_make_the_next_week_a_repeat(pay):
    batch = await pay.send("ab")
    await batch.answer(1, 2, state="waiting")
    await pay.pass_days(3)
    await batch.answer(1, 2, sequence=2)
    await pay.gather(batch)
    assert await sent(await pay.send("ab")) == ""
    await pay.pass_days(4)
    await reverse(pay, batch, 1)
    assert await sent(await pay.send("ab")) == "ab"


@pytest.mark.parametrize(("failing", "resolved"), [("", "done"), ("a", "failed")])
async def test_a_late_report_against_a_record_does_not_make_the_next_week_a_repeat(pay, failing, resolved):
    batch = await pay.ran("abc", failing)
    await pay.pass_days(5)
    for sequence, state in enumerate(("needs_review", resolved), 8):
        await batch.answer(1, sequence=sequence, state=state)
        await pay.gather(batch)
    assert await sent(await pay.send("abc")) == ""
    await pay.pass_days(2)
    assert await sent(await pay.send("abc")) == "abc"


async def test_reversals_reach_the_counts_the_totals_and_one_new_summary(pay):
    pay.rules(amount="amount")
    batch = await pay.send([{"ref": ref, "amount": f"{10**at}.50"} for at, ref in enumerate("abc")], max_failed=0)
    for index in (1, 2, 3):
        await batch.answer(index)
    await pay.gather(batch)
    await pay.pass_days(20)
    for index in (1, 3):
        await batch.answer(index, sequence=2, state="reversed", error="account closed")
        assert await batch.claim(batch.gather) == []
    await batch.answer(1)
    row = await batch.row()
    assert row["work_at"] - row["finished_at"] < timedelta(days=20, minutes=1)
    await pay.gather(batch)

    now = await shown(batch)
    assert (now.state, now.revision, now.totals[0].succeeded, now.totals[0].failed) == ("done", 2, "10.50", "102.00")
    assert await counts(batch) == {"succeeded": 1, "failed": 2, "reversed": 2}
    gone = {"success": False, "duely_reversed": True, "message": "account closed"}
    assert await batch.responses() == [gone, OK, gone]
    assert await events(batch) == ["batch.started", "batch.done", "batch.done"]


@BY_FILE_OR_KEY
async def test_no_redrive_summary_or_repeated_file_pays_a_reversed_record_again(pay, unique_by):
    pay.rules(unique_by=unique_by, repeats="skip")
    batch = await pay.ran("ab", failing="b")
    await reverse(pay, batch, 1)
    for again in (await summary(batch), "ab"):
        assert await sent(await pay.ran(again, failing="b")) == "b"
    await batch.redrive()
    assert (await sent(batch, 1), await counts(batch)) == ("b", {"pending": 1, "failed": 1, "reversed": 1})


async def test_a_reversed_record_keeps_its_key_after_its_batch_is_removed(pay):
    pay.rules(unique_by=["ref"])
    await reverse(pay, await pay.ran("a"), 1)
    await pay.forget()
    assert await sent(await pay.send("a")) == ""
    await pay.pass_days(91)
    await pay.forget()
    assert await pay.db.call("fetchval", "SELECT count(*) FROM reopened_keys") == 0
    assert await sent(await pay.send("a")) == "a"


async def asked_again(batch, account):
    return [row | {"request": {"ref": "a", "to": account}, "duely_state": "again"} for row in await summary(batch)]


@BY_FILE_OR_KEY
async def test_each_request_to_pay_a_reversed_record_again_pays_once(pay, unique_by):
    pay.rules(unique_by=unique_by, repeats="skip")
    first = await pay.ran("a")
    await reverse(pay, first, 1)
    assert await sent(await pay.ran(await asked_again(first, 1), failing="a")) == "a"
    assert await sent(await pay.send("a")) == ""

    second = await pay.ran(await asked_again(first, 2))
    assert (await sent(second), await sent(await pay.send(await asked_again(first, 3)))) == ("a", "")
    await reverse(pay, second, 1)
    assert await sent(await pay.send(await asked_again(first, 4))) == ""
    assert await sent(await pay.send(await asked_again(second, 5))) == "a"


@pytest.mark.parametrize(("failing", "cause"), [("a", "this one is not"), ("", "must name a record that was reversed")])
async def test_only_a_reversed_record_can_be_asked_for_again(pay, failing, cause):
    batch = await pay.send(await asked_again(await pay.ran("a", failing), 1))
    assert cause in (await shown(batch)).error


async def test_a_reopened_record_is_announced_only_by_the_runner(pay):
    batch = await pay.ran("a")
    await batch.answer(1, sequence=2, state="needs_review")
    await pay.gather(batch)
    assert await counts(batch) == {"needs_review": 1}
    assert await events(batch) == ["batch.started", "batch.done", "batch.done"]


async def test_a_redrive_that_has_yet_to_send_leaves_out_a_record_that_is_reopened(pay):
    batch = await pay.ran("ab", failing="ab")
    await batch.steer(feed.redrive)
    await batch.answer(1, sequence=2, state="needs_review")
    await batch.run(batch.scatter)
    assert (await sent(batch, 1), await batch.states()) == ("b", ["needs_review", "pending"])


@BY_FILE_OR_KEY
async def test_a_record_that_was_paid_after_all_is_not_paid_by_a_held_summary(pay, unique_by):
    pay.rules(unique_by=unique_by)
    first = await pay.ran("abc", failing="abc")
    second = await pay.ran(await summary(first), failing="abc")
    held = await pay.send(await summary(second, a="x", b="y"), hold=True)
    await first.answer(1, sequence=2)
    await second.answer(2, sequence=2, state="needs_review")
    await held.approve(*[one.code for one in (await shown(held)).warnings], repeats="allow")
    assert await sent(held) == "c"


async def test_a_record_that_was_paid_after_all_holds_a_key_that_it_had_lost(pay):
    pay.rules(unique_by=["ref"])
    first = await pay.ran("ab", failing="ab")
    await pay.ran("ab", failing="ab")
    await first.answer(1, 2, sequence=2, state="needs_review")
    assert await sent(await pay.send("ab")) == ""
    await first.answer(1, sequence=3)
    await first.answer(2, sequence=3, state="failed")
    await pay.gather(first)
    await pay.forget()
    assert await sent(await pay.send("ab")) == "b"


@pytest.mark.parametrize("seed", range(4))
async def test_late_results_for_redriven_calls_give_one_outcome_in_any_order(pay, seed):
    pay.job = replace(pay.job, records_per_call=3)
    batch = await pay.send("abcdefghi")
    await batch.answer(1, sequence=2, result=[{"success": True}, {"success": False}, {"success": False}])
    await batch.answer(4, 7, sequence=2, state="failed", error="declined")
    await batch.redrive()
    await batch.answer(7, redrive=1, sequence=2, state="failed")
    late = [
        (1, {"sequence": 3, "state": "needs_review"}),
        (1, {"sequence": 4, "result": [{"success": True}, {"success": True, "late": 1}, {"success": False}]}),
        (2, {"redrive": 1, "state": "failed", "error": "refused"}),
        (4, {"sequence": 3, "state": "needs_review", "error": "contradicted"}),
        (4, {"redrive": 1, "state": "waiting"}),
        (4, {"redrive": 1, "sequence": 2}),
        (7, {"state": "waiting"}),
    ] * 2
    for index, result in random.Random(seed).sample(late, len(late)):
        await batch.answer(index, **result)
        assert Counter(await batch.states()) == await counts(batch)
    await pay.gather(batch)
    responses = await batch.responses()
    assert responses[1:3] == [{"success": True, "late": 1}, {"success": False, "message": "refused"}]
    assert responses[3:6] == [{"success": None, "message": "contradicted"}] * 3

    await batch.redrive()
    assert [(call.index, call.count) for redrive, call in await batch.calls() if redrive == 2] == [(3, 1), (7, 3)]
    await batch.answer(4, sequence=4, state="failed")
    assert (await batch.states())[3:6] == ["succeeded"] * 3
