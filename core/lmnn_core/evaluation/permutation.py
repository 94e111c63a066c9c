"""The permutation test: how often the whole analysis does as well on labels that were dealt at random."""

from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.target import Target
from lmnn_core.settings import FitSettings
from lmnn_core.utils.arrays import Bools, Floats, Outcomes
from lmnn_core.utils.errors import Cancelled, InputError
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.utils.wording import counted
from lmnn_core.validation.cross_validation import Failure, FoldResult, cross_validate
from lmnn_core.validation.splits import Fold, folds_of, usable_rows

USUAL_PERMUTATIONS, MOST_PERMUTATIONS = 199, 99_999
_MOST_BARS = 30
_TIE = 1e-9  # of an error, by which sums in another order may differ


@dataclass(frozen=True, eq=False)
class PermutationTest:
    error: float  # cross-validated, with the true labels
    errors: Floats  # the same for each permutation that was finished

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
            f"Permutation test: {self.p_text}; {self.as_good or 'none'} of "
            f"{counted(len(self.errors), 'shuffle')} did as well."
        )

    def histogram(self) -> tuple[Floats, Floats]:
        """Gives the corners of the errors' histogram, as x and y.

        Errors of few rows come in even steps, and each bar takes equally many of those.
        """
        low, high = float(self.errors.min()), float(self.errors.max())
        gaps = np.diff(np.unique(self.errors.round(12)))
        step = float(gaps.min()) if len(gaps) else 0.02 * high or 0.01
        width = step * max(np.ceil((high - low) / step / min(2 * np.sqrt(len(self.errors)), _MOST_BARS)), 1)
        counts = np.bincount(((self.errors - low + step / 2) // width).astype(np.int64))
        edges = low - step / 2 + width * np.arange(len(counts) + 1)
        return edges.repeat(2), np.pad(counts.repeat(2), 1).astype(np.float64)


def permutation_test(
    dataset: Dataset, settings: FitSettings, count: int, monitor: Monitor = SILENT
) -> PermutationTest:
    """Cross-validates `count` permutations, a job for each. Stop gives those that are finished, if any.

    Each draws its own folds and makes every choice again, Auto's too, so `settings` must be those that the
    user asked for. The error is of the likeliest class, so that no threshold can be tuned to the test.
    """
    from lmnn_core.validation.jobs import in_processes

    if not (isinstance(count, Integral) and 1 <= count <= MOST_PERMUTATIONS):
        raise InputError(
            f"The number of permutations must be from 1 to {MOST_PERMUTATIONS:,}, not {count!r}."
        )
    table, monitor = dataset.only(usable_rows(dataset, settings.preparation.missing)), monitor.timed()
    alone = settings.changed(n_jobs=1)
    jobs = ((number, partial(permuted_error, alone, number)) for number in range(count + 1))
    errors: dict[int, float] = {}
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
    return PermutationTest(errors.pop(0), np.array([errors[number] for number in sorted(errors)]))


def permuted_error(settings: FitSettings, number: int, table: Dataset, monitor: Monitor) -> float:
    """Gives the cross-validated error of one permutation. Number 0 leaves the labels as they are."""
    from lmnn_core.evaluation.auto.search import fit_roughly

    if number:
        values = permuted(table.target, np.random.default_rng([settings.split.seed, number]))
        table = table.with_numbers(values) if table.is_numeric else replace(table, labels=values)

    def predict(table: Dataset, fold: Fold, monitor: Monitor) -> FoldResult[None]:
        model = fit_roughly(table.only(fold.train), settings, monitor)
        return FoldResult(None, model.predict(table.values[fold.validation], monitor))

    record = cross_validate(table, predict, folds_of(table, settings), monitor, "Cross-validating")
    return record.error(settings.balance)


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
