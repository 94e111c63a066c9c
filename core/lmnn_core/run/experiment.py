"""From a request to a result: the one path that the window and the command line share."""

import time

from lmnn_core.arrays import Floats, Ints
from lmnn_core.data.prepare.prepared_data import PreparedData, prepare
from lmnn_core.evaluation.auto.search import Tuning, after_tuning, tune
from lmnn_core.evaluation.rule_scoring import apply_rule
from lmnn_core.evaluation.score import Score
from lmnn_core.evaluation.scoring import principal_components, score_vote, uncentred_components
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.impostor_counts import count_impostors
from lmnn_core.monitor import SILENT, Monitor
from lmnn_core.notices import Notice
from lmnn_core.run.result import FitRequest, FitResult, Impostors
from lmnn_core.settings import FitSettings
from lmnn_core.solvers.fit_notices import fit_notices
from lmnn_core.solvers.fitting import fit_metric

_ROTATION = Notice(
    "rotation",
    "PCA that keeps every component only rotates the rows. Its error differs from the Euclidean one "
    "only where rounding breaks a tie between neighbours another way.",
)


def run_fit(request: FitRequest, monitor: Monitor = SILENT, warm: FitResult | None = None) -> FitResult:
    """Reports the `PreparedData`, then `Step`s and `SolverProgress`. What still holds of `warm` is reused.

    After Stop, the result is of the best metric so far; `Cancelled` is raised if there is none yet.
    """
    started = time.perf_counter()
    tuning = Tuning(request.settings, (), ())
    if request.settings.auto_seconds is not None:
        tuning = tune(request.dataset, request.settings, monitor)
        monitor, warm = after_tuning(monitor), None
    settings = tuning.settings

    if warm and not _has_same_rows(warm, FitRequest(request.dataset, settings)):
        warm = None
    same_k = warm if warm and warm.settings.solver.n_neighbors == settings.solver.n_neighbors else None
    monitor.step("Preparing the rows")
    data = same_k.data if same_k else prepare(request.dataset, settings)
    monitor.report(data)

    rows, labels = data.features[data.train], data.dataset.labels[data.train]
    targets = same_k.passes[0].targets if same_k else None
    start = warm.passes[0] if warm and not warm.settings.solver.n_components else None
    fitted = fit_metric(rows, labels, settings.solver, monitor, targets, start)
    solution = fitted.solution

    finishing = monitor.finishing()
    prefix = "Stopped. " if monitor.should_stop() else ""
    with Threads(settings.solver.n_jobs, finishing) as threads:
        finishing.step(f"{prefix}Counting impostors")
        points = data.features @ solution.components.T
        before = _impostors(rows * fitted.euclidean_scale**0.5, labels, solution.targets, threads)
        after = _impostors(points[data.train], labels, solution.targets, threads)
        finishing.step(f"{prefix}Measuring the errors")
        scores = {name: same_k.scores[name] for name in ("euclidean", "pca")} if same_k else {}
        scores = scores or _score_rivals(data, settings, threads)
        scores["lmnn"] = score_vote(points, data, settings.voters, threads)

    notices = (*data.notices, *fit_notices(solution, settings.solver), *[_ROTATION] * settings.classroom)
    class_components = None
    if settings.rule != "knn":
        rule = apply_rule(data, solution, settings, monitor, finishing)
        scores[settings.rule], class_components = rule.score, rule.class_components
        notices += rule.notices
    seconds = time.perf_counter() - started
    return FitResult(
        settings,
        data,
        fitted.passes,
        fitted.euclidean_scale,
        before,
        after,
        scores,
        (*notices, *tuning.notices),
        seconds,
        class_components,
        tuning.trials,
    )


def _has_same_rows(result: FitResult, request: FitRequest) -> bool:
    was, now = result.settings, request.settings
    is_prepared_alike = was.split == now.split and was.preparation == now.preparation
    return result.data.dataset is request.dataset and is_prepared_alike and was.classroom == now.classroom


def _impostors(points: Floats, labels: Ints, targets: Ints, threads: Threads) -> Impostors:
    counts = count_impostors(points, labels, targets, threads)
    return Impostors(
        int(counts.inside_perimeter.sum()), int(counts.in_band.sum()), float(counts.violation.sum())
    )


def _score_rivals(data: PreparedData, settings: FitSettings, threads: Threads) -> dict[str, Score]:
    components = (uncentred_components if settings.classroom else principal_components)(data)
    return {
        "euclidean": score_vote(data.features, data, settings.voters, threads),
        "pca": score_vote(components, data, settings.voters, threads),
    }
