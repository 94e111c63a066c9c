"""Auto: scaling, k, ridge and passes, chosen by cross-validation inside the training rows."""

import math
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lmnn_core.arrays import Floats, Ints
from lmnn_core.data.dataset import Dataset
from lmnn_core.data.prepare.features import fit_preparation
from lmnn_core.data.prepare.folds import Fold, deal_folds
from lmnn_core.data.prepare.splits import split_rows
from lmnn_core.errors import Cancelled, InputError
from lmnn_core.evaluation.auto.candidates import Candidate, choose, rounds
from lmnn_core.evaluation.auto.trial import Trial
from lmnn_core.evaluation.jobs.local import Failure, run_jobs
from lmnn_core.monitor import SILENT, Monitor, Step
from lmnn_core.notices import Notice
from lmnn_core.pipeline.fitted import Pipeline
from lmnn_core.pipeline.learning import learn_metric
from lmnn_core.pipeline.metric import Metric, Part
from lmnn_core.pipeline.rules.least_energy import LeastEnergy
from lmnn_core.pipeline.rules.majority import MajorityVote
from lmnn_core.pipeline.rules.rule import KnownRows
from lmnn_core.pipeline.training import Training
from lmnn_core.settings import AUTO_SECONDS, FitSettings
from lmnn_core.wording import counted

_FOLDS, _MOST_REPEATS = 5, 3
_FEWEST_HELD, _MOST_HELD = 350, 3000  # predictions for each candidate: repeat below, skip folds above
_MOST_ROWS = 20_000
_ROUGH_GAP = 0.05  # a closer fit changes next to no vote
_ROUNDS = 7
_SECONDS_WORTH_PROCESSES = 5  # starting them takes a second or two
_SECONDS_AFTER_STOP = 2


@dataclass(frozen=True)
class Tuning:
    settings: FitSettings
    trials: tuple[Trial, ...]
    notices: tuple[Notice, ...]


@dataclass(frozen=True, eq=False)
class _FoldResult:
    wrong: dict[Candidate, Ints]  # the held-out rows that each candidate got wrong
    seconds_per_pass: float


def tune(dataset: Dataset, settings: FitSettings, monitor: Monitor = SILENT) -> Tuning:
    """The result does not depend on the number of cores, unless time runs out. Stop keeps the best so far."""
    budget = settings.auto_seconds or AUTO_SECONDS
    started = time.perf_counter()
    train, _ = split_rows(dataset, settings.split, settings.preparation.missing)
    search = _Search(dataset, train, settings)

    def is_late() -> bool:
        return time.perf_counter() - started > budget - min(search.final_seconds, budget / 2)

    timed = replace(monitor, should_stop=lambda: monitor.should_stop() or is_late())
    n_jobs = settings.solver.n_jobs if budget >= _SECONDS_WORTH_PROCESSES else 1
    is_complete = False
    with suppress(Cancelled):
        for number, candidates in enumerate(rounds(search.mistakes, search.largest_k)):
            search.try_out(candidates, n_jobs, timed, number)
        is_complete = True
    monitor.finishing().check()

    tried = sorted(search.mistakes, key=search.order.index)
    trials = tuple(Trial(each.applied_to(settings), float(search.mistakes[each].sum())) for each in tried)
    if is_complete and not trials:
        raise InputError(search.failures[0])
    chosen = choose({each: search.mistakes[each] for each in tried}).applied_to(settings)
    return Tuning(chosen, trials, () if is_complete else (_cut_short(len(trials), budget, monitor),))


def after_tuning(monitor: Monitor) -> Monitor:
    """If Stop ended the search, the best settings so far still get a moment for their fit."""
    if not monitor.should_stop():
        return monitor
    return monitor.finishing().within(_SECONDS_AFTER_STOP)


def _cut_short(count: int, budget: float, monitor: Monitor) -> Notice:
    cause = "was stopped" if monitor.should_stop() else f"ran out of its {budget:g} s"
    if count:
        return Notice(
            "auto_unfinished", f"Auto {cause} after {counted(count, 'trial')}, and chose among those."
        )
    return Notice(
        "auto_unfinished", f"Auto {cause} before any trial ended, so it kept its starting settings."
    )


class _Search:
    """Holds a copy of the training rows alone, so that no test row can reach a trial."""

    def __init__(self, dataset: Dataset, train: Ints, settings: FitSettings) -> None:
        random = np.random.default_rng(settings.split.seed)
        rows = np.sort(random.permutation(train)[:_MOST_ROWS])
        labels, groups = dataset.labels[rows], None if dataset.groups is None else dataset.groups[rows]
        self._dataset = replace(
            dataset,
            values=dataset.values[rows],
            labels=labels,
            row_numbers=dataset.row_numbers[rows],
            groups=groups,
            notes={},
            is_test=None,
        )
        self._settings, self._folds = settings, _plan_folds(labels, groups, random)
        self._units = np.arange(len(rows)) if groups is None else np.unique(groups, return_inverse=True)[1]
        self._growth = (len(train) / len(self._folds[0][0])) ** 2
        sizes = np.bincount(labels)
        self.largest_k = int(np.median(sizes[labels])) // 2
        self.mistakes: dict[Candidate, Floats] = {}
        self.order: list[Candidate] = []  # as proposed, whichever ended first
        self.failures: list[str] = []
        self.final_seconds = 0.0  # what the fit of the choice is expected to take
        self._seconds_per_pass: dict[Candidate, float] = {}

    def try_out(self, candidates: list[Candidate], n_jobs: int | None, monitor: Monitor, number: int) -> None:
        fresh = [each for each in candidates if each not in self.order]
        if not fresh:
            return
        self.order += [step for each in fresh for step in each.with_fewer_passes() if step not in self.order]
        jobs = [
            ((each, index), partial(_try_fold, each, self._settings, fold))
            for each in fresh
            for index, fold in enumerate(self._folds)
        ]
        arrived: dict[Candidate, list[_FoldResult]] = defaultdict(list)
        monitor.step(self._progress(), number / _ROUNDS)
        for done, ((candidate, _), result) in enumerate(run_jobs(self._dataset, jobs, n_jobs, monitor), 1):
            if isinstance(result, Failure):
                self.failures.append(result.text)
                continue
            arrived[candidate].append(result)
            if len(arrived[candidate]) == len(self._folds):
                self._record(arrived[candidate])
            monitor.report(Step(self._progress(), (number + done / len(jobs)) / _ROUNDS))
        # Ties go to the earlier trial, so the order must not be that of arrival.
        self.mistakes |= {each: self.mistakes.pop(each) for each in self.order if each in self.mistakes}

    def _record(self, results: list[_FoldResult]) -> None:
        predictions = sum(len(held) for _, held in self._folds)
        for candidate in results[0].wrong:
            wrong = self._units[np.concatenate([result.wrong[candidate] for result in results])]
            self.mistakes[candidate] = np.bincount(wrong, minlength=self._units.max() + 1) / predictions
            self._seconds_per_pass[candidate] = min(result.seconds_per_pass for result in results)
        choice = choose(self.mistakes)
        self.final_seconds = self._seconds_per_pass[choice] * choice.passes * self._growth

    def _progress(self) -> str:
        return f"Auto: {counted(len(self.mistakes), 'setting')} tried"


def _plan_folds(labels: Ints, groups: Ints | None, random: np.random.Generator) -> list[Fold]:
    repeats = min(math.ceil(_FEWEST_HELD / len(labels)), _MOST_REPEATS)
    folds = [fold for _ in range(repeats) for fold in deal_folds(labels, groups, _FOLDS, random)]
    if not folds:
        units = "rows" if groups is None else "groups"
        raise InputError(
            f"Auto has nothing to hold out: the training rows have too few {units} in each class."
        )
    # Rows of one group are no independent evidence, so many rows don't make up for fewer groups.
    enough = np.searchsorted(
        np.cumsum([len(held if groups is None else set(groups[held])) for _, held in folds]), _MOST_HELD
    )
    return folds[: enough + 1]


def _try_fold(
    candidate: Candidate, settings: FitSettings, fold: Fold, dataset: Dataset, monitor: Monitor
) -> _FoldResult:
    kept, held = fold
    settings = candidate.applied_to(settings)
    tol = max(settings.solver.tol, _ROUGH_GAP)
    solver = replace(settings.solver, solver="native", tol=tol, n_jobs=1)
    features = fit_preparation(dataset, kept, settings.preparation).transform(dataset.values)
    if solver.n_components:  # a fold may lack a category, or rows for every principal component
        solver = replace(solver, n_components=min(solver.n_components, features.shape[1]))
    training = Training(features, dataset.labels).only(kept)
    started = time.perf_counter()
    part = learn_metric(training, replace(settings, solver=solver), monitor).metric.parts[0]
    seconds = time.perf_counter() - started

    wrong = {}
    # The other rules have fits of their own, which are too slow to try each time.
    rule = LeastEnergy() if settings.rule == "energy" else MajorityVote()
    for step in candidate.with_fewer_passes():
        passes = part.passes[: step.passes]
        metric = Metric((Part(part.feature_map, passes[-1].components, passes),), passes[-1].targets)
        used = replace(settings, solver=replace(solver, passes=step.passes))
        found = Pipeline(KnownRows(training, metric, used), rule).predict(features[held], monitor)
        wrong[step] = held[found != dataset.labels[held]]
    return _FoldResult(wrong, seconds / len(part.passes))
