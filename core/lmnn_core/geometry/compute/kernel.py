"""Loops are compiled by numba, and cached on disk."""

import hashlib
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile a function once and cache it. It releases the GIL, so `Threads` can run it on every core."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError, OSError):  # no folder can be written, so each launch compiles
        compiled._cache = KernelCache(function)
    return cast(_Function, compiled)


def inlined(function: _Function) -> _Function:
    """Compile a piece of an inner loop into each kernel that calls it."""
    return cast(_Function, numba.njit(inline="always", error_model="numpy")(function))


class KernelCache(FunctionCache):
    """This is numba's cache, made safe: whatever is wrong with it costs a compilation, never a fit."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        list(_dependencies(function, set()))  # reads the files now: an upgrade may replace them before a call

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            # numba would first load its whole compiler, but compiled code needs only the runtime.
            rtsys.initialize(target_context)
            return self._load_overload(sig, target_context)
        except Exception:  # unpickling a damaged file raises errors of every type
            self._discard()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except Exception:  # as on a full disk. The index is written first, and may now name older code
            self._discard()

    def _discard(self) -> None:
        with suppress(OSError):
            Path(self._cache_file._index_path).unlink()

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        """numba watches only the kernel's own file, though helpers and constants are compiled into it."""
        dependencies = "\n".join(sorted(set(_dependencies(self._py_func, set()))))
        return super()._index_key(sig, codegen), hashlib.sha256(dependencies.encode()).hexdigest()


def _dependencies(function: Any, seen: set[object]) -> Iterator[str]:
    """Yield the constants that a function reads, and digests of the files that it calls in its package."""
    seen.add(function)
    package = function.__module__.partition(".")[0]
    yield _digest(__file__)  # the compiler's options
    for name in _names(function.__code__) & function.__globals__.keys():
        value = function.__globals__[name]
        if isinstance(value, int | float | str | tuple | np.generic | np.ndarray):
            yield f"{function.__module__}.{name} = {np.asarray(value, object).tolist()!r}"
            continue
        value = getattr(value, "py_func", value)
        home = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None) or ""
        if home.partition(".")[0] == package and (path := sys.modules[home].__file__):
            yield _digest(path)
            if inspect.isfunction(value) and value not in seen:
                yield from _dependencies(value, seen)


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(each) for each in code.co_consts if inspect.iscode(each)))


@cache
def _digest(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()
