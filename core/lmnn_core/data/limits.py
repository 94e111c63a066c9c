"""The largest data that is opened: the fixed limits of docs/data.md, and the free memory."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from lmnn_core.utils.errors import InputError

MAX_ROWS = 5_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 250_000_000
MAX_SPARSE_CELLS = 100_000_000  # a small file can have this many, and a fit holds several copies
MAX_PICTURES = 100_000
MAX_CLASSES = 10_000
MAX_FITTED_FEATURES = 4_000  # a fit holds matrices of features × features
MAX_BYTES = 2 * 2**30  # unpacked

_NEGLIGIBLE_BYTES = 2**27


def check_size(name: str, rows: int, columns: int, column_word: str = "columns") -> None:
    for count, limit, what in ((rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, column_word)):
        if count > limit:
            raise InputError(f"{name} has at least {count:,} {what}, and the limit is {limit:,}.")
    check_cells(name, rows * columns, column_word)


def check_bytes(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_BYTES / 2**30:g} GB, once unpacked.")


def check_cells(name: str, cells: int, column_word: str = "columns") -> None:
    if cells > MAX_CELLS:
        raise InputError(
            f"{name} has {cells:,} cells (rows × {column_word}), and the limit is {MAX_CELLS:,}."
        )


def check_sparse_cells(name: str, rows: int, features: int) -> None:
    if rows * features > MAX_SPARSE_CELLS:
        raise InputError(
            f"{name} has {rows:,} rows and {features:,} features in use. A fit spells out the zeros, "
            f"which would take {8 * rows * features / 2**30:.1f} GB for each of several copies, and the "
            f"limit is {MAX_SPARSE_CELLS:,} cells. Keep fewer rows, or first reduce the features, as by SVD."
        )


def check_memory(work: str, cells: float, way_out: str) -> None:
    """Refuses work that needs `cells` more numbers than fit. Linux would grant them, and kill later."""
    if (needed := 8 * cells) > _NEGLIGIBLE_BYTES and needed > (free := free_bytes()):
        sizes = f"about {needed / 2**30:.1f} GB of memory, and {free / 2**30:.1f} GB is free"
        raise InputError(f"{work} needs {sizes}. {way_out}")


def free_bytes() -> float:
    """The free memory, or infinity where allocations fail in good time, as on Windows."""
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
