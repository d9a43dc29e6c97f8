"""Tune the C allocator of a process that runs only textsim."""

import ctypes
import platform

_M_MMAP_THRESHOLD = -3  # from glibc's malloc.h
_LARGE_BYTES = 1 << 20


def return_freed_arrays() -> None:
    """From now on, give the memory of a large array back to the system when it is freed.

    glibc would keep it for the thread that freed it, so that each stage of a job adds to the peak of the one before.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, _LARGE_BYTES)
