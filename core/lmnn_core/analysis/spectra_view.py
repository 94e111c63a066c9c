"""The rows as spectra, raw or as the model sees them, with the mean of each class."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.monitor import SILENT, Monitor

Curves = NDArray[np.float32]  # (spectra, points): precise enough to draw, in half the room
_CELLS_AT_ONCE = 2**20


@dataclass(frozen=True, eq=False)
class SpectraView:
    data: PreparedData
    is_pretreated: bool
    axis: Floats  # (points,) in the table's order; if pretreated, only the range that is kept
    rows: Curves
    new_rows: Curves  # those without a class
    means: Curves  # of each class, or of each bin of a number

    @property
    def quantity(self) -> str:
        """The title of the vertical axis."""
        assert self.data.dataset.spectrum is not None
        if self.is_pretreated and self.data.preparation.pretreatments:
            return "Pretreated"
        name = self.data.dataset.spectrum.intensity or "intensity"
        return name[0].upper() + name[1:]


def kept_points(data: PreparedData) -> tuple[Ints, Floats]:
    """Gives the inputs that are the spectrum's points, with their places on its axis."""
    spectrum, columns = data.dataset.spectrum, data.preparation.input_columns
    if spectrum is None:
        return np.empty(0, np.int64), np.empty(0)
    return np.flatnonzero(np.isin(columns, spectrum.columns)), spectrum.axis[
        np.isin(spectrum.columns, columns)
    ]


def view_spectra(data: PreparedData, is_pretreated: bool, monitor: Monitor = SILENT) -> SpectraView:
    dataset, spectrum = data.dataset, data.dataset.spectrum
    assert spectrum is not None
    points, axis = kept_points(data)
    if not (is_pretreated := is_pretreated and len(points) > 0):  # the best columns may hold no band
        points, axis = spectrum.columns, spectrum.axis

    def curves(values: Floats) -> Curves:
        result, count = np.empty((len(values), len(axis)), np.float32), 1 + _CELLS_AT_ONCE // len(axis)
        for start in range(0, len(values), count):
            monitor.check()
            piece = values[start : start + count]
            piece = data.preparation.pretreated(piece) if is_pretreated else piece
            result[start : start + count] = piece[:, points].clip(-1e30, 1e30)
        return result

    rows = curves(dataset.values)
    means = np.array([_mean(rows[dataset.labels == label]) for label in range(len(dataset.class_names))])
    new_rows = curves(dataset.unlabelled.values) if dataset.unlabelled else rows[:0]
    return SpectraView(data, is_pretreated, axis, rows, new_rows, means.astype(np.float32))


def _mean(rows: Curves) -> Floats:
    """Averages over the rows that have a value. A point that none has is NaN."""
    is_known = ~np.isnan(rows)
    counts = is_known.sum(axis=0)
    return np.where(counts, rows.sum(axis=0, dtype=np.float64, where=is_known) / counts.clip(min=1), np.nan)
