"""The object store: a folder or an S3 bucket."""

import asyncio
import io
import logging
import os
import re
import stat
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, BinaryIO
from urllib.parse import unquote, urlsplit

import obstore
from obstore.exceptions import GenericError
from obstore.store import LocalStore, S3Store

from duely_batch.formats import Unreadable
from duely_batch.storage.entries import Entry, entry_of_file, entry_of_object
from duely_batch.storage.listing import BucketListing, FolderListing
from duely_batch.storage.store_errors import plain_errors
from duely_platform.error_text import describe
from duely_platform.http.routing import provided
from duely_platform.settings import SettingsError

log = logging.getLogger(__name__)

_BLOCK = 1024 * 1024
_CHANGED = "the file was changed or removed while it was being read"
_has_control = re.compile(r"[\x00-\x1f\x7f]").search
_is_staging = re.compile(r"(?:^|/)[^/#]*#[0-9]+\Z").search


class Objects:
    """A missing object raises LookupError.

    A store that cannot be reached, refuses our credentials or has lost its bucket raises OSError, which is waited out.
    """

    def __init__(self, url: str) -> None:
        self.folder = Path(unquote(urlsplit(url).path)) if url.startswith("file:") else None
        self._store: LocalStore | S3Store
        self.listing: FolderListing | BucketListing
        try:
            if self.folder:
                self._store, self.listing = LocalStore(self.folder, mkdir=True), FolderListing(self.folder)
                # The folder may be new. One above it that we may not open is not of our making.
                with suppress(PermissionError):
                    _flush_to_disk(Path("/"), str(self.folder.resolve().relative_to("/")))
            else:
                # Objects are removed one at a time anyway, and some stores lack the bulk request.
                self._store = S3Store.from_url(url, disable_bulk_delete=True)
                self.listing = BucketListing(self._store)
        except (OSError, GenericError) as error:
            raise SettingsError(f"DUELY_OBJECT_STORE: cannot be opened: {str(error).splitlines()[0]}") from None

    async def write(self, key: str, content: AsyncIterator[bytes]) -> None:
        """The object appears whole or not at all, and is durable on return."""
        with plain_errors(missing=OSError):
            await obstore.put_async(self._store, key, content, max_concurrency=2)
        if self.folder:
            await asyncio.to_thread(_flush_to_disk, self.folder, key)

    def open(self, key: str, version: str | None = None) -> BinaryIO:
        """Blocks, as does reading the file: call both in a thread.

        With `version`, the file raises `Unreadable` at its start or its end if the object no longer has that version.
        """

        def check() -> None:
            if version and ((entry := self.find(key)) is None or entry.version != version):
                raise Unreadable(_CHANGED)

        check()
        try:
            with plain_errors():
                reader = obstore.open_reader(self._store, key, buffer_size=_BLOCK)
        except LookupError:
            self._check_store_exists(key)
            raise
        return io.BufferedReader(_File(reader, check), _BLOCK)

    def _check_store_exists(self, key: str) -> None:
        """Blocks. A read's 404 does not say whether the object is missing or the bucket, and a listing's does."""
        if self.folder:
            self.folder.stat()
        else:
            with plain_errors(missing=OSError):
                obstore.list(self._store, key).collect()

    def find(self, key: str) -> Entry | None:
        """Blocks. In a folder only a plain file counts, since a link could lead to another partner's."""
        with suppress(LookupError, NotADirectoryError), plain_errors():
            if not self.folder:
                return entry_of_object(obstore.head(self._store, key)) if self.can_address(key) else None
            path = self.folder / key
            status = path.lstat()
            if stat.S_ISREG(status.st_mode) and path.resolve() == self.folder.resolve() / key:
                return entry_of_file(key, status)
        return None

    async def has(self, key: str) -> bool:
        """An OSError if the whole bucket is missing, which says nothing of the object."""
        if await asyncio.to_thread(self.find, key):
            return True
        await asyncio.to_thread(self._check_store_exists, key)
        return False

    def can_address(self, key: str) -> bool:
        """obstore takes no control character, and in a folder it keeps names such as `a#1` for unfinished writes."""
        return not (_has_control(key) or (self.folder and _is_staging(key)))

    async def move(self, source: str, key: str) -> None:
        """Replaces `key` in one step."""
        with plain_errors():
            await obstore.rename_async(self._store, source, key)
        if self.folder:
            await asyncio.to_thread(_flush_to_disk, self.folder, key)

    async def clear(self, prefix: str) -> None:
        async for found in self.listing.whole(prefix.rstrip("/")):
            for entry in found.entries:
                await self.remove(entry.key)

    async def remove(self, key: str) -> None:
        if self.folder:
            (self.folder / key).unlink(missing_ok=True)
        else:
            with suppress(LookupError), plain_errors():
                await obstore.delete_async(self._store, key)

    async def stream(self, key: str) -> tuple[int, AsyncIterator[bytes]]:
        """The size and the content. Each block is a request of its own, so a slow reader meets no timeout."""
        try:
            with plain_errors():
                size = (await obstore.head_async(self._store, key))["size"]
        except LookupError:
            await asyncio.to_thread(self._check_store_exists, key)
            raise

        async def blocks() -> AsyncIterator[bytes]:
            for start in range(0, size, _BLOCK):
                with plain_errors():
                    block = await obstore.get_range_async(self._store, key, start=start, end=min(start + _BLOCK, size))
                yield bytes(block)

        return size, blocks()

    async def discard(self, key: str) -> None:
        """For an object that nothing refers to, so a failure to remove it costs only space."""
        try:
            await self.remove(key)
        except Exception as error:
            log.warning("%s could not be removed: %s", key, describe(error))


Store = Annotated[Objects, provided(Objects)]


class _File(io.RawIOBase):
    def __init__(self, reader: Any, at_end: Callable[[], None]) -> None:
        self._reader = reader
        self._at_end = at_end

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        with plain_errors():
            return int(self._reader.seek(offset, whence))

    def readinto(self, buffer: Any) -> int:
        with plain_errors():
            block = bytes(self._reader.read(len(buffer)))
        if not block:
            self._at_end()
        buffer[: len(block)] = block
        return len(block)


def _flush_to_disk(folder: Path, key: str) -> None:
    """obstore does not, and a power cut must not lose a file that the database refers to."""
    for path in (Path(key), *Path(key).parents):
        descriptor = os.open(folder / path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
