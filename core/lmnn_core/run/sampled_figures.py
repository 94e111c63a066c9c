"""The figures of a large run from a sample of its rows, so that Stop can answer at once."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from lmnn_core.data.prepare.prepared_data import PreparedData
from lmnn_core.evaluation.score import UNJUDGED, Score
from lmnn_core.evaluation.scoring import score_vote_on_test_rows
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.impostors import estimate_impostors
from lmnn_core.geometry.scale import estimate_scale
from lmnn_core.pipeline.fitted import Fit
from lmnn_core.run.figures import (
    Figures,
    cost_per_query,
    every_method,
    rival_spaces,
    score_rule,
    standardised_vote,
)
from lmnn_core.run.result import Impostors
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.notices import Notice

_STEPS = 1e9  # for each search, which then takes about a twentieth of a second
_FEWEST_ROWS, _MOST_ROWS = 100, 2000
_FEWEST_PCA_ROWS = 500


def estimate_figures(data: PreparedData, fit: Fit, monitor: Monitor) -> Figures:
    """Some test rows are judged. Without any, some training rows are, by all the rest."""
    known = fit.pipeline.known
    settings, rows, labels = known.settings, known.training.rows, known.training.labels
    targets, scale = known.metric.targets, fit.euclidean_scale
    size = int(np.clip(_STEPS / cost_per_query(data, fit), _FEWEST_ROWS, _MOST_ROWS))
    random, has_test = np.random.default_rng(settings.split.seed), len(data.test) > 0
    pool = data.test if has_test else data.train
    places = np.sort(random.permutation(len(pool))[: size if has_test else min(size, len(pool) // 10 + 1)])
    some = replace(data, train=data.train if has_test else np.delete(pool, places), test=pool[places])
    pca_rows = random.permutation(some.train)[: max(int(_STEPS / rows.shape[1] ** 2), _FEWEST_PCA_ROWS)]

    monitor.step("Estimating the errors from a sample")
    with Threads(settings.solver.n_jobs, monitor) as threads:
        if scale is None:
            scale = estimate_scale(rows, labels, targets, settings.solver.mu)
        spaces = rival_spaces(some, settings, pca_rows) | {"lmnn": known.metric.transform(data.features)}
        alone = Threads(1, monitor)  # side by side, since setting a search up costs as much as the search

        def count(points: Floats) -> Impostors:
            return Impostors(*estimate_impostors(points, labels, targets, 2 * size))

        def score(points: Floats) -> Score:
            return score_vote_on_test_rows(points, some, settings.voters, alone)

        jobs: list[Callable[[], Any]] = [partial(score, points) for points in spaces.values()]
        jobs += [lambda: count(rows * scale**0.5), lambda: count(spaces["lmnn"][data.train])]
        *votes, before, after = threads.map(lambda job: job(), jobs)
        scores = every_method(dict(zip(spaces, votes, strict=True)))
        plain = standardised_vote(some if has_test else data, settings, scores["euclidean"], threads)

    def spread(predictions: Ints) -> Ints:
        everywhere = np.full(len(pool), UNJUDGED)
        everywhere[places] = predictions
        return everywhere

    if has_test:
        scores |= score_rule(some, fit, monitor.quiet())
    scores = {
        name: replace(each, test_predictions=spread(each.test_predictions)) for name, each in scores.items()
    }
    if not has_test:
        scores = {name: _as_of_training(each) for name, each in scores.items()} | score_rule(
            data, fit, monitor
        )
    text = (
        f"Scoring was cut short. The errors and predictions are of {len(places):,} of the "
        f"{len(pool):,} {'test' if has_test else 'training'} rows, drawn at random, and the impostors are "
        "estimated from a sample. The metric and its certificate are of all training rows."
    )
    plain = spread(plain) if has_test else data.test
    return Figures(scale, before, after, scores, plain, (Notice("sampled", text),), is_sampled=True)


def _as_of_training(score: Score) -> Score:
    nothing = np.empty(0, np.int64)
    return Score(score.test_predictions, nothing, score.test_error, None, score.test_error_by_k, np.empty(0))
