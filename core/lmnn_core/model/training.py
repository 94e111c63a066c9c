"""Fits a `Pipeline`: a feature map, a learner on its columns, the calibration on folds, and the rule."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lmnn_core.choices import BLEND_PARTS, CLASS_RULES, LEARNERS, MAPS, NUMBER_RULES, RULES
from lmnn_core.data.limits import check_memory
from lmnn_core.data.target import Numbers, Target
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.distances import padded
from lmnn_core.geometry.neighbours import find_targets, remoteness, spread
from lmnn_core.geometry.scale import best_scale
from lmnn_core.geometry.triplets import Triplets
from lmnn_core.model.learners import COLD, Learner, WarmStart
from lmnn_core.model.loss_comparison import LossComparison, at_best_multiple
from lmnn_core.model.maps.feature_map import FeatureMap, Hints
from lmnn_core.model.metric import Euclidean, Metric, MetricProgress, Part
from lmnn_core.model.pipeline import Calibration, Pipeline, Rule, late_calibrations
from lmnn_core.model.probabilities import softmax, softmax_temperature
from lmnn_core.model.temperature import FoldPoints, learn_rates, side_by_side
from lmnn_core.preprocessing.prepared_data import Training
from lmnn_core.settings import FitSettings
from lmnn_core.solvers.fitting import check_training
from lmnn_core.solvers.solution import SolverProgress, Status, fit_notices
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import Cancelled, InputError
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.utils.notices import Notice
from lmnn_core.validation.cross_validation import FoldResult, OutOfFold, cross_validate_all
from lmnn_core.validation.jobs import in_threads
from lmnn_core.validation.splits import Fold, first_folds, k_fold

_COPIES_OF_ROWS, _COPIES_OF_TARGETS, _MAPPED_COLUMNS = 4, 4, 40  # that a fit holds at the least
_FOLDS, _FOLDS_IF_FEW, _FEW_ROWS = 3, 5, 1000  # for the calibration
_ENOUGH_VALIDATED, _MOST_VALIDATED = 1000, 3000  # in all folds; in one
_MAP_SHARE = 0.5  # of a time limit: the rest is for the metric, whose first scan can't be cut short
_UNTUNED = Notice(
    "soft_untuned",
    "No row could be held out to tune the rule on, so its settings and a blend's weights are plain guesses.",
)


@dataclass(frozen=True, eq=False)
class Learned:
    """A metric, and what was found on the way to it."""

    metric: Metric
    notices: tuple[Notice, ...] = ()
    euclidean_scale: float | None = None  # the best multiple of the identity on the prepared features
    calibration: Calibration | None = None
    folds: OutOfFold[FoldPoints] | None = None  # on which that was made
    out_of_fold: Floats | None = None  # the rule's probabilities for their rows
    loss_comparison: LossComparison | None = None  # for a metric that LMNN did not learn


def fit_pipeline(
    training: Training,
    settings: FitSettings,
    monitor: Monitor = SILENT,
    start: WarmStart = COLD,
    class_weights: Floats | None = None,
) -> tuple[Pipeline, Learned]:
    """After Stop this gives the best model so far, or raises `Cancelled` if there is no metric yet."""
    return with_rule(training, settings, learn(training, settings, monitor, start), monitor, class_weights)


def learn(
    training: Training, settings: FitSettings, monitor: Monitor = SILENT, start: WarmStart = COLD
) -> Learned:
    """Learns the metric, under any choice of map."""
    rule_class(settings, training.target)  # refuses early
    _check_memory(training, settings)
    if settings.feature_map == "blend":
        return _learn_blend(training, settings, monitor)
    return learn_metric(training, settings, monitor, start)


def with_rule(
    training: Training,
    settings: FitSettings,
    learned: Learned,
    monitor: Monitor = SILENT,
    class_weights: Floats | None = None,
) -> tuple[Pipeline, Learned]:
    """Completes a metric to a model."""
    kind = rule_class(settings, training.target)
    if settings.balance:
        class_weights = training.target.balancing_weights()
    if not learned.calibration and (kind.needs_folds or (kind.has_softmax and class_weights is not None)):
        calibration, folds = _calibrate(training, learned.metric, settings, monitor)
        learned = replace(learned, calibration=calibration, folds=folds)
    model = Pipeline(settings, training, learned.metric, Rule(), learned.calibration, class_weights)
    fitted = kind.fit(model, learned.folds, monitor)
    untuned = [_UNTUNED] if learned.calibration and not learned.folds else []
    notices = (*learned.notices, *untuned, *fitted.notices)
    model = _with_own_probabilities(
        replace(model, rule=fitted.rule), learned.folds, fitted.out_of_fold, monitor
    )
    return model, replace(learned, notices=notices, out_of_fold=fitted.out_of_fold)


def _with_own_probabilities(
    model: Pipeline, folds: OutOfFold[FoldPoints] | None, out_of_fold: Floats | None, monitor: Monitor
) -> Pipeline:
    """Adds to the calibration what tells a class's cut-off. `out_of_fold` is the rule's, where it has one."""
    if not (folds and model.calibration) or isinstance(model.target, Numbers):
        return model
    if out_of_fold is None:
        with model.threads(monitor.finishing()) as threads:
            out_of_fold = _fold_scores(type(model.rule), folds, model.settings, threads)
        if model.rule.has_softmax:
            out_of_fold = softmax(out_of_fold, model.score_temperature, model.target)
    own = out_of_fold[np.arange(len(folds.rows)), folds.truth.labels]
    return replace(model, calibration=replace(model.calibration, own_probabilities=own))


def _fold_scores(
    kind: type[Rule], folds: OutOfFold[FoldPoints], settings: FitSettings, threads: Threads
) -> Floats:
    scores = [
        kind.fold_scores(*result.kept.joined, folds.target.only(fold.train), settings, threads)
        for fold, result in folds.finished
    ]
    return np.vstack(scores)


def rule_class(settings: FitSettings, target: Target) -> type[Rule]:
    """Finds the rule of the settings, or refuses those that have no meaning for the target."""
    choice = RULES[settings.rule]
    if isinstance(target, Numbers):
        if settings.rule in CLASS_RULES:
            raise InputError(
                f"The {choice.title.lower()} chooses among classes, and the outcome is a number. "
                "Choose the smoother."
            )
        if settings.balance:
            raise InputError("The outcome is a number, so there are no classes to balance.")
        choice = NUMBER_RULES["regression"]
    kind: type[Rule] = choice.load()
    return kind


def fit_rival(model: Pipeline, monitor: Monitor = SILENT) -> Pipeline:
    """Fits the model again with plain distance for its metric, and the same preparation and rule."""
    training, settings, metric = model.training, model.settings, Euclidean.of(model.training.features)
    settings = replace(settings, rule=settings.plain_rule)
    if settings.rule == "energy":  # which needs targets, and a unit for the margin
        with model.threads(monitor) as threads:
            targets = find_targets(
                training.features, training.target.labels, settings.solver.n_neighbors, threads
            )
            scale = best_multiple(
                training.features, training.target.labels, targets, settings.solver.mu, threads
            )
        metric = replace(metric, targets=targets, scale=scale or 1.0)
    rival, _ = with_rule(training, settings, Learned(metric), monitor.quiet(), model.class_weights)
    monitor.check()
    return rival


def calibrated(model: Pipeline, monitor: Monitor = SILENT) -> Pipeline:
    """Adds what the model lacks of its calibration. The first call may cost a few rough fits."""
    if not model.is_calibrated:
        calibration, folds = _calibrate(model.training, model.metric, model.settings, monitor)
        monitor.check()
        if model.calibration:  # of an earlier release, whose vote must stay as it was
            calibration = replace(calibration, temperature=model.calibration.temperature)
        whole = replace(model, calibration=calibration)
        if not model.rule.needs_folds:
            whole = _with_own_probabilities(whole, folds, None, monitor)
        elif _has_had_folds(model):  # in an earlier release; the same folds give the same rule again
            whole = _with_own_probabilities(
                whole, folds, model.rule.fit(whole, folds, monitor).out_of_fold, monitor
            )
        monitor.check()
        late_calibrations[model.metric] = whole.calibration or calibration
    late = late_calibrations.get(model.metric)
    return model if late is None or late is model.calibration else replace(model, calibration=late)


def with_probabilities(model: Pipeline, monitor: Monitor = SILENT) -> Pipeline:
    """Gives the model ready for `predict_proba`, which only a rule with a softmax may not be."""
    return calibrated(model, monitor) if model.rule.has_softmax and not _has_had_folds(model) else model


def _has_had_folds(model: Pipeline) -> bool:
    return bool(model.calibration and len(model.calibration.rows))


def learn_metric(
    training: Training, settings: FitSettings, monitor: Monitor = SILENT, start: WarmStart = COLD
) -> Learned:
    """Learns a metric of one part, on one of `MAPS`. It reports `Step`s and `MetricProgress`."""
    labels, solver, is_mapped = training.target.labels, settings.solver, settings.feature_map != "linear"
    check_training(training.features, labels)
    with Threads(solver.n_jobs, monitor) as threads:
        kind: type[FeatureMap] = MAPS[settings.feature_map].load()
        hints = Hints(solver.max_time and _MAP_SHARE * solver.max_time, training.preparation.axes is not None)
        started = time.perf_counter()
        feature_map = kind.fit(training.features, labels, settings.split.seed, monitor, hints)
        rows = feature_map.transform(training.features)
        if solver.max_time and is_mapped:  # with none left, the solver still gives its first metric
            solver = replace(solver, max_time=max(solver.max_time - (time.perf_counter() - started), 1e-9))
        if solver.n_components and is_mapped:  # nobody can know the map's width before
            solver = replace(solver, n_components=min(solver.n_components, rows.shape[1]))
        notices: list[Notice] = []
        if settings.metric is None:
            learner: Learner = LEARNERS[settings.learner].load()
            factor = learner(rows, labels, solver, _naming(feature_map, monitor), start)
        else:
            from lmnn_core.model.imported_metric import import_factor  # with the readers

            factor, *notices = import_factor(training, settings.metric, monitor)

        if factor.passes:
            solution, components = factor.passes[-1], factor.components
            if is_mapped:  # most of a map's hundreds of directions are given up
                components = components[components.any(axis=1) | (np.arange(len(components)) == 0)]
            metric = Metric((Part(feature_map, components, factor.passes),), solution.targets)
            return Learned(
                metric, fit_notices(solution, solver), None if is_mapped else factor.euclidean_scale
            )

        # Another learner's unit is arbitrary, and a margin of 1 needs one.
        targets = start.targets
        if targets is None:
            targets = find_targets(rows, labels, solver.n_neighbors, threads)
        multiple, loss = at_best_multiple(rows, labels, targets, factor.components, solver, threads)
        part = Part(feature_map, factor.components * np.sqrt(multiple or 1.0))
        return Learned(Metric((part,), targets), tuple(notices), loss_comparison=loss)


def _learn_blend(training: Training, settings: FitSettings, monitor: Monitor) -> Learned:
    """Its targets, which the panels and the energy rule need, are each row's nearest under the blend."""
    check_training(training.features, training.target.labels)
    everything = np.arange(len(training.target))
    # The final fits share the cores with those of the folds, as a fold that holds nothing out.
    folds = [Fold(everything, everything[:0]), *calibration_folds(training.target, settings.split.seed)]
    records = _learn_on_folds(training, settings, BLEND_PARTS, folds, "Fitting the blend's parts", monitor)
    if not (records := [record for record in records if 0 in record.results]):
        raise Cancelled
    learned = [record.results[0].kept for record in records]
    with Threads(settings.solver.n_jobs, monitor.finishing()) as threads:
        threads.monitor.step("Weighing the blend's parts")
        weights, calibration, points_of_folds = _weigh(
            training, settings, list(map(_metrics, records)), threads
        )
        parts = [replace(each.metric.parts[0], weight=w) for each, w in zip(learned, weights, strict=True)]
        metric = Metric(tuple(parts), learned[0].metric.targets, is_blend=True)
        points = metric.transform(training.features)
        targets = find_targets(points, training.target.labels, settings.solver.n_neighbors, threads)
    notices = {notice.code: notice for each in learned for notice in each.notices}
    return Learned(
        replace(metric, targets=targets), tuple(notices.values()), None, calibration, points_of_folds
    )


def _calibrate(
    training: Training, metric: Metric, settings: FitSettings, monitor: Monitor
) -> tuple[Calibration, OutOfFold[FoldPoints] | None]:
    """Calibrates a metric on folds: after Stop, on those that were finished."""
    folds = calibration_folds(training.target, settings.split.seed)
    if settings.metric or isinstance(metric, Euclidean):  # which is the same in every fold
        parts = [OutOfFold(training.target, folds, dict.fromkeys(range(len(folds)), FoldResult(metric)))]
    else:
        maps, text = [part.map_name for part in metric.parts], "Tuning the rule on held-out rows"
        parts = list(map(_metrics, _learn_on_folds(training, settings, maps, folds, text, monitor)))
    with Threads(settings.solver.n_jobs, monitor.finishing()) as threads:
        return _weigh(training, settings, parts, threads)[1:]


def calibration_folds(target: Target, seed: int) -> list[Fold]:
    """Gives folds whose seeds are their places."""
    random = np.random.default_rng(seed)
    folds = k_fold(target, _FOLDS_IF_FEW if len(target) < _FEW_ROWS else _FOLDS, random)
    return [
        Fold(fold.train, np.sort(random.permutation(fold.validation)[:_MOST_VALIDATED]), place)
        for place, fold in enumerate(first_folds(folds, target, _ENOUGH_VALIDATED))
    ]


def _learn_on_folds(
    training: Training,
    settings: FitSettings,
    maps: Sequence[str],
    folds: Sequence[Fold],
    text: str,
    monitor: Monitor,
) -> list[OutOfFold[Learned]]:
    """Learns each map's metric on each fold, side by side on the cores."""
    alone = settings if len(maps) * len(folds) == 1 else settings.changed(n_jobs=1)

    def on_fold(name: str, training: Training, fold: Fold, monitor: Monitor) -> FoldResult[Learned]:
        chosen = replace(alone.rough() if len(fold.validation) else alone, feature_map=name)
        known = training.in_fold(fold, settings).only(fold.train)
        is_own_width = known.features.shape[1] == training.features.shape[1]
        return FoldResult(
            learn_metric(known, chosen if is_own_width else within_width(chosen, known), monitor)
        )

    methods, execute = (
        {name: partial(on_fold, name) for name in maps},
        partial(in_threads, settings.solver.n_jobs, text),
    )
    records = dict.fromkeys(maps, OutOfFold[Learned](training.target, folds))
    for name, _, record in cross_validate_all(
        training, methods, folds, monitor, execute, lambda _, fold: fold
    ):
        records[name] = record
    return list(records.values())


def _metrics(record: OutOfFold[Learned]) -> OutOfFold[Metric]:
    """Keeps the folds that hold rows out, and the results of those whose fit was not cut short."""
    numbers = [number for number, fold in enumerate(record.folds) if len(fold.validation)]
    results = {
        place: FoldResult(result.kept.metric)
        for place, number in enumerate(numbers)
        if (result := record.results.get(number)) and result.kept.metric.status != Status.CANCELLED
    }
    return OutOfFold(record.target, [record.folds[number] for number in numbers], results)


def _weigh(
    training: Training, settings: FitSettings, parts: Sequence[OutOfFold[Metric]], threads: Threads
) -> tuple[list[float], Calibration, OutOfFold[FoldPoints] | None]:
    """Gives the parts' weights, which sum to 1 so that a blend keeps the margin's unit, and its folds."""

    def embed(fold: Fold, result: FoldResult[Metric]) -> FoldResult[FoldPoints]:
        return FoldResult(FoldPoints.of(result.kept, training.in_fold(fold, settings).features, fold))

    record = side_by_side([part.map(embed) for part in parts])
    if not record.results:
        return [1 / len(parts)] * len(parts), Calibration(), None
    rates = learn_rates(record, threads)
    weights, kind = rates / rates.sum(), RULES[settings.rule].load()
    if len(parts) > 1:
        record = record.map(lambda _, result: FoldResult(result.kept.as_one(weights)))
    points = [result.kept.joined for _, result in record.finished]
    # Each fit has a scale of its own.
    distances = [remoteness(queries, known, threads) / spread(known) for queries, known in points]
    calibration = Calibration(float(1 / rates.sum()), record.rows, np.concatenate(distances))
    if kind.has_softmax:
        scores = _fold_scores(kind, record, settings, threads)
        calibration = replace(
            calibration, score_temperature=softmax_temperature(scores, record.truth, training.target)
        )
    return weights.tolist(), calibration, record


def within_width(settings: FitSettings, training: Training) -> FitSettings:
    """Lowers a rank limit to the features of a fold, which may lack a category or a component."""
    if (limit := settings.solver.n_components) and settings.feature_map == "linear":
        return settings.changed(n_components=min(limit, training.features.shape[1]))
    return settings


def _check_memory(training: Training, settings: FitSettings) -> None:
    rows, features = training.features.shape
    columns = features if settings.feature_map == "linear" else _MAPPED_COLUMNS
    cells = rows * (_COPIES_OF_ROWS * columns + _COPIES_OF_TARGETS * min(settings.solver.n_neighbors, rows))
    way_out = "Reduce the features by PCA" if settings.feature_map == "linear" else "Use the linear map"
    check_memory(
        f"A fit of {rows:,} rows and {features:,} features",
        cells,
        f"{way_out}, fit fewer rows with a larger test share, or close other programs.",
    )


def _naming(feature_map: FeatureMap, monitor: Monitor) -> Monitor:
    """The solver's progress is of mapped columns, which say nothing without their map."""
    if monitor.report is SILENT.report:
        return monitor

    def report(event: object) -> None:
        if isinstance(event, SolverProgress):
            event = MetricProgress(event.pass_number, event.history, event.components, feature_map)
        monitor.report(event)

    return replace(monitor, report=report)


def best_multiple(points: Floats, labels: Ints, targets: Ints, mu: float, threads: Threads) -> float:
    """Finds the multiple of the squared distances between `points` that has the least loss."""
    triplets = Triplets.of(labels, targets)
    points = padded(points[triplets.order])
    pull = (1 - mu) * triplets.target_distances(points).clip(min=0).sum()
    return best_scale(points, triplets, float(pull) / mu, threads).scale
