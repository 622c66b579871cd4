"""`AsyncClient` runs the methods of `Client`, so these tests are about what differs: how it waits."""

import asyncio
import inspect
import re
import threading
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import get_origin, get_type_hints

import pytest

from duely import ApiError, AsyncClient, Client, DuelyError, StillRunning, Unreachable
from duely._connection import Resource
from tests.support.lossy_proxy import cut_reply, lose_reply, refuse
from tests.support.processes import ROOT


@pytest.fixture
async def client(proxy, api):
    async with AsyncClient(proxy.url, api.key, retries=2) as client:
        yield client


class Stall:
    """A fault that sends half of a reply, and then nothing until the test ends."""

    def __init__(self):
        self.over = threading.Event()

    def __call__(self, request):
        cut_reply(request)
        self.over.wait(30)


@pytest.fixture
def stall():
    stall = Stall()
    yield stall
    stall.over.set()


def public(thing):
    return {name for name in dir(thing) if name[0] != "_"}


def test_it_has_every_method_of_the_client():
    plain, bridged = Client(key="k"), AsyncClient(key="k")
    assert inspect.signature(AsyncClient) == inspect.signature(Client)
    groups = [(one, getattr(bridged, name)) for name, one in vars(plain).items() if isinstance(one, Resource)]
    for ours, theirs in [(plain, bridged), *groups]:
        assert public(theirs) == public(ours), "see duely/resources/asynchronous.py"
        for name in filter(lambda name: inspect.ismethod(getattr(ours, name)), public(ours)):
            method, mirror = getattr(type(ours), name), getattr(type(theirs), name)
            assert mirror.__wrapped__ is method
            assert inspect.iscoroutinefunction(mirror) != (get_origin(get_type_hints(method)["return"]) is Iterator)


async def test_the_example_in_the_manual_runs(duely, api, monkeypatch, capsys):
    example = re.search(r"## With asyncio\n.*?```python\n(.*?)```", (ROOT / "doc/client.md").read_text(), re.DOTALL)[1]
    monkeypatch.setenv("DUELY_URL", duely.url)
    monkeypatch.setenv("DUELY_KEY", api.key)
    await asyncio.to_thread(exec, example, {})
    assert capsys.readouterr().out.split() == ["greet"] * 3


async def test_a_lost_reply_is_repeated_under_one_key_and_only_with_one(client, proxy):
    await client.jobs.create("pay", handler="noop")
    proxy.faults = [lose_reply, cut_reply]
    run = await client.runs.create("pay")
    assert [one["id"] async for one in client.runs.list()] == [run["id"]]
    proxy.faults = [lose_reply]
    with pytest.raises(Unreachable, match="check before you repeat it"):
        await client.jobs.pause("pay")
    with pytest.raises(ApiError, match=r"^HTTP 404"):
        await client.jobs.get("nothing")


async def test_lists_are_paged_side_by_side(client):
    await client.jobs.create("pay", handler="noop")
    made = await client.schedules.create_many([{"job": "pay", "recurrence": {"at": "2040-01-01"}}] * 101)

    async def ids():
        return sorted([one["id"] async for one in client.schedules.list()])

    assert await asyncio.gather(ids(), ids()) == [sorted(one["id"] for one in made)] * 2


async def test_a_file_goes_and_comes_with_the_disk_left_to_threads(client, proxy, tmp_path, monkeypatch):
    (table := tmp_path / "one.csv").write_text("item\n1\n")
    await client.jobs.create("pay", handler="echo")
    threads, seen, caller = set(), [], ContextVar("caller")
    caller.set("me")

    def noting(method):
        return lambda *arguments, **options: threads.add(threading.current_thread()) or method(*arguments, **options)

    async def note(*progress):
        await asyncio.sleep(0)
        seen.append(progress)

    proxy.faults = [lose_reply]
    with monkeypatch.context() as patch:
        for name in ("open", "stat", "replace", "unlink"):
            patch.setattr(Path, name, noting(getattr(Path, name)))
        batch = await client.batches.submit(table, "pay", on_progress=note)
        assert seen == [(7, 7)] * 2
        assert (await client.batches.wait(batch["id"], 30, lambda _: seen.append(caller.get())))["state"] == "done"
        saved = await client.batches.save_summary(batch["id"], tmp_path / "summary.csv")
    assert threads and threading.current_thread() not in threads
    assert seen[-1] == "me" and saved.read_text().count("\n") == 2


async def test_a_file_that_changes_is_not_sent_whole(client, tmp_path):
    (table := tmp_path / "long.csv").write_text("item\n" + "1\n" * 200_000)
    with pytest.raises(DuelyError, match="changed while it was being sent"):
        await client.batches.submit(table, "pay", on_progress=lambda *_: table.write_text("item\n"))


async def test_a_cancelled_download_leaves_the_old_file_and_a_working_client(api, client, proxy, stall, tmp_path):
    (old := tmp_path / "runs.csv").write_text("old")
    proxy.faults = [stall]
    download = asyncio.create_task(client.runs.export(old))
    async with asyncio.timeout(30):
        while len(list(tmp_path.iterdir())) < 2:
            await asyncio.sleep(0.01)
    assert (await client.me())["id"] == api.id
    download.cancel()
    with pytest.raises(asyncio.CancelledError):
        await download
    assert [(one, one.read_text()) for one in tmp_path.iterdir()] == [(old, "old")]
    assert (await client.me())["id"] == api.id


async def test_the_pause_before_a_retry_is_cancelled_and_nothing_more_is_sent(client, proxy, monkeypatch):
    pausing, sleep = asyncio.Event(), asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: (seconds == 29 and pausing.set(), sleep(seconds))[1])
    proxy.faults = [refuse(429, 29)]
    change = asyncio.create_task(client.runs.create("pay"))
    await asyncio.wait_for(pausing.wait(), 20)
    change.cancel()
    with pytest.raises(asyncio.CancelledError):
        await change
    assert len(proxy.requests) == 1


async def test_a_wait_runs_out_or_is_cancelled(client, tmp_path):
    (table := tmp_path / "one.csv").write_text("item\n1\n")
    await client.jobs.create("pay", handler="noop")
    await client.jobs.pause("pay")
    batch = await client.batches.submit(table, "pay")
    with pytest.raises(StillRunning):
        await client.batches.wait(batch["id"], 0.1)
    looks = []

    def cancel_soon(batch):
        looks.append(batch)
        asyncio.get_running_loop().call_soon(waiting.cancel)

    waiting = asyncio.create_task(client.batches.wait(batch["id"], on_progress=cancel_soon))
    with pytest.raises(asyncio.CancelledError):
        await waiting
    assert len(looks) == 1
