"""The plots of the report, from the same analyses as the window's."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lmnn_core.analysis.confusion import Mistakes
from lmnn_core.analysis.errors import outside_intervals
from lmnn_core.analysis.held_out import place_held_out
from lmnn_core.analysis.metric_view import Curve
from lmnn_core.analysis.outcome_view import NumberView, OutcomeView, outcome_view
from lmnn_core.analysis.palette import ON_LIGHT, RAMP_ON_LIGHT, on_ramp
from lmnn_core.analysis.projection import Layout, View, project
from lmnn_core.analysis.timeline import TIMES, Timeline
from lmnn_core.data.dataset import Dataset
from lmnn_core.data.spectrum import Spectrum
from lmnn_core.evaluation.assessment.record import Importance, Subset
from lmnn_core.evaluation.permutation import PermutationTest
from lmnn_core.evaluation.scores import ClassScores
from lmnn_core.export.report.charts import (
    AMBER,
    BLUE,
    DOT,
    GREEN,
    GREY,
    INK,
    RED,
    RING,
    SQUARE,
    Axis,
    Chart,
    Marker,
    Shape,
    class_marker,
    equal_axes,
    outcome_markers,
)
from lmnn_core.run.result import FitResult
from lmnn_core.solvers.solution import Solution
from lmnn_core.utils import wording
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import Monitor

MOST_POINTS = 4000
_MOST_ROC_CURVES = 8
_FEW_RINGS = 50  # more would black out the rows under them
_CURVE_POINTS = 200
_MOST_MEANS, _FEWEST_IN_MEAN = 10, 4  # a mean of fewer rows would tell of single ones
_DIFFERENCES = "Pretreated, less their average"
_MOST_SPECTRUM_POINTS = 1500


def scatters(run: FitResult, before: Mistakes, after: Mistakes, monitor: Monitor) -> tuple[list[Chart], bool]:
    """Gives Before and After, and whether After has the rows as held out, since the fitted ones flatter."""
    projection = project(run.data, View(), run.metric, run.euclidean_scale, monitor=monitor)
    assert projection.after is not None
    rows = np.random.default_rng(0).permutation(np.union1d(run.data.train, run.data.test))
    first = _scatter("Before: plain distance", run, projection.before, rows[:MOST_POINTS], before)
    held_out, layout, title = place_held_out(run, projection.after), projection.after, "rows as fitted"
    if held_out.differs_much:
        layout, title = replace(layout, points=held_out.points, shares=None), "rows as held out"
        rows = rows[np.isin(rows, run.judged_rows)]
    second = _scatter(f"After: learned metric, {title}", run, layout, rows[:MOST_POINTS], after)
    return [first, second], held_out.differs_much


def _scatter(title: str, run: FitResult, layout: Layout, rows: Ints, mistakes: Mistakes) -> Chart:
    x, y = "Axis 1", "Axis 2"
    if layout.shares:
        x, y = (f"Axis {axis} ({share:.1%} of variance)" for axis, share in enumerate(layout.shares, 1))
    points, labels = layout.points[rows], outcome_view(run.data.dataset).codes[rows]
    chart = Chart(title, *equal_axes(points, x, "Random offset (one axis only)" if layout.is_line else y))
    is_test, markers = np.isin(rows, run.data.test), outcome_markers(run.data.dataset)
    for label in np.unique(labels).tolist():
        colour, shape = markers[label]
        chart.add_points(points[(labels == label) & ~is_test], shape, None, colour)
        chart.add_points(points[(labels == label) & is_test], shape, colour)
    if run.held_out and not run.data.dataset.is_numeric:
        wrong = points[mistakes.is_wrong[rows]]
        chart.add_points(wrong, RING, INK, width=1 if len(wrong) <= _FEW_RINGS else 0.35)
    return chart


def predictions(run: FitResult) -> list[Chart]:
    """Draws a number's held-out predictions against the measured values, and the residuals."""
    view, held_out = outcome_view(run.data.dataset), run.held_out
    if held_out is None or not isinstance(view, NumberView):
        return []
    drawn = np.random.default_rng(0).permutation(len(held_out.rows))[:MOST_POINTS]
    measured, predicted = view.values[held_out.rows[drawn]], held_out.predictions[drawn]
    residuals, both = measured - predicted, np.append(measured, predicted)
    across, up = (_axis_around(view.with_unit(title), both) for title in ("Measured", "Predicted"))
    ends = np.array([across.low, across.high])
    against = Chart("Predicted against measured", across, up)
    against.add_line("a perfect prediction", ends, ends, GREY)
    against.add_points(np.column_stack([measured, predicted]), DOT, None, BLUE)
    left_over = Chart(
        "Residuals", up, _axis_around(view.with_unit("Measured − predicted"), np.append(residuals, 0))
    )
    left_over.add_line("", ends, np.zeros(2), GREY)
    points, is_outside = np.column_stack([predicted, residuals]), outside_intervals(run)[drawn]
    left_over.add_points(points[~is_outside], DOT, None, BLUE)
    left_over.add_points(points[is_outside], DOT, None, RED)
    if is_outside.any():
        left_over.key.append(("outside its 90% interval", Marker(RED, DOT)))
    return [against, left_over]


def _axis_around(title: str, values: Floats) -> Axis:
    low, high = float(values.min()), float(values.max())
    room = 0.04 * (high - low) or 1
    text = "{:.10g}".format if max(-low, high) > 50 * (high - low) else wording.short
    return Axis(title, low - room, high + room, text=text)


def along_timeline(timeline: Timeline) -> list[Chart]:
    time = Axis("From the Euclidean metric (0) to the learned one (1)", 0, 1)
    counts = {
        "inside the target perimeter": timeline.inside_perimeter,
        "in the margin band": timeline.in_band,
    }
    most = max(1, *(int(count.max()) for count in counts.values()))
    impostors = Chart("Impostors", time, Axis("Pairs", 0, 1.05 * most, is_whole=True))
    for (name, count), colour in zip(counts.items(), (RED, AMBER), strict=True):
        impostors.add_line(name, TIMES, count.astype(float), colour)
    violation = Chart("Violation", time, Axis("Hinge sum", 0, 1.05 * float(timeline.violation.max()) or 1))
    violation.add_line("how deep all impostors lie, added up", TIMES, timeline.violation, BLUE)
    return [impostors, violation]


def convergence(solution: Solution, has_bound: bool) -> Chart:
    certificates = [each.certificate for each in solution.history] or [solution.certificate]
    rounds = np.arange(1.0, len(certificates) + 1)
    objectives = np.array([certificate.objective for certificate in certificates])
    x = Axis("Round", 0.8, len(rounds) + 0.2, is_whole=True)
    chart = Chart("Convergence", x, Axis("Loss", 0, 1.05 * float(objectives.max()) or 1))
    chart.add_line("objective", rounds, objectives, BLUE)
    if has_bound:
        bounds = np.array([certificate.lower_bound for certificate in certificates])
        chart.add_line("lower bound", rounds, bounds.clip(min=0), GREEN)
    return chart


def learned_curves(curves: Sequence[Curve]) -> list[Chart]:
    """Draws each column's curve on one scale of distance, so that they can be compared.

    A curve's own points are rows' values, so it is drawn at even steps between round ends.
    """
    top = 1.05 * max((float(curve.distances[-1]) for curve in curves), default=0) or 1
    charts = []
    for curve in curves:
        step = 10 ** np.floor(np.log10(np.ptp(curve.values) / 3))
        low, high = step * np.floor(curve.values[0] / step), step * np.ceil(curve.values[-1] / step)
        values = np.linspace(low, high, _CURVE_POINTS)
        text = "{:.10g}".format if max(-low, high) > 50 * (high - low) else wording.short
        charts.append(Chart(curve.name, Axis("", low, high, text=text), Axis("Distance", 0, top)))
        charts[-1].add_line("", values, np.interp(values, curve.values, curve.distances), BLUE)
    return charts


def error_by_k(run: FitResult) -> Chart:
    has_test = len(run.judged_rows) > 0
    curves = {
        method: run.scores[method].test_error_by_k if has_test else run.scores[method].train_error_by_k
        for method in ("euclidean", "lmnn")
    }
    ks = np.arange(1.0, len(curves["lmnn"]) + 1)
    view, highest = outcome_view(run.data.dataset), max(float(curve.max()) for curve in curves.values())
    y = _error_axis(view, "Held-out error" if has_test else "Training error", 1.08 * highest)
    chart = Chart(
        f"Error of the plain {view.words.vote} against k",
        Axis("Neighbours that vote", 0.7, len(ks) + 0.3, is_whole=True),
        y,
    )
    for (method, curve), colour in zip(curves.items(), (GREY, BLUE), strict=True):
        chart.add_line(run.score_title(method), ks, curve, colour)
    return chart


def roc_curves(dataset: Dataset, classes: list[ClassScores]) -> Chart:
    title = "ROC curves"
    if len(classes) > _MOST_ROC_CURVES:
        title += f" of the {_MOST_ROC_CURVES} hardest classes"
    chart = Chart(title, _percent_axis("Other rows taken for the class", 1), _percent_axis("Sensitivity", 1))
    drawn = sorted(classes, key=lambda each: each.auc)[:_MOST_ROC_CURVES]
    for each, colour in zip(drawn, _line_colours(dataset, [each.label for each in drawn]), strict=True):
        chart.add_line(dataset.class_names[each.label], each.roc[0], each.roc[1], colour)
    return chart


def _line_colours(dataset: Dataset, labels: Sequence[int]) -> Sequence[str]:
    """Gives the colours of up to ten classes or ranges. Lines have no shapes, so none may be repeated."""
    if dataset.is_numeric:
        return [on_ramp(RAMP_ON_LIGHT, share) for share in np.linspace(0, 1, len(labels))]
    own = [class_marker(dataset.colour_indices[label]).colour for label in labels]
    return own if len(set(own)) == len(own) else ON_LIGHT[: len(own)]


def threshold_curve(dataset: Dataset, scores: ClassScores) -> Chart:
    """Draws the ROC curve of the class that is sought, and where the run stands on it."""
    chart = Chart(
        "ROC curve", _percent_axis("False alarms (1 − specificity)", 1), _percent_axis("Sensitivity", 1)
    )
    name, colour = (
        dataset.class_names[scores.label],
        class_marker(dataset.colour_indices[scores.label]).colour,
    )
    chart.add_line(f"{name}, AUC {scores.auc[0]:.3f}", scores.roc[0], scores.roc[1], colour)
    chart.add_line("guessing", np.arange(2.0), np.arange(2.0), GREY, 1)
    chart.add_points(np.array([[1 - scores.specificity[0], scores.sensitivity[0]]]), Shape(5), None, INK)
    chart.key.append(("this run", Marker(INK, Shape(4))))
    return chart


def permutations(view: OutcomeView, test: PermutationTest) -> Chart:
    errors, counts = test.histogram()
    x = _error_axis(view, "1 − AUC" if test.is_of_areas else "Cross-validated error", 1)
    y = Axis("Shuffles", 0, 1.08 * float(counts.max()), is_whole=True)
    chart = Chart(f"Permutation test: {test.p_text}", replace(x, low=test.extent[0], high=test.extent[1]), y)
    chart.add_area("shuffled", errors, counts, GREY)
    chart.add_line("as given", np.full(2, test.error), np.array([0, y.high]), BLUE)
    return chart


def mean_spectra(run: FitResult) -> list[Chart]:
    """Draws the mean of each class or range of the outcome, as measured and as the model sees it."""
    dataset, spectrum, preparation = run.data.dataset, run.data.dataset.spectrum, run.data.preparation
    assert spectrum is not None
    values, labels = dataset.values[run.data.train], dataset.labels[run.data.train]
    sizes = np.bincount(labels)
    drawn = sorted(int(each) for each in np.argsort(-sizes)[:_MOST_MEANS] if sizes[each] >= _FEWEST_IN_MEAN)
    ways = {"Mean spectra": (values, np.arange(values.shape[1]), spectrum.intensity or "intensity")}
    if preparation.pretreatments and len(drawn) > 1:
        ways[_DIFFERENCES] = preparation.inputs(values), preparation.input_columns, "difference"
    charts = []
    for title, (cells, columns, quantity) in ways.items() if len(drawn) else ():
        points = np.flatnonzero(np.isin(columns, spectrum.columns))
        points = points[:: len(points) // _MOST_SPECTRUM_POINTS + 1]
        axis = spectrum.axis[np.searchsorted(spectrum.columns, columns[points])]
        means = np.ma.stack(
            [np.ma.masked_invalid(cells[labels == each][:, points]).mean(axis=0) for each in drawn]
        )
        if title == _DIFFERENCES:  # or the means would lie on top of each other
            means -= means.mean(axis=0)
        y = _axis_around(quantity.capitalize(), means.compressed())
        charts.append(Chart(title, _spectrum_axis(spectrum), y))
        for label, mean, colour in zip(drawn, means, _line_colours(dataset, drawn), strict=True):
            name, is_known = dataset.class_names[label], ~np.ma.getmaskarray(mean)
            charts[-1].add_line(name, axis[is_known], mean.data[is_known], colour, 1.2)
    return charts


def band_importance(spectrum: Spectrum, importance: Sequence[Importance], merit: str) -> Chart:
    found = {each.column: each for each in importance}
    bands = [(band, found[band.name]) for band in spectrum.bands() if band.name in found]
    ends = np.array([0.0, *(end for _, each in bands for end in (each.low, each.high))])
    chart = Chart("Importance of each band", _spectrum_axis(spectrum), _axis_around(f"{merit} lost", ends))
    for band, each in bands:
        sides, heights = np.repeat([band.low, band.high], 2), np.array([0, each.mean, each.mean, 0])
        chart.add_area("", sides, heights, BLUE if each.low > 0 else GREY)
        chart.add_line("", np.full(2, sides.mean()), np.array([each.low, each.high]), INK, 1)
    chart.key.extend([("clearly above 0", Marker(BLUE, SQUARE)), ("95% interval", Marker(INK))])
    return chart


def _spectrum_axis(spectrum: Spectrum) -> Axis:
    low, high = sorted((float(spectrum.axis[0]), float(spectrum.axis[-1])), reverse=spectrum.runs_downwards)
    return Axis(spectrum.title, low, high, text="{:.10g}".format)


def error_by_columns(view: OutcomeView, subsets: tuple[Subset, ...]) -> Chart:
    """Draws the error of each subset of columns, evenly spaced since each is about half as large again."""
    sizes, places = [len(each.columns) for each in subsets], np.arange(len(subsets), dtype=np.float64)
    errors, lows, highs = np.array([(each.error, each.low, each.high) for each in subsets]).T
    x = Axis(
        "Columns kept", -0.3, len(sizes) - 0.7, is_whole=True, text=lambda place: f"{sizes[round(place)]:,}"
    )
    chart = Chart(
        "Error against the number of columns", x, _error_axis(view, "Error", 1.05 * float(highs.max()))
    )
    for name, values, colour in (("95% interval", lows, GREY), ("", highs, GREY), ("error", errors, BLUE)):
        chart.add_line(name, places, values, colour)
    return chart


def _error_axis(view: OutcomeView, title: str, top: float) -> Axis:
    if isinstance(view, NumberView):
        return Axis(view.with_unit(title), 0, top or 1)
    return _percent_axis(title, max(top, 0.01))


def _percent_axis(title: str, top: float) -> Axis:
    return Axis(title, 0, top, text=lambda share: f"{100 * share:.3g}%")
