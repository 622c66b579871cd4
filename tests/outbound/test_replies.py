"""What is sent and read on the wire."""

import asyncio
import gzip
import socket
import zlib
from contextlib import suppress

import pytest

from duely_outbound.client import Client
from duely_outbound.guard import Guard
from tests.outbound.test_client import closing, post

BODY = b'{"success": false}'
GZIP = gzip.compress(BODY)
LIMIT = 256 * 1024


@pytest.fixture
async def client():
    async with closing(Client(Guard(["127.0.0.1"]))) as client:
        yield client


def answering(receiver, body, headers, status=200):
    return receiver.url("/", lambda call: call.reply(status, body, headers))


async def test_a_reply_that_is_compressed_unasked_is_unpacked(client, receiver):
    for coding, packed, plain in [
        ("gzip", GZIP, BODY),
        ("X-GZIP", GZIP, BODY),
        ("gzip", gzip.compress(BODY[:5]) + gzip.compress(BODY[5:]), BODY),
        ("deflate", zlib.compress(BODY), BODY),
        ("deflate", zlib.compress(BODY, wbits=-15), BODY),
        ("deflate, gzip", gzip.compress(zlib.compress(BODY)), BODY),
        ("UTF-8", BODY, BODY),
        ("gzip", b"", b""),
        ("gzip", gzip.compress(b" " * LIMIT), b" " * LIMIT),
        ("deflate", zlib.compress(b" " * LIMIT), b" " * LIMIT),
    ]:
        reply = await post(client, answering(receiver, packed, {"Content-Encoding": coding}))
        assert (reply.status, reply.error, reply.body) == (200, None, plain), coding


async def test_a_reply_that_cannot_be_unpacked_keeps_its_status(client, receiver):
    for coding, packed, error in [
        ("gzip", BODY, "not valid gzip"),
        ("gzip", GZIP[:-9], "not valid gzip"),
        ("deflate", zlib.compress(BODY)[:-5], "not valid deflate"),
        ("br", b"\x0b\x00\x80x\x03", "compressed as 'br'"),
        ("gzip,gzip,gzip,gzip", GZIP, "more than 3 times"),
        ("gzip", gzip.compress(b" " * (LIMIT + 1)), "larger than 256 KiB"),
        ("deflate", zlib.compress(b" " * 40 * LIMIT), "larger than 256 KiB"),
    ]:
        reply = await post(client, answering(receiver, packed, {"Content-Encoding": coding}, 201))
        assert (reply.status, reply.body) == (201, b""), coding
        assert error in reply.error


async def test_large_headers_and_many_are_read(client, receiver):
    for headers in ({"X": "x" * 11_000}, {"X": "x" * 65_000}, *({f"X-{n}": n for n in range(m)} for m in (140, 990))):
        reply = await post(client, answering(receiver, BODY, headers))
        assert (reply.status, reply.error, reply.body) == (200, None, BODY)


async def test_a_reply_whose_headers_cannot_be_read_keeps_its_status(client, receiver):
    for headers in (
        {"X": "x" * 66_000},
        {f"X-{n}": n for n in range(1001)},
        {f"X-{n}": "x" * 60_000 for n in range(40)},
        {"Content-Length": "many"},
    ):
        for status in (200, 402):
            reply = await post(client, answering(receiver, BODY, headers, status))
            assert (reply.status, reply.body) == (status, b"")
            assert "headers are too large, or not valid HTTP" in reply.error


@pytest.mark.parametrize("start", [b"220 mail", b"HTTP/1.1 2000 OK", b"HTTP/1.1 103 Hints\r\n\r\nHTTP/1.1"])
async def test_a_reply_with_no_final_status_line_has_no_status(client, receiver, start):
    reply = await post(client, receiver.url("/", lambda call: call.wfile.write(start + b"\r\n\r\n")))
    assert (reply.sent, reply.status, reply.error) == (True, None, "the reply was not valid HTTP")


async def test_a_urls_path_and_query_are_sent_as_given(client, receiver):
    same = ["/a%3Ab?sig=k9%2Fx", "/%7e%2f/../b/./?a=%2b+%3d&b=[1]&c=?/", "/a//b;c=@:?", "/@shop.test/"]
    changed = {
        "": "/",
        "?a=1": "/?a=1",
        "#/a": "/",
        "/a?b#c": "/a?b",
        "/a b/é%2F?q=ü x&r=5%&s={|}": "/a%20b/%C3%A9%2F?q=%C3%BC%20x&r=5%25&s=%7B%7C%7D",
    }
    for given, sent in ({target: target for target in same} | changed).items():
        assert (await post(client, receiver.url(given))).status == 200
        assert receiver.calls[-1].path == sent
        assert receiver.calls[-1].headers["Host"] == f"127.0.0.1:{receiver.server_port}"


async def test_an_interim_reply_is_passed_over(client, receiver):
    both = b"HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 201 OK\r\nContent-Length: 2\r\n\r\n{}"
    reply = await post(client, receiver.url("/", lambda call: call.wfile.write(both)))
    assert (reply.status, reply.body, reply.error) == (201, b"{}", None)


async def test_of_two_headers_that_differ_in_case_the_last_is_sent(client, receiver):
    given = {"X-Key": "a", "x-key": "b", "user-agent": "shop"}
    await client.post(receiver.url("/"), b"{}", given, asyncio.get_running_loop().time() + 20)
    assert [receiver.calls[0].headers.get_all(name) for name in ("X-Key", "User-Agent")] == [["b"], ["shop"]]


async def test_a_header_with_a_line_break_is_not_sent(client, receiver):
    reply = await client.post(receiver.url("/"), b"{}", {"X": "a\r\nY: b"}, asyncio.get_running_loop().time() + 20)
    assert (reply.sent, reply.status, receiver.calls) == (False, None, [])


async def test_a_request_is_written_no_further_after_its_deadline(client):
    loop, body, received = asyncio.get_running_loop(), b" " * 64 * 2**20, 0
    with socket.create_server(("127.0.0.1", 0)) as slow:
        reply = await client.post(f"http://127.0.0.1:{slow.getsockname()[1]}/", body, {}, loop.time() + 1)
        with slow.accept()[0] as late, suppress(ConnectionResetError):
            late.setblocking(False)
            while chunk := await loop.sock_recv(late, 2**20):
                received += len(chunk)
    assert (reply.sent, reply.error) == (True, "timed out waiting for the reply")
    assert 0 < received < len(body)
