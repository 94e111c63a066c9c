"""How loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

from lmnn_core.geometry.compute.kernel_cache import KernelCache

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compiled once and kept on disk. It releases the GIL, so `Threads` can run it on every core."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError, OSError):  # no folder can be written, so each launch compiles
        compiled._cache = KernelCache(function)
    return cast(_Function, compiled)


def inlined(function: _Function) -> _Function:
    """A piece of a kernel's inner loop."""
    return cast(_Function, numba.njit(inline="always", error_model="numpy")(function))
