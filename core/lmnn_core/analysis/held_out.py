"""Where each row falls in the After plot when it is held out, and whether the fitted picture flatters.

A metric parts the rows that it was fitted on even if their labels are noise.
"""

from dataclasses import dataclass

import numpy as np

from lmnn_core.analysis.projection import Layout, place_among_neighbours
from lmnn_core.run.result import FitResult
from lmnn_core.utils.arrays import Floats, Ints

_NEIGHBOURS, _MOST_ROWS = 5, 2000
_MUCH = 0.1  # more of a row's neighbours in the plot are of another class
_CLEAR = 2  # standard errors


@dataclass(frozen=True, eq=False)
class HeldOutPlot:
    fitted: Layout  # the After plot whose axes it shares
    points: Floats  # (n, 2); NaN for a row that was never held out
    differs_much: bool  # so that this is the picture to show


def place_held_out(run: FitResult, fitted: Layout) -> HeldOutPlot:
    """Places the `judged_rows`: a test row where it stands, and any other where its fold put it."""
    rows, points = run.judged_rows, np.full_like(fitted.points, np.nan)
    points[rows] = fitted.points[rows]
    is_drawn = ~np.isnan(fitted.points[:, 0])
    if validation := run.cross_validation:
        own = run.metric.transform(run.data.features)
        if fitted.plane is None:
            places = place_among_neighbours(own[is_drawn], fitted.points[is_drawn], validation.points)
            points[rows] = np.where(is_drawn[rows, None], places, np.nan)
        else:
            points[rows] += (validation.points - own[rows]) @ fitted.plane
    train, rows = run.data.train[is_drawn[run.data.train]], rows[is_drawn[rows]]
    return HeldOutPlot(
        fitted, points, differs_much(fitted.points, train, points, rows, run.data.dataset.labels)
    )


def differs_much(fitted: Floats, train: Ints, held_out: Floats, judged: Ints, labels: Ints) -> bool:
    """Tells whether rows land among other classes much more often when held out, and beyond luck.

    Both are measured in the plot, as the share of a row's nearest fitted rows that are of another class.
    """
    from scipy.spatial import KDTree

    count = min(_NEIGHBOURS, len(train) - 1)
    if count < 1 or not len(judged):
        return False
    tree = KDTree(fitted[train])

    def strangers(points: Floats, rows: Ints) -> Floats:
        rows = np.random.default_rng(0).permutation(rows)[:_MOST_ROWS]
        near = train[tree.query(points[rows], count + 1)[1]]
        is_other = near != rows[:, None]
        is_counted = is_other & (is_other.cumsum(axis=1) <= count)
        shares: Floats = (is_counted & (labels[near] != labels[rows, None])).sum(axis=1) / count
        return shares

    seen, unseen = strangers(fitted, train), strangers(held_out, judged)
    luck = np.sqrt(seen.var() / len(seen) + unseen.var() / len(unseen))
    return bool(unseen.mean() - seen.mean() > max(_MUCH, _CLEAR * luck))
