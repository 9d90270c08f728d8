"""Settings of the interpreter and the allocator that suit a large index held for a long time."""

import gc
import platform

_M_ARENA_MAX = -8


def tune() -> None:
    # A sync makes millions of objects and hardly a cycle, yet the collector would keep rewalking them.
    gc.set_threshold(100_000)
    if platform.libc_ver()[0] == "glibc":
        import ctypes

        # Each of dozens of threads would keep an arena as large as the largest page that it ever read.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
