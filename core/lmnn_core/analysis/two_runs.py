"""The run on show beside another, or beside plain distance: both plots, their predictions, and M − M."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lmnn_core.analysis.confusion import mistakes_of
from lmnn_core.analysis.matching import places_in
from lmnn_core.analysis.metric_view import MOST_MAPPED_FEATURES
from lmnn_core.analysis.projection import Kind, Layout, Projection, View, lay_out_learned
from lmnn_core.data.target import is_known
from lmnn_core.preprocessing.preparation import Preparation
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.run.result import FitResult
from lmnn_core.utils.arrays import Bools, Floats, Ints, Outcomes
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.utils.wording import quoted


@dataclass(frozen=True, eq=False)
class Difference:
    """The right run's M less the left one's, per standard deviation. A column that a run lacks weighs 0."""

    names: list[str]  # all, or those that differ most
    matrix: Floats
    features: int
    is_rescaled: bool  # the left one, to the same trace: only LMNN's margin gives a matrix a scale


@dataclass(frozen=True, eq=False)
class Contrast:
    """What two runs predict for the n rows of the right one, and how their matrices differ."""

    run: FitResult
    rival: FitResult | None  # on the left; None for plain distance
    class_names: tuple[str, ...]  # the right run's, then any that only the left one knows
    left: Outcomes  # (n,) the prediction; the target's `unknown` where the row was not held out
    right: Outcomes
    difference: Difference | str  # or why it has no meaning

    @cached_property
    def is_shared(self) -> Bools:
        """The rows that both runs held out."""
        shared: Bools = is_known(self.left) & is_known(self.right)
        return shared

    @cached_property
    def has_changed(self) -> Bools:
        changed: Bools = self.is_shared & (self.left != self.right)
        return changed


def contrast_runs(run: FitResult, rival: FitResult | None) -> Contrast:
    other, dataset = (rival or run).data.dataset, run.data.dataset
    indices = {name: index for index, name in enumerate(dataset.class_names)}
    given, right = _held_out(rival or run, is_plain=rival is None), _held_out(run)
    unknown = dataset.target.unknown
    if other.is_numeric != dataset.is_numeric or (
        other.is_numeric and other.label_name != dataset.label_name
    ):
        given = np.full(len(given), unknown)  # predictions of something else
    elif not dataset.is_numeric:
        given = np.array([*(indices.setdefault(name, len(indices)) for name in other.class_names), -1])[given]
    left = np.append(given, unknown)[places_in(other, dataset)]
    return Contrast(run, rival, tuple(indices), left, right, _difference(run, rival))


def _held_out(run: FitResult, *, is_plain: bool = False) -> Outcomes:
    predictions = np.full(len(run.data.dataset.labels), run.data.dataset.target.unknown)
    if held_out := run.held_out:
        predictions[held_out.rows] = held_out.plain if is_plain else held_out.predictions
    return predictions


def _difference(run: FitResult, rival: FitResult | None) -> Difference | str:
    other = rival or run
    if run.metric.components is None or other.metric.components is None:
        return "A metric under a map has no matrix over your columns, so there is none to subtract."
    if not _read_alike(run.data.preparation, other.data.preparation):
        return (
            "The two matrices can't be subtracted: their pretreatments, logarithms, ranks or lengths differ."
        )
    deviations = _deviations(run.data)
    if not deviations.keys() >= set(other.data.preparation.input_names):
        deviations = _deviations(other.data) | deviations
    right = _side(run.data.preparation, run.metric.components, deviations)
    left = _side(other.data.preparation, rival.metric.components if rival else None, deviations)
    is_rescaled = not (run.solution and other.solution)
    multiple = 1 if rival else run.euclidean_scale
    if is_rescaled:
        multiple = right.diagonal.sum() / (left.diagonal.sum() or 1)
    change = np.abs(right.diagonal - multiple * left.diagonal)
    shown, names = np.sort(np.argsort(-change, kind="stable")[:MOST_MAPPED_FEATURES]), list(deviations)
    matrix = right.block(shown) - multiple * left.block(shown)
    return Difference([names[place] for place in shown], matrix, len(names), is_rescaled)


class _Side(NamedTuple):
    """One run's M, held as a factor: a wide table's whole matrix would take gigabytes."""

    diagonal: Floats
    factor: Floats | None  # None where M is its diagonal

    def block(self, shown: Ints) -> Floats:
        return (
            np.diag(self.diagonal[shown])
            if self.factor is None
            else self.factor[:, shown].T @ self.factor[:, shown]
        )


def _side(preparation: Preparation, components: Floats | None, deviations: dict[str, float]) -> _Side:
    """Expresses M over the inputs in `deviations`. Without `components`, it is plain distance."""
    places = {name: place for place, name in enumerate(deviations)}
    columns = [places[name] for name in preparation.input_names]
    units = np.zeros(len(places))
    units[columns] = [deviations[name] for name in preparation.input_names] / preparation.scale
    if (axes := preparation.axes) is not None:
        components = axes if components is None else components @ axes
    if components is None:
        return _Side(units**2, None)
    factor = np.zeros((len(components), len(places)))
    factor[:, columns] = components * units[columns]
    return _Side(np.square(factor).sum(axis=0), factor)


def _deviations(data: PreparedData) -> dict[str, float]:
    deviations = data.input_deviations
    return dict(zip(data.preparation.input_names, deviations.tolist(), strict=True))


def _read_alike(first: Preparation, second: Preparation) -> bool:
    """Tells whether each input that both preparations have is the same number in both."""
    own_steps, their_steps = first.nonlinear_steps[1:], second.nonlinear_steps[1:]
    if [step.kind for step in own_steps] != [step.kind for step in their_steps]:
        return False
    if first.mixes_inputs and first.input_names != second.input_names:
        return False
    _, own, theirs = np.intersect1d(first.input_names, second.input_names, return_indices=True)
    return all(
        np.array_equal(a, b) if first.mixes_inputs else np.array_equal(a[own], b[theirs])
        for steps in zip(own_steps, their_steps, strict=True)
        for a, b in zip(*(vars(step).values() for step in steps), strict=True)
    )


@dataclass(frozen=True, eq=False)
class Rival:
    """Another run, laid out for the left plot over the n rows of the data on show.

    It may have been fitted on other columns, other rows and another split.
    """

    run: FitResult
    beside: Layout  # the Before that it is turned to match
    layout: Layout
    is_test: Bools  # in its own split
    is_wrong: Bools


def place_rival(run: FitResult, projection: Projection, monitor: Monitor = SILENT) -> Rival:
    own, shown = run.data.dataset, projection.data.dataset
    places = places_in(own, shown)
    if (places < 0).all():
        raise InputError("That run shares no rows with the data on show.")
    like = replace(projection.before, points=_moved(projection.before.points, places_in(shown, own)))
    layout = lay_out_learned(run.data, _own_view(run, projection), run.metric, like, monitor)
    is_judged = bool(run.held_out) and not own.is_numeric  # a number is neither right nor wrong
    is_wrong = np.append(mistakes_of(run)[1].is_wrong & is_judged, False)
    layout = replace(layout, points=_moved(layout.points, places))
    if own.unlabelled is not shown.unlabelled:
        layout = replace(layout, new_points=None)
    return Rival(run, projection.before, layout, np.isin(places, run.data.test), is_wrong[places])


def _moved(points: Floats, places: Ints) -> Floats:
    return np.asfortranarray(np.vstack([points, [np.nan, np.nan]])[places])


def _own_view(run: FitResult, projection: Projection) -> View:
    if projection.view.kind != Kind.FEATURES:
        return projection.view
    names, own = projection.data.preparation.feature_names, run.data.preparation.feature_names
    across, up = (names[min(feature, len(names) - 1)] for feature in projection.view.features)
    for name in (across, up):
        if name not in own:
            raise InputError(f"That run has no feature {quoted(name)}.")
    return View(Kind.FEATURES, (own.index(across), own.index(up)))
