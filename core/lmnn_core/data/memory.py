"""Refuses work that the free memory can't hold. Linux would grant the memory, and later kill the program."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from lmnn_core.utils.errors import InputError

_NEGLIGIBLE_BYTES = 2**27


def check_memory(work: str, cells: float, way_out: str) -> None:
    """`cells` is a low estimate of the numbers that `work` holds at once, beyond those held already."""
    if (needed := 8 * cells) > _NEGLIGIBLE_BYTES and needed > (free := free_bytes()):
        sizes = f"about {needed / 2**30:.1f} GB of memory, and {free / 2**30:.1f} GB is free"
        raise InputError(f"{work} needs {sizes}. {way_out}")


def free_bytes() -> float:
    """Infinite where the system does not tell, as on Windows, whose allocations fail in good time."""
    return max(min(_bounds(), default=float("inf")), 0)


def _bounds() -> Iterator[float]:
    if sys.platform == "darwin":  # which swaps as it needs
        yield 2 * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if sys.platform == "linux":
        import resource

        with suppress(OSError, KeyError, ValueError):
            system, own = _sizes("/proc/meminfo"), _sizes("/proc/self/status")
            yield system["MemAvailable"] + system["SwapFree"]
            if (cap := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
                yield cap - own["VmSize"]
            # A container's limit, which is the word "max" where there is none.
            yield int(Path("/sys/fs/cgroup/memory.max").read_bytes()) - own["RssAnon"] + system["SwapFree"]


def _sizes(path: str) -> dict[str, int]:
    lines = re.findall(rb"(\w+):\s+(\d+) kB", Path(path).read_bytes())
    return {name.decode(): 1024 * int(size) for name, size in lines}
