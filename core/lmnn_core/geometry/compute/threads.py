"""A thread pool spreads blocks of work over the cores."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from copy import copy
from functools import cache
from typing import Any, ClassVar, Self, TypeVar

import scipy.linalg  # noqa: F401  # its BLAS has to be loaded before the libraries are listed
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from lmnn_core.utils.monitor import SILENT, Monitor

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_WORTH_SHARING = 2e6  # arithmetic steps; below this, waking a thread costs more than it saves
_libraries = cache(ThreadpoolController)
_cores = cache(cpu_count)


def _release_blas() -> None:
    """threadpoolctl heeds only the thread that last set a limit, until that thread leaves a `with` block."""
    with _libraries().limit():
        pass


def _ignore(rows: float) -> None:
    pass


class Threads:
    """Inside this pool's `with` block BLAS keeps to one thread, since its own pools would fight with ours."""

    _lock = threading.Lock()
    _users = 0
    _blas_limit: ClassVar[Any]

    def __init__(self, n_jobs: int | None = -1, monitor: Monitor = SILENT) -> None:
        n_jobs = n_jobs or 1
        self.count = n_jobs if n_jobs > 0 else max(_cores() + 1 + n_jobs, 1)
        self.monitor = monitor
        self.count_done: Callable[[float], None] = _ignore  # hears of the rows that a search has finished
        self._pool = ThreadPoolExecutor(max(self.count - 1, 1))

    def __enter__(self) -> Self:
        with Threads._lock:
            if not Threads._users:
                Threads._blas_limit = _libraries().limit(limits=1, user_api="blas")
                _release_blas()
            Threads._users += 1
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()
        with Threads._lock:
            Threads._users -= 1
            if not Threads._users:
                Threads._blas_limit.restore_original_limits()
                _release_blas()

    def watched_by(self, monitor: Monitor) -> Self:
        """Return the same threads, answering to another monitor."""
        other = copy(self)
        other.monitor = monitor
        return other

    def counted_by(self, count_done: Callable[[float], None] = _ignore) -> Self:
        """Return the same threads, reporting their finished rows to `count_done`."""
        other = copy(self)
        other.count_done = count_done
        return other

    def worth_using(self, cost: float) -> int:
        return int(min(self.count, 1 + cost // _WORTH_SHARING))

    def map(
        self, work: Callable[[_Item], _Result], items: Iterable[_Item], cost: float = 1e18
    ) -> list[_Result]:
        """Return the results in the order of `items`, or raise `Cancelled` between two items after Stop."""
        numbered = list(enumerate(items))
        if len(numbered) == 1:
            self.monitor.check()
            return [work(numbered[0][1])]
        waiting = iter(numbered)
        results: list[Any] = [None] * len(numbered)

        def drain() -> None:
            try:
                for position, item in waiting:
                    self.monitor.check()
                    results[position] = work(item)
            except BaseException:
                numbered.clear()  # so that the other threads end too
                raise

        others = [self._pool.submit(drain) for _ in range(min(self.worth_using(cost), len(numbered)) - 1)]
        try:
            drain()
        finally:
            started = [other for other in others if not other.cancel()]
            if started:
                wait(started)
        for other in started:
            other.result()
        return results
