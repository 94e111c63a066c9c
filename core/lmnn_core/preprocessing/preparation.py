"""From a table's values to the features that are fitted, by a list of steps."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from lmnn_core.choices import SCALES
from lmnn_core.data.dataset import Dataset, Feature
from lmnn_core.data.limits import MAX_FITTED_FEATURES, check_memory, check_size
from lmnn_core.preprocessing.pca import pieces
from lmnn_core.preprocessing.spectra import (
    FEWEST_POINTS,
    Pretreatment,
    fit_pretreatment,
    points_in_range,
    treatable,
)
from lmnn_core.preprocessing.steps import PCA, STEPS, Centre, Encode, Inputs, Standardise, Step
from lmnn_core.settings import PreparationSettings
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import SILENT, Monitor

_Step = TypeVar("_Step", bound=Step)

_COMPONENTS_IF_TOO_WIDE = 1000
_COMPONENTS_OF_SPECTRUM = 60  # the later ones are noise


@dataclass(frozen=True, eq=False)
class Preparation:
    """The first step encodes, and the affine ones come last. *Inputs* are what those last ones act on.

    Without steps, rows are taken as they are.
    """

    columns: tuple[Feature, ...] = ()
    steps: tuple[Step, ...] = ()

    def transform(self, values: Floats) -> Floats:
        """Turns (n, columns), as in `Dataset.values`, into (n, features)."""
        for step in self.steps:
            values = step.transform(values)
        return values

    def transform_in_pieces(self, values: Floats, monitor: Monitor) -> Floats:
        """Transforms so that Stop acts and progress shows, where PCA makes that slow."""
        if self.axes is None:
            return self.transform(values)
        cost = self.axes.shape[1] * max(len(self.axes), _COMPONENTS_IF_TOO_WIDE)  # steps copy their rows
        parts = pieces(len(values), cost, "Projecting the rows", monitor)
        return np.vstack([self.transform(values[piece]) for piece in parts])

    def inputs(self, values: Floats) -> Floats:
        """Turns (n, columns) into a new (n, inputs) array."""
        return replace(self, steps=self.nonlinear_steps).transform(values)

    def pretreated(self, values: Floats) -> Floats:
        """Turns (n, columns) into (n, inputs), as far as gaps are filled and spectra pretreated."""
        return replace(self, steps=(self.encoding, *self.pretreatments)).transform(values)

    def affine(self) -> tuple[Floats, Floats]:
        """A and c such that a row's features are A @ inputs + c. So W = L @ A and b = L @ c."""
        matrix = np.diag(1 / self.scale) if self.axes is None else self.axes / self.scale
        return matrix, 0.0 - matrix @ self.centre

    def find(self, kind: type[_Step]) -> _Step | None:
        return next((step for step in self.steps if isinstance(step, kind)), None)

    @property
    def nonlinear_steps(self) -> tuple[Step, ...]:
        return tuple(step for step in self.steps if not step.is_affine)

    @property
    def pretreatments(self) -> tuple[Pretreatment, ...]:
        return tuple(step for step in self.steps if isinstance(step, Pretreatment))

    @property
    def mixes_inputs(self) -> bool:
        """Whether an input depends on other columns than its own."""
        return any(step.mixes_columns for step in self.nonlinear_steps)

    @property
    def encoding(self) -> Encode:
        first = self.steps[0]
        assert isinstance(first, Encode)
        return first

    @property
    def input_columns(self) -> Ints:
        return self.encoding.input_columns

    @property
    def centre(self) -> Floats:
        return step.centre if (step := self.find(Standardise)) else np.zeros(len(self.input_columns))

    @property
    def scale(self) -> Floats:
        return step.scale if (step := self.find(Standardise)) else np.ones(len(self.input_columns))

    @property
    def axes(self) -> Floats | None:
        return step.axes if (step := self.find(PCA)) else None

    @property
    def input_names(self) -> tuple[str, ...]:
        columns = (self.columns[index] for index in self.input_columns)
        return tuple(
            column.name if column.categories is None else f"{column.name} = {column.categories[category]}"
            for column, category in zip(columns, self.encoding.input_categories, strict=True)
        )

    @property
    def feature_names(self) -> tuple[str, ...]:
        if self.axes is None:
            return self.input_names
        return tuple(f"PC{axis + 1}" for axis in range(len(self.axes)))

    @property
    def titles(self) -> list[str]:
        """What the steps do, to end "the features after …"."""
        titles = ["filling in missing cells"] if self.encoding.had_missing else []
        if (self.encoding.input_categories >= 0).any():
            titles.append("coding categories as 0/1")
        return titles + [step.title + _in_brackets(step.details) for step in self.steps if step.title]

    @property
    def instructions(self) -> list[str]:
        """What has to be done to a raw row before `affine` applies, in order."""
        sentences, fitted = [], [self.columns[place] for place in np.unique(self.input_columns)]
        if self.pretreatments and len(fitted) < len(self.columns):
            sentences.append("Cut each spectrum down to the points that were fitted.")
        if self.encoding.had_missing:
            if len(points := self.encoding.points):
                sentences.append("Bridge each gap in a spectrum by a straight line between its neighbours.")
            fills = ", ".join(
                f"{column.name} = {column.categories[int(fill)] if column.categories else float(fill)}"
                for place in np.unique(np.delete(self.input_columns, points))
                for column, fill in [(self.columns[place], self.encoding.fill[place])]
            )
            sentences += [f"Fill in missing cells: {fills}."] if fills else []
        if coded := [column.name for column in fitted if column.categories is not None]:
            sentences.append(f"Replace each of these by one 0/1 column per category: {', '.join(coded)}.")
        return sentences + [
            step.instruction + (step.details and f" Here {step.details}.")
            for step in self.steps
            if step.instruction
        ]


def _in_brackets(text: str) -> str:
    return text and f" ({text})"


def fit_preparation(
    dataset: Dataset, train: Ints, settings: PreparationSettings, monitor: Monitor = SILENT
) -> Preparation:
    """Fits the steps that `settings` ask for, on the rows `train` alone. A pretreatment of "auto" is none."""
    if not len(train):
        raise InputError("There are no training rows.")
    cells = dataset.values[train]
    encoding = _encoding(dataset, cells, settings)
    width = len(encoding.input_columns)
    check_size(dataset.name, len(dataset.labels), width, "features after coding")
    components = settings.pca or _needed_components(encoding, dataset.target.count)
    _check_memory(len(dataset.labels), len(train), width, components is not None)
    kinds = [STEPS[name] for name in SCALES[settings.scale].steps]
    if components and Standardise not in kinds:
        kinds.append(Centre)
    fits: list[Callable[[Inputs], Step]] = [
        partial(fit_pretreatment, *each) for each in _pretreatments(settings, len(encoding.points)).items()
    ]
    fits += [kind.fit for kind in kinds]

    steps: list[Step] = [encoding]
    is_filled, is_numeric = np.isnan(cells)[:, encoding.input_columns], encoding.input_categories < 0
    is_point = np.isin(np.arange(width), encoding.points)
    places = np.flatnonzero(dataset.is_fitted(settings)[dataset.spectrum.columns] if dataset.spectrum else [])
    joins = tuple((np.flatnonzero(np.diff(places) > 1) + 1).tolist())
    for fit in fits:
        cells = steps[-1].transform(cells)
        steps.append(fit(Inputs(cells, is_filled, is_numeric, is_point, joins)))
    if components:
        steps.append(PCA.of(steps[-1].transform(cells), components, monitor))
    return Preparation(dataset.features, tuple(steps))


def _encoding(dataset: Dataset, cells: Floats, settings: PreparationSettings) -> Encode:
    is_fitted, spectrum = dataset.is_fitted(settings), treatable(dataset.spectrum)
    points = points_in_range(spectrum, settings) if spectrum else np.empty(0, np.int64)
    encoding = Encode.of(dataset.features, cells, set(np.flatnonzero(~is_fitted).tolist()))
    if not settings.pretreatments or is_fitted[points].sum() < FEWEST_POINTS:
        return encoding
    return replace(encoding, points=np.searchsorted(encoding.input_columns, points[is_fitted[points]]))


def _pretreatments(settings: PreparationSettings, points: int) -> dict[str, int | None]:
    """Narrows a filter's window to the points of the best bands, where only those are left."""
    steps, widest = settings.pretreatments if points else {}, (points - 1) | 1  # odd
    if settings.chosen_features is None:
        return steps
    return {name: window and min(window, widest) for name, window in steps.items()}


def _needed_components(encoding: Encode, classes: int) -> int | None:
    width, points = len(encoding.input_columns), len(encoding.points)
    if points > (of_spectrum := max(_COMPONENTS_OF_SPECTRUM, 2 * classes)):
        return min(of_spectrum + width - points, _COMPONENTS_IF_TOO_WIDE)
    return _COMPONENTS_IF_TOO_WIDE if width > MAX_FITTED_FEATURES else None


def _check_memory(rows: int, train: int, inputs: int, has_pca: bool) -> None:
    cells = max(rows, 2 * train) * inputs
    if has_pca:  # with LAPACK's copies and its room to work
        cells = max(cells, (1 if train > inputs else 4) * train * inputs + 5 * min(train, inputs) ** 2)
    way_out = "Keep fewer rows or columns, or close other programs."
    check_memory(f"Preparing {rows:,} rows of {inputs:,} features", cells, way_out)
