"""One question to a service behind the gateway."""

import asyncio
from typing import TypeVar

import msgspec

from duely_gateway.proxy.upstream import NO_ANSWER, Upstream

_Answer = TypeVar("_Answer")


class Silent(Exception):
    def __init__(self, service: str, is_older_release: bool = False) -> None:
        super().__init__(f"the {service} service {'has not been upgraded' if is_older_release else 'is not answering'}")
        self.is_older_release = is_older_release


async def ask(service: Upstream, target: str, kind: type[_Answer], seconds: float = 10) -> _Answer:
    try:
        async with asyncio.timeout(seconds), await service.send("GET", target) as reply:
            if reply.status != 200:
                raise Silent(service.name, reply.status == 404)
            return msgspec.json.decode(await reply.read(), type=kind)
    except (*NO_ANSWER, msgspec.DecodeError):
        raise Silent(service.name) from None
