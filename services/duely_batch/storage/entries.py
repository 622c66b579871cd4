"""What the store says of one object."""

import os
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any


@dataclass(frozen=True)
class Entry:
    key: str
    size: int
    # Differs after any write, even a write that changed nothing.
    version: str
    written_at: datetime | None = field(default=None, compare=False)


def entry_of_file(key: str, status: os.stat_result) -> Entry:
    # A partner can give its file any time.
    written_at = datetime.fromtimestamp(min(max(status.st_mtime, 0), time.time()), UTC)
    return Entry(key, status.st_size, f"{status.st_ino}-{status.st_mtime_ns}-{status.st_size}", written_at)


def entry_of_object(meta: Any) -> Entry:
    # A listing and a HEAD differ in the tag's quotes and in the time's precision.
    tag = (meta["e_tag"] or "").strip('"')
    written_at = meta["last_modified"]
    return Entry(meta["path"], meta["size"], f"{tag}-{int(written_at.timestamp())}-{meta['size']}", written_at)
