"""Auto: settings chosen by cross-validation inside the training rows, within a time budget."""

import time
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
from lmnn_core.evaluation.auto.trials import (
    Fits,
    auto_folds,
    fit_candidate,
    predict_out_of_fold,
    within_width,
)
from lmnn_core.evaluation.scores import brier_losses
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.model.pipeline import Pipeline
from lmnn_core.model.temperature import FoldPoints
from lmnn_core.model.training import fit_pipeline
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.settings import FitSettings
from lmnn_core.utils.arrays import Floats
from lmnn_core.utils.errors import Cancelled, InputError
from lmnn_core.utils.monitor import SILENT, Monitor, Step
from lmnn_core.utils.notices import Notice
from lmnn_core.utils.wording import counted
from lmnn_core.validation.cross_validation import FoldResult, OutOfFold, cross_validate_all
from lmnn_core.validation.jobs import in_processes
from lmnn_core.validation.splits import Fold

_MOST_ROWS = 20_000
_ROUNDS = 7
_SECONDS_WORTH_PROCESSES = 5  # starting them takes a second or two
_SECONDS_AFTER_STOP = 2
_CLOSE_OVER_ROUGH = 1.5  # the time of a fit to the user's tolerance
_SHORTEST_EMBEDDING = 200
_RULE_LEAD = 2.0  # standard errors, by which the plain vote must beat the soft one


@dataclass(frozen=True)
class Tuning:
    settings: FitSettings
    trials: tuple[Trial, ...] = ()
    notices: tuple[Notice, ...] = ()


def tune(dataset: Dataset, settings: FitSettings, monitor: Monitor = SILENT) -> Tuning:
    """Searches on a table of training rows alone, if `settings` ask for Auto. Stop keeps the best so far.

    The result does not depend on the number of cores, unless time runs out.
    """
    if (budget := settings.auto_budget) is None:
        return Tuning(settings)
    search = _Search(dataset, settings, budget)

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


def fit_roughly(dataset: Dataset, settings: FitSettings, monitor: Monitor) -> Pipeline:
    """Fits a whole model on a fold's training rows, with its own Auto if `settings` ask for it."""
    settings, everything = tune(dataset, settings, monitor).settings, np.arange(len(dataset.labels))
    training = PreparedData.of(dataset, everything, everything[:0], settings).training
    model, _ = fit_pipeline(training, within_width(settings.rough(), training), monitor)
    monitor.check()
    return model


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
    def __init__(self, dataset: Dataset, settings: FitSettings, budget: float) -> None:
        self._budget, self._deadline = budget, time.perf_counter() + budget
        self._settings, self._searches_maps = settings, settings.feature_map == "auto"
        random, rows = np.random.default_rng(settings.split.seed), len(dataset.labels)
        sample = np.sort(random.permutation(rows)[:_MOST_ROWS])
        self._dataset = dataset.only(sample) if rows > _MOST_ROWS else dataset
        self._folds = auto_folds(self._dataset.target, random, self._searches_maps)
        self._growth = (rows / len(self._folds[0].train)) ** 2
        self._start = start_of(settings, rows, dataset.input_count)
        self._order: list[Candidate] = []  # as proposed, whichever ended first
        self._judged: dict[Candidate, _Judged] = {}
        self.failures: list[str] = []
        self.too_slow: list[Candidate] = []  # whose final fit would overrun the budget
        self._losses: dict[Candidate, Floats] = {}
        self._final_seconds: dict[Candidate, float] = {}
        self._reserve = 0.0  # for the final fit of the present choice

    def rounds(self) -> Iterable[list[Candidate]]:
        features, labels = self._dataset.features, self._dataset.labels
        if self._searches_maps:
            in_vectors = sum(feature.part_of is not None for feature in features)
            is_embedding = in_vectors >= max(_SHORTEST_EMBEDDING, 0.98 * len(features))
            return rounds_over_maps(self._losses, self._dataset.input_count, self._start, is_embedding)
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
        parts = [part for each in fresh for part in each.parts()]
        judged = [*parts, *fresh] if self._searches_maps else fresh
        steps = (step for each in judged for step in each.with_fewer_passes())
        waiting = [step for step in dict.fromkeys(steps) if step not in self._order]
        self._order += waiting

        methods = {part: partial(fit_candidate, part, self._settings) for part in parts}
        n_jobs = self._settings.solver.n_jobs if self._budget >= _SECONDS_WORTH_PROCESSES else 1
        arrivals = cross_validate_all(
            self._dataset, methods, self._folds, monitor, partial(in_processes, n_jobs)
        )
        complete: dict[Candidate, OutOfFold[FoldPoints]] = {}
        monitor.step(self._progress(), number / _ROUNDS)
        for done, (part, fold, record) in enumerate(arrivals, 1):
            if fold in record.failures:
                self.failures.append(record.failures[fold].text)
            elif record.is_complete:
                complete |= {step: record.map(partial(_fit_of, step)) for step in part.with_fewer_passes()}
            for each in [each for each in waiting if complete.keys() >= set(each.parts())]:
                self._record(each, [complete[part] for part in each.parts()], monitor.finishing())
                waiting.remove(each)
            monitor.report(
                Step(self._progress(), (number + done / len(methods) / len(self._folds)) / _ROUNDS)
            )
        # Ties go to the earlier trial, so the order must not be that of arrival.
        self._losses |= {each: self._losses.pop(each) for each in self._order if each in self._losses}

    def _record(self, candidate: Candidate, parts: list[OutOfFold[FoldPoints]], monitor: Monitor) -> None:
        self._judged[candidate] = self._judge(candidate, parts, monitor)
        if self._searches_maps:
            voting = candidate._replace(rule="knn")
            self._judged[voting] = self._judge(voting, parts, monitor)
        seconds = self._final_seconds[candidate] = self._expected_seconds(parts)
        if self._searches_maps and self._losses and seconds > self._deadline - time.perf_counter():
            self.too_slow.append(candidate)
            return
        self._losses[candidate] = self._judged[candidate].losses
        needed = self._final_seconds[choose(self._losses, self._start)]
        self._reserve = needed if self._searches_maps else min(needed, self._budget / 2)

    def _judge(self, each: Candidate, parts: list[OutOfFold[FoldPoints]], monitor: Monitor) -> _Judged:
        settings = each.applied_to(self._settings)
        record = predict_out_of_fold(parts, settings, monitor)
        truth, units = record.truth, record.target.units

        def by_unit(losses: Floats) -> Floats:
            shares = losses * truth.weights(settings.balance)
            return np.asarray(np.bincount(units[record.rows], shares, units.max() + 1), np.float64)

        losses = mistakes = by_unit(truth.losses(record.predictions))
        brier = None
        if settings.rule == "soft":
            losses = by_unit(brier_losses(truth, record.probabilities))
            brier = float(losses.sum())
        return _Judged(
            Trial(settings, record.error(), record.error(is_balanced=True), brier), losses, mistakes
        )

    def _expected_seconds(self, parts: list[OutOfFold[FoldPoints]]) -> float:
        """Estimates the time of a candidate's final fit, on all the training rows."""
        seconds = sum(min(result.seconds for result in part.results.values()) for part in parts)
        if not self._searches_maps:
            return seconds * self._growth
        cores = min(Threads(self._settings.solver.n_jobs).count, len(parts))
        return seconds * (self._growth * _CLOSE_OVER_ROUGH + len(self._folds)) / cores

    def _progress(self) -> str:
        return f"Auto: {counted(len(self._final_seconds), 'setting')} tried"


def _fit_of(step: Candidate, fold: Fold, result: FoldResult[Fits]) -> FoldResult[FoldPoints]:
    return result.kept[step]
