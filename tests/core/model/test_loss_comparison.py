import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import NeighborhoodComponentsAnalysis

import plain
from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.export.formats import export_metric, export_report, export_table
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.model.loss_comparison import at_best_multiple
from lmnn_core.project.file import open_project
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.result import FitRequest
from lmnn_core.settings import FitSettings, SolverSettings
from lmnn_core.solvers.fitting import fit_metric
from lmnn_core.utils.monitor import SILENT, Monitor, Step

X, y = plain.blobs(0, n=30)
THEIRS = {"nca": NeighborhoodComponentsAnalysis(random_state=0), "lda": LinearDiscriminantAnalysis()}


def run_on(rows, monitor=SILENT, **settings):
    chosen = FitSettings().changed(test_share=0, n_jobs=1, **settings)
    return run_fit(FitRequest(dataset_from_arrays(rows, y), chosen), monitor)


@pytest.mark.parametrize("learner", THEIRS)
@pytest.mark.parametrize("ridge", [0, 0.5])
def test_the_loss_is_that_of_their_metric_at_its_best_multiple(learner, ridge):
    run, targets = run_on(X, learner=learner, ridge=ridge, mu=0.3), plain.targets_of(X, y, 3)
    ours, theirs = map(plain.distances, (run.metric.transform(X), THEIRS[learner].fit_transform(X, y)))
    assert np.allclose(ours / ours.max(), theirs / theirs.max())
    less, at, more = (
        plain.loss(X, y, targets, s * run.metric.components, 0.3, ridge) for s in (0.99, 1, 1.01)
    )
    assert run.objective == pytest.approx(at)
    assert at < min(less, more)
    assert run.solution is None
    assert (
        run.loss_comparison.optimum.lower_bound <= plain.optimum(X, y, targets, 0.3, ridge) * (1 + 1e-6) <= at
    )
    assert run.loss_comparison.optimum.objective == run_on(X, ridge=ridge, mu=0.3).objective


@pytest.mark.parametrize("width", [4, 40])
@pytest.mark.parametrize(
    "settings", [{}, {"ridge": 0.3}, {"equal_ridge": True}, {"equal_ridge": True, "ridge": 2}]
)
def test_the_optimum_measures_as_itself_under_every_ridge(width, settings):
    rows, settings = plain.blobs(0, n=30, d=width)[0], SolverSettings(tol=1e-4, **settings)
    rows[:, 0], rows[:, 1] = 7, 2 * rows[:, 2]
    best = fit_metric(rows, y, settings).solution
    _, found = at_best_multiple(rows, y, best.targets, 3 * best.components, settings, Threads(1, SILENT))
    assert found.ridge == best.ridge
    assert best.certificate.lower_bound <= found.loss <= best.certificate.objective * (1 + 1e-9)


def test_stop_during_the_comparison_keeps_the_metric():
    steps = []
    monitor = Monitor(steps.append, lambda: any("least" in s.text for s in steps if isinstance(s, Step)))
    run = run_on(X, monitor, learner="lda")
    assert run.objective == run_on(X, learner="lda").objective
    assert "not found" in run.loss_comparison.sentence


@pytest.mark.parametrize(
    "settings",
    [{"learner": "nca", "rule": "energy"}, {"learner": "lda", "feature_map": "curves", "rule": "soft"}],
)
def test_another_learners_run_is_stored_and_exported(saved, tmp_path, settings):
    run = run_on(X, **settings)
    opened = open_project(saved(run)).run()
    assert opened.loss_comparison == run.loss_comparison
    export_metric(opened, tmp_path / "m.npz")
    export_table(opened, "losses", tmp_path / "losses.csv")
    export_report(opened, None, tmp_path / "report.html")
    assert np.array_equal(np.load(tmp_path / "m.npz")["L"], run.metric.parts[0].components)
