"""How loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compiled once and kept on disk. It releases the GIL, so `Threads` can run it on every core."""
    return cast(_Function, numba.njit(nogil=True, cache=True, error_model="numpy")(function))


def inlined(function: _Function) -> _Function:
    """A piece of a kernel's inner loop."""
    return cast(_Function, numba.njit(inline="always", error_model="numpy")(function))
