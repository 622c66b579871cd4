"""One fault run: two of each service on real Postgres and Kafka, a steady load, and faults in a seeded order."""

import asyncio
import random
import time
from contextlib import AsyncExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import aiohttp

from tests.chaos.audit_checker import check_audit
from tests.chaos.biller import Biller
from tests.chaos.brokers import check_replicas
from tests.chaos.checker import check
from tests.chaos.clerk import Clerk
from tests.chaos.database import FaultyPair, FaultyPostgres
from tests.chaos.editor import Editor
from tests.chaos.faults import LEASE, Faults, migrators_in_a_race
from tests.chaos.history import History
from tests.chaos.load import Load
from tests.chaos.restore import restore
from tests.chaos.shop import open_shop
from tests.chaos.troubles import Troubles
from tests.support.kafka import LocalKafka
from tests.support.kafka_cluster import LocalCluster
from tests.support.ports import free_port
from tests.support.processes import SERVICES, Cluster

RECOVERY_SECONDS = 180
RESTORE = ("restore", None)
HANDLERS = "examples.standing_order"


async def fault_run(folder, seed, seconds, plan, doubled=SERVICES, least_charges=0, sought=None, brokers=1, **settings):
    """Returns the history, and what the checker finds in it once Duely has recovered, or has had time to.

    More files are sent until the shop has made `least_charges`. With `sought`, it waits for that kind of problem.
    """
    history, rng = History(), random.Random(seed)
    async with AsyncExitStack() as stack:
        standby = ("fail_over", None) in plan or RESTORE in plan
        with_restore, plan = RESTORE in plan, [fault for fault in plan if fault != RESTORE]
        postgres, kafka, shop, session = await surroundings(stack, folder, history, seed, standby, brokers)
        handlers = f"{HANDLERS},tests.chaos.order_handler"
        settings = {"DUELY_LEASE": str(LEASE), "DUELY_HANDLERS": handlers, **shop.settings, **settings}
        async with migrators_in_a_race(postgres, len(SERVICES) + len(doubled), history):
            cluster = Cluster(folder, postgres.url, kafka, **settings)
            stack.callback(lambda: [process.kill() for process in cluster.processes])
            replicas = _add_replicas(cluster, doubled)
        await asyncio.gather(*(asyncio.to_thread(process.ready) for process in cluster.processes))

        load = Load(session, [one.url for one in replicas["gateway"]], None, history, random.Random(rng.random()))
        # The shop's 429s would slow the whole load. The smaller jobs keep their breakers.
        await load.set_up(cluster.admin.key, shop.url, breaker=False)
        faults = Faults(replicas, postgres, kafka, cluster.prefix, load, random.Random(rng.random()))
        # The brokers' turns begin early, so that the other faults fall among them.
        timed_plan = [(rng.uniform(2, 10 if kind == "kill_brokers" else seconds - 3), kind, on) for kind, on in plan]
        editor = Editor(load, random.Random(rng.random()))
        # These wait for things that a sabotaged Duely need not do.
        others = [] if sought else [Clerk(load, random.Random(rng.random())), Troubles(load, shop)]
        billers = [] if sought else [Biller(load, shop, random.Random(rng.random()))]
        await asyncio.gather(*(one.set_up() for one in others), *(one.set_up(cluster.admin.key) for one in billers))
        await _under_faults(load, [editor, *others, *billers], faults, seconds, timed_plan)

        problems = await recover(load, [editor, *billers], cluster.processes, least_charges, sought)
        # Late requests of the provider's would race with the reading, and a sabotaged Duely may never come to rest.
        if not problems:
            await history.trail.read_entries(load)
            problems = check_audit(history.trail)
        if with_restore and not problems:
            await restore(load, faults, cluster.admin.key)
            problems = await recover(load, [editor, *billers], cluster.processes)
        return history, problems + (await check_replicas(kafka, cluster.prefix) if brokers > 1 else [])


async def surroundings(stack, folder, history, seed, standby=False, brokers=1):
    """Postgres, Kafka, the shop and the partner's HTTP session, which all end with `stack`."""
    # The folder is short, for the sake of the socket in it.
    database = FaultyPair() if standby else FaultyPostgres(Path(stack.enter_context(TemporaryDirectory())))
    postgres = await stack.enter_async_context(database)
    if brokers > 1:
        kafka = stack.enter_context(LocalCluster(folder, brokers))
        kafka.start()
    else:
        kafka = stack.enter_context(LocalKafka(folder))
    shop = await stack.enter_async_context(open_shop(folder, history, seed))
    session = await stack.enter_async_context(aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)))
    return postgres, kafka, shop, session


async def recover(load, partners, processes, least_charges=0, sought=None):
    give_up = time.monotonic() + RECOVERY_SECONDS
    while True:
        problems = await _problems(load, partners, processes)
        lasting = [problem for problem in problems if not problem.startswith(("stuck", "missing"))]
        if time.monotonic() > give_up:
            return problems
        if any(problem.startswith(sought or "") for problem in lasting):
            return lasting
        if not problems:
            if not sought and len(load.history.charges) >= least_charges:
                return []
            # On a slow machine more calls come too late to charge, and a short load may miss what is sought.
            await load.file([f"record-extra-{uuid4()}" for _ in range(100)])
        await asyncio.sleep(1)


def _add_replicas(cluster, doubled):
    """The second gateway calls the second of each service."""
    ports = {name: free_port() for name in doubled}
    urls = {f"DUELY_{name.upper()}_URL": f"http://127.0.0.1:{port}" for name, port in ports.items()}
    second = {name: [cluster.spawn(["serve", name], port, **urls)] for name, port in ports.items()}
    return {name: [cluster[name], *second.get(name, [])] for name in SERVICES}


async def _under_faults(load, partners, faults, seconds, timed_plan):
    async def inflict(delay, kind, service):
        await asyncio.sleep(delay)
        await faults.inflict(kind, service)

    async with asyncio.TaskGroup() as group:
        inflicting = [group.create_task(inflict(*fault)) for fault in timed_plan]
        slowest = [task for task, (_, kind, _) in zip(inflicting, timed_plan, strict=True) if kind == "kill_brokers"]
        group.create_task(load.run(seconds, *slowest))
        for partner in partners:
            group.create_task(partner.run(seconds))
        await asyncio.gather(asyncio.sleep(seconds), *slowest)
        # A fault that waits for its moment needs work to strike at.
        while inflicting and (await asyncio.wait(inflicting, timeout=3))[1]:
            group.create_task(load.schedule(1))
            group.create_task(load.file([f"record-late-{time.time_ns()}"]))


async def _problems(load, partners, processes):
    await load.collect_summaries()
    for partner in partners:
        await partner.collect()
    died = [f"died: {one.log.name}, with {one.popen.poll()}" for one in processes if one.popen.poll() is not None]
    return check(load.history) + died
