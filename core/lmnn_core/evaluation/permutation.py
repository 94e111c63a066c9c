"""The permutation test: how often the whole analysis does as well on labels that were dealt at random."""

from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import ClassVar

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.target import Target, predictions_of
from lmnn_core.evaluation.scores import area_under_roc
from lmnn_core.settings import FitSettings
from lmnn_core.utils.arrays import Bools, Floats, Outcomes
from lmnn_core.utils.errors import Cancelled, InputError
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.utils.wording import counted
from lmnn_core.validation.cross_validation import Failure, FoldResult, cross_validate
from lmnn_core.validation.splits import Fold, folds_of, usable_rows

USUAL_PERMUTATIONS, MOST_PERMUTATIONS = 199, 99_999
FEWEST_TELLING = 19  # with which p can reach 0.05
_MOST_BARS = 30
_TIE = 1e-9  # of an error, by which sums in another order may differ


@dataclass(frozen=True, eq=False)
class PermutationTest:
    error: float  # cross-validated, with the true labels
    errors: Floats  # the same for each permutation that was finished
    areas: Floats | None = None  # of two classes, under the ROC curve: the true labels' first

    is_of_areas: ClassVar[bool] = False

    def suited_to(self, settings: FitSettings) -> "PermutationTest":
        """Under a threshold the area counts: no choice of one can raise it, and it sees a rare class."""
        if self.areas is None or not settings.has_threshold:
            return self
        return AreaTest(1 - float(self.areas[0]), 1 - self.areas[1:])

    @property
    def as_good(self) -> int:
        return int(np.sum(self.errors <= self.error * (1 + _TIE)))

    @property
    def p_value(self) -> float:
        """The true labels count as one more permutation, so that it is never 0."""
        return (self.as_good + 1) / (len(self.errors) + 1)

    @property
    def p_text(self) -> str:
        return f"p = {np.format_float_positional(self.p_value, 3, fractional=False, trim='-')}"

    @property
    def sentence(self) -> str:
        return (
            f"Permutation test{' of the AUC' if self.is_of_areas else ''}: {self.p_text}; "
            f"{self.as_good or 'none'} of "
            f"{counted(len(self.errors), 'shuffle')} did as well"
            f"{', too few to prove anything' if len(self.errors) < FEWEST_TELLING else ''}."
        )

    def histogram(self) -> tuple[Floats, Floats]:
        """Gives the corners of the errors' histogram, as x and y.

        Errors of few rows come in even steps, and each bar takes equally many of those.
        """
        low, high = float(self.errors.min()), float(self.errors.max())
        gaps = np.diff(np.unique(self.errors.round(12)))
        span = max(high, self.error) - min(low, self.error) or high or 1
        step = float(gaps.min()) if len(gaps) else span / _MOST_BARS
        width = step * np.ceil(
            max((high - low) / np.sqrt(2 * len(self.errors)), span / _MOST_BARS) / step - 1e-6
        )
        counts = np.bincount(((self.errors - low + step / 2) // width).astype(np.int64))
        edges = low - step / 2 + width * np.arange(len(counts) + 1)
        return edges.repeat(2), np.pad(counts.repeat(2), 1).astype(np.float64)

    @property
    def extent(self) -> tuple[float, float]:
        """The ends of an axis that shows the histogram and the true labels' error."""
        both = np.append(self.histogram()[0], self.error)
        room = 0.08 * float(np.ptp(both))
        return float(both.min()) - room, float(both.max()) + room


class AreaTest(PermutationTest):
    """Its errors are 1 − AUC, the share of pairs that are ranked wrongly."""

    is_of_areas = True


def permutation_test(
    dataset: Dataset, settings: FitSettings, count: int, monitor: Monitor = SILENT
) -> PermutationTest:
    """Cross-validates `count` permutations, a job for each. Stop gives those that are finished, if any.

    Each draws its own folds and makes every choice again, Auto's too, so `settings` must be those that the
    user asked for. No threshold has a part in it, so none can be tuned to the test.
    """
    from lmnn_core.validation.jobs import in_processes

    if not (isinstance(count, Integral) and 1 <= count <= MOST_PERMUTATIONS):
        raise InputError(
            f"The number of permutations must be from 1 to {MOST_PERMUTATIONS:,}, not {count!r}."
        )
    table, monitor = dataset.only(usable_rows(dataset, settings.preparation)), monitor.timed()
    alone = settings.changed(n_jobs=1)
    jobs = ((number, partial(permuted_error, alone, number)) for number in range(count + 1))
    errors: dict[int, tuple[float, float | None]] = {}
    problem = ""
    monitor.step("Starting the permutation test")
    try:
        for done, (number, result) in enumerate(in_processes(settings.solver.n_jobs, table, jobs, monitor)):
            if isinstance(result, Failure) and not number:
                raise InputError(result.text)
            if isinstance(result, Failure):  # as when a class falls into one group, unlike the true labels
                problem = result.text
            else:
                errors[number] = result
            monitor.step(f"Permutation test: {done:,} of {count:,}", (done + 1) / (count + 1))
    except Cancelled:
        if 0 not in errors or len(errors) < 2:
            raise
    if len(errors) < 2:
        raise InputError(f"No permutation could be fitted. {problem}")
    found, areas = zip(*(errors[number] for number in sorted(errors)), strict=True)
    return PermutationTest(found[0], np.array(found[1:]), None if None in areas else np.array(areas))


def permuted_error(
    settings: FitSettings, number: int, table: Dataset, monitor: Monitor
) -> tuple[float, float | None]:
    """Gives one permutation's cross-validated error, and with two classes its AUC. Number 0 is the truth."""
    from lmnn_core.evaluation.auto.search import fit_roughly
    from lmnn_core.model.training import with_probabilities

    if number:
        values = permuted(table.target, np.random.default_rng([settings.split.seed, number]))
        table = table.with_numbers(values) if table.is_numeric else replace(table, labels=values)

    def predict(table: Dataset, fold: Fold, monitor: Monitor) -> FoldResult[None]:
        model, values = fit_roughly(table.only(fold.train), settings, monitor), table.values[fold.validation]
        if table.target.count != 2:
            return FoldResult(None, model.predict(values, monitor))
        probabilities = with_probabilities(model, monitor).predict_proba(values, monitor)
        return FoldResult(None, predictions_of(probabilities), probabilities)

    record = cross_validate(table, predict, folds_of(table, settings), monitor, "Cross-validating")
    area = None
    if table.target.count == 2:
        area = area_under_roc(record.probabilities[:, 1], record.truth.values == 1)
    return record.error(settings.balance), area


def permuted(target: Target, random: np.random.Generator) -> Outcomes:
    """Deals the values again: between groups whose rows agree, and within each of the others."""
    units, is_mixed = target.units, mixed_units(target)
    by_unit = np.empty(len(is_mixed), target.values.dtype)
    by_unit[units] = target.values
    by_unit[~is_mixed] = random.permutation(by_unit[~is_mixed])
    within = np.empty_like(target.values)
    within[np.argsort(units, kind="stable")] = target.values[np.lexsort((random.random(len(units)), units))]
    return np.where(is_mixed[units], within, by_unit[units])


def mixed_units(target: Target) -> Bools:
    """Marks each group whose rows differ in their class or number."""
    units = target.units
    firsts = np.unique(units, return_index=True)[1]
    is_mixed: Bools = np.bincount(units, target.values != target.values[firsts][units]) > 0
    return is_mixed
