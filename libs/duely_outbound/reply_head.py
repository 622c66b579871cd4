"""A reply's status line and headers: their limits, and the status of a reply whose headers cannot be read."""

import re
from time import monotonic
from typing import Any

from aiohttp.client_proto import ResponseHandler
from aiohttp.http_exceptions import HttpProcessingError

LONGEST_HEADER = 64 * 1024
MOST_HEADERS = 1000
# The two above would allow 64 MB for each call in flight.
_LARGEST_HEAD = 1024 * 1024
_FINAL_STATUS = re.compile(rb"HTTP/1\.[01] ([2-5][0-9][0-9])[ \r\n]")
_STATUS_BYTES = len(b"HTTP/1.1 200 ")


class HeadReader(ResponseHandler):
    """aiohttp's parser gives no status until it has accepted every header, so this keeps the reply's first bytes."""

    asked_at: float | None = None
    _start = b""
    _head_bytes: int | None = None  # None once the headers have ended

    def expect_reply(self) -> None:
        self.asked_at, self._start, self._head_bytes = monotonic(), b"", 0
        self.set_response_params(
            read_until_eof=True,
            auto_decompress=False,
            max_line_size=LONGEST_HEADER,
            max_field_size=LONGEST_HEADER,
            max_headers=MOST_HEADERS,
        )

    @property
    def status(self) -> int | None:
        found = _FINAL_STATUS.match(self._start)
        return int(found[1]) if found else None

    def data_received(self, data: bytes) -> None:
        self._start += data[: _STATUS_BYTES - len(self._start)]
        super().data_received(data)
        if self._head_bytes is not None:
            self._head_bytes += len(data)
            if self._head_bytes > _LARGEST_HEAD and self.transport:
                self.transport.close()
                self.set_exception(HttpProcessingError())

    def feed_data(self, data: Any, size: int = 0) -> None:
        if data[0].code >= 200:
            self._head_bytes = None
        super().feed_data(data, size)
