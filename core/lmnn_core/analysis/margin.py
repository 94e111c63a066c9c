"""One row's neighbours at their true distances, along the timeline."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from lmnn_core.analysis.projection import principal_axes, procrustes_align
from lmnn_core.analysis.timeline import blend
from lmnn_core.data.dataset import Dataset
from lmnn_core.geometry import MARGIN_TOLERANCE
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.run.result import FitResult
from lmnn_core.utils.arrays import Bools, Floats, Ints

MOST_IMPOSTORS = 300  # drawn, from each end
LISTED_NEIGHBOURS = 10
_CONTEXT = 25  # nearest rows of any class that are drawn, from each end


class ChosenRow(NamedTuple):
    """A row of the dataset, or one of its unlabelled rows."""

    place: int
    is_new: bool = False

    @property
    def known(self) -> int | None:
        return None if self.is_new else self.place

    def values_in(self, dataset: Dataset) -> Floats:
        """Gives (1, features)."""
        return (dataset.unlabelled if self.is_new and dataset.unlabelled else dataset).values[[self.place]]


class Place(IntEnum):
    TARGET = 0
    INSIDE_PERIMETER = 1
    IN_BAND = 2
    ELSEWHERE = 3  # of the same class, or outside the margin


@dataclass(frozen=True, eq=False)
class Neighbours:
    rows: Ints  # of the dataset, nearest first
    distances: Floats  # plain


@dataclass(frozen=True, eq=False)
class MarginFrame:
    """One row's margin at one time, in plain distances. Without targets, both radii are 0."""

    points: Floats  # (drawn, 2) with the row at the origin
    places: Ints  # (drawn,) of `Place`
    perimeter: float
    margin: float
    impostors: int  # all of them, drawn or not
    loss: float

    @property
    def is_impostor(self) -> Bools:
        return np.isin(self.places, (Place.INSIDE_PERIMETER, Place.IN_BAND))


@dataclass(frozen=True, eq=False)
class Margin:
    """One row's targets and nearby rows at both ends of the timeline."""

    rows: Ints  # (drawn,) of the dataset, the targets first
    distances: Floats  # (2, drawn) squared, at both ends
    bearings: Floats  # (2, drawn, 2) whose angles are drawn
    target_count: int
    is_other_class: Bools  # (drawn,)
    impostor_distances: Floats  # (2, m) squared, of every row that is an impostor at some time
    mu: float

    def at(self, frame: int) -> MarginFrame:
        squared = blend(self.distances, frame)
        across, up = blend(self.bearings, frame).T
        angles = np.arctan2(up, across)
        points = np.sqrt(squared)[:, None] * np.stack([np.cos(angles), np.sin(angles)], axis=1)
        places = np.full(len(squared), Place.ELSEWHERE)
        if not self.target_count:
            return MarginFrame(points, places, 0.0, 0.0, 0, 0.0)
        targets, impostors = squared[: self.target_count], blend(self.impostor_distances, frame)
        perimeter = targets.max()
        places[: self.target_count] = Place.TARGET
        places[self.is_other_class & (squared < perimeter + 1 - MARGIN_TOLERANCE)] = Place.IN_BAND
        places[self.is_other_class & (squared < perimeter - MARGIN_TOLERANCE)] = Place.INSIDE_PERIMETER
        push = (1 + targets[:, None] - impostors).clip(min=0).sum()
        return MarginFrame(
            points,
            places,
            perimeter=float(np.sqrt(perimeter)),
            margin=float(np.sqrt(perimeter + 1)),
            impostors=int(np.count_nonzero(impostors < perimeter + 1 - MARGIN_TOLERANCE)),
            loss=float((1 - self.mu) * targets.sum() + self.mu * push),
        )

    def reach(self, frame: int) -> float:
        """Returns the picture's radius, which is the same at every t unless the margin would get tiny."""
        if not self.target_count:
            return float(1.2 * np.sqrt(self.distances.max())) or 1.0
        targets = self.distances[:, : self.target_count]
        widest, now = np.sqrt(targets.max() + 1), np.sqrt(blend(targets, frame).max() + 1)
        # Freed impostors may fly far: keep the nearest of them in the picture.
        nearest = np.sqrt(min(self.distances[1, self.is_other_class], default=0))
        return float(min(np.clip(1.25 * nearest, 1.3 * widest, 2.2 * widest), 3 * now))


@dataclass(frozen=True, eq=False)
class RowStudy:
    """A row's nearest training rows and its margin. `after` and `margin` need a metric."""

    data: PreparedData
    row: ChosenRow
    before: Neighbours
    after: Neighbours | None = None
    margin: Margin | None = None


def study_row(data: PreparedData, row: ChosenRow, result: FitResult | None = None) -> RowStudy:
    """A new row gets the margin that it would have in the class that it is taken for."""
    others, values = data.train[data.train != row.known], row.values_in(data.dataset)
    own = data.preparation.transform(values) if row.is_new else data.features[[row.place]]
    offsets = _offsets(data.features, own, others)
    euclidean = _squared_lengths(offsets)
    if result is None:
        return RowStudy(data, row, _nearest(others, euclidean))

    learned = _offsets(result.metric.transform(data.features), result.metric.transform(own), others)
    distances = np.stack([result.euclidean_scale * euclidean, _squared_lengths(learned)])
    (label,) = (
        result.model.target.labels_of(result.model.predict(values))
        if row.is_new
        else data.labels[[row.place]]
    )
    is_other_class = data.labels[others] != label
    targets = _targets(result, row.place, own, others, ~is_other_class)
    radii = distances[:, targets].max(axis=1, initial=-1) + 1
    impostors = np.flatnonzero(is_other_class & (distances < radii[:, None]).any(axis=0))
    near = [_smallest(end, _CONTEXT) for end in distances]
    near += [impostors[_smallest(end[impostors], MOST_IMPOSTORS)] for end in distances]
    drawn = np.concatenate([targets, np.setdiff1d(np.concatenate(near), targets)])

    first, last = _bearings(offsets[drawn]), _bearings(learned[drawn])
    margin = Margin(
        rows=others[drawn],
        distances=distances[:, drawn],
        bearings=np.stack([first, procrustes_align(last, first)]),
        target_count=len(targets),
        is_other_class=is_other_class[drawn],
        impostor_distances=distances[:, impostors],
        mu=result.settings.solver.mu,
    )
    return RowStudy(data, row, _nearest(others, distances[0]), _nearest(others, distances[1]), margin)


def _targets(result: FitResult, row: int, features: Floats, others: Ints, is_alike: Bools) -> Ints:
    """Returns the row's targets, as positions in `others`.

    A row outside training gets those that the last pass would have chosen.
    """
    data = result.data
    if len(others) < len(data.train):
        chosen = result.metric.targets[np.searchsorted(data.train, row)]
        return np.asarray(np.searchsorted(others, data.train[chosen[chosen >= 0]]))
    own = np.flatnonzero(is_alike)
    seen = result.metric.target_space(np.vstack([features, data.features[others[own]]]))
    seen = seen[1:] - seen[0]
    targets: Ints = own[_smallest(_squared_lengths(seen), result.settings.solver.n_neighbors)]
    return targets


def _offsets(points: Floats, centre: Floats, others: Ints) -> Floats:
    offsets = points[others]
    offsets -= centre
    return offsets


def _bearings(offsets: Floats) -> Floats:
    """Projects the directions alone on their principal plane, centred so as not to crowd one sector."""
    lengths = np.sqrt(_squared_lengths(offsets))[:, None]
    directions = offsets / np.where(lengths > 0, lengths, 1)
    directions -= directions.mean(axis=0)
    flat = directions @ principal_axes(directions)
    return np.pad(flat, ((0, 0), (0, 2 - flat.shape[1])))


def _nearest(others: Ints, squared: Floats) -> Neighbours:
    found = _smallest(squared, LISTED_NEIGHBOURS)
    return Neighbours(others[found], np.sqrt(squared[found]))


def _smallest(values: Floats, count: int) -> Ints:
    return np.argsort(values, kind="stable")[:count]


def _squared_lengths(offsets: Floats) -> Floats:
    squared: Floats = np.einsum("ij,ij->i", offsets, offsets)
    return squared
