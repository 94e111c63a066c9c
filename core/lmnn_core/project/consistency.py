"""Checks that the parts of an opened file fit each other. The compiled kernels trust every index."""

from dataclasses import is_dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lmnn_core.choices import CLASS_RULES, NUMBER_RULES, RULES, name_of
from lmnn_core.data.dataset import Dataset
from lmnn_core.data.limits import check_size
from lmnn_core.data.rows import NEW, Rows
from lmnn_core.data.target import is_known
from lmnn_core.evaluation.compare.method_table import EVERY_METHOD
from lmnn_core.evaluation.compare.records import Comparison
from lmnn_core.evaluation.threshold import has_two_classes, why_no_threshold
from lmnn_core.model.metric import Metric, Part
from lmnn_core.model.pipeline import Pipeline
from lmnn_core.preprocessing.preparation import Preparation
from lmnn_core.preprocessing.steps import Encode
from lmnn_core.project.archive import Damaged
from lmnn_core.run.result import FitResult, deciding_score


def require(holds: object, what: str) -> None:
    if not holds:
        raise Damaged(f"{what} do not fit the rest")


def check_dataset(dataset: Dataset) -> None:
    _check_rows(dataset.rows, dataset, unseen=0)
    if dataset.unlabelled is not None:
        _check_rows(dataset.unlabelled, dataset, unseen=1)
    rows, columns = dataset.values.shape
    require(rows and dataset.labels.shape == (rows,), "the lengths of the columns")
    require((dataset.colour_indices >= 0).all(), "the colours")
    require(_are_indices(dataset.labels, len(dataset.class_names)), "the classes")
    require((dataset.outcome is None) == (dataset.outcomes is None), "the outcomes")
    if dataset.outcomes is not None:
        require(_is_finite(dataset.outcomes, rows), "the outcomes")
        require(np.array_equal(dataset.labels, dataset.target.labels), "the outcomes")
    encoded, parts = dataset.encoders or {}, {feature.part_of for feature in dataset.features}
    pictured = {name for name, encoder in encoded.items() if encoder.kind == "image"}
    require(encoded.keys() <= parts & set(dataset.notes), "the encoders")
    require(
        pictured == set(dataset.thumbnails or ()) and (pictured or not dataset.is_folder), "the thumbnails"
    )
    if (pixels := dataset.image_layout) is not None:
        require(pixels.ndim == 2 and _are_indices(pixels, columns), "the pixels")
    if (spectrum := dataset.spectrum) is not None:
        points, steps = spectrum.columns, np.diff(spectrum.axis.ravel())
        require(points.ndim == 1 and _are_indices(points, columns), "the spectrum's columns")
        is_ordered = len(steps) > 0 and ((steps > 0).all() or (steps < 0).all())
        require(_is_finite(spectrum.axis, len(points)) and is_ordered, "the spectrum's points")


def _check_rows(rows: Rows, dataset: Dataset, unseen: int) -> None:
    """With `unseen` 1, a category may be -1."""
    require(rows.values.ndim == 2 and not np.isinf(rows.values).any(), "the values")
    require(0 < rows.values.shape[1] == len(dataset.features), "the features")
    for values, feature in zip(rows.values.T, dataset.features, strict=True):
        if feature.categories is not None:
            present = values[~np.isnan(values)] + unseen
            require(_are_indices(present, len(feature.categories) + unseen), "the categories")
    per_row = (
        rows.row_numbers,
        rows.groups,
        rows.is_test,
        rows.origins,
        *rows.notes.values(),
        *(rows.asides or {}).values(),
        *(rows.thumbnails or {}).values(),
    )
    require(
        all(column is None or column.shape == rows.values.shape[:1] for column in per_row),
        "the lengths of the columns",
    )
    require(rows.origins is None or _are_indices(rows.origins, NEW + 1), "the origins of the rows")
    require(
        rows.notes.keys() == dataset.notes.keys()
        and (rows.groups is None, rows.is_test is None) == (dataset.groups is None, dataset.is_test is None),
        "the rows without a class",
    )


def check_split(dataset: Dataset, train: NDArray[Any], test: NDArray[Any], preparation: Preparation) -> None:
    for rows in (train, test):
        require(rows.ndim == 1 and (np.diff(rows) > 0).all(), "the rows of a split")
        require(_are_indices(rows, len(dataset.labels)), "the rows of a split")
    require(len(train), "the rows of a split")
    what = "the steps of a preparation"
    require(preparation.steps and isinstance(preparation.steps[0], Encode), what)
    encoding = preparation.encoding
    inputs = len(encoding.input_columns)
    check_size(dataset.name, len(dataset.labels), inputs, "features after coding")
    require(inputs and _are_indices(encoding.input_columns, len(dataset.features)), what)
    require(all(np.isfinite(each).all() for step in preparation.steps for each in vars(step).values()), what)
    require(_is_finite(preparation.centre, inputs) and _is_finite(preparation.scale, inputs), what)
    require(
        (preparation.scale > 0).all() and (preparation.axes is None or len(preparation.axes) <= inputs), what
    )
    try:  # the steps run on numpy alone, which checks their shapes and indices
        features = preparation.transform(dataset.values[:1])
        require(features.shape == (1, len(preparation.feature_names)) and features.size, what)
    except (ValueError, IndexError) as error:
        raise Damaged(f"{what} do not fit the rest") from error


def check_run(run: FitResult) -> None:
    data, metric, rule = run.data, run.metric, run.settings.rule
    dataset, classes = data.dataset, data.dataset.target.count
    require(0 <= run.euclidean_scale < np.inf, "the parts of a run")
    _check_metric(metric, row := data.features[data.train[:1]], len(data.train))
    require({"euclidean", "pca", "lmnn", deciding_score(run.settings)} <= set(run.scores), "the scores")
    require(run.score.test_rows or not len(run.judged_rows), "the predictions")
    for score in run.scores.values():
        for predictions, rows in (
            (score.train_predictions, data.train),
            (score.test_predictions, run.judged_rows),
        ):
            if predictions is not None:
                require(predictions.shape == rows.shape, "the predictions")
                require(_are_outcomes(predictions, dataset, run.is_sampled), "the predictions")
        require(score.train_error_by_k.ndim == score.test_error_by_k.ndim == 1, "the scores")
    kind = name_of(getattr(run.model.rule, "leader", run.model.rule), RULES | NUMBER_RULES)
    is_regression = kind in NUMBER_RULES and rule not in CLASS_RULES and not run.settings.balance
    require(is_regression if dataset.is_numeric else kind == rule, "the numbers of a rule")
    require(run.intervals is None or run.intervals.shape == (len(run.judged_rows), 2), "the predictions")
    _check_rule(run.model.rule, run.model, row)
    if calibration := run.model.calibration:
        validated, what = calibration.rows, "the numbers of a calibration"
        require(0 < calibration.temperature < np.inf and _are_indices(validated, len(data.train)), what)
        require(0 < calibration.score_temperature < np.inf, what)
        require(validated.ndim == 1 and _is_finite(calibration.remoteness, len(validated)), what)
        own = calibration.own_probabilities
        require(own is None or _is_finite(own, len(validated)), what)
    if (plain := run.plain_vote) is not None:
        require(plain.shape == run.judged_rows.shape, "the predictions")
        require(_are_outcomes(plain[is_known(run.score.test_predictions)], dataset), "the predictions")
    if validation := run.cross_validation:
        rows, what = validation.rows, "the numbers of a cross-validation"
        require(rows.ndim == 1 and _are_indices(rows, len(data.features)) and not len(data.test), what)
        require(_is_finite(validation.confidence, len(rows)), what)
        require(_is_finite(validation.points, len(rows), metric.dimensions), what)
    _check_threshold(run)
    if test := run.permutation_test:
        is_sound = (
            test.errors.ndim == 1 and len(test.errors) and np.isfinite([test.error, *test.errors]).all()
        )
        has_areas = test.areas is None or _is_finite(test.areas, test.errors.size + 1)
        require(is_sound and has_areas, "the numbers of a permutation test")
    worst = np.finfo(float).max if dataset.is_numeric else 1 + 1e-9
    require(all(0 <= error <= worst for error in run.other_errors.values()), "the scores")
    if assessment := run.assessment:
        rows, what = assessment.rows, "the numbers of an assessment"
        require(rows.ndim == 1 and (np.diff(rows) > 0).all() and _are_indices(rows, len(data.features)), what)
        require(len(rows) and _is_finite(assessment.probabilities, len(rows), classes), what)
        per_row = assessment.plain, assessment.doubts, assessment.suggested, assessment.remoteness
        require(all(_is_finite(column, len(rows)) for column in per_row), what)
        require(
            _are_outcomes(assessment.suggested, dataset) and _are_outcomes(assessment.plain, dataset), what
        )
        require(assessment.intervals is None or _is_finite(assessment.intervals, len(rows), 2), what)
    require(run.model.calibration or not run.model.rule.needs_folds, "the numbers of a rule")
    if (factors := run.model.class_components) is not None:
        has_every_class = (
            data.dataset.labels[data.train].max() < len(factors) <= len(data.dataset.class_names)
        )
        width = _mapped_width(metric.parts[0], row)
        require(has_every_class and _is_finite(factors, *factors.shape[:2], width), "the per-class metrics")


def _check_threshold(run: FitResult) -> None:
    dataset, what = run.data.dataset, "the numbers of a threshold"
    require(not why_no_threshold(dataset, run.settings), what)
    for threshold in filter(
        None, (run.model.threshold, run.assessment.threshold if run.assessment else None)
    ):
        require(has_two_classes(dataset) and threshold.label in (0, 1), what)
        require(0 <= threshold.probability <= 1 + 1e-9, what)
    require(not (run.model.threshold and run.model.rule.has_softmax) or run.model.calibration, what)
    if two := run.two_classes:
        rows = len(run.judged_rows)
        require(
            has_two_classes(dataset) and _is_finite(two.ours, rows, 2) and _is_finite(two.plain, rows), what
        )
    if assessment := run.assessment:
        for column in (assessment.decisions, assessment.plain_probabilities):
            require(column is None or _is_finite(column, len(assessment.rows)), what)
        require(assessment.decisions is None or _are_outcomes(assessment.decisions, dataset), what)


def _check_rule(record: Any, model: Pipeline, row: NDArray[Any]) -> None:
    """Checks a rule and the records within it, which go by their fields since the engine loads late."""
    what = "the numbers of a rule"
    if hasattr(record, "conformal"):
        intervals = record.conformal
        require(any(member.offset is None for member in record.members), what)
        require(intervals.rows.ndim == 1 and _are_indices(intervals.rows, len(model.target)), what)
        require(intervals.predictions.shape == intervals.errors.shape == intervals.rows.shape, what)
        require(
            intervals.weights.shape == (4,) and intervals.scores.ndim == 1 and intervals.scores.size, what
        )
    if part := getattr(record, "part", None):
        model = replace(model, metric=Metric((part,), model.metric.targets))
        _check_metric(model.metric, row, len(model.target))
    if (offset := getattr(record, "offset", None)) is not None:
        require(offset.shape == (model.metric.dimensions,) == (1,), what)
    if hasattr(record, "coefficients"):
        rows, classes = record.rows, model.target.count
        require(rows.ndim == 2 and rows.size and _are_indices(rows, len(model.target)), what)
        require(record.coefficients.shape == (*rows.shape, classes) and record.mean.shape == (classes,), what)
        require(record.centres.shape == (len(rows), model.metric.dimensions), what)
    if hasattr(record, "smoother"):
        require(record.smoother or not record.weight, what)
    if metric := getattr(record, "metric", None):
        model = replace(model, metric=metric)
        _check_metric(metric, row, len(model.target))
    for name, value in vars(record).items():
        for each in value if isinstance(value, tuple) else [value]:
            if isinstance(each, float):
                require(0 <= each <= 1 if name == "weight" else 0 < each < np.inf, what)
            elif isinstance(each, np.ndarray):
                require(np.isfinite(each).all(), what)
            elif is_dataclass(each) and each is not metric:
                _check_rule(each, model, row)


def _check_metric(metric: Metric, row: NDArray[Any], training_rows: int) -> None:
    require(metric.parts, "the parts of a run")
    for part in metric.parts:
        require(0 < part.weight < np.inf, "the weights of a blend")
        width = _mapped_width(part, row)
        for factor in (part.components, *(solution.components for solution in part.passes)):
            require(factor.size and _is_finite(factor, len(factor), width), "the numbers of a metric")
    for targets in (metric.targets, *(solution.targets for part in metric.parts for solution in part.passes)):
        require(targets.ndim == 2 and targets.size and len(targets) == training_rows, "the target neighbours")
        require(_are_indices(targets + 1, training_rows + 1), "the target neighbours")


def check_comparison(comparison: Comparison) -> None:
    require(
        all(outcome.method in EVERY_METHOD for outcome in comparison.outcomes),
        "the methods of the comparison",
    )


def _mapped_width(part: Part, row: NDArray[Any]) -> int:
    """A map runs on numpy alone, which checks its shapes and indices."""
    try:
        mapped = part.feature_map.transform(row)
    except (ValueError, IndexError) as error:
        raise Damaged("the arrays of a feature map do not fit the rest") from error
    require(np.isfinite(mapped).all(), "the arrays of a feature map")
    return int(mapped.shape[1])


def _are_outcomes(predictions: NDArray[Any], dataset: Dataset, may_be_unknown: bool = False) -> bool:
    target = dataset.target
    if predictions.dtype != target.values.dtype:
        return False
    if dataset.is_numeric:
        return bool(np.isfinite(predictions[is_known(predictions)] if may_be_unknown else predictions).all())
    return _are_indices(predictions + may_be_unknown, target.count + may_be_unknown)


def _are_indices(indices: NDArray[Any], count: int) -> bool:
    return bool(((indices >= 0) & (indices < count)).all())


def _is_finite(array: NDArray[Any], *shape: int) -> bool:
    return array.shape == shape and bool(np.isfinite(array).all())
