"""The executor that runs jobs on a Dask cluster."""

import time
import uuid
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from itertools import islice
from typing import Any

from lmnn_core.data.dataset import Dataset
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.extras import how_to_add
from lmnn_core.utils.monitor import SILENT, Monitor, Step
from lmnn_core.validation.cross_validation import Job, Key
from lmnn_core.validation.jobs import CRASHED, POLL_SECONDS, attempt
from lmnn_core.version import __version__

_CONNECT_SECONDS = 3
_SECONDS_FOR_FIRST_WORKER, _SECONDS_FOR_REPLACEMENT = 5, 60
_ADVICE = "Start one with 'dask scheduler', or leave the address out to use this computer."


def on_cluster(
    address: str, dataset: Dataset, jobs: Iterable[tuple[Key, Job]], monitor: Monitor
) -> Iterator[tuple[Key, Any]]:
    """The jobs of a lost worker run again on another. After Stop, jobs that have begun end unheard."""
    monitor.step(f"Connecting to {address}")
    with _connected(address) as client:
        threads = _await_workers(client, address, _SECONDS_FOR_FIRST_WORKER, monitor)
        _check_workers(client, address)
        # As a task's result the data can be made again; scattered data would be lost with its worker.
        shared = client.submit(_unchanged, dataset, pure=False)
        waiting, run = iter(jobs), uuid.uuid4().hex
        running: dict[Key, Any] = {}
        while True:
            for key, job in islice(waiting, max(2 * threads - len(running), 0)):
                running[key] = client.submit(
                    attempt, job, shared, SILENT.should_stop, key=f"lmnn-{run}-{key}"
                )
            if not running:
                return
            finished = [key for key, future in running.items() if future.done()]
            for key in finished:
                yield key, _result_of(running.pop(key))
            if not finished:
                time.sleep(POLL_SECONDS)
            threads = _await_workers(client, address, _SECONDS_FOR_REPLACEMENT, monitor)


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    try:
        import dask
        from distributed import Client
    except ImportError as error:
        raise InputError(f"A scheduler needs the extra 'dask'. {how_to_add('dask')}") from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (ValueError, TypeError, AssertionError) as error:
        raise InputError(f"{address!r} is no scheduler's address. One looks like tcp://host:8786.") from error
    except (OSError, RuntimeError) as error:
        raise InputError(f"No Dask scheduler answers at {address}. {_ADVICE}") from error
    try:
        with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            yield client
    except (OSError, CancelledError) as error:
        raise _lost(address) from error


def _lost(address: str) -> InputError:
    return InputError(f"The connection to the Dask scheduler at {address} was lost.")


def _await_workers(client: Any, address: str, seconds: float, monitor: Monitor) -> int:
    """Returns the number of the workers' threads."""
    deadline = time.perf_counter() + seconds
    while True:
        monitor.check()
        if client.status != "running":
            raise _lost(address)
        if threads := sum(client.nthreads().values()):
            return int(threads)
        if time.perf_counter() > deadline:
            raise InputError(
                f"The Dask scheduler at {address} has no workers. Start one: dask worker {address}"
            )
        monitor.report(Step("Waiting for a Dask worker"))
        time.sleep(4 * POLL_SECONDS)


def _check_workers(client: Any, address: str) -> None:
    # Defined here so that it travels whole, to a worker that may not have this package.
    def installed_version() -> str | None:
        from importlib import import_module, util

        return str(import_module("lmnn_core").__version__) if util.find_spec("lmnn_core") else None

    for worker, version in client.run(installed_version, on_error="ignore").items():
        if version != __version__:
            raise InputError(
                f"The worker {worker} of {address} has {f'version {version} of' if version else 'no'} "
                f"LMNN Explorer. Install version {__version__} on every worker."
            )


def _result_of(future: Any) -> Any:
    from distributed import KilledWorker

    try:
        return future.result()
    except KilledWorker:
        return CRASHED


def _unchanged(dataset: Dataset) -> Dataset:
    return dataset
