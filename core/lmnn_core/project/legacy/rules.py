"""A rule as formats 1 and 2 applied it under class weights, so that such a model predicts as it did."""

from dataclasses import dataclass

import numpy as np

from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.model.pipeline import Pipeline, Rule, RuleFit
from lmnn_core.model.rules.soft_vote import SoftVote
from lmnn_core.model.temperature import FoldPoints
from lmnn_core.utils.arrays import Floats
from lmnn_core.utils.monitor import Monitor
from lmnn_core.validation.cross_validation import OutOfFold

_LEAD = 1e-9  # of the rule's class, over one that is as likely


@dataclass(frozen=True, eq=False)
class LedSoftVote(Rule):
    """The weights act on the soft vote's probabilities, changed as little as puts the rule's class first."""

    needs_folds = True

    leader: Rule

    @classmethod
    def fit(cls, model: Pipeline, folds: OutOfFold[FoldPoints] | None, monitor: Monitor) -> RuleFit:
        """Serves only a late calibration, which reads the vote's probabilities."""
        return SoftVote.fit(model, folds, monitor)

    @property
    def class_components(self) -> Floats | None:
        return getattr(self.leader, "class_components", None)

    def predict_proba(self, model: Pipeline, features: Floats, threads: Threads) -> Floats:
        votes = SoftVote().predict_proba(model, features, threads)
        leaders = self.leader.predict(model, features, threads)
        rows = np.flatnonzero(votes.argmax(axis=1) != leaders)
        others, led = votes[rows], (np.arange(len(rows)), leaders[rows])
        own = others[led]
        others[led] = -np.inf
        pooled = np.cumsum(np.column_stack([own, -np.sort(-others)]), axis=1) / np.arange(
            1, others.shape[1] + 2
        )
        level = pooled.max(axis=1)
        others = np.minimum(others, level[:, None])
        others[led] = level * (1 + _LEAD)
        votes[rows] = others / others.sum(axis=1, keepdims=True)
        return votes
