import json
import os
import socket
import subprocess
import sys
import time
from dataclasses import replace

import pytest
from threadpoolctl import threadpool_info

from labelled import ONE_CORE, blobs, drowned
from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.evaluation.auto.search import tune
from lmnn_core.evaluation.compare.comparison import run_comparison
from lmnn_core.evaluation.compare.records import CompareRequest, Comparison
from lmnn_core.settings import FitSettings, SolverSettings
from lmnn_core.utils.errors import Cancelled, InputError
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.validation import cluster
from lmnn_core.validation.jobs import CRASHED, in_processes

TWO_CORES = FitSettings(solver=SolverSettings(n_jobs=2))
METHODS = ("euclidean", "nca", "svm", "lmnn", "energy", "per-class", "soft", "forest")
REQUEST = CompareRequest(dataset_from_arrays(*blobs(40, classes=2, apart=0.6)), ONE_CORE, METHODS, splits=2)
LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


@pytest.fixture
def dask(tmp_path):
    """Starts `dask ARGUMENTS`, on loopback only."""
    pytest.importorskip("distributed")
    processes = []

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        processes.append(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


def start_scheduler(dask, folder):
    process, file = (
        dask("scheduler", "--port", "0", "--scheduler-file", "address.json"),
        folder / "address.json",
    )
    while not (file.exists() and file.read_text().endswith("}")):
        assert process.poll() is None
        time.sleep(0.05)
    return process, json.loads(file.read_text())["address"]


def test_two_cores_give_the_table_and_the_trials_of_one():
    on_one_core = run_comparison(REQUEST)
    assert [outcome.splits_done for outcome in on_one_core.outcomes] == [2] * len(METHODS)
    assert run_comparison(replace(REQUEST, settings=TWO_CORES)).outcomes == on_one_core.outcomes
    one, two = (
        tune(REQUEST.dataset, replace(settings, auto_seconds=600)) for settings in (ONE_CORE, TWO_CORES)
    )
    assert [trial.error for trial in one.trials] == [trial.error for trial in two.trials]
    assert replace(two.settings.solver, n_jobs=1) == one.settings.solver


def test_each_process_keeps_to_one_thread():
    def blas_threads(*_):
        return os.getpid(), {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    [(_, (process, threads))] = in_processes(2, drowned(), [(0, blas_threads)], SILENT)
    assert process != os.getpid()
    assert threads == {1}


def test_stop_reaches_a_job_in_another_process(tmp_path):
    def endless(_, monitor):
        (tmp_path / "began").touch()
        while not monitor.should_stop():
            time.sleep(0.01)
        (tmp_path / "ended").touch()

    with pytest.raises(Cancelled):
        list(in_processes(2, drowned(), [(0, endless)], Monitor(should_stop=(tmp_path / "began").exists)))
    deadline = time.monotonic() + 60
    while not (tmp_path / "ended").exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_process_that_dies_costs_only_its_own_job():
    jobs = [(0, lambda *_: "first"), (1, lambda *_: os._exit(1)), (2, lambda *_: "last")]
    assert dict(in_processes(2, drowned(), jobs, SILENT)) == {0: "first", 1: CRASHED, 2: "last"}


def test_dask_gives_the_same_table_although_a_worker_is_lost(dask, tmp_path, monkeypatch):
    scheduler, address = start_scheduler(dask, tmp_path)
    local = replace(REQUEST, methods=("euclidean", "lda", "lmnn", "soft"), splits=4)
    request = replace(local, scheduler=address)
    monkeypatch.setattr(cluster, "_SECONDS_FOR_FIRST_WORKER", 0)
    with pytest.raises(InputError, match="has no workers"):
        run_comparison(request)

    monkeypatch.setattr(cluster, "_SECONDS_FOR_FIRST_WORKER", 60)
    worker_command = "worker", address, "--nthreads", "1", "--no-nanny", "--local-directory", "."
    only_worker, tables = dask(*worker_command), []

    def replace_the_worker(event):
        tables.extend([event] * isinstance(event, Comparison))
        if len(tables) == 3 and only_worker.poll() is None:
            only_worker.kill()
            only_worker.wait()
            dask(*worker_command)

    assert run_comparison(request, Monitor(replace_the_worker)) == run_comparison(local)
    assert only_worker.returncode

    cut = run_comparison(request, Monitor(lambda event: isinstance(event, Comparison) and scheduler.kill()))
    assert not cut.is_complete
    assert any(outcome.error for outcome in cut.outcomes)
    assert "was lost" in cut.outcomes[-1].problem


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ("tcp://127.0.0.1:{}", "No Dask scheduler answers"),
        ("tcp://127.0.0.1:{}x", "is no scheduler's address"),
    ],
)
def test_a_scheduler_that_is_not_there_is_named(form, cause, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = form.format(server.getsockname()[1])
    with pytest.raises(InputError, match=cause):
        run_comparison(replace(REQUEST, scheduler=address))


def test_a_scheduler_without_dask_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with socket.create_server(("127.0.0.1", 0)) as server, pytest.raises(InputError, match=r"\[dask\]"):
        run_comparison(replace(REQUEST, scheduler=f"127.0.0.1:{server.getsockname()[1]}"))
