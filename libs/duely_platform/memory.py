"""Frees garbage by the memory that it takes. Python's collector counts objects, whatever their size.

An exception, its traceback and its frames are a cycle of a few objects, which may hold a body of megabytes.
"""

import asyncio
import ctypes
import gc
import os
import resource
import sys
import time
from functools import cache

_LOOK_SECONDS = 0.05
# A collection stops the process for tens of milliseconds, so they get rarer while its memory does not grow.
_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 5, 80
_LEAST_GROWTH = 32 * 1024 * 1024

# Only glibc has this, and only glibc needs it: it keeps what is freed below the top of its heap.
_trim = getattr(ctypes.CDLL(None), "malloc_trim", lambda _: 0)


async def collect_garbage() -> None:
    """Runs until it is cancelled. Start it once the process has loaded its code, which is then never looked at."""
    gc.freeze()
    wait = _FIRST_WAIT_SECONDS
    while True:
        kept, until = _resident_bytes(), time.monotonic() + wait
        # In proportion, so that a process which really needs more memory pays for few collections.
        limit = kept + max(_LEAST_GROWTH, kept // 4)
        while (is_level := _resident_bytes() < limit) and time.monotonic() < until:  # noqa: ASYNC110
            await asyncio.sleep(_LOOK_SECONDS)
        wait = min(2 * wait, _LONGEST_WAIT_SECONDS) if is_level else _FIRST_WAIT_SECONDS
        gc.collect()
        _trim(0)


def _resident_bytes() -> int:
    if sys.platform == "linux":
        return int(os.pread(_statm(), 100, 0).split()[1]) * resource.getpagesize()
    # macOS tells only the peak, which also rises when garbage piles up.
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


@cache
def _statm() -> int:
    """Kept open, so that a look cannot fail when sockets have taken every descriptor."""
    return os.open("/proc/self/statm", os.O_RDONLY)
