"""Which of a table's features are the points of a spectrum, and where each lies on its axis."""

from dataclasses import dataclass, replace
from math import floor, log10
from typing import NamedTuple

import numpy as np

from lmnn_core.utils.arrays import Bools, Floats, Ints

WAVENUMBERS = "cm⁻¹"
_QUANTITIES = {WAVENUMBERS: "Wavenumber", "nm": "Wavelength", "µm": "Wavelength", "ppm": "Chemical shift"}
_BANDS = 30
LARGEST_FRACTION = 2.0  # a larger transmittance or reflectance is in percent
LIGHT = ("transmittance", "reflectance")  # the intensities that are a share of the light


class Band(NamedTuple):
    """A stretch of the axis. Neighbouring points stand in for each other, so they are judged together."""

    name: str  # such as "1650–1770 cm⁻¹"
    columns: Ints  # indices into the dataset's features
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Spectrum:
    columns: Ints  # (points,) indices into the dataset's features, in the table's order
    axis: Floats  # (points,) rising or falling
    unit: str = ""  # such as "nm" or "cm⁻¹"; empty where it is not known
    intensity: str = ""  # such as "absorbance", "transmittance" or "reflectance"; the same

    @property
    def title(self) -> str:
        """The axis's title in a plot."""
        if self.unit in _QUANTITIES:
            return f"{_QUANTITIES[self.unit]} ({self.unit})"
        return self.unit or "Position in the spectrum"

    @property
    def runs_downwards(self) -> bool:
        """Whether the axis is drawn from high to low, as wavenumbers and chemical shifts are."""
        return self.unit in (WAVENUMBERS, "ppm") or bool(not self.unit and self.axis[0] > self.axis[-1])

    def span(self, first: float, last: float) -> str:
        """Names a stretch of the axis, with as many decimals as tell neighbouring points apart."""
        step = float(np.median(np.abs(np.diff(self.axis)))) if len(self.axis) > 1 else 1.0
        decimals = max(0, -floor(log10(step) + 0.01))
        ends = dict.fromkeys(f"{end:.{decimals}f}" for end in (first, last))
        dash = " to " if min(first, last) < 0 else "–"
        return f"{dash.join(ends)} {self.unit}".strip()

    def bands(self, count: int = _BANDS) -> tuple[Band, ...]:
        """Cuts the axis into stretches with equally many points, in the table's order."""
        bands = []
        for points in np.array_split(np.arange(len(self.axis)), min(count, len(self.axis))):
            low, high = float(self.axis[points].min()), float(self.axis[points].max())
            name = self.span(low, high) if self.unit else f"band {self.span(low, high)}"
            bands.append(Band(name, self.columns[points], low, high))
        return tuple(bands)

    def is_within(self, limits: tuple[float, float]) -> Bools:
        """Marks the points that a range keeps."""
        return (limits[0] <= self.axis) & (self.axis <= limits[1])

    def among(self, features: Ints) -> "Spectrum | None":
        """Gives the spectrum of a table that keeps only these features, which are in rising order."""
        is_kept = np.isin(self.columns, features)
        if is_kept.sum() < 2:
            return None
        return replace(
            self, columns=np.searchsorted(features, self.columns[is_kept]), axis=self.axis[is_kept]
        )
