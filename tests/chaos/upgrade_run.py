"""A fault run that starts on an earlier release, and upgrades each service under load, in a seeded order."""

import asyncio
import random
import subprocess
from contextlib import AsyncExitStack

from tests.chaos.biller import Biller
from tests.chaos.clerk import Clerk
from tests.chaos.editor import Editor
from tests.chaos.faults import Faults, migrators_in_a_race
from tests.chaos.history import History
from tests.chaos.load import Load
from tests.chaos.rollout import REPLICAS, Rollout
from tests.chaos.run import HANDLERS, recover, surroundings
from tests.chaos.troubles import Troubles
from tests.support.processes import ROOT, SERVICES, Cluster, environment
from tests.support.waiting import eventually

# Neither may run out merely because the machine is busy: that would rightly send a good call to review.
LEASE = TIMEOUT = 10
# How many charges each mix of old and new services makes before the next upgrade begins.
CHARGES_BETWEEN = 200
MEANWHILE_SECONDS = 180
EDITING_SECONDS = 15


async def upgrade_run(folder, seed, seconds, release):
    """Returns the history and what the checker finds in it. The load lasts until the last upgrade has ended."""
    history, rng = History(), random.Random(seed)
    async with AsyncExitStack() as stack:
        postgres, kafka, shop, session = await surroundings(stack, folder, history, seed)
        settings = {"DUELY_LEASE": str(LEASE), "DUELY_HANDLERS": HANDLERS, **shop.settings}
        cluster = Cluster(folder, postgres.url, kafka, services=(), **settings)
        stack.callback(lambda: [process.kill() for process in cluster.processes])
        async with migrators_in_a_race(postgres, REPLICAS * len(SERVICES), history):
            rollouts = {name: Rollout(name, cluster, release, postgres.direct_url, history, rng) for name in SERVICES}
        for rollout in rollouts.values():
            stack.callback(rollout.balancer.clear)
            await rollout.serve(rollout.old)

        load = Load(session, [cluster.url], None, history, random.Random(rng.random()))
        await load.set_up(cluster.admin.key, shop.url, TIMEOUT)
        faults = Faults({}, postgres, kafka, cluster.prefix, load, random.Random(rng.random()))
        editor = Editor(load, random.Random(rng.random()))
        # Some run under the old release, and the others are still to come when it has gone.
        released = [await editor.new_daily(ahead) for ahead in (3, 3600) * 6]
        async with load.strict_schedules(shop.url), asyncio.TaskGroup() as group:
            await load.run(seconds, throughout=group.create_task(_upgrade_all(rollouts, load, shop, faults, rng)))
        # Not before, since an old release may have neither these routes nor their promises.
        for job in ("checked", "unchecked"):
            await load.ask("PATCH", f"/v1/jobs/{job}", {"breaker": False})
        others = [Clerk(load, random.Random(rng.random())), Troubles(load, shop)]
        # Old and new processes share their settings, and the old cannot import a handler with undo.
        biller = Biller(load, shop, random.Random(rng.random()), with_steps=False)
        await asyncio.gather(*(partner.set_up() for partner in others), biller.set_up(cluster.admin.key))
        await asyncio.gather(
            *(partner.run(EDITING_SECONDS) for partner in (editor, biller, *others)),
            *map(editor.change_daily, released),
        )

        processes = [process for rollout in rollouts.values() for process in rollout.new]
        problems = await recover(load, [editor, biller], processes)
        return history, problems + await asyncio.to_thread(_run_release_client, release, cluster, shop, folder)


def _run_release_client(release, cluster, shop, folder):
    program = [release.duely.with_name("python"), "-P", ROOT / "tests/chaos/release_client.py"]
    command, env = [*program, cluster.url, f"{shop.url}/as-told", folder], environment(DUELY_KEY=cluster.admin.key)
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=MEANWHILE_SECONDS)
    return [f"broken client: {done.stderr[-2000:]}"] if done.returncode else []


async def _upgrade_all(rollouts, load, shop, faults, rng):
    """One service goes before the runner, two during its long call and one after, so each side meets the other."""
    others = [rollout for name, rollout in rollouts.items() if name != "runner"]
    before, *meanwhile, after = rng.sample(others, len(others))
    await _some_work(load.history)
    await faults.inflict("garbage")
    await before.upgrade()
    await _some_work(load.history)
    await _upgrade_in_a_long_call(rollouts["runner"], meanwhile, load, shop)
    await _some_work(load.history)
    await after.upgrade()
    # The new release reads every message that the old one wrote.
    await faults.inflict("replay")
    await _some_work(load.history)


async def _upgrade_in_a_long_call(runner, others, load, shop):
    history = load.history
    await load.one_off("long", "patient")
    await eventually(lambda: any(call.order == "long" for call in history.calls))
    async with asyncio.TaskGroup() as group:
        group.create_task(runner.upgrade())
        await runner.told_to_stop.wait()
        upgrades = [group.create_task(other.upgrade()) for other in others]
        _, held_up = await asyncio.wait(upgrades, timeout=MEANWHILE_SECONDS)
        history.note_fault("a long call that outlasts other upgrades", runner.old_is_running() and not held_up)
        shop.end_long_call.set()


async def _some_work(history):
    enough = len(history.charges) + CHARGES_BETWEEN
    await eventually(lambda: len(history.charges) >= enough)
