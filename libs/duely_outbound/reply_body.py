"""A reply's body, within the size limit, and unpacked if it was compressed although Duely asks that it is not."""

import gzip
import io
import zlib

from aiohttp import StreamReader
from multidict import CIMultiDictProxy

from duely_platform.json_text import LARGEST

# Servers also put a character set, or a word for "nothing", in this header.
_PLAIN = {"", "identity", "chunked", "none", "binary", "7bit", "8bit", "utf-8", "utf8", "iso-8859-1"}
_MOST_CODINGS = 3


class Unreadable(Exception):
    """Why the body is not whole."""


async def read_body(headers: CIMultiDictProxy[str], content: StreamReader) -> bytes:
    received = bytearray()
    while chunk := await content.readany():
        received += chunk
        _check_size(received)
    if not (body := bytes(received)):
        return body
    lines = [line for name in ("Content-Encoding", "Transfer-Encoding") for line in headers.getall(name, ())]
    codings = [coding for part in ",".join(lines).lower().split(",") if (coding := part.strip()) not in _PLAIN]
    if len(codings) > _MOST_CODINGS:
        raise Unreadable(f"the reply is compressed more than {_MOST_CODINGS} times")
    for coding in reversed(codings):
        try:
            body = _unpack(body, coding)
        except (OSError, EOFError, zlib.error):
            raise Unreadable(f"the reply is not valid {coding}") from None
        _check_size(body)
    return body


def _check_size(body: bytes | bytearray) -> None:
    if len(body) > LARGEST:
        raise Unreadable("the reply is larger than 256 KiB")


def _unpack(body: bytes, coding: str) -> bytes:
    """Stops one byte past the limit. aiohttp's own unpacking takes a gzip that is cut short for a whole one."""
    if coding in ("gzip", "x-gzip"):
        return gzip.GzipFile(fileobj=io.BytesIO(body)).read(LARGEST + 1)
    if coding != "deflate":
        raise Unreadable(f"the reply is compressed as {coding[:20]!a}, and only gzip and deflate can be unpacked")
    # Some servers leave out the zlib header, whose first byte ends in 8.
    unpacker = zlib.decompressobj(zlib.MAX_WBITS if body and body[0] & 15 == 8 else -zlib.MAX_WBITS)
    unpacked = unpacker.decompress(body, LARGEST + 1)
    if not unpacker.eof and len(unpacked) <= LARGEST:
        raise EOFError
    return unpacked
