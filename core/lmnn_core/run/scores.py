"""A run's scores: impostors before and after, and each method's errors.

They are measured on all rows, or else estimated from a sample, so that Stop can answer at once.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from lmnn_core.data.target import is_known
from lmnn_core.evaluation.baselines import (
    principal_components,
    uncentred_components,
)
from lmnn_core.evaluation.scores import Score
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.impostors import count_impostors, estimate_impostors
from lmnn_core.geometry.scale import estimate_scale
from lmnn_core.model.pipeline import Pipeline
from lmnn_core.model.rules.knn import predict_by_k
from lmnn_core.model.training import best_multiple, fit_rival
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.run.result import Impostors, deciding_score
from lmnn_core.settings import FitSettings
from lmnn_core.utils.arrays import Floats, Ints, Outcomes
from lmnn_core.utils.monitor import Monitor, Progress
from lmnn_core.utils.notices import Notice

_LARGEST_K_SHOWN = 15


@dataclass(frozen=True, eq=False)
class Scores:
    """These become the fields of `FitResult` that have the same names."""

    euclidean_scale: float
    before: Impostors
    after: Impostors
    scores: Mapping[str, Score]
    notices: tuple[Notice, ...] = ()
    is_sampled: bool = False
    plain_vote: Outcomes | None = None
    intervals: Floats | None = None


def cost_per_query(data: PreparedData, model: Pipeline) -> float:
    """Counts the arithmetic steps of comparing one row with every training row."""
    return len(data.train) * (8.0 + max(data.features.shape[1], model.metric.dimensions))


def measure_scores(
    data: PreparedData,
    model: Pipeline,
    scale: float | None,
    monitor: Monitor,
    rivals: Mapping[str, Score] | None = None,
) -> Scores:
    """`scale` and `rivals`, the Euclidean and PCA scores, spare work if known. Stop raises `Cancelled`."""
    settings, rows, labels, targets = (
        model.settings,
        model.training.features,
        model.target.labels,
        model.metric.targets,
    )
    with Threads(settings.solver.n_jobs, monitor) as uncounted:
        monitor.step("Counting impostors")
        if scale is None:
            scale = best_multiple(rows, labels, targets, settings.solver.mu, uncounted)
        spaces = {} if rivals else rival_spaces(data, settings, monitor)
        spaces["lmnn"] = model.metric.transform(data.features)
        searched = len(spaces) * (len(data.train) + len(data.test))
        searched += 2 * len(data.train)
        progress = Progress(monitor.timed(), searched, "Counting impostors")
        threads = uncounted.counted_by(progress.add)
        before = _impostors(rows * scale**0.5, labels, targets, threads)
        after = _impostors(spaces["lmnn"][data.train], labels, targets, threads)
        progress.text = "Measuring the errors"
        monitor.check()
        scores = {name: score_vote(points, data, settings.voters, threads) for name, points in spaces.items()}
        scores = every_method({**(rivals or {}), **scores})
    return Scores(scale, before, after, scores)


def with_rule_scores(scores: Scores, data: PreparedData, model: Pipeline, monitor: Monitor) -> Scores:
    """Adds the model's own rule and its rival, on the test rows that the plain vote has judged."""
    plain = scores.scores["euclidean"].test_predictions
    is_judged, name = is_known(plain), deciding_score(model.settings)
    values, truth = data.dataset.values[data.test[is_judged]], data.dataset.target.only(data.test[is_judged])
    if name != "lmnn":
        ours = plain.copy()
        ours[is_judged] = model.predict(values, monitor.timed())
        if len(values) and not scores.is_sampled:  # after Stop there is no time, and the plain vote stands in
            monitor.step("Trying plain distance")
            plain = fit_rival(model, monitor).predict(values, monitor.quiet())
        own = replace(Score.of_test_rows(ours[is_judged], truth), test_predictions=ours)
        scores = replace(scores, scores={**scores.scores, name: own})
    intervals = None
    if (
        ends := model.intervals(values, scores.scores[name].test_predictions[is_judged], monitor.quiet())
    ) is not None:
        intervals = np.full((len(plain), 2), np.nan)
        intervals[is_judged] = ends
    return replace(scores, plain_vote=plain, intervals=intervals)


def score_vote(points: Floats, data: PreparedData, voters: int, threads: Threads) -> Score:
    """`points` are all rows of the dataset, under the metric."""
    predictions, error, error_by_k = _judge(points, data, None, voters, threads)
    return replace(
        score_vote_on_test_rows(points, data, voters, threads),
        train_predictions=predictions,
        train_error=error,
        train_error_by_k=error_by_k,
    )


def score_vote_on_test_rows(points: Floats, data: PreparedData, voters: int, threads: Threads) -> Score:
    predictions, error, error_by_k = _judge(points, data, data.test, voters, threads)
    return Score(None, predictions, None, error, np.empty(0), error_by_k)


def _judge(
    points: Floats, data: PreparedData, rows: Ints | None, voters: int, threads: Threads
) -> tuple[Outcomes, float | None, Floats]:
    """Gives predictions, the error, and that for each k. Without `rows`, training rows judge each other."""
    target, k = data.dataset.target.only(data.train), min(max(voters, _LARGEST_K_SHOWN), len(data.train))
    queries, truth = (None, target) if rows is None else (points[rows], data.dataset.target.only(rows))
    if not len(truth):
        return truth.values, None, np.empty(0)
    winners = predict_by_k(queries, points[data.train], target, k, threads)
    errors, column = np.array([truth.error(each) for each in winners.T]), min(voters, k) - 1
    return winners[:, column].copy(), float(errors[column]), errors


def rival_spaces(
    data: PreparedData, settings: FitSettings, monitor: Monitor, pca_rows: Ints | None = None
) -> dict[str, Floats]:
    """Gives all rows under each rival, but PCA that keeps every axis: a rotation changes no vote."""
    if settings.classroom:  # whose lesson that is, so it is measured
        return {"euclidean": data.features, "pca": uncentred_components(data)}
    components = principal_components(data, monitor, pca_rows)
    is_rotation = components.shape == data.features.shape
    return {"euclidean": data.features} | ({} if is_rotation else {"pca": components})


def every_method(scores: Mapping[str, Score]) -> dict[str, Score]:
    """Puts the scores in order, with PCA where it was left out."""
    return {name: scores.get(name, scores["euclidean"]) for name in ("euclidean", "pca", "lmnn")}


def _impostors(points: Floats, labels: Ints, targets: Ints, threads: Threads) -> Impostors:
    counts = count_impostors(points, labels, targets, threads)
    return Impostors(
        int(counts.inside_perimeter.sum()), int(counts.in_band.sum()), float(counts.violation.sum())
    )


_STEPS = 1e9  # for each search, which then takes about a twentieth of a second
_WEIGHED_PAIRS = 15e6  # for a rule that weighs every training row, which then takes a fifth of a second
_FEWEST_ROWS, _MOST_ROWS = 100, 2000
_FEWEST_PCA_ROWS = 500


def estimate_scores(
    data: PreparedData, model: Pipeline, scale: float | None, rule: str, monitor: Monitor
) -> Scores:
    """Some test rows are judged, few enough for `rule` too. Without any, training rows are, by the rest."""
    settings, rows, labels, targets = (
        model.settings,
        model.training.features,
        model.target.labels,
        model.metric.targets,
    )
    random, has_test = np.random.default_rng(settings.split.seed), len(data.test) > 0
    weighed = _WEIGHED_PAIRS / len(data.train) if has_test and rule != "knn" else np.inf
    size = int(np.clip(min(_STEPS / cost_per_query(data, model), weighed), _FEWEST_ROWS, _MOST_ROWS))
    pool = data.test if has_test else data.train
    places = np.sort(random.permutation(len(pool))[: size if has_test else min(size, len(pool) // 10 + 1)])
    some = replace(data, train=data.train if has_test else np.delete(pool, places), test=pool[places])
    pca_rows = random.permutation(some.train)[: max(int(_STEPS / rows.shape[1] ** 2), _FEWEST_PCA_ROWS)]

    monitor.step("Estimating the errors from a sample")
    with Threads(settings.solver.n_jobs, monitor) as threads:
        if scale is None:
            scale = estimate_scale(rows, labels, targets, settings.solver.mu)
        spaces = rival_spaces(some, settings, monitor, pca_rows) | {
            "lmnn": model.metric.transform(data.features)
        }
        alone = Threads(1, monitor)  # side by side, since setting a search up costs as much as the search

        def count(points: Floats) -> Impostors:
            return Impostors(*estimate_impostors(points, labels, targets, 2 * size))

        def score(points: Floats) -> Score:
            return score_vote_on_test_rows(points, some, settings.voters, alone)

        jobs: list[Callable[[], Any]] = [partial(score, points) for points in spaces.values()]
        jobs += [lambda: count(rows * scale**0.5), lambda: count(spaces["lmnn"][data.train])]
        *votes, before, after = threads.map(lambda job: job(), jobs)
        scores = every_method(dict(zip(spaces, votes, strict=True)))

    def among_all(predictions: Outcomes) -> Outcomes:
        everywhere = np.full(len(pool), model.target.unknown)
        everywhere[places] = predictions
        return everywhere

    scores = {
        name: replace(each, test_predictions=among_all(each.test_predictions))
        for name, each in scores.items()
    }
    if not has_test:
        scores = {name: _as_of_training(each) for name, each in scores.items()}
    text = (
        f"Scoring was cut short. The errors and predictions are of {len(places):,} of the "
        f"{len(pool):,} {'test' if has_test else 'training'} rows, drawn at random, and the impostors are "
        "estimated from a sample. The metric and its certificate are of all training rows."
    )
    return Scores(scale, before, after, scores, (Notice("sampled", text),), is_sampled=True)


def _as_of_training(score: Score) -> Score:
    nothing = score.test_predictions[:0]
    return Score(score.test_predictions, nothing, score.test_error, None, score.test_error_by_k, np.empty(0))
