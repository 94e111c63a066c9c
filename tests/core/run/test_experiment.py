import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import psutil
import pytest
from click.testing import CliRunner

import plain
from lmnn_core.cli import main
from lmnn_core.data.loading import load_dataset
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.result import FitRequest
from lmnn_core.settings import FitSettings, PreparationSettings, SolverSettings
from lmnn_core.solvers.solution import SolverProgress
from lmnn_core.utils.cleanup import lasting_folder
from lmnn_core.utils.errors import Cancelled
from lmnn_core.utils.monitor import Monitor, Step

WINE = load_dataset("sample:wine")


def lmnn(*arguments):
    result = CliRunner().invoke(main, [*arguments, "--json"])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def stopping_when(is_time):
    events = []
    return Monitor(events.append, lambda: any(map(is_time, events)))


def test_errors_and_counts_match_brute_force():
    result = run_fit(FitRequest(WINE, FitSettings(solver=SolverSettings(1))))
    data, train = result.data, result.data.train
    y = WINE.labels[train]
    ends = {
        "euclidean": (data.features * result.euclidean_scale**0.5, result.before),
        "lmnn": (data.features @ result.solution.components.T, result.after),
    }
    for name, (points, impostors) in ends.items():
        D = plain.distances(points)
        predicted = y[D[np.ix_(data.test, train)].argmin(axis=1)]
        assert result.scores[name].test_error == np.mean(predicted != WINE.labels[data.test])
        D = D[np.ix_(train, train)]
        assert result.scores[name].train_error == np.mean(y[np.argsort(D)[:, 1]] != y)
        inside = np.take_along_axis(D, result.solution.targets, 1) + 1 - 1e-6 > D
        assert impostors.count == np.sum(inside & (y[:, None] != y))


def test_test_rows_have_no_influence():
    settings = FitSettings(preparation=PreparationSettings("standard", pca=6))
    result = run_fit(FitRequest(WINE, settings))
    values = WINE.values.copy()
    values[result.data.test] *= -7
    other = run_fit(FitRequest(replace(WINE, values=values), settings))
    assert np.array_equal(other.solution.components, result.solution.components)
    assert np.array_equal(other.scores["pca"].train_predictions, result.scores["pca"].train_predictions)


@pytest.mark.parametrize(
    "solver", [SolverSettings(), SolverSettings(passes=3), SolverSettings(n_components=2)]
)
def test_stop_keeps_the_best_metric_so_far(solver):
    monitor = stopping_when(lambda event: isinstance(event, SolverProgress))
    result = run_fit(FitRequest(WINE, FitSettings(solver=solver)), monitor)
    solution, train = result.solution, result.data.train
    assert solution.status == "cancelled"
    assert "unfinished" in [notice.code for notice in result.notices]
    looped = plain.loss(
        result.data.features[train], WINE.labels[train], solution.targets, solution.components, 0.5
    )
    assert solution.certificate.objective == pytest.approx(looped)


def test_stop_before_any_metric_gives_no_result():
    with pytest.raises(Cancelled):
        run_fit(FitRequest(WINE, FitSettings()), Monitor(should_stop=lambda: True))


def test_stop_ends_the_cvxpy_process():
    lasting_folder()  # starts the janitor, which stays
    before = set(psutil.Process().children())
    monitor = stopping_when(lambda event: isinstance(event, Step) and "cvxpy" in event.text)
    result = run_fit(FitRequest(WINE, FitSettings(solver=SolverSettings(solver="cvxpy"))), monitor)
    assert result.solution.status == "cancelled"
    assert set(psutil.Process().children()) <= before


@pytest.mark.parametrize(
    "change", [{"solver": SolverSettings(5, 0.7)}, {"preparation": PreparationSettings("standard")}]
)
def test_a_refit_reuses_nothing_that_has_changed(change):
    request = FitRequest(WINE, FitSettings(**change))
    warm, cold = run_fit(request, warm=run_fit(FitRequest(WINE, FitSettings()))), run_fit(request)
    assert np.array_equal(warm.solution.targets, cold.solution.targets)
    assert warm.solution.certificate.objective == pytest.approx(cold.solution.certificate.objective, rel=1e-3)
    assert warm.before == cold.before
    assert warm.scores["euclidean"].test_error == cold.scores["euclidean"].test_error


def test_the_fit_command_reports_the_same_as_the_engine():
    printed = lmnn("fit", "sample:wine", "--preset", "paper", "-k", "2", "--mu", "0.3", "--scale", "standard")
    settings = FitSettings(preparation=PreparationSettings("standard"), solver=SolverSettings(2, 0.3))
    result = run_fit(FitRequest(WINE, settings))
    assert (printed["status"], printed["M"]) == ("optimal", result.solution.matrix.tolist())
    assert printed["impostors"] == {"before": result.before.count, "after": result.after.count}
    assert printed["errors"] == {
        name: result.scores[name].test_error for name in ("euclidean", "pca", "lmnn")
    }
    assert lmnn("fit", "sample:wine", "--test-share", "0")["errors"] is None


def test_a_bad_setting_exits_with_status_2():
    result = CliRunner().invoke(main, ["fit", "sample:wine", "--mu", "2"])
    assert (result.exit_code, result.stdout) == (2, "")
    assert "mu must be above 0 and below 1" in result.stderr


def test_the_classroom_experiment():
    printed = lmnn("classroom", "--draws", "100")
    assert printed["optimal"] == 100
    assert printed["errors"] == pytest.approx({"lmnn": 0.165, "euclidean": 0.19, "pca": 0.19}, abs=0.012)
    assert printed["errors"]["pca"] == printed["errors"]["euclidean"]  # a rotation keeps every tie


def test_a_later_launch_compiles_nothing_and_imports_no_heavy_library(tmp_path):
    (table := tmp_path / "table.csv").write_text(
        "a,b,class\n" + "1.5,2,x\n3,1,y\n2,4,x\n5,3.5,y\n" * 5, "utf-8"
    )
    for source in ("sample:wine", str(table)):
        lmnn("fit", source)
    script = """
import sys
from numba.core import event
from lmnn_core.cli import main
with event.install_recorder("numba:compile") as recorder:
    for source in ("sample:wine", sys.argv[1]):
        main(["fit", source], standalone_mode=False)
assert not recorder.buffer, recorder.buffer[0][1].data
heavy = {"sklearn", "scipy.stats", "cvxpy", "clevercsv", "cattrs", "h5py", "torch", "PySide6"}
assert not heavy & set(sys.modules), heavy & set(sys.modules)
"""
    ended = subprocess.run([sys.executable, "-c", script, table], capture_output=True)
    assert not ended.returncode, ended.stderr
