"""Every method on the same repeated splits: the one path that the window and `lmnn compare` share."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from statistics import fmean

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.evaluation.compare.conclusion import ErrorTable, verdict_on
from lmnn_core.evaluation.compare.method_table import BASELINE, EVERY_METHOD
from lmnn_core.evaluation.compare.methods import Errors, errors_of, score_method
from lmnn_core.evaluation.compare.records import CompareRequest, Comparison
from lmnn_core.evaluation.statistics import Resampling
from lmnn_core.settings import AUTO_SECONDS, FitSettings, SplitSettings
from lmnn_core.utils.errors import Cancelled, InputError
from lmnn_core.utils.monitor import SILENT, Monitor, Step
from lmnn_core.utils.wording import counted, quoted
from lmnn_core.validation.cluster import run_on_cluster
from lmnn_core.validation.jobs import Failure, Job, run_jobs
from lmnn_core.validation.splits import split_rows

_MOST_TABLES = 300  # that are reported along the way


def run_comparison(request: CompareRequest, monitor: Monitor = SILENT) -> Comparison:
    """Reports `Step`s and the `Comparison` so far. Stop gives that, or `Cancelled` if it is empty."""
    dataset = replace(request.dataset, notes={}, asides=None, is_test=None)
    methods = [method for method in EVERY_METHOD if method in (BASELINE, *request.methods)]
    splits = split_settings(request.settings, request.splits)
    errors = _empty_table(dataset, methods, splits, monitor)
    design = _design(request, errors.resampling)
    unfinished = {(method, split) for method in methods for split in range(len(splits))}
    total, too_slow = len(unfinished), set()

    def jobs() -> Iterator[tuple[tuple[str, int], Job[Errors]]]:
        # Split by split, so that Stop leaves pairs to compare; but Auto would hold up all the others.
        for method, split in order:
            if method not in too_slow:
                yield (method, split), partial(score_method, method, splits[split], request.time_limit)

    def table() -> Comparison:
        outcomes, guessing = errors.outcomes(), float(errors.guessing.mean())
        verdict = verdict_on(outcomes, errors)
        return Comparison(request.settings, len(splits), outcomes, verdict, design, guessing, not unfinished)

    order = sorted(unfinished, key=lambda job: (job[0] == "auto", job[1], methods.index(job[0])))
    time_left, budgets = TimeLeft(), {"auto": request.settings.auto_seconds or AUTO_SECONDS}
    monitor.step("Starting the first fits")
    if request.scheduler:
        results = run_on_cluster(dataset, jobs(), request.scheduler, monitor)
    else:
        results = run_jobs(dataset, jobs(), request.settings.solver.n_jobs, monitor)
    try:
        for (method, split), result in results:
            errors.add(method, split, result)
            unfinished.discard((method, split))
            time_left.add(method, 0 if isinstance(result, Failure) else result.seconds)
            if isinstance(result, Failure) and result.is_too_slow:
                too_slow.add(method)
                unfinished -= {(method, other) for other in range(len(splits))}
            done = total - len(unfinished)
            if done % (total // _MOST_TABLES + 1) == 0:
                monitor.report(table())
            seconds = time_left.estimate((method for method, _ in unfinished), budgets)
            monitor.report(Step(f"Comparing: {done:,} of {total:,} fits", done / total, seconds))
    except (Cancelled, InputError) as error:
        if len(unfinished) == total:
            raise
        if isinstance(error, InputError):  # a cluster was lost, which must not lose what it had done
            for method, split in unfinished:
                errors.add(method, split, Failure(str(error)))
    return table()


def split_settings(settings: FitSettings, count: int) -> list[FitSettings]:
    """The first split is the one that a fit uses. More splits leave the earlier ones as they are."""
    first = replace(settings.split, test_share=settings.split.test_share or SplitSettings.test_share)
    seeds = [first.seed, *np.random.SeedSequence(first.seed).generate_state(count - 1).tolist()]
    return [replace(settings, split=replace(first, seed=seed)) for seed in seeds]


def _empty_table(
    dataset: Dataset, methods: list[str], splits: list[FitSettings], monitor: Monitor
) -> ErrorTable:
    sizes, guesses = [], []
    for settings in splits:
        monitor.step("Drawing the splits")
        train, test = split_rows(dataset, settings.split, settings.preparation.missing)
        if not len(test):
            cause = "its classes are too small" if dataset.groups is None else "no whole group can be spared"
            raise InputError(f"{dataset.name} has no rows to test on: {cause}.")
        commonest = np.bincount(dataset.labels[train]).argmax()
        guesses.append(errors_of(np.full(len(test), commonest), dataset.labels[test]))
        sizes.append((len(train), len(test)))
    return ErrorTable(methods, Resampling(*np.mean(sizes, axis=0).tolist()), guesses)


def _design(request: CompareRequest, resampling: Resampling) -> str:
    dataset = request.dataset
    is_grouped = dataset.groups is not None
    kind = "stratified" if request.settings.split.train_rows is None else "random"
    sizes = f"{resampling.train_rows:,.0f} training and {resampling.test_rows:,.0f} test rows"
    text = f"{counted(request.splits, f'{kind} split')} into {'about ' * is_grouped}{sizes}"
    if is_grouped:
        text += f", keeping rows with the same {quoted(dataset.group_name)} together"
    if dataset.is_test is not None:
        text += ", drawn from the given training and test rows alike"
    return text + "."


class TimeLeft:
    """Methods differ a hundredfold in cost, so each is judged by its own fits."""

    def __init__(self) -> None:
        self._started = time.perf_counter()
        self._seconds: dict[str, list[float]] = defaultdict(list)

    def add(self, method: str, seconds: float) -> None:
        self._seconds[method].append(seconds)

    def estimate(self, unfinished: Iterable[str], budgets: dict[str, float]) -> float | None:
        """None until each method that has no time budget has ended once."""
        usual = budgets | {method: fmean(seconds) for method, seconds in self._seconds.items()}
        methods = list(unfinished)
        if not self._seconds or not set(methods) <= set(usual):
            return None
        worked = sum(map(sum, self._seconds.values()))
        cores = max(worked / (time.perf_counter() - self._started), 1)
        return sum(usual[method] for method in methods) / cores
