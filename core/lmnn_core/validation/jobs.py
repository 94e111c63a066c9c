"""Executors that run many fits at once on this computer: in threads, or in a process for each core."""

import os
import queue
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any
from uuid import uuid4

from joblib import Parallel, delayed, effective_n_jobs

from lmnn_core.data.dataset import Dataset
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.utils.cleanup import end_with, lasting_folder
from lmnn_core.utils.errors import Cancelled, InputError, TooSlow
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.terminal import supply_missing_streams
from lmnn_core.validation.cross_validation import Failure, Job, Key

POLL_SECONDS = 0.05
_SECONDS_TO_WIND_UP = 2


CRASHED = Failure("Its process died, most likely for lack of memory.")


def attempt(job: Job, dataset: Dataset, should_stop: Callable[[], bool]) -> Any:
    try:
        with Threads(1):  # holds BLAS to one thread, which also makes its sums the same everywhere
            return job(dataset, Monitor(should_stop=should_stop, should_abandon=should_stop))
    except InputError as error:
        return Failure(str(error), isinstance(error, TooSlow))
    except Exception as error:  # one method's failure must not end the others
        return Failure(f"{type(error).__name__}: {error}")


def in_threads(
    n_jobs: int | None, text: str, data: Any, jobs: Iterable[tuple[Key, Job]], monitor: Monitor
) -> Iterator[tuple[Key, Any]]:
    """Yields all results at the end, and after Stop those of the jobs that were begun. Errors are raised."""
    waiting, results = list(jobs), list[tuple[Key, Any]]()

    def work(entry: tuple[Key, Job]) -> None:
        key, job = entry
        monitor.step(text, len(results) / len(waiting))
        results.append((key, job(data, monitor.quiet())))

    with suppress(Cancelled), Threads(n_jobs, monitor) as threads:
        threads.map(work, waiting)
    yield from results


def in_processes(
    n_jobs: int | None, dataset: Dataset, jobs: Iterable[tuple[Key, Job]], monitor: Monitor
) -> Iterator[tuple[Key, Any]]:
    """Yields results, or `Failure`s, as they arrive. `jobs` is read only as cores come free."""
    processes = effective_n_jobs(n_jobs or 1)
    if processes == 1:
        for key, job in jobs:
            monitor.check()
            result = attempt(job, dataset, monitor.should_stop)
            monitor.check()
            yield key, result
        return

    arrivals: queue.SimpleQueue[Any] = queue.SimpleQueue()
    # The processes work for as long as this folder exists, which they can see on any system.
    sign = lasting_folder() / uuid4().hex
    sign.mkdir(parents=True)
    supervisor = threading.Thread(target=_supervise, args=(dataset, iter(jobs), processes, sign, arrivals))
    supervisor.start()
    try:
        while True:
            with suppress(queue.Empty):
                arrival = arrivals.get(timeout=POLL_SECONDS)
                if arrival is None:
                    return
                if isinstance(arrival, Exception):
                    raise arrival
                yield arrival
            monitor.check()
    finally:
        sign.rmdir()
        # The program may be about to end, and joblib can't wind up once it has.
        supervisor.join(None if monitor.should_abandon() else _SECONDS_TO_WIND_UP)


def _supervise(
    dataset: Dataset,
    jobs: Iterator[tuple[Key, Job]],
    processes: int,
    sign: Path,
    arrivals: queue.SimpleQueue[Any],
) -> None:
    """Waits on joblib, which can't be polled. Ends `arrivals` with None, or with what went wrong."""
    started: dict[Key, Job] = {}

    def calls(source: Iterable[tuple[Key, Job]]) -> Iterator[Any]:
        for key, job in source:
            if not sign.exists():
                return
            started[key] = job
            yield delayed(_work)(key, job, dataset, sign)

    def survives(source: Iterable[tuple[Key, Job]]) -> bool:
        parallel = Parallel(
            processes,
            "loky",
            return_as="generator_unordered",
            batch_size=1,
            temp_folder=str(sign.parent),  # for the arrays that the processes share
            initializer=_prepare_process,
            initargs=(os.getpid(),),
        )
        try:
            for key, result in parallel(calls(source)):
                del started[key]
                arrivals.put((key, result))
        except BrokenExecutor:
            return False
        return True

    try:
        while not survives(jobs):
            # A dead process takes its neighbours' jobs with it. Alone, only the guilty one dies again.
            for key, job in list(started.items()):
                if not survives([(key, job)]):
                    del started[key]
                    arrivals.put((key, CRASHED))
        arrivals.put(None)
    except Exception as error:
        arrivals.put(error)


def _work(key: Key, job: Job, dataset: Dataset, sign: Path) -> tuple[Key, Any]:
    # A fit asks hundreds of times, and the file system is slow to answer.
    is_gone = lru_cache(1)(lambda moment: not sign.exists())
    return key, attempt(job, dataset, lambda: is_gone(time.monotonic() // POLL_SECONDS))


def _prepare_process(parent: int) -> None:
    end_with(parent)  # or it would wait for jobs for minutes after the program was killed
    supply_missing_streams()  # loky goes on to enable faulthandler, which needs them
    # Ctrl+C reaches every process of a terminal, and only the main one should answer it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
