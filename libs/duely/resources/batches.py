"""`client.batches`. Files are streamed, both ways."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import BinaryIO, Literal, Unpack, cast

from duely._connection import Resource, key_or_new, route
from duely._polling import polls
from duely._waits import Waits
from duely.errors import DuelyError, StillRunning
from duely.inputs import AnyOf, Id, LabelFilter, UploadOptions
from duely.results import Batch, BatchState, CountedAs, Record, RecordState, Repeats

_BLOCK = 256 * 1024
_SUMMARY_FORMATS = {".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".xlsx": "xlsx"}


class Batches(Resource):
    def submit(
        self,
        path: str | os.PathLike[str],
        job: Id,
        *,
        labels: Mapping[str, str] | None = None,
        idempotency_key: str | None = None,
        on_progress: Callable[[int, int], object] | None = None,
        **options: Unpack[UploadOptions],
    ) -> Batch:
        """Upload a file. `on_progress(sent, size)` counts bytes, and starts again on a retry."""
        query = {**options, "job": job, "label": labels or None, "name": options.get("name") or Path(path).name}
        if (columns := options.get("columns")) is not None and not isinstance(columns, str):
            if any("," in name for name in columns):
                raise DuelyError("columns: a name may not hold a comma here; give it in the job's `files`")
            query["columns"] = ",".join(columns)
        if isinstance(total := options.get("expect_total"), Decimal):
            query["expect_total"] = f"{total:f}"
        waits = self._api.waits
        with waits.on_disk(partial(_open, path)) as file:
            opened = waits.on_disk(partial(os.fstat, file.fileno()))
            upload = opened.st_size, partial(_blocks, waits, file, opened, on_progress)
            key = key_or_new(idempotency_key)
            return cast(Batch, self._api.send("POST", route("batches"), query=query, key=key, upload=upload))

    def get(self, id: Id) -> Batch:
        return cast(Batch, self._api.get(route("batches", id)))

    def list(
        self, *, job: AnyOf[Id] = None, state: AnyOf[BatchState] = None, label: LabelFilter = None
    ) -> Iterator[Batch]:
        return self._api.pages(route("batches"), {"job": job, "state": state, "label": label})

    def wait(
        self,
        id: Id,
        timeout: float | None = None,
        on_progress: Callable[[Batch], object] | None = None,
        *,
        or_until: Collection[BatchState] = (),
    ) -> Batch:
        """The batch, once it is `done`, `failed`, `cancelled`, `held` or in a state of `or_until`.

        After `timeout` seconds, raises StillRunning.
        """
        for _ in polls(timeout, self._api.waits.sleep):
            batch = self.get(id)
            if on_progress:
                self._api.waits.call_back(on_progress, batch)
            if batch["state"] in ("done", "failed", "cancelled", "held", *or_until):
                return batch
        raise StillRunning(f"after {timeout:g} s the state of batch {id} is still {batch['state']}")

    def records(
        self,
        id: Id,
        *,
        state: AnyOf[RecordState] = None,
        index: AnyOf[int] = None,
        q: str | None = None,
        counted_as: AnyOf[CountedAs] = None,
    ) -> Iterator[Record]:
        """The records as they stand now, in input order. `q` is any part of any of a record's values."""
        query = {"state": state, "index": index, "q": q, "counted_as": counted_as}
        return self._api.pages(route("batches", id, "records"), query)

    def save_summary(
        self,
        id: Id,
        path: str | os.PathLike[str],
        *,
        format: Literal["json", "jsonl", "csv", "xlsx"] | None = None,
        state: AnyOf[RecordState] = None,
        delimiter: str | None = None,
    ) -> Path:
        """`path` is replaced only once the whole summary has come. Without `format` its suffix decides, else JSON."""
        chosen = format or _SUMMARY_FORMATS.get(Path(path).suffix.lower())
        query = {"format": chosen, "state": state, "delimiter": delimiter}
        return self._api.download(route("batches", id, "summary"), query, path)

    def approve(self, id: Id, *, accept: Sequence[str] = (), repeats: Repeats | None = None) -> Batch:
        """Let a held batch run. A 409, with `warnings`, until `accept` has each one's code. It is safe to repeat."""
        body = {"accept": accept, **({"repeats": repeats} if repeats else {})}
        return cast(Batch, self._api.send("POST", route("batches", id, "approve"), body))

    def redrive(self, id: Id, *, idempotency_key: str | None = None) -> Batch:
        """Run the failed records again, never those that need review or were reversed."""
        return cast(Batch, self._api.create(route("batches", id, "redrive"), None, idempotency_key))

    def cancel(self, id: Id) -> Batch:
        """Start no more records."""
        return cast(Batch, self._api.send("POST", route("batches", id, "cancel")))


def _open(path: str | os.PathLike[str]) -> BinaryIO:
    # Opening a named pipe would wait for its writer.
    if not Path(path).is_fifo():
        if (file := Path(path).open("rb")).seekable():  # noqa: SIM115
            return file
        file.close()
    raise DuelyError(f"{path} is a pipe, which could not be sent again on a retry: save it to a file")


def _blocks(
    waits: Waits, file: BinaryIO, opened: os.stat_result, on_progress: Callable[[int, int], object] | None
) -> Iterator[bytes]:
    for start in range(0, opened.st_size, _BLOCK):
        block = waits.on_disk(partial(_block_at, start, file, opened))
        yield block
        if on_progress:
            waits.call_back(on_progress, start + len(block), opened.st_size)


def _block_at(start: int, file: BinaryIO, opened: os.stat_result) -> bytes:
    file.seek(start)
    block = file.read(_BLOCK)
    # Before the block leaves: the first part of a table that is still being written would pass for all of it.
    now = os.fstat(file.fileno())
    if (now.st_size, now.st_mtime_ns) != (opened.st_size, opened.st_mtime_ns):
        raise DuelyError(f"{file.name} changed while it was being sent")
    return block
