"""Files that only their owner may read, and that appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from duely_cli.local.launcher import descriptor


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yields a new file, which is on disk and has taken the place of `path` when the block ends."""
    draft = path.with_name(f".{path.name}.new")
    draft.unlink(missing_ok=True)
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    flush(path.parent)


def flush(folder: Path) -> None:
    with descriptor(folder) as number:
        os.fsync(number)
