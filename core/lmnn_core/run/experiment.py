"""From a request to a result: the one path that the window and the command line share."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from lmnn_core.evaluation.auto.search import Tuning, after_tuning, tune
from lmnn_core.evaluation.threshold import sought_class
from lmnn_core.model.learners import COLD, WarmStart
from lmnn_core.model.loss_comparison import beside_optimum
from lmnn_core.model.pipeline import Pipeline
from lmnn_core.model.rules.knn import MajorityVote
from lmnn_core.model.training import Learned, learn, with_rule
from lmnn_core.preprocessing.columns import fitted_columns
from lmnn_core.preprocessing.prepared_data import prepare_in_time
from lmnn_core.run.result import FitRequest, FitResult, Preview, deciding_score
from lmnn_core.run.scores import Scores, cost_per_query, estimate_scores, measure_scores, with_rule_scores
from lmnn_core.run.threshold import with_own_threshold
from lmnn_core.run.verdict import with_verdict_notices
from lmnn_core.settings import FitSettings
from lmnn_core.utils.errors import Cancelled, InputError
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.utils.notices import Notice, Remedy
from lmnn_core.utils.safe_writing import InputFile
from lmnn_core.utils.wording import counted, listed
from lmnn_core.validation.splits import split_rows

# Arithmetic steps of one search of all rows. Scoring takes about half a second, and ten.
QUICK_SCORING, LONG_SCORING = 2e9, 5e10
_COST_OF_SCALE = 5  # times as much: under a map's targets, most pairs are Euclidean impostors
_ROTATION = Notice(
    "rotation", "PCA that keeps every component only rotates the rows, so its error is the Euclidean one."
)


def run_fit(request: FitRequest, monitor: Monitor = SILENT, warm: FitResult | None = None) -> FitResult:
    """Reports the `PreparedData`, then `Step`s, `MetricProgress` and a `Preview`. `warm` spares work.

    After Stop, the result is of the best metric so far; `Cancelled` is raised if there is none yet. Where
    exact figures would keep the user waiting, they are then from a sample. Such a `FitResult` is also
    reported before a long scoring begins, for whoever wants to keep it safe.
    """
    started = time.perf_counter()
    sought_class(request.dataset, request.settings)  # refuses early
    tuning = Tuning(request.settings)
    if request.settings.is_open:
        is_auto = request.settings.auto_budget is not None
        if is_auto and request.settings.metric:
            raise InputError("A matrix from a file is taken as it is, so Auto has nothing to choose.")
        monitor = monitor.with_extras_within(request.settings.auto_budget)
        train, _ = split_rows(request.dataset, request.settings.split, request.settings.preparation)
        tuning = tune(request.dataset.only(train), request.settings, monitor)
        monitor, warm = after_tuning(monitor), None if is_auto else warm
    settings = tuning.settings
    chosen = tuple(_what_was_chosen(request, settings))

    if warm and not _has_same_rows(warm, FitRequest(request.dataset, settings)):
        warm = None
    same_k = warm if warm and _counts(warm.settings) == _counts(settings) else None
    monitor.step("Preparing the rows")
    data = same_k.data if same_k else prepare_in_time(request.dataset, settings, monitor)
    monitor.report(data)

    learned = learn(data.training, settings, monitor.timed(), _start_from(warm, settings))
    k = settings.solver.n_neighbors if settings.classroom else settings.voters
    voting = Pipeline(
        settings.changed(rule="knn", balance=False, n_neighbors=k),
        data.training,
        learned.metric,
        MajorityVote(),
    )

    def assemble(model: Pipeline, learned: Learned, scores: Scores) -> FitResult:
        rotation = [_ROTATION] if settings.classroom else []
        notices = (*data.notices, *learned.notices, *scores.notices, *rotation, *tuning.notices, *chosen)
        run = FitResult(
            data,
            replace(model),  # without its cached points, since a window keeps many runs
            **vars(replace(scores, notices=notices)),
            seconds=time.perf_counter() - started,
            trials=tuning.trials,
            matrix_file=InputFile.of(settings.metric) if settings.metric else None,
            loss_comparison=learned.loss_comparison,
            searched=request.settings if request.settings.is_open else None,
        )
        return with_verdict_notices(run)

    @cache
    def estimate() -> Scores:
        return estimate_scores(data, voting, learned.euclidean_scale, settings.rule, monitor.finishing())

    cost = (
        len(data.features) * cost_per_query(data, voting) * (1 if learned.euclidean_scale else _COST_OF_SCALE)
    )
    if cost > LONG_SCORING and not monitor.should_stop():
        untuned, _ = with_rule(
            data.training, settings, learned, replace(monitor.quiet(), should_stop=lambda: True)
        )
        monitor.report(
            assemble(untuned, learned, with_rule_scores(estimate(), data, untuned, monitor.finishing()))
        )
    if loss := learned.loss_comparison:
        learned = replace(
            learned,
            loss_comparison=beside_optimum(loss, data.training, learned.metric, settings.solver, monitor),
        )
    rivals = (
        {name: same_k.scores[name] for name in ("euclidean", "pca")}
        if same_k and _has_plain_scores(same_k)
        else None
    )
    scoring = monitor if cost > QUICK_SCORING else monitor.finishing()
    try:
        scores = measure_scores(data, voting, learned.euclidean_scale, scoring, rivals)
    except (Cancelled, MemoryError):
        monitor.finishing().check()
        scores = estimate()
    if deciding_score(settings) != "lmnn":
        monitor.report(Preview(assemble(voting, learned, scores)))

    model, learned = with_rule(data.training, settings, learned, monitor.timed())
    try:
        scores = with_rule_scores(scores, data, model, monitor.finishing() if scores.is_sampled else scoring)
    except (Cancelled, MemoryError):
        monitor.finishing().check()
        scores = with_rule_scores(estimate(), data, model, monitor.finishing())
    return with_own_threshold(assemble(model, learned, scores), monitor.finishing())


def _what_was_chosen(request: FitRequest, chosen: FitSettings) -> Iterator[Notice]:
    asked, parts = request.settings, []
    if asked.preparation.pretreat == "auto" and chosen.preparation.pretreatments:
        parts.append(f"the pretreatment ({chosen.preparation.pretreatment_title})")
    if chosen.preparation.range != asked.preparation.range:
        parts.append("a range without noisy ends ({:g} to {:g})".format(*chosen.preparation.limits))
    if asked.auto_ridge and chosen.learner == "lmnn" and not chosen.metric:
        parts.append(f"the ridge ({chosen.solver.ridge:g})")
    if parts:
        yield Notice("chosen", f"Folds of the training rows chose {listed(parts, show=str)}.")
    if chosen.preparation.chosen_features is not None:
        names = fitted_columns(request.dataset, chosen.preparation)
        yield Notice(
            "best_columns",
            f"The training rows chose {counted(len(names), 'column')}: {listed(names, 12)}. "
            "New rows may lack the others.",
            Remedy("Fit all columns", "preparation", {"best_columns": None}),
        )


def _has_plain_scores(run: FitResult) -> bool:
    return not run.is_sampled and not run.cross_validation


def _start_from(warm: FitResult | None, settings: FitSettings) -> WarmStart:
    """The same rows and seed give a map the same columns again."""
    if warm is None or not warm.passes or warm.settings.feature_map != settings.feature_map:
        return COLD
    first, was = warm.passes[0], warm.settings.solver
    has_same_k = was.n_neighbors == settings.solver.n_neighbors
    return WarmStart(first.targets if has_same_k else None, None if was.n_components else first)


def _counts(settings: FitSettings) -> tuple[int, int]:
    return settings.solver.n_neighbors, settings.voters


def _has_same_rows(result: FitResult, request: FitRequest) -> bool:
    was, now = result.settings, request.settings
    is_prepared_alike = was.split == now.split and was.preparation == now.preparation
    return result.data.dataset is request.dataset and is_prepared_alike and was.classroom == now.classroom
