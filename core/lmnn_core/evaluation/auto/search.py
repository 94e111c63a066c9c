"""Auto: settings chosen by cross-validation inside the training rows, within a time budget."""

import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.evaluation.auto.candidates import (
    Candidate,
    Trial,
    choose,
    is_clearly_less,
    rounds,
    rounds_over_maps,
    start_of,
)
from lmnn_core.evaluation.auto.trials import FoldFit, fit_fold, guess, plan_folds
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.run.presets import count_inputs, is_embedding
from lmnn_core.settings import AUTO_SECONDS, FitSettings
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import Cancelled, InputError
from lmnn_core.utils.monitor import SILENT, Monitor, Step
from lmnn_core.utils.notices import Notice
from lmnn_core.utils.wording import counted
from lmnn_core.validation.jobs import Failure, run_jobs
from lmnn_core.validation.splits import only_rows, split_rows

_MOST_ROWS = 20_000
_ROUNDS = 7
_SECONDS_WORTH_PROCESSES = 5  # starting them takes a second or two
_SECONDS_AFTER_STOP = 2
_CLOSE_OVER_ROUGH = 1.5  # the time of a fit to the user's tolerance
_RULE_LEAD = 2.0  # standard errors, by which the plain vote must beat the soft one


@dataclass(frozen=True)
class Tuning:
    settings: FitSettings
    trials: tuple[Trial, ...]
    notices: tuple[Notice, ...]


def tune(dataset: Dataset, settings: FitSettings, monitor: Monitor = SILENT) -> Tuning:
    """The result does not depend on the number of cores, unless time runs out. Stop keeps the best so far."""
    budget = settings.auto_seconds or AUTO_SECONDS
    train, _ = split_rows(dataset, settings.split, settings.preparation.missing)
    search = _Search(dataset, train, settings, budget)

    timed = replace(monitor, should_stop=lambda: monitor.should_stop() or search.is_late())
    is_complete = False
    with suppress(Cancelled):
        for number, candidates in enumerate(search.rounds()):
            search.try_out(candidates, timed, number)
        is_complete = True
    monitor.finishing().check()

    chosen, trials = search.conclusion()
    if is_complete and not trials:
        raise InputError(search.failures[0])
    notices = () if is_complete and not search.too_slow else (_cut_short(len(trials), budget, monitor),)
    return Tuning(chosen.applied_to(settings), trials, notices)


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


@dataclass(frozen=True, eq=False)
class _Judged:
    trial: Trial
    losses: Floats  # each row's or group's share of what Auto goes by: the Brier score, or else the error
    mistakes: Floats  # its share of the error


class _Search:
    """Holds a copy of the training rows alone, so that no test row can reach a trial."""

    def __init__(self, dataset: Dataset, train: Ints, settings: FitSettings, budget: float) -> None:
        self._budget, self._deadline = budget, time.perf_counter() + budget
        self._settings, self._searches_maps = settings, settings.feature_map == "auto"
        random = np.random.default_rng(settings.split.seed)
        data = self._dataset = only_rows(dataset, np.sort(random.permutation(train)[:_MOST_ROWS]))
        self._folds = plan_folds(data, random, self._searches_maps)
        self._growth = (len(train) / len(self._folds[0][0])) ** 2
        self._start = start_of(settings, len(train), count_inputs(dataset))

        held = np.concatenate([held for _, held in self._folds])
        units = np.arange(len(data.labels)) if data.groups is None else data.groups
        self._truth, self._units = data.labels[held], np.unique(units, return_inverse=True)[1][held]
        self._unit_count = len(np.unique(units))
        self._order: list[Candidate] = []  # as proposed, whichever ended first
        self._judged: dict[Candidate, _Judged] = {}
        self.failures: list[str] = []
        self.too_slow: list[Candidate] = []  # whose final fit would overrun the budget
        self._losses: dict[Candidate, Floats] = {}
        self._final_seconds: dict[Candidate, float] = {}
        self._reserve = 0.0  # for the final fit of the present choice

    def rounds(self) -> Iterable[list[Candidate]]:
        if self._searches_maps:
            return rounds_over_maps(
                self._losses, count_inputs(self._dataset), self._start, is_embedding(self._dataset)
            )
        labels = self._dataset.labels
        return rounds(self._losses, int(np.median(np.bincount(labels)[labels])) // 2, self._start)

    def is_late(self) -> bool:
        return time.perf_counter() > self._deadline - self._reserve

    def conclusion(self) -> tuple[Candidate, tuple[Trial, ...]]:
        """Where the rule is searched, the chosen metric's plain vote is the last trial."""
        judged, listed = self._judged, [each for each in self._order if each in self._judged]
        chosen = choose({each: self._losses[each] for each in listed if each in self._losses}, self._start)
        if listed and self._searches_maps:
            listed.append(voting := chosen._replace(rule="knn"))
            if is_clearly_less(judged[voting].mistakes, judged[chosen].mistakes, _RULE_LEAD):
                chosen = voting
        return chosen, tuple(judged[each].trial for each in listed)

    def try_out(self, candidates: list[Candidate], monitor: Monitor, number: int) -> None:
        fresh = [each for each in candidates if each not in self._order]
        if not fresh:
            return
        whole = [each for one in fresh for each in (*one.parts() * self._searches_maps, one)]
        steps = (step for each in whole for step in each.with_fewer_passes())
        waiting = [step for step in dict.fromkeys(steps) if step not in self._order]
        self._order += waiting
        jobs = [
            ((part, index), partial(fit_fold, part, self._settings, fold))
            for each in fresh
            for part in each.parts()
            for index, fold in enumerate(self._folds)
        ]
        n_jobs = self._settings.solver.n_jobs if self._budget >= _SECONDS_WORTH_PROCESSES else 1
        arrived: dict[Candidate, dict[int, FoldFit]] = defaultdict(dict)
        monitor.step(self._progress(), number / _ROUNDS)
        for done, ((_, index), result) in enumerate(run_jobs(self._dataset, jobs, n_jobs, monitor), 1):
            if isinstance(result, Failure):
                self.failures.append(result.text)
                continue
            for part, fit in result.items():
                arrived[part][index] = fit
            for each in list(waiting):
                if all(len(arrived[part]) == len(self._folds) for part in each.parts()):
                    folds = [[arrived[part][i] for part in each.parts()] for i in range(len(self._folds))]
                    self._record(each, folds, monitor.finishing())
                    waiting.remove(each)
            monitor.report(Step(self._progress(), (number + done / len(jobs)) / _ROUNDS))
        # Ties go to the earlier trial, so the order must not be that of arrival.
        self._losses |= {each: self._losses.pop(each) for each in self._order if each in self._losses}

    def _record(self, candidate: Candidate, folds: list[list[FoldFit]], monitor: Monitor) -> None:
        for each in (candidate, *[candidate._replace(rule="knn")] * self._searches_maps):
            self._judged[each] = self._judge(each, folds, monitor)
        seconds = self._final_seconds[candidate] = self._expected_seconds(candidate, folds)
        if self._searches_maps and self._losses and seconds > self._deadline - time.perf_counter():
            self.too_slow.append(candidate)
            return
        self._losses[candidate] = self._judged[candidate].losses
        needed = self._final_seconds[choose(self._losses, self._start)]
        self._reserve = needed if self._searches_maps else min(needed, self._budget / 2)

    def _judge(self, each: Candidate, folds: list[list[FoldFit]], monitor: Monitor) -> _Judged:
        settings, truth, classes = (
            each.applied_to(self._settings),
            self._truth,
            len(self._dataset.class_names),
        )
        with Threads(1, monitor) as threads:
            guesses = guess(folds, settings, classes, threads)
        is_wrong, sizes = guesses.classes != truth, np.bincount(truth)
        evenly = 1 / (sizes[truth] * np.count_nonzero(sizes))
        weights = evenly if settings.balance else np.full(len(truth), 1 / len(truth))
        losses = mistakes = self._by_unit(is_wrong * weights)
        brier = None
        if guesses.chances is not None and settings.rule == "soft":
            guesses.chances[np.arange(len(truth)), truth] -= 1
            losses = self._by_unit(np.square(guesses.chances).sum(axis=1) * weights)
            brier = float(losses.sum())
        return _Judged(
            Trial(settings, float(is_wrong.mean()), float(is_wrong @ evenly), brier), losses, mistakes
        )

    def _by_unit(self, shares: Floats) -> Floats:
        return np.asarray(np.bincount(self._units, shares, self._unit_count), np.float64)

    def _expected_seconds(self, candidate: Candidate, folds: list[list[FoldFit]]) -> float:
        """Of its final fit, on all the training rows."""
        parts = np.min([[part.seconds for part in fold] for fold in folds], axis=0)
        if not self._searches_maps:
            return float(parts.sum() * self._growth)
        cores = min(Threads(self._settings.solver.n_jobs).count, len(parts))
        return float(parts.sum() * self._growth * _CLOSE_OVER_ROUGH + parts.sum() * len(folds)) / cores

    def _progress(self) -> str:
        return f"Auto: {counted(len(self._final_seconds), 'setting')} tried"
