"""The steps of a preparation. Each is fitted on the training rows as the steps before it leave them."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

from lmnn_core.data.dataset import Feature
from lmnn_core.preprocessing.pca import leading_axes
from lmnn_core.preprocessing.summaries import SEVERAL, block_means
from lmnn_core.utils.arrays import Bools, Floats, Ints
from lmnn_core.utils.monitor import SILENT, Monitor

_MOST_KNOTS = 256  # a stored rank is then within 1 / 127 of the true one
_KNEE_QUANTILE = 0.05  # low, but not at the mercy of one stray tiny value
_WIDEST_RANGE = 1e100  # of a column's largest value to its knee, so that their ratio stays finite
_UNDERFLOWING = 1e-150  # the square of less loses its digits
_BESIDE_TIE = 1e-6  # of the way to the next knot
_LEAST_GAP = 1e-307  # between two knots, or as a deviation: dividing by less would overflow
_SPECTRUM_WORTH = 10  # the other columns that a whole spectrum weighs as much as

STEPS: dict[str, type["Step"]] = {}  # by kind


@dataclass(frozen=True, eq=False)
class Inputs:
    """The training rows on their way through the steps."""

    values: Floats  # (n, inputs)
    is_filled: Bools  # (n, inputs) the cell was missing
    is_numeric: Bools  # (inputs,) and else the indicator of a category
    is_point: Bools  # (inputs,) of a spectrum that is pretreated
    joins: tuple[int, ...] = ()  # the points before which a part of the spectrum is left out

    @property
    def observed(self) -> Floats:
        return np.where(self.is_filled, np.nan, self.values)


class Step:
    """A step is a frozen dataclass of plain arrays, which are stored and exported by their fields' names."""

    kind: ClassVar[str]  # its key in files
    title: ClassVar[str] = ""  # ends "the features after …"
    instruction: ClassVar[str] = ""  # tells the user of an export how to do it
    is_affine: ClassVar[bool] = False  # so that it folds into the exported W and b
    mixes_columns: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            STEPS[cls.kind] = cls

    @property
    def details(self) -> str:
        """The figures that complete its title and its instruction, such as a window."""
        return ""

    @property
    def numpy_recipe(self) -> str:
        """A line that does it to the rows x, by the dict a of its arrays."""
        return ""

    @classmethod
    def fit(cls, inputs: Inputs) -> Self:
        return cls()

    def transform(self, x: Floats) -> Floats:
        """Returns the rows after this step, and may overwrite `x`."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Encode(Step):
    """Fills gaps, and gives an *input* for each numeric column and each category seen in training."""

    kind = "encode"

    fill: Floats  # (columns,) the median, or the commonest category
    input_columns: Ints  # (inputs,) the column that each input comes from
    input_categories: Ints  # (inputs,) the category that it indicates; -1 for a number
    had_missing: bool  # among the training rows
    points: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # the inputs of a pretreated spectrum

    @classmethod
    def of(cls, columns: Sequence[Feature], cells: Floats, left_out: Container[int] = ()) -> Self:
        fill = column_quantiles(cells, 0.5)
        sources: list[tuple[int, int]] = []
        for index, column in enumerate(columns):
            if index in left_out:
                continue
            if column.categories is None:
                sources.append((index, -1))
            else:
                present = cells[~np.isnan(cells[:, index]), index]
                counts = np.bincount(present.astype(np.int64), minlength=1)
                fill[index] = counts.argmax()
                sources += [(index, int(category)) for category in np.flatnonzero(counts)]
        input_columns, input_categories = np.array(sources, dtype=np.int64).reshape(-1, 2).T
        return cls(fill, input_columns, input_categories, bool(np.isnan(cells)[:, input_columns].any()))

    def transform(self, x: Floats) -> Floats:
        """Returns a new array, which the later steps may overwrite."""
        inputs = np.take(np.asarray(x, dtype=np.float64), self.input_columns, axis=1)
        _bridge_gaps(inputs, self.points)
        np.copyto(inputs, self.fill[self.input_columns], where=np.isnan(inputs))
        coded = self.input_categories >= 0
        inputs[:, coded] = inputs[:, coded] == self.input_categories[coded]
        return inputs


@dataclass(frozen=True)
class UnitLength(Step):
    kind = "unit_length"
    title = "scaling rows to length 1"
    instruction = "Divide each row by its Euclidean length."
    numpy_recipe = "x = x / np.maximum(np.hypot.reduce(abs(x), axis=1, keepdims=True), 5e-324)"
    mixes_columns = True

    def transform(self, x: Floats) -> Floats:
        lengths = np.sqrt(np.einsum("ij,ij->i", x, x))
        is_lost = _has_lost_digits(lengths)
        lengths[is_lost] = np.hypot.reduce(np.abs(x[is_lost]), axis=1)
        x /= np.where(lengths > 0, lengths, 1)[:, None]
        return x


@dataclass(frozen=True, eq=False)
class Log(Step):
    """arcsinh(x / knee) is linear below the knee and a logarithm above it."""

    kind = "log"
    title = "taking logarithms"
    instruction = "Replace the value x of each input j by arcsinh(x / log_knees[j]), unless that knee is 0."
    numpy_recipe = (
        'x = np.where(a["log_knees"] > 0, np.arcsinh(x / np.where(a["log_knees"] > 0, a["log_knees"], 1)), x)'
    )

    log_knees: Floats  # (inputs,) 0 leaves an input alone

    @classmethod
    def fit(cls, inputs: Inputs) -> Self:
        """A knee is one of its column's own magnitudes, so the unit cancels."""
        cells = inputs.observed
        sizes = np.where(cells != 0, np.abs(cells), np.nan)
        largest = np.fmax.reduce(sizes, axis=0, initial=0)
        knees = np.maximum(column_quantiles(sizes, _KNEE_QUANTILE), largest / _WIDEST_RANGE)
        # Values on both sides of 0 show how wide its neighbourhood is: a logarithm would tear that apart.
        sides = [column_quantiles(np.where(is_on, sizes, np.nan), 0.5) for is_on in (cells > 0, cells < 0)]
        return cls(np.maximum(knees, np.minimum(*sides)) * inputs.is_numeric)

    def transform(self, x: Floats) -> Floats:
        is_logged = self.log_knees > 0
        np.divide(x, self.log_knees, out=x, where=is_logged)
        np.arcsinh(x, out=x, where=is_logged)
        return x


@dataclass(frozen=True, eq=False)
class Rank(Step):
    kind = "rank"
    title = "taking ranks"
    instruction = (
        "Replace the value x of each input j by its rank, interp(x, rank_values[j], rank_levels[j]): "
        "linear between those values, and constant beyond them."
    )
    numpy_recipe = 'x = np.column_stack(list(map(np.interp, x.T, a["rank_values"], a["rank_levels"])))'

    rank_values: Floats  # (inputs, knots) rising, with the last repeated to fill up
    rank_levels: Floats  # (inputs, knots) each one's rank, as a share of the rows

    @classmethod
    def fit(cls, inputs: Inputs) -> Self:
        count = min(max(len(inputs.values) // SEVERAL, 2), _MOST_KNOTS)
        values, levels = np.ones((2, len(inputs.is_numeric), count))
        values[:, 0] = levels[:, 0] = 0  # so an indicator keeps its 0 and 1
        for index in np.flatnonzero(inputs.is_numeric).tolist():
            values[index], levels[index] = _knots(inputs.values[~inputs.is_filled[:, index], index], count)
        return cls(values, levels)

    def transform(self, x: Floats) -> Floats:
        for column, knots, levels in zip(x.T, self.rank_values, self.rank_levels, strict=True):
            column[:] = np.interp(column, knots, levels)
        return x


@dataclass(frozen=True, eq=False)
class Standardise(Step):
    kind = "standardise"
    title = "standardising"
    is_affine = True

    centre: Floats  # (inputs,)
    scale: Floats  # (inputs,)

    @classmethod
    def fit(cls, inputs: Inputs) -> Self:
        # Indicators stay 0 or 1 apart: dividing by its deviation would blow up a rare category.
        deviations = np.where(np.ptp(inputs.values, axis=0) > 0, column_deviations(inputs.values), 0)
        # A spectrum's points share one unit, and scaling each would blow up those that hold only noise.
        deviations[inputs.is_point] = np.hypot.reduce(deviations[inputs.is_point]) / _SPECTRUM_WORTH**0.5
        is_scaled = inputs.is_numeric & (deviations > _LEAST_GAP)
        return cls(inputs.values.mean(axis=0), np.where(is_scaled, deviations, 1.0))

    def transform(self, x: Floats) -> Floats:
        x -= self.centre
        x /= self.scale
        return x


@dataclass(frozen=True, eq=False)
class Centre(Standardise):
    """What PCA needs in front of it, where the features are not standardised."""

    kind = "centre"
    title = ""

    @classmethod
    def fit(cls, inputs: Inputs) -> Self:
        return cls(inputs.values.mean(axis=0), np.ones(len(inputs.is_numeric)))


@dataclass(frozen=True, eq=False)
class PCA(Step):
    kind = "pca"
    title = "PCA"
    is_affine = True
    mixes_columns = True

    axes: Floats  # (components, inputs)

    @classmethod
    def of(cls, centred: Floats, wanted: int, monitor: Monitor = SILENT) -> Self:
        rows, width = centred.shape
        axes = leading_axes(centred, max(1, min(wanted, width, rows - 1)), monitor)
        signs = np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])
        return cls(np.ascontiguousarray(axes * signs[:, None], dtype=np.float64))

    def transform(self, x: Floats) -> Floats:
        return x @ self.axes.T


def _bridge_gaps(inputs: Floats, points: Ints) -> None:
    """Draws a line across each gap in a spectrum, where another row's value would make a spike."""
    is_gap, places = np.isnan(inputs)[:, points], np.arange(len(points))
    for row in np.flatnonzero(is_gap.any(axis=1) & ~is_gap.all(axis=1)):
        is_known = ~is_gap[row]
        inputs[row, points] = np.interp(places, places[is_known], inputs[row, points[is_known]])


def column_deviations(values: Floats) -> Floats:
    """Each column's standard deviation, also where its squares would underflow or overflow."""
    with np.errstate(over="ignore"):
        deviations: Floats = values.std(axis=0)
    is_lost = _has_lost_digits(deviations)
    units = np.abs(values[:, is_lost]).max(axis=0, initial=np.finfo(float).tiny)
    deviations[is_lost] = (values[:, is_lost] / units).std(axis=0) * units
    return deviations


def _has_lost_digits(roots_of_squares: Floats) -> Bools:
    is_lost: Bools = (roots_of_squares < _UNDERFLOWING) | np.isinf(roots_of_squares)
    return is_lost


def column_quantiles(cells: Floats, share: float) -> Floats:
    """Each column's quantile without its NaN, or 0. numpy would take thousands of columns one at a time."""
    ordered, counts = np.sort(cells, axis=0), np.sum(~np.isnan(cells), axis=0)
    places, columns = share * np.maximum(counts - 1, 0), np.arange(cells.shape[1])
    below, above = (ordered[rounded(places).astype(np.int64), columns] for rounded in (np.floor, np.ceil))
    return np.where(counts > 0, (1 - places % 1) * below + places % 1 * above, 0.0)


def _knots(cells: Floats, count: int) -> tuple[Floats, Floats]:
    """Gives the mean value and the mean rank of each run of sorted cells, so that no knot is one row's."""
    means, edges = block_means(np.sort(cells) if len(cells) else np.zeros(1), count)
    values, firsts, runs = np.unique(means, return_index=True, return_counts=True)  # a tie's runs become one
    edges = np.append(edges[firsts], edges[-1]) / edges[-1]
    # Knots close beside a large tie keep its jumps.
    nudges, is_large = _BESIDE_TIE * np.diff(values), runs >= 3
    beside = np.append((values[:-1] + nudges)[is_large[:-1]], (values[1:] - nudges)[is_large[1:]])
    levels = np.r_[(edges[:-1] + edges[1:]) / 2, edges[1:-1][is_large[:-1]], edges[1:-1][is_large[1:]]]
    values, places = np.unique(np.append(values, beside), return_index=True)
    chosen = np.flatnonzero(np.diff(values, prepend=-np.inf) > _LEAST_GAP)
    chosen = chosen[np.minimum(np.arange(count), len(chosen) - 1)]
    return values[chosen], levels[places[chosen]]
