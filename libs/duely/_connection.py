"""Sends the client's requests, and repeats only those that cannot take effect twice."""

import json
import os
import random
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date
from decimal import Decimal, InvalidOperation
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote
from uuid import uuid4

import httpx
import msgspec

from duely._waits import Waits
from duely.errors import NOTHING_CHANGED, ApiError, DuelyError, Unreachable
from duely.exact_json import encode
from duely.results import Caution

_FIRST_DELAY = 0.2
_LONGEST_DELAY = 30
_NEVER_LEFT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)
_HEADER_VALUE = re.compile(r"[!-~]([ -~]{0,253}[!-~])?")


def route(*parts: object) -> str:
    """The path of these parts, none of which can reach another route."""
    texts = [_text(part) for part in parts]
    for text in texts:
        # Encoding is not enough for these: a proxy may decode a path and then resolve it.
        if text in ("", ".", "..") or "/" in text:
            raise DuelyError(f"{text!r} is not a name, an id or a time")
    return "/v1/" + "/".join(quote(text, safe="") for text in texts)


def key_or_new(key: str | None) -> str:
    if key is not None and not _HEADER_VALUE.fullmatch(key):
        raise DuelyError("idempotency_key: must be 1 to 255 printable ASCII characters, with no space at either end")
    return key or str(uuid4())


def with_from(where: Mapping[str, object]) -> dict[str, object]:
    """`from` is a keyword, so the methods call it `since`."""
    return {"from" if name == "since" else name: value for name, value in where.items()}


def _text(value: object) -> str:
    return value.isoformat() if isinstance(value, date) else str(value)


def _parameters(query: Mapping[str, object]) -> dict[str, list[str]]:
    """Several values repeat the parameter."""
    parameters = {}
    for name, value in query.items():
        if isinstance(value, Mapping):
            if colon := [key for key in value if ":" in key]:
                raise DuelyError(f"{name}: the key {colon[0]!r} may not hold a colon")
            value = [f"{key}:{text}" for key, text in value.items()]
        if value is not None:
            values = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
            parameters[name] = [_text(one) for one in values]
            if not parameters[name]:
                raise DuelyError(f"{name}: is empty, which would match everything; leave it out if you mean that")
    return parameters


def _encoded(body: object) -> bytes:
    try:
        # Only a test: `encode` would send an amount that is NaN as null.
        json.dumps(body, allow_nan=False, skipkeys=True, default=str)
    except (ValueError, RecursionError) as error:
        raise DuelyError(f"the request holds NaN or infinity, or is nested too deeply: {error}") from None
    return encode(body)


def _number(text: str) -> Decimal | msgspec.Raw:
    try:
        return Decimal(text)
    except InvalidOperation:
        # An exponent past Decimal's range, in one payload, must not make a whole list unreadable.
        return msgspec.Raw(text)


_decode = msgspec.json.Decoder(float_hook=_number).decode


def _json(reply: httpx.Response) -> Any:
    return None if reply.status_code == 204 else _decode(reply.read())


class Connection:
    def __init__(self, waits: Waits, retries: int) -> None:
        self.waits = waits
        self._retries = retries

    def get(self, path: str, query: Mapping[str, object] | None = None) -> Any:
        return self.send("GET", path, query=query, only_reads=True)

    def pages(self, path: str, query: Mapping[str, object] | None = None) -> Iterator[Any]:
        # A small first page, for those who want only the newest few.
        position: dict[str, object] = {"limit": 100}
        # Once, since a generator would be empty by the second page.
        filters = _parameters(query or {})
        while True:
            page = self.get(path, {**filters, **position})
            yield from page["items"]
            if not page["next_cursor"]:
                return
            position = {"limit": 1000, "cursor": page["next_cursor"]}

    def download(self, path: str, query: Mapping[str, object], to: str | os.PathLike[str]) -> Path:
        """The file `to` is replaced only once the whole reply has come."""
        on_disk = self.waits.on_disk
        target = on_disk(partial(_replaceable, to))
        partial_file = target.parent / f".duely-{uuid4().hex}.part"

        def save(reply: httpx.Response) -> None:
            file = on_disk(lambda: partial_file.open("wb"))
            try:
                on_disk(partial(_keep_mode, target, partial_file))
                for block in reply.iter_bytes():
                    on_disk(partial(file.write, block))
            finally:
                on_disk(file.close)

        try:
            self.send("GET", path, query=query, only_reads=True, read=save)
            on_disk(partial(partial_file.replace, target))
        finally:
            on_disk(partial(partial_file.unlink, missing_ok=True))
        return Path(to)

    def create(self, path: str, body: object, key: str | None) -> Any:
        """Only for routes that honour `Idempotency-Key`: any other would ignore it, and act again."""
        return self.send("POST", path, body, key=key_or_new(key))

    def edit(self, path: str, changes: object, if_match: str | None) -> Any:
        """Never repeated while in doubt, even with `if_match`: the repeat of an edit that was made would be a 412."""
        if if_match is not None and not _HEADER_VALUE.fullmatch(if_match):
            raise DuelyError("if_match: must be the `etag` of what you read")
        return self.send("PATCH", path, changes, if_match=if_match)

    def dry_run(self, kind: str, id: object, fields: object, assume_job: bool = False) -> dict[str, Any]:
        method, path = ("POST", route(kind)) if id is None else ("PATCH", route(kind, id))
        query = {"dry_run": "true", "assume_job": "true" if assume_job else None}
        return dict(self.send(method, path, fields, query=query, only_reads=True))

    def send(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        query: Mapping[str, object] | None = None,
        key: str | None = None,
        if_match: str | None = None,
        only_reads: bool = False,
        safe_to_repeat: bool = False,
        upload: tuple[int, Callable[[], Iterable[bytes]]] | None = None,
        read: Callable[[httpx.Response], Any] = _json,
    ) -> Any:
        """`upload` is a size, and a function that gives the content from its start. `read` is called for each try."""
        params = _parameters(query or {})
        headers = {name: value for name, value in (("Idempotency-Key", key), ("If-Match", if_match)) if value}
        content = None
        if upload:
            headers["Content-Length"] = str(upload[0])
        elif body is not None:
            headers["Content-Type"], content = "application/json", _encoded(body)
        in_doubt, retries, backoff = False, self._retries, _FIRST_DELAY
        while True:
            delay = backoff * random.uniform(0.5, 1)
            error: DuelyError
            try:
                stream = upload[1]() if upload else content
                with self.waits.stream(method, path, params=params, headers=headers, content=stream) as reply:
                    if reply.is_success:
                        return read(reply)
                    error = _refusal(reply)
                may_have_acted = reply.is_server_error and error.type != NOTHING_CHANGED
                may_pass = reply.is_server_error or reply.status_code == 429
                if (asked := reply.headers.get("Retry-After", "")).isdecimal():
                    delay = max(delay, int(asked))
            except DuelyError as unsent:  # from `upload`
                error, may_have_acted, may_pass = unsent, False, False
            except (httpx.RequestError, msgspec.DecodeError) as fault:
                cause = "its reply is not JSON" if isinstance(fault, msgspec.DecodeError) else str(fault)
                error = Unreachable(f"no answer from Duely at {self.waits.url}: {cause or type(fault).__name__}")
                error.__cause__ = fault
                may_have_acted, may_pass = not isinstance(fault, _NEVER_LEFT), True
            # A later refusal says nothing about an earlier try.
            in_doubt |= may_have_acted and not only_reads
            if not may_pass or (in_doubt and not (key or safe_to_repeat)) or retries <= 0 or delay > _LONGEST_DELAY:
                error.outcome_unknown, error.idempotency_key, error.safe_to_repeat = in_doubt, key, safe_to_repeat
                raise error
            self.waits.sleep(delay)
            retries, backoff = retries - 1, min(backoff * 2, _LONGEST_DELAY)


def _replaceable(to: str | os.PathLike[str]) -> Path:
    # A link stays a link.
    target = Path(os.path.realpath(to))
    if target.exists() and not target.is_file():
        raise DuelyError(f"{to} is not a file, so the download cannot replace it")
    return target


def _keep_mode(old: Path, new: Path) -> None:
    """A private file stays private."""
    if old.exists():
        shutil.copymode(old, new)


class _Problem(msgspec.Struct):
    detail: str
    type: str = "about:blank"
    warnings: list[Caution] = []


def _refusal(reply: httpx.Response) -> ApiError:
    try:
        problem = msgspec.json.decode(reply.read(), type=_Problem)
    except (ValueError, msgspec.DecodeError):
        problem = _Problem(f"{reply.reason_phrase or 'an error'}, from a server that is not Duely")
    return ApiError(
        reply.status_code, problem.detail, reply.headers.get("X-Request-Id"), problem.type, problem.warnings
    )


class Resource:
    def __init__(self, connection: Connection) -> None:
        self._api = connection
