"""Every method on the same repeated splits: the one path that the window and `lmnn compare` share."""

import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from statistics import fmean

import numpy as np

from lmnn_core.data.dataset import COPIES, Dataset
from lmnn_core.data.target import Numbers, Target
from lmnn_core.evaluation.compare.conclusion import ErrorTable, conclude
from lmnn_core.evaluation.compare.method_table import BASELINE, CLASS_METHODS, EVERY_METHOD
from lmnn_core.evaluation.compare.methods import predict_split
from lmnn_core.evaluation.compare.records import CompareRequest, Comparison
from lmnn_core.evaluation.statistics import NumberResampling, Resampling
from lmnn_core.model.training import rule_class
from lmnn_core.settings import AUTO_SECONDS, TEST_SHARE, FitSettings
from lmnn_core.utils.errors import Cancelled, InputError
from lmnn_core.utils.monitor import SILENT, Monitor, Step
from lmnn_core.utils.wording import counted, quoted
from lmnn_core.validation.cluster import on_cluster
from lmnn_core.validation.cross_validation import Executor, cross_validate_all
from lmnn_core.validation.jobs import in_processes
from lmnn_core.validation.splits import Fold, split_rows

_MOST_TABLES = 300  # that are reported along the way


def run_comparison(request: CompareRequest, monitor: Monitor = SILENT) -> Comparison:
    """Reports `Step`s and the `Comparison` so far. Stop gives that, or `Cancelled` if it is empty."""
    dataset, settings = replace(request.dataset, notes={}, asides=None, is_test=None), request.settings
    names = [name for name in EVERY_METHOD if name in (BASELINE, *request.methods)]
    folds, target = repeated_splits(dataset, settings, request.splits, monitor), dataset.target
    wild = 0
    if isinstance(target, Numbers):
        rule_class(settings, target)  # which refuses what needs classes
        names = [name for name in names if name not in CLASS_METHODS]
        wild, target = int(target.is_wild.sum()), Numbers(target.tame, target.groups)
    errors = _empty_table(target, dataset.unit, names, folds)
    design = _design(request, errors.resampling)
    if wild:  # or the splits that test one would decide everything
        design += (
            f" {counted(wild, 'wild value counts', 'wild values count')} as the most extreme of the others."
        )
    unfinished = {(name, split) for name in names for split in range(len(folds))}
    total, time_left, budgets = len(unfinished), TimeLeft(), {"auto": settings.auto_seconds or AUTO_SECONDS}

    def table() -> Comparison:
        outcomes, guessing = errors.outcomes(), float(errors.guessing.mean())
        verdict = conclude(outcomes, errors)
        return Comparison(settings, len(folds), outcomes, verdict, design, guessing, not unfinished)

    methods = {name: partial(predict_split, name, settings, request.time_limit) for name in names}
    execute: Executor = partial(in_processes, settings.solver.n_jobs)
    if request.scheduler:
        execute = partial(on_cluster, request.scheduler)
    monitor.step("Starting the first fits")
    # Split by split, so that Stop leaves pairs to compare; but Auto would hold up all the others.
    arrivals = cross_validate_all(
        dataset, methods, folds, monitor, execute, lambda name, n: (name == "auto", n)
    )
    try:
        for name, split, record in arrivals:
            unfinished.discard((name, split))
            if failure := record.failures.get(split):
                errors.problems[name][split] = failure.text
                time_left.add(name, 0)
                if failure.is_too_slow:
                    unfinished -= {(name, other) for other in range(len(folds))}
            else:
                truth, result = target.only(folds[split].validation), record.results[split]
                errors.add(name, split, *(truth.error(result.predictions, each) for each in (False, True)))
                time_left.add(name, result.seconds)
                if result.kept:
                    errors.problems[name][split] = result.kept
            done = total - len(unfinished)
            if done % (total // _MOST_TABLES + 1) == 0:
                monitor.report(table())
            seconds = time_left.estimate((name for name, _ in unfinished), budgets)
            monitor.report(Step(f"Comparing: {done:,} of {total:,} fits", done / total, seconds))
    except (Cancelled, InputError) as error:
        if len(unfinished) == total:
            raise
        if isinstance(error, InputError):  # a cluster was lost, which must not lose what it had done
            for name, split in unfinished:
                errors.problems[name][split] = str(error)
    return table()


def repeated_splits(
    dataset: Dataset, settings: FitSettings, count: int, monitor: Monitor = SILENT
) -> list[Fold]:
    """The first split is the one that a fit uses. More splits leave the earlier ones as they are."""
    first, folds = (
        replace(settings.split, test_share=settings.split.test_share or TEST_SHARE),
        [],
    )
    for seed in [first.seed, *np.random.SeedSequence(first.seed).generate_state(count - 1).tolist()]:
        monitor.step("Drawing the splits")
        train, test = split_rows(dataset, replace(first, seed=seed), settings.preparation)
        if not len(test):
            cause = "its classes are too small" if dataset.groups is None else "no whole group can be spared"
            raise InputError(f"{dataset.name} has no rows to test on: {cause}.")
        folds.append(Fold(train, test, seed))
    return folds


def _empty_table(target: Target, unit: str | None, methods: list[str], folds: list[Fold]) -> ErrorTable:
    guesses = [(target.only(fold.validation), target.only(fold.train).baseline) for fold in folds]
    guessing = [
        [truth.error(guess, is_balanced) for truth, guess in guesses] for is_balanced in (False, True)
    ]
    train, test = np.mean([(len(fold.train), len(fold.validation)) for fold in folds], axis=0).tolist()
    spread = float(target.values.std())
    resampling = Resampling(train, test) if unit is None else NumberResampling(train, test, unit, spread)
    return ErrorTable(methods, resampling, np.array(guessing))


def _design(request: CompareRequest, resampling: Resampling) -> str:
    dataset = request.dataset
    kind = "stratified" if request.settings.split.train_rows is None else "random"
    sizes = f"{resampling.train_rows:,.0f} training and {resampling.test_rows:,.0f} test rows"
    if dataset.groups is not None:
        name = dataset.group_name
        kept = "copies" if name == COPIES else f"rows with the same {quoted(name)}"
        sizes = f"about {sizes}, keeping {kept} together"
    text = f"{counted(request.splits, f'{kind} split')} into {sizes}"
    if dataset.is_test is not None:
        text += ", drawn from the given training and test rows alike"
    return text + "."


class TimeLeft:
    """Estimates the time left by each method's own fits, since their costs differ a hundredfold."""

    def __init__(self) -> None:
        self._started = time.perf_counter()
        self._seconds: dict[str, list[float]] = defaultdict(list)

    def add(self, method: str, seconds: float) -> None:
        self._seconds[method].append(seconds)

    def estimate(self, unfinished: Iterable[str], budgets: dict[str, float]) -> float | None:
        """Gives None until each method that has no time budget has ended once."""
        usual = budgets | {method: fmean(seconds) for method, seconds in self._seconds.items()}
        methods = list(unfinished)
        if not self._seconds or not set(methods) <= set(usual):
            return None
        worked = sum(map(sum, self._seconds.values()))
        cores = max(worked / (time.perf_counter() - self._started), 1)
        return sum(usual[method] for method in methods) / cores
