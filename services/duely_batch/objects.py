"""The object store, a folder or an S3 bucket, and the keys that Duely gives its own objects there."""

import asyncio
import io
import logging
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote, urlsplit
from uuid import UUID, uuid4

import obstore
from obstore.exceptions import GenericError
from obstore.store import LocalStore, S3Store

from duely_chassis.loops import describe
from duely_chassis.settings import SettingsError

log = logging.getLogger(__name__)

_BLOCK = 1024 * 1024


def upload_key(partner_id: UUID, batch_id: UUID) -> str:
    """Outside `input/`, which partners write themselves."""
    return f"uploads/{partner_id}/{batch_id}"


def new_summary_key(partner_id: UUID, batch_id: UUID) -> str:
    """Never used before, so a gather that lost its lease cannot write over a summary that was published."""
    return f"summaries/{partner_id}/{batch_id}/{uuid4()}.json"


class Objects:
    """A store that cannot be reached raises OSError, which is waited out. A missing object raises LookupError."""

    def __init__(self, url: str) -> None:
        self._folder = Path(unquote(urlsplit(url).path)) if url.startswith("file:") else None
        try:
            self._store = LocalStore(self._folder, mkdir=True) if self._folder else S3Store.from_url(url)
        except (OSError, GenericError) as error:
            raise SettingsError(f"DUELY_OBJECT_STORE: cannot be opened: {str(error).splitlines()[0]}") from None

    async def write(self, key: str, content: AsyncIterator[bytes]) -> None:
        """The object appears whole or not at all, and is durable on return."""
        with _plain_errors():
            await obstore.put_async(self._store, key, content, max_concurrency=2)
        if self._folder:
            await asyncio.to_thread(_flush_to_disk, self._folder, key)

    def open(self, key: str) -> BinaryIO:
        """Blocks, as does reading the file: call both in a thread."""
        with _plain_errors():
            return io.BufferedReader(_File(obstore.open_reader(self._store, key, buffer_size=_BLOCK)), _BLOCK)

    async def stream(self, key: str) -> tuple[int, AsyncIterator[bytes]]:
        """The size and the content. Each block is a request of its own, so a slow reader meets no timeout."""
        with _plain_errors():
            size = (await obstore.head_async(self._store, key))["size"]

        async def blocks() -> AsyncIterator[bytes]:
            for start in range(0, size, _BLOCK):
                yield bytes(await obstore.get_range_async(self._store, key, start=start, end=min(start + _BLOCK, size)))

        return size, blocks()

    async def discard(self, key: str) -> None:
        """For an object that nothing refers to, so a failure costs only space."""
        try:
            await obstore.delete_async(self._store, key)
        except Exception as error:
            log.warning("%s could not be removed: %s", key, describe(error))


class _File(io.RawIOBase):
    def __init__(self, reader: Any) -> None:
        self._reader = reader

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _plain_errors():
            block = bytes(self._reader.read(len(buffer)))
        buffer[: len(block)] = block
        return len(block)


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise LookupError(str(error).splitlines()[0]) from error
    except GenericError as error:
        raise OSError(str(error).splitlines()[0]) from error


def _flush_to_disk(folder: Path, key: str) -> None:
    """obstore does not, and a power cut must not lose a file that the database refers to."""
    for path in (Path(key), *Path(key).parents):
        descriptor = os.open(folder / path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
