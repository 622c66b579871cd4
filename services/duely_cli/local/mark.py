"""The mark: a file among Postgres's own that says which file it is, so that a copy of it gives itself away.

A copy has a new time of birth. A copy over the top of the old files keeps theirs, but brings the words of an earlier
mark, and each mark is a new file. A rename, a new owner or mode, and a reboot change nothing that is compared.
"""

import ctypes
import os
import struct
import sys
from pathlib import Path

import msgspec

from duely_cli.local.private_files import replacing
from duely_platform.recovery.findings import MESSAGES

NAME = "duely.mark"
_AT_EMPTY_PATH = 0x1000
_STATX_BTIME = 0x800
_STATX_BYTES, _BTIME_OFFSET = 256, 80


class _Mark(msgspec.Struct):
    inode: int | None = None
    born: int | None = None
    # Why the data is known to have gone back, whichever file this is.
    confession: str | None = None


def renew(cluster: Path) -> None:
    with replacing(cluster / NAME) as file:
        file.write(msgspec.json.encode(_Mark(*_identity(file.fileno()))))
        # pg_basebackup, which runs as the owner of the cluster, refuses a file that it cannot read.
        os.fchmod(file.fileno(), 0o644)


def confess(cluster: Path, confession: str) -> None:
    """Has the next start on this cluster held, with this sentence."""
    with replacing(cluster / NAME) as file:
        file.write(msgspec.json.encode(_Mark(confession=confession)))


def find_copy(cluster: Path) -> str | None:
    """The sentence for the operator. A cluster with no mark is new, or of a release that wrote none."""
    try:
        with (cluster / NAME).open("rb") as file:
            mark, (inode, born) = msgspec.json.decode(file.read(), type=_Mark), _identity(file.fileno())
    except FileNotFoundError:
        return None
    except msgspec.DecodeError:
        return MESSAGES["copied"]
    return None if _is_same(mark, inode, born) else mark.confession or MESSAGES["copied"]


def _is_same(mark: _Mark, inode: int, born: int | None) -> bool:
    if mark.born is None or born is None:
        return mark.inode == inode
    # Shared folders number their files anew at each mount, and on Linux nothing can set a time of birth.
    # Elsewhere a copy can keep it.
    return mark.born == born and (sys.platform == "linux" or mark.inode == inode)


def _identity(file: int) -> tuple[int, int | None]:
    """The inode, and the time of birth in nanoseconds where the file system keeps one."""
    status = os.fstat(file)
    if born := getattr(status, "st_birthtime", None):
        return status.st_ino, int(born * 1e9)
    # Python does not give it on Linux.
    statx, reply = getattr(ctypes.CDLL(None), "statx", None), ctypes.create_string_buffer(_STATX_BYTES)
    if statx and statx(file, b"", _AT_EMPTY_PATH, _STATX_BTIME, reply) == 0:
        (given,), (seconds, nanoseconds) = (
            struct.unpack_from("I", reply),
            struct.unpack_from("qI", reply, _BTIME_OFFSET),
        )
        if given & _STATX_BTIME and seconds:
            return status.st_ino, seconds * 10**9 + nanoseconds
    return status.st_ino, None
