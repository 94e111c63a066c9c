"""Auto: settings chosen by cross-validation inside the training rows, by a short fixed plan."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.evaluation.auto.candidates import (
    Candidate,
    Trial,
    choose,
    plan_for_numbers,
    rounds,
    rounds_of_plan,
    start_of,
)
from lmnn_core.evaluation.auto.columns import with_best_columns
from lmnn_core.evaluation.auto.spectra import with_pretreatment, with_ridge
from lmnn_core.evaluation.auto.trials import (
    Fits,
    auto_folds,
    fit_candidate,
    predict_out_of_fold,
)
from lmnn_core.model.pipeline import Pipeline
from lmnn_core.model.temperature import FoldPoints
from lmnn_core.model.training import fit_pipeline, within_width
from lmnn_core.preprocessing.prepared_data import prepare_all
from lmnn_core.settings import FitSettings
from lmnn_core.utils.arrays import Floats
from lmnn_core.utils.errors import Cancelled
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.utils.notices import Notice
from lmnn_core.utils.wording import counted
from lmnn_core.validation.cross_validation import FoldResult, OutOfFold, cross_validate_all
from lmnn_core.validation.jobs import in_threads
from lmnn_core.validation.splits import Fold

_MOST_ROWS, _MOST_ROWS_IF_ENSEMBLE = 20_000, 1000  # that the trials are run on
_ROUNDS = 7
_SHARE_OF_SEARCH = 0.6  # of the time limit, at most
_SECONDS_AFTER_STOP = 2
_SHORTEST_EMBEDDING, _MOST_FEATURES_TO_MAP = 200, 1000


@dataclass(frozen=True)
class Tuning:
    settings: FitSettings
    trials: tuple[Trial, ...] = ()
    notices: tuple[Notice, ...] = ()


def tune(dataset: Dataset, settings: FitSettings, monitor: Monitor = SILENT) -> Tuning:
    """Decides what `settings` leave open, on a table of training rows alone.

    The plan is fixed, so the result depends neither on the cores nor on their speed, unless time runs out.
    Once Auto's trials have begun, Stop keeps the best so far.
    """
    if count := settings.preparation.best_columns:  # even if they are fixed: other rows may have chosen them
        tuning = tune(dataset, settings.changed(best_columns=None), monitor)
        return replace(tuning, settings=with_best_columns(dataset, tuning.settings, count, monitor))
    settings = with_pretreatment(dataset, settings, monitor)
    if settings.feature_map == "auto" and settings.preparation.pretreatments:
        settings = settings.changed(feature_map="linear", rule="ensemble", auto_seconds=None, auto_ridge=True)
    if (budget := settings.auto_budget) is None:
        return Tuning(with_ridge(dataset, settings, monitor))
    if dataset.is_numeric and settings.feature_map == "auto":  # the parts' weights are all there is to choose
        return Tuning(plan_for_numbers(len(dataset.labels), dataset.input_count).applied_to(settings))
    search, timed = _Search(dataset, settings), monitor.within(_SHARE_OF_SEARCH * budget)
    try:
        for number, candidates in enumerate(search.rounds()):
            search.try_out(candidates, timed, number)
    except Cancelled:
        monitor.finishing().check()
        return search.conclusion(_cut_short(len(search.trials), budget, monitor))
    return search.conclusion()


def fit_roughly(dataset: Dataset, settings: FitSettings, monitor: Monitor) -> Pipeline:
    """Fits a whole model on a fold's training rows, with its own Auto if `settings` ask for it.

    If that runs out of time, its `Notice` is reported.
    """
    monitor = monitor.with_extras_within(settings.auto_budget)
    tuning = tune(dataset, settings, monitor.quiet())
    settings = tuning.settings
    training = prepare_all(dataset, settings, monitor)
    model, learned = fit_pipeline(training, within_width(settings.rough(), training), monitor.quiet())
    monitor.check()
    for notice in (*tuning.notices, *learned.notices):
        if notice.code == "auto_unfinished":
            monitor.report(notice)
    return model


class _Search:
    def __init__(self, dataset: Dataset, settings: FitSettings) -> None:
        self._settings, self._is_planned = settings, settings.feature_map == "auto"
        random, rows = np.random.default_rng(settings.split.seed), len(dataset.labels)
        self._start = start_of(settings, rows, dataset.input_count, _suits_maps(dataset))
        most = _MOST_ROWS_IF_ENSEMBLE if self._start.rule == "ensemble" else _MOST_ROWS
        sample = np.sort(random.permutation(rows)[:most])
        self._dataset = (
            dataset.only(sample) if rows > most and dataset.target.only(sample).can_train else dataset
        )
        self._folds = auto_folds(self._dataset.target, random, self._is_planned)
        self._losses: dict[Candidate, Floats] = {}  # in the order of the plan, since ties go to the earlier
        self.trials: list[Trial] = []

    def rounds(self) -> Iterable[list[Candidate]]:
        if self._is_planned:
            return rounds_of_plan(self._losses, self._start)
        labels = self._dataset.target.labels
        return rounds(self._losses, int(np.median(np.bincount(labels)[labels])) // 2, self._start)

    def conclusion(self, *notices: Notice) -> Tuning:
        return Tuning(
            choose(self._losses, self._start).applied_to(self._settings), tuple(self.trials), notices
        )

    def try_out(self, candidates: list[Candidate], monitor: Monitor, number: int) -> None:
        fresh = [each for each in candidates if each not in self._losses]
        methods = {
            part: partial(fit_candidate, part, self._settings) for each in fresh for part in each.parts()
        }
        text = f"Auto: {counted(len(self.trials), 'setting')} tried"
        monitor.step(text, number / _ROUNDS)
        execute = partial(in_threads, self._settings.solver.n_jobs, text)
        complete: dict[Candidate, OutOfFold[FoldPoints]] = {}
        for part, _, record in cross_validate_all(
            self._dataset, methods, self._folds, monitor.quiet(), execute
        ):
            if record.is_complete:
                complete |= {step: record.map(partial(_fit_of, step)) for step in part.with_fewer_passes()}
        for step in (step for each in fresh for step in each.with_fewer_passes()):
            if step not in self._losses and complete.keys() >= set(step.parts()):
                self._judge(step, [complete[part] for part in step.parts()], monitor.finishing())
        monitor.check()

    def _judge(self, candidate: Candidate, parts: list[OutOfFold[FoldPoints]], monitor: Monitor) -> None:
        """A candidate goes by the Brier score, which is steadier than the error, if its rule is graded."""
        settings = candidate.applied_to(self._settings)
        record = predict_out_of_fold(parts, settings, monitor)
        truth, units, is_graded = record.truth, record.target.units, settings.has_graded_rule
        losses = (
            truth.brier_losses(record.probabilities)
            if is_graded
            else truth.comparable_losses(record.predictions)
        )
        by_unit = np.bincount(units[record.rows], losses * truth.weights(settings.balance), units.max() + 1)
        self._losses[candidate] = np.asarray(by_unit, np.float64)
        brier = float(by_unit.sum()) if is_graded else None
        self.trials.append(Trial(settings, record.error(), record.error(is_balanced=True), brier))


def _suits_maps(dataset: Dataset) -> bool:
    """An encoder has already done what a map would, and a map keeps fewer columns than a wide table has."""
    in_vectors = sum(feature.part_of is not None for feature in dataset.features)
    is_embedding = in_vectors >= max(_SHORTEST_EMBEDDING, 0.98 * len(dataset.features))
    return dataset.input_count <= _MOST_FEATURES_TO_MAP and not is_embedding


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


def _fit_of(step: Candidate, fold: Fold, result: FoldResult[Fits]) -> FoldResult[FoldPoints]:
    return result.kept[step]
