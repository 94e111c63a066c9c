"""The soft vote: each of many near rows counts exp(−D / T), for its squared distance D."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lmnn_core.arrays import Floats, Ints
from lmnn_core.data.prepare.folds import deal_folds
from lmnn_core.errors import Cancelled
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.neighbours import nearest
from lmnn_core.monitor import Monitor
from lmnn_core.notices import Notice
from lmnn_core.pipeline.learning import learn_metric
from lmnn_core.pipeline.rules.rule import KnownRows

_VOTERS, _FOLDS, _ROUGH_GAP = 64, 3, 0.05
_WIDTHS = np.geomspace(0.02, 20, 25)  # in margins
_UNTUNED = Notice(
    "soft_untuned", "The soft vote's width could not be chosen on unseen rows, and is one margin."
)


@dataclass(frozen=True)
class SoftVote:
    width: float  # T

    @classmethod
    def fit(cls, known: KnownRows, monitor: Monitor) -> tuple[Self, tuple[Notice, ...]]:
        """The width with the least Brier score, on rows that the metric of their fold did not see."""
        training, settings = known.training, known.settings
        rough = settings.changed(tol=max(settings.solver.tol, _ROUGH_GAP), solver="native")
        folds = deal_folds(
            training.labels, training.groups, _FOLDS, np.random.default_rng(settings.split.seed)
        )
        classes, scores = training.labels.max() + 1, np.zeros(len(_WIDTHS))
        try:
            for place, (kept, held) in enumerate(folds):
                monitor.step("Choosing the soft vote's width", place / len(folds))
                fold = training.only(kept)
                seen = replace(known, training=fold, metric=learn_metric(fold, rough, monitor.quiet()).metric)
                with Threads(settings.solver.n_jobs, monitor) as threads:
                    voters = _voters(seen, training.rows[held], threads)
                truth = np.eye(classes)[training.labels[held]]
                scores += [np.square(_shares(*voters, classes, width) - truth).sum() for width in _WIDTHS]
        except Cancelled:
            pass
        return (cls(float(_WIDTHS[scores.argmin()])), ()) if scores.any() else (cls(1.0), (_UNTUNED,))

    def predict(self, known: KnownRows, queries: Floats, threads: Threads) -> Ints:
        classes = known.training.labels.max() + 1
        found: Ints = _shares(*_voters(known, queries, threads), classes, self.width).argmax(axis=1)
        return found


def _voters(known: KnownRows, queries: Floats, threads: Threads) -> tuple[Ints, Floats]:
    count = min(_VOTERS, len(known.points))
    neighbours, distances = nearest(known.points, count, threads, known.metric.transform(queries))
    return known.training.labels[neighbours], distances


def _shares(labels: Ints, distances: Floats, classes: int, width: float) -> Floats:
    weights = np.exp((distances[:, :1] - distances) / width)
    shares = np.zeros((len(labels), classes))
    np.add.at(shares, (np.arange(len(labels))[:, None], labels), weights / weights.sum(axis=1, keepdims=True))
    return shares
