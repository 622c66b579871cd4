"""Batches of one job that overlap, with the test taking each step and answering as the runner."""

import asyncio
import json
import random
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from duely_batch.pipeline import feed, release
from duely_contracts.batches import Upload
from duely_contracts.files import FileRules
from tests.batch.one_batch import ANYONE
from tests.batch.payouts import Payouts, sent, summary, warned
from tests.support.schema import migrated


@pytest.fixture
async def pay(database_url, tmp_path):
    async with migrated(database_url, "batch") as db:
        yield Payouts(db, tmp_path)


@pytest.mark.parametrize("part", [100_000, 2])
@pytest.mark.parametrize(
    ("first", "failing", "second", "refused", "skipping"),
    [
        ("abcd", "", "dcba", True, ""),
        ("abcd", "", "abcx", True, "x"),
        ("ab", "", "abuvwxyz", True, "uvwxyz"),
        ("abcdefgh", "", "a", True, ""),
        ("abcd", "", "abyz", True, "yz"),
        ("abcde", "", "abxyz", False, "abxyz"),
        ("abcd", "cd", "cd", False, "cd"),
        ("abcd", "cd", "abcd", True, "cd"),
        ("abcd", "abcd", "abcd", False, "abcd"),
        ("aab", "", "aaab", True, "a"),
    ],
)
async def test_a_file_repeats_a_batch_if_half_of_either_is_in_the_other(
    pay, monkeypatch, part, first, failing, second, refused, skipping
):
    monkeypatch.setattr("duely_batch.screening.overlap.PART", part)
    monkeypatch.setattr("duely_batch.storage.chunks.MOST_RECORDS", 3)
    earlier = await pay.ran(first, failing)
    assert await sent(earlier) == first
    batch = await pay.send(second)
    row = await batch.row()
    if refused:
        assert (row["state"], row["duplicate_of"], await sent(batch)) == ("failed", earlier.id, "")
        batch = await pay.send(second, repeats="skip")
    assert await sent(batch) == skipping
    assert (await batch.row())["duplicates"] == len(second) - len(skipping)


async def test_a_smaller_overlap_and_a_batch_that_went_elsewhere_only_warn(pay):
    pay.job = replace(pay.job, target="test")
    await pay.ran("abcde")
    assert await warned(await pay.ran("avwxy")) == ["repeated_records"]
    pay.job = replace(pay.job, target="live", target_since=datetime.now(UTC))
    live = await pay.ran("abcde")
    assert (await sent(live), await warned(live)) == ("abcde", ["repeated_records"])
    assert await sent(await pay.send("abcde")) == ""


async def test_a_batch_that_was_unfinished_when_its_job_was_pointed_elsewhere_is_still_repeated(pay):
    pay.job = replace(pay.job, target="misspelt")
    await pay.send("abc")
    pay.job = replace(pay.job, target="right", target_since=datetime.now(UTC))
    assert await sent(await pay.send("abc")) == ""


@pytest.mark.parametrize(("days", "runs"), [(5.9, ""), (6.1, "abc")])
async def test_next_weeks_payroll_is_no_repeat(pay, days, runs):
    await pay.ran("abc")
    await pay.pass_days(days)
    assert await sent(await pay.send("abc")) == runs


async def test_a_growing_file_that_is_skipped_daily_never_pays_its_old_rows_again(pay):
    paid = ""
    for length in range(1, 6):
        paid += await sent(await pay.ran("abcde"[:length], repeats="skip"))
        await pay.pass_days(4)
    assert paid == "abcde"


async def test_a_redrive_leaves_out_what_a_second_upload_has_run(pay):
    first = await pay.ran("abcd", "bcd")
    assert await sent(await pay.ran("abcd", "d", repeats="skip")) == "bcd"
    await first.redrive()
    assert (await sent(first, 1), (await first.row())["duplicates"]) == ("d", 2)


@pytest.mark.parametrize("redrive_first", [True, False])
async def test_of_a_corrected_summary_and_a_redrive_the_second_leaves_the_record_out(pay, redrive_first):
    first = await pay.ran("abc", "bc")
    rows = await summary(first, b="B")
    if redrive_first:
        await first.redrive()
    second = await pay.send(rows[:2])
    if not redrive_first:
        await first.redrive()
    assert (await sent(first, 1), await sent(second)) == (("bc", "") if redrive_first else ("c", "B"))
    assert await sent(await pay.send(rows, repeats="allow")) == ""


async def test_an_order_is_followed_through_one_correction_after_another(pay):
    first = await pay.ran("a", "a")
    second = await pay.ran(await summary(first, a="b"), "b")
    third = await pay.ran(await summary(second, b="c"))
    for batch in (first, second):
        await batch.redrive()
    assert [await sent(third), await sent(first, 1), await sent(second, 1)] == ["c", "", ""]


async def test_the_summary_of_a_batch_that_left_repeats_out_does_not_run_them(pay):
    await pay.ran("ab")
    skipping = await pay.ran("abc", "c", repeats="skip")
    await pay.pass_days(10)
    assert await sent(await pay.send(await summary(skipping))) == "c"


async def test_a_summary_whose_batch_is_gone_is_refused(pay):
    rows = await summary(await pay.ran("a", "a"))
    await pay.forget()
    assert "record 1: duely_record names no record that is kept" in (await (await pay.send(rows)).row())["error"]


@pytest.mark.parametrize("rules", [{}, {"unique_by": ("ref",)}])
@pytest.mark.parametrize("cancel_first", [True, False])
async def test_a_held_file_that_a_corrected_one_replaces_takes_no_order_with_it(pay, rules, cancel_first):
    pay.rules(hold="always", **rules)
    wrong, right = await pay.send("abx"), await pay.send("abc")
    assert await warned(right) == ([] if rules else ["duplicate_file"])
    if cancel_first:
        await pay.cancel(wrong)
    await right.approve("duplicate_file")
    if not cancel_first:
        await wrong.approve()
    assert (await sent(right), await sent(wrong)) == ("abc", "" if cancel_first else "x")


async def test_a_file_for_next_month_still_runs_after_its_twin_was_allowed(pay):
    later = await pay.send("ab", start_at=datetime.now(UTC) + timedelta(days=30))
    assert ((await later.row())["state"], await sent(await pay.send("ab"))) == ("scheduled", "")
    await pay.ran("ab", repeats="allow")
    await pay.db.call("execute", "UPDATE batches SET start_at = now(), wait_until = now() WHERE state = 'scheduled'")
    await release.end_one_wait(pay.db)
    await later.run(later.scatter)
    assert await sent(later) == "ab"


async def test_a_key_is_taken_until_its_record_fails_or_its_time_is_over_and_outlasts_retention(pay):
    pay.rules(unique_by=("ref",))
    assert await sent(await pay.ran("abac", "bc")) == "abc"
    assert await sent(await pay.ran("abd")) == "bd"
    await pay.forget()
    await pay.pass_days(89)
    assert await sent(await pay.ran("abcd")) == "c"
    await pay.pass_days(2)
    assert await sent(await pay.ran("abcd")) == "abd"
    await pay.pass_days(91)
    await pay.forget()
    assert await pay.db.call("fetchval", "SELECT count(*) FROM record_keys") == 0


async def test_the_values_of_a_key_are_compared_one_by_one(pay):
    pay.rules(unique_by=("ref", "n"))
    keys = [("a/b", "c"), ("a", "b/c"), ("d", 17), ("d", " 17")]
    batch = await pay.send([{"ref": ref, "n": n} for ref, n in keys])
    assert [call.external_id for _, call in await batch.calls()] == ["a/b/c", "a/b/c", "d/17"]


async def test_a_file_that_ran_before_its_job_had_keys_is_still_a_repeat(pay):
    await pay.ran("abc")
    pay.rules(unique_by=("ref",))
    assert await sent(await pay.send("abc")) == ""


async def test_a_file_that_ran_under_other_key_fields_is_still_a_repeat(pay):
    records = [{"ref": ref, "month": 1} for ref in "abc"]
    pay.rules(unique_by=("ref",))
    await pay.ran(records)
    pay.rules(unique_by=("ref", "month"))
    assert await sent(await pay.send(records)) == ""


async def test_an_amount_in_a_key_is_the_same_however_it_is_written(pay):
    pay.rules(unique_by=("ref", "sum"), amount="sum")
    await pay.ran([{"ref": "a", "sum": "1,200.50"}, {"ref": "b", "sum": "100.00"}, {"ref": "c", "sum": "100"}])
    again = await pay.send([{"ref": "a", "sum": 1200.5}, {"ref": "b", "sum": "100"}, {"ref": "c", "sum": "10"}])
    assert await sent(again) == "c"


async def test_a_file_that_goes_on_from_a_key_that_was_cut_short_is_refused(pay):
    pay.rules(unique_by=("ref",))
    cut = await pay.ran(["P1"])
    assert await sent(await pay.send(["P12"], extends=cut.id, extends_a_line=True)) == ""


async def test_a_repeat_that_is_skipped_still_warns_of_a_smaller_overlap_with_another_batch(pay):
    await pay.ran("abcd")
    await pay.ran("vwxyz")
    batch = await pay.send("abcdz", repeats="skip")
    assert (await sent(batch), await warned(batch)) == ("z", ["repeated_records"])


async def test_retention_keeps_what_a_waiting_batch_repeats_until_that_has_run(pay):
    await pay.ran("ab")
    await pay.ran("cd")
    later = await pay.send("abcde", repeats="skip", hold=True)
    await pay.forget()
    await later.approve()
    assert await sent(later) == "e"
    await pay.answer(later)
    await pay.forget()
    assert await pay.db.call("fetchval", "SELECT count(*) FROM batches") == 0


async def test_retention_keeps_a_repeat_for_as_long_as_the_batch_whose_failures_it_ran(pay):
    first = await pay.send("abc")
    await first.answer(1, state="needs_review")
    await first.answer(2, 3, state="failed")
    await pay.gather(first)
    assert await sent(await pay.ran("abc", repeats="skip")) == "bc"
    await pay.forget()
    await first.redrive()
    assert await sent(first, 1) == ""


async def test_the_redrive_of_a_batch_from_before_repeats_were_refused_heeds_only_later_batches(pay):
    await pay.ran("ab")
    old = await pay.ran("ab", "ab", repeats="allow")
    # As the migration leaves it.
    await pay.db.call("execute", "UPDATE batches SET repeats = 'skip', looks_back = '0'")
    await pay.ran("b", repeats="allow")
    await old.redrive()
    assert await sent(old, 1) == "a"


async def test_a_call_of_several_records_carries_only_those_that_are_to_run(pay):
    pay.job = replace(pay.job, records_per_call=3, files=FileRules(unique_by=("ref",)))
    await pay.send("adef")
    batch = await pay.send("abcdefg")
    assert [[one["ref"] for one in json.loads(bytes(call.payload))] for _, call in await batch.calls()] == [
        ["b", "c"],
        ["g"],
    ]
    await batch.answer(1, result=[{"success": False}, None])
    assert await batch.states() == ["failed", "failed", "succeeded", "failed", "failed", "failed", "pending"]


@pytest.mark.parametrize("seed", range(9))
async def test_whatever_is_sent_approved_stopped_and_lost_in_any_order_each_order_is_paid_once(pay, monkeypatch, seed):
    """Workers race, and some lose their lease before or after they work. At the end the file is sent once more."""
    monkeypatch.setattr("duely_batch.storage.chunks.MOST_RECORDS", 4)
    monkeypatch.setattr("duely_batch.pipeline.stages.MOST_ATTEMPTS", 1000)
    monkeypatch.setattr("duely_batch.pipeline.stages._DELAYS", (timedelta(0), timedelta(0)))
    chance, refs, paid, answered = random.Random(seed), "abcdefghij", Counter(), set()
    pay.rules(unique_by=("ref",) if seed % 3 == 0 else None)
    known = [await pay.upload(refs)]
    queue = known[0].scatter

    async def work(may_die):
        async with pay.db.transaction() as tx:
            await queue.inbox.apply(tx, [Upload(one.id) for one in known])
        claims = [claim for some in await asyncio.gather(*(queue.claim(4, []) for _ in range(2))) for claim in some]
        if may_die and chance.random() < 0.2:
            await queue.reap()
        finished = list(zip(claims, await asyncio.gather(*map(queue.perform, claims)), strict=True))
        if may_die and chance.random() < 0.2:
            await queue.reap()
        await queue.finish(finished)
        return claims

    async def answer(batch, share):
        for redrive, call in await batch.calls():
            if (key := (batch.id, redrive, call.index)) not in answered and chance.random() < 2 * share:
                answered.add(key)
                works = chance.random() < share
                paid[json.loads(bytes(call.payload))["ref"]] += works
                await batch.answer(call.index, redrive=redrive, state="done" if works else "failed")

    for _ in range(25):
        batch = chance.choice(known)
        row = await batch.row()
        if (move := chance.random()) < 0.25:
            repeats, hold = chance.choice(["skip", "skip", None]), chance.random() < 0.4
            known.append(await pay.upload(chance.sample(refs, len(refs)), repeats=repeats, hold=hold))
        elif move < 0.35 and not row["stop"]:
            await batch.steer(feed.stop, "cancelled")
        elif row["state"] == "held" and not row["stop"]:
            await batch.steer(release.approve, ANYONE, ["duplicate_file"], None)
        elif row["started"] and not (row["pending"] or row["unscreened"]) and row["failed"] > row["duplicates"]:
            await batch.steer(feed.redrive)
        await answer(batch, 0.3)
        await work(may_die=True)
    while await work(may_die=False):
        pass
    for batch in known:
        if (await batch.row())["state"] == "held":
            await batch.steer(feed.stop, "cancelled")
        await answer(batch, 1)
    await answer(await pay.send(refs, repeats="skip"), 1)
    assert paid == Counter(refs)
