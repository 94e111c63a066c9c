"""The reasons for a prediction: each column's contribution, with its value beside what is usual."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from lmnn_core.data.dataset import Feature
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.model.contributions import Explainer
from lmnn_core.model.training import with_probabilities
from lmnn_core.preprocessing.columns import column_features, column_values
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.preprocessing.steps import column_quantiles
from lmnn_core.run.result import FitResult
from lmnn_core.utils import wording
from lmnn_core.utils.arrays import Floats, Outcomes
from lmnn_core.utils.monitor import Monitor

REASONS = 3  # that a table lists for each row
_SAMPLE = 2000  # training rows that say what is usual
_ROWS_IN_STEP, _MILLION = 16, 1e6
_NEGLIGIBLE = 1e-6  # of the largest contribution: rounding


@dataclass(frozen=True)
class Reason:
    column: str
    contribution: float  # to the probability of the predicted class, or to the number
    value: str  # empty where the column has many numbers in a cell
    usual: str  # the middle half of the training rows, or their commonest category

    @property
    def values(self) -> str:
        return ", ".join(filter(None, [self.value, self._beside]))

    @property
    def _beside(self) -> str:
        return self.usual and ("as usual" if self.usual == self.value else f"usually {self.usual}")

    def __str__(self) -> str:
        value = self.value and f" = {self.value}"
        usual = self.usual and f" ({self._beside})"
        return f"{self.column}{value}{usual}: {self.contribution:+.3g}"


@dataclass(frozen=True, eq=False)
class Usual:
    """What each of the user's columns holds in the training rows."""

    data: PreparedData
    features: dict[str, Feature | None]
    ends: Floats  # (2, columns) the quartiles, or twice the commonest category

    @classmethod
    def of(cls, data: PreparedData) -> Self:
        dataset, features = data.dataset, column_features(data.dataset)
        rows = np.random.default_rng(0).permutation(data.train)[:_SAMPLE]
        values = column_values(dataset, data.preparation, dataset.values[rows])
        ends = np.array([column_quantiles(values, share) for share in (0.25, 0.75)])
        ends[:, np.isnan(values).all(axis=0)] = np.nan
        for place, (feature, cells) in enumerate(zip(features.values(), values.T, strict=True)):
            if feature and feature.categories and (cells >= 0).any():
                ends[:, place] = np.bincount(cells[cells >= 0].astype(np.int64)).argmax()
        return cls(data, features, ends)

    def reasons(self, values: Floats, contributions: Floats, count: int) -> tuple[Reason, ...]:
        """Words one row's largest contributions, whether they speak for its prediction or against."""
        cells = column_values(self.data.dataset, self.data.preparation, values[None])[0]
        sizes, names, reasons = np.abs(contributions), list(self.features), []
        for place in np.argsort(-sizes, kind="stable")[:count]:
            if sizes[place] > _NEGLIGIBLE * sizes.max():
                feature, ends = self.features[names[place]], self.ends[:, place]
                usual = dict.fromkeys(_text(feature, end, 3) for end in ends[~np.isnan(ends)])
                value = _text(feature, cells[place], 6 if feature else 3)
                reasons.append(Reason(names[place], float(contributions[place]), value, " to ".join(usual)))
        return tuple(reasons)


def _text(feature: Feature | None, value: float, digits: int) -> str:
    if np.isnan(value):
        return "missing" if feature else ""
    if feature and feature.categories:
        return feature.categories[int(value)] if value >= 0 else "(unseen)"
    if abs(value) >= _MILLION:
        return wording.compact(value)
    return f"{value:.0f}" if abs(value) + 0.5 >= 10**digits else f"{value + 0.0:.{digits}g}"


def contributions_by_row(
    run: FitResult, values: Floats, predictions: Outcomes, monitor: Monitor
) -> Iterator[Floats]:
    """Yields each new row's contributions to its prediction, in the order of `features_by_column`."""
    monitor = monitor.timed()
    model = with_probabilities(run.model, monitor)
    with model.threads(monitor) as threads:
        explainer = Explainer.of(model, run.data.dataset, run.data.train, threads)
        within = threads if len(values) == 1 else Threads(1, monitor)

        def explain(row: int) -> Floats:
            return explainer.contributions(values[row], predictions[row], within)

        for start in range(0, len(values), _ROWS_IN_STEP):
            monitor.step("Finding the reasons", start / len(values))
            yield from threads.map(explain, range(len(values))[start : start + _ROWS_IN_STEP])


def main_reasons(
    run: FitResult, values: Floats, predictions: Outcomes, monitor: Monitor
) -> list[tuple[Reason, ...]]:
    """Gives for each new row at most `REASONS`, the largest first."""
    usual, found = Usual.of(run.data), contributions_by_row(run, values, predictions, monitor)
    return [usual.reasons(row, each, REASONS) for row, each in zip(values, found, strict=True)]
