"""A run's errors as the window and the report list them: the three plain votes, then the verdict's pair.

Where the run balances the classes, each is the error in the average class, as the verdict's is.
"""

from typing import NamedTuple

import numpy as np

from lmnn_core.data.target import is_known
from lmnn_core.run.result import FitResult
from lmnn_core.utils.arrays import Bools, Ints, Outcomes

_VOTES = ("euclidean", "pca", "lmnn")


class Tally(NamedTuple):
    error: float
    wrong: int
    rows: int


class MethodError(NamedTuple):
    title: str
    is_learned: bool
    held_out: Tally | None
    training: Tally | None = None  # leave-one-out


def verdict_tally(run: FitResult) -> Tally | None:
    """Gives the verdict's error, or None while no rows have been held out."""
    return _tally(run, run.held_out.rows, run.held_out.predictions) if run.held_out else None


def vote_errors(run: FitResult) -> list[MethodError]:
    """Lists Euclidean, PCA and the learned metric under the plain vote."""
    return [
        MethodError(
            run.score_title(name),
            name == "lmnn",
            _tally(run, run.judged_rows, run.scores[name].test_predictions),
            _tally(run, run.data.train, run.scores[name].train_predictions),
        )
        for name in _VOTES
    ]


def rule_errors(run: FitResult) -> list[MethodError]:
    """Lists the verdict's rival and the run itself, unless the plain votes already are those two."""
    held_out, name = run.held_out, run.score_name
    if held_out is None:
        return []
    votes = run.scores["euclidean"].test_predictions
    if name == "lmnn" and np.array_equal(held_out.plain, votes[is_known(votes)]):
        return []
    rival = "Euclidean, vote" if run.is_sampled and len(run.data.test) else run.rival_title
    return [
        MethodError(rival, False, _tally(run, held_out.rows, held_out.plain)),
        MethodError(run.score_title(name), True, verdict_tally(run)),
    ]


def outside_intervals(run: FitResult) -> Bools:
    """Marks the held-out rows whose measured number lies outside its 90% interval."""
    assert run.held_out is not None
    values, ends = run.data.dataset.target.values[run.held_out.rows], run.held_out.intervals
    return np.zeros(len(values), bool) if ends is None else (values < ends[:, 0]) | (values > ends[:, 1])


def _tally(run: FitResult, rows: Ints, predictions: Outcomes | None) -> Tally | None:
    if predictions is None or not (is_judged := is_known(predictions)).any():
        return None
    truth, predictions = run.data.dataset.target.only(rows[is_judged]), predictions[is_judged]
    wrong = int(np.sum(truth.values != predictions))
    return Tally(truth.error(predictions, run.settings.balance), wrong, len(truth))
