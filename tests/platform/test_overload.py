"""An overload ends, also when clients give up on their requests and send them again."""

import asyncio
import socket
from contextlib import ExitStack

import pytest
import uvicorn
import uvloop

from duely_platform.lifecycle import ACCEPTS_A_ROUND, _Server
from duely_platform.work import turns
from duely_platform.work.turns import Turns
from tests.support.waiting import eventually


async def line_up(line, served, count):
    async def serve(number):
        async with line:
            served.append(number)

    await line.acquire()
    waiting = [asyncio.create_task(serve(number)) for number in range(count)]
    await asyncio.sleep(0)
    return waiting


@pytest.mark.parametrize(("limit", "order"), [(3600, [0, 1, 2, 3, 4]), (-1, [4, 0, 3, 1, 2])])
async def test_turns_go_in_order_and_in_an_overload_to_the_newest_and_the_oldest(monkeypatch, limit, order):
    monkeypatch.setattr(turns, "OVERLOAD_SECONDS", limit)
    line, served = Turns(1), []
    waiting = await line_up(line, served, 5)
    line.release()
    await asyncio.gather(*waiting)
    assert served == order


@pytest.mark.parametrize("steps", [("cancel", "wait", "release"), ("cancel", "release"), ("release", "cancel")])
async def test_a_request_that_leaves_the_line_neither_takes_a_turn_away_nor_adds_one(steps):
    line, served = Turns(1), []
    first, second = await line_up(line, served, 2)
    for step in steps:
        await asyncio.sleep(0) if step == "wait" else {"cancel": first.cancel, "release": line.release}[step]()
    await second
    await line_up(line, served, 1)
    assert served == [1]


def test_a_busy_server_takes_many_connections_in_one_round_of_its_loop():
    async def taken_at_first():
        server = _Server(uvicorn.Config(lambda *_: None, interface="asgi3", lifespan="off", log_config=None))
        with socket.create_server(("127.0.0.1", 0)) as sock, ExitStack() as clients:
            address, serving = sock.getsockname(), server.serve_on(sock)
            await eventually(lambda: server.started)
            for _ in range(2 * ACCEPTS_A_ROUND):
                clients.enter_context(socket.create_connection(address))
            while not (taken := len(server.server_state.connections)):
                await asyncio.sleep(0)
            server.should_exit = True
            await serving
        return taken

    assert uvloop.run(taken_at_first()) == 16
