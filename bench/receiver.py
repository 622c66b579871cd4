"""A partner's server that costs as little as one can: it answers 204, and notes which runs it has heard of."""

import asyncio
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Thread
from typing import Any

import uvloop

LENGTH = re.compile(rb"(?i)\r\ncontent-length: *(\d+)")
RUN_ID = re.compile(rb'"(?:run_id|subject)": ?"([^"]+)"')


@dataclass
class Heard:
    url: str = ""
    calls: list[bytes] = field(default_factory=list)
    paid: set[bytes] = field(default_factory=set)  # what `/check` answers from
    checks: int = 0
    events: set[bytes] = field(default_factory=set)
    last_event_at: float = 0


class Connection(asyncio.Protocol):
    def __init__(self, heard: Heard) -> None:
        self.heard, self.buffer = heard, b""

    def connection_made(self, transport: Any) -> None:
        self.transport = transport

    def data_received(self, data: bytes) -> None:
        self.buffer += data
        head, blank, body = self.buffer.partition(b"\r\n\r\n")
        if not blank or len(body) < int(LENGTH.findall(head)[0]):
            return
        self.buffer = b""
        run = RUN_ID.findall(body)[0]
        if head.startswith(b"POST /check "):
            self.heard.checks += 1
            verdict = b'{"outcome": "%s"}' % (b"applied" if run in self.heard.paid else b"not_applied")
            self.transport.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(verdict), verdict))
            return
        if head.startswith(b"POST /call "):
            self.heard.calls.append(run)
            self.heard.paid.add(run)
        elif run not in self.heard.events:
            self.heard.last_event_at = time.time()
            self.heard.events.add(run)
        self.transport.write(b"HTTP/1.1 204 No Content\r\n\r\n")


@contextmanager
def receiving() -> Iterator[Heard]:
    heard, loop = Heard(), uvloop.new_event_loop()
    server = loop.run_until_complete(loop.create_server(lambda: Connection(heard), "127.0.0.1", 0, backlog=4096))
    heard.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
    thread = Thread(target=loop.run_forever)
    thread.start()
    try:
        yield heard
    finally:
        loop.call_soon_threadsafe(server.close)
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
