"""The figures of a run, from all its rows: impostors before and after, and each method's errors."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass

from lmnn_core.data.prepare.prepared_data import PreparedData
from lmnn_core.evaluation.score import Score
from lmnn_core.evaluation.scoring import (
    plain_vote,
    principal_components,
    score_vote,
    standardised,
    uncentred_components,
)
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.impostors import count_impostors
from lmnn_core.pipeline.fitted import Fit
from lmnn_core.pipeline.one_map import best_multiple
from lmnn_core.run.result import Impostors, deciding_score
from lmnn_core.settings import FitSettings
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import Monitor, Step
from lmnn_core.utils.notices import Notice

_REPORTS = 200  # at most, from start to end


@dataclass(frozen=True, eq=False)
class Figures:
    """As the fields of `FitResult`."""

    euclidean_scale: float
    before: Impostors
    after: Impostors
    scores: Mapping[str, Score]
    plain_vote: Ints
    notices: tuple[Notice, ...] = ()
    is_sampled: bool = False


def cost_per_query(data: PreparedData, fit: Fit) -> float:
    """Of comparing one row with every training row, in arithmetic steps."""
    return len(data.train) * (8.0 + max(data.features.shape[1], fit.pipeline.known.metric.dimensions))


def measure_figures(
    data: PreparedData, fit: Fit, monitor: Monitor, rivals: Mapping[str, Score] | None = None
) -> Figures:
    """`rivals` are the Euclidean and PCA scores, if they are known. Stop raises `Cancelled`."""
    known = fit.pipeline.known
    settings, rows, labels = known.settings, known.training.rows, known.training.labels
    targets, scale = known.metric.targets, fit.euclidean_scale
    with Threads(settings.solver.n_jobs, monitor) as uncounted:
        monitor.step("Counting impostors")
        if scale is None:
            scale = best_multiple(rows, labels, targets, settings.solver.mu, uncounted)
        spaces = {} if rivals else rival_spaces(data, settings)
        spaces["lmnn"] = known.metric.transform(data.features)
        searched = len(spaces) * (len(data.train) + len(data.test))
        searched += 2 * len(data.train) + len(data.test) * needs_plain_vote(settings)
        progress = _Progress(monitor.timed(), searched, "Counting impostors")
        threads = uncounted.counted_by(progress.add)
        before = _impostors(rows * scale**0.5, labels, targets, threads)
        after = _impostors(spaces["lmnn"][data.train], labels, targets, threads)
        progress.text = "Measuring the errors"
        monitor.check()
        scores = {name: score_vote(points, data, settings.voters, threads) for name, points in spaces.items()}
        scores = every_method({**(rivals or {}), **scores})
        plain = standardised_vote(data, settings, scores["euclidean"], threads)
    return Figures(scale, before, after, scores | score_rule(data, fit, monitor.timed()), plain)


def rival_spaces(
    data: PreparedData, settings: FitSettings, pca_rows: Ints | None = None
) -> dict[str, Floats]:
    """All rows under each. PCA is left out where it keeps every axis, since a rotation changes no vote."""
    if settings.classroom:  # whose lesson that is, so it is measured
        return {"euclidean": data.features, "pca": uncentred_components(data)}
    components = principal_components(data, pca_rows)
    is_rotation = components.shape == data.features.shape
    return {"euclidean": data.features} | ({} if is_rotation else {"pca": components})


def every_method(scores: Mapping[str, Score]) -> dict[str, Score]:
    """In their order, and with PCA where it was left out."""
    return {name: scores.get(name, scores["euclidean"]) for name in ("euclidean", "pca", "lmnn")}


def score_rule(data: PreparedData, fit: Fit, monitor: Monitor) -> dict[str, Score]:
    """Nothing if the vote predicts."""
    if (name := deciding_score(fit.pipeline.known.settings)) == "lmnn":
        return {}
    predictions = fit.pipeline.predict(data.features[data.test], monitor)
    return {name: Score.of_test_rows(predictions, data.dataset.labels[data.test])}


def needs_plain_vote(settings: FitSettings) -> bool:
    """Whether the standardised vote differs from the Euclidean one."""
    return bool(settings.preparation.scale != "standard" or settings.preparation.pca or settings.balance)


def standardised_vote(data: PreparedData, settings: FitSettings, euclidean: Score, threads: Threads) -> Ints:
    if not (needs_plain_vote(settings) and len(data.test)):
        return euclidean.test_predictions
    known, asked = standardised(data.dataset, data.train, data.test)
    return plain_vote(asked, known, data.dataset.labels[data.train], settings, threads)


def _impostors(points: Floats, labels: Ints, targets: Ints, threads: Threads) -> Impostors:
    counts = count_impostors(points, labels, targets, threads)
    return Impostors(
        int(counts.inside_perimeter.sum()), int(counts.in_band.sum()), float(counts.violation.sum())
    )


class _Progress:
    """Adds up the rows that searches have finished, on any thread."""

    def __init__(self, monitor: Monitor, total: float, text: str) -> None:
        self.text = text
        self._monitor, self._total, self._lock = monitor, total, threading.Lock()
        self._done = self._reported = 0.0

    def add(self, rows: float) -> None:
        with self._lock:
            self._done += rows
            if self._done - self._reported >= self._total / _REPORTS:
                self._reported = self._done
                self._monitor.report(Step(self.text, min(self._done / self._total, 1)))
