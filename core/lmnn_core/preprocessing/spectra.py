"""The pretreatments of spectra. Each acts along a row, on those inputs that are the spectrum's points."""

from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar, Self

import numpy as np

from lmnn_core.data.spectrum import LARGEST_FRACTION, Spectrum
from lmnn_core.preprocessing.steps import STEPS, Inputs, Step, column_deviations
from lmnn_core.settings import PreparationSettings
from lmnn_core.utils.arrays import Bools, Floats, Ints
from lmnn_core.utils.errors import InputError

FEWEST_POINTS = 5
_WINDOW, _ORDER = 11, 2  # of Savitzky and Golay's polynomials
_FILTER = "Replace each spectrum s by SciPy's savgol_filter(s, window, order, deriv={})."
_DARKEST = 1e-4  # of the brightest point: instruments measure no absorbance above about 4
_FLAT = 1e-12  # of a row's size: less variation is rounding


@dataclass(frozen=True, eq=False)
class Pretreatment(Step):
    mixes_columns = True

    is_point: Bools  # (inputs,)

    @classmethod
    def fit(cls, inputs: Inputs) -> Self:
        return cls(inputs.is_point)

    def treat(self, s: Floats) -> Floats:
        """Returns the spectra (n, points) after this step, and may overwrite them."""
        raise NotImplementedError

    def formula(self) -> str:
        """Gives `treat` as one line of numpy, which rebinds `s`."""
        raise NotImplementedError

    def transform(self, x: Floats) -> Floats:
        if self.is_point.all():
            return self.treat(x)
        x[:, self.is_point] = self.treat(x[:, self.is_point])
        return x

    @property
    def numpy_recipe(self) -> str:
        points = 'np.ravel(a["is_point"]) > 0'
        return f"s = x[:, {points}]; {self.formula()}; x = np.array(x, float); x[:, {points}] = s"


@dataclass(frozen=True, eq=False)
class Absorbance(Pretreatment):
    kind = "absorbance"
    title = "converting to absorbance"
    instruction = "Replace each point T of the spectrum by log10(full / max(T, least))."

    full: float  # the value at which all light passes
    least: float

    @classmethod
    def fit(cls, inputs: Inputs) -> Self:
        brightest = float(inputs.values[:, inputs.is_point].max())
        if brightest <= 0:
            raise InputError("Absorbance is the logarithm of a transmittance, and no value here is above 0.")
        return cls(
            inputs.is_point,
            100.0 if brightest > LARGEST_FRACTION else 1.0,
            float(f"{_DARKEST * brightest:.1g}"),
        )

    def treat(self, s: Floats) -> Floats:
        return np.log10(self.full / np.maximum(s, self.least))

    def formula(self) -> str:
        return f"s = np.log10({self.full!r} / np.maximum(s, {self.least!r}))"

    @property
    def details(self) -> str:
        return f"full = {self.full:g}, least = {self.least:g}"


@dataclass(frozen=True, eq=False)
class SNV(Pretreatment):
    kind = "snv"
    title = "SNV of each spectrum"
    instruction = (
        "Take from each spectrum its own mean, and divide it by its own standard deviation (over n). "
        "A flat one becomes 0."
    )

    def treat(self, s: Floats) -> Floats:
        means, deviations = s.mean(axis=1), column_deviations(s.T)
        s -= means[:, None]
        s /= np.where(deviations > _FLAT * abs(means), deviations, np.inf)[:, None]
        return s

    def formula(self) -> str:
        return (
            "m, d = s.mean(1, keepdims=True), s.std(1, keepdims=True); "
            f"s = (s - m) / np.where(d > {_FLAT} * abs(m), d, np.inf)"
        )


@dataclass(frozen=True, eq=False)
class MSC(Pretreatment):
    kind = "msc"
    title = "MSC of each spectrum"
    instruction = (
        "Fit each spectrum s as a + b · msc_reference by least squares, and replace it by (s − a) / b. "
        "Where b is 0, every point becomes the reference's mean."
    )

    msc_reference: Floats  # (inputs,) the training rows' mean

    @classmethod
    def fit(cls, inputs: Inputs) -> Self:
        return cls(inputs.is_point, inputs.values.mean(axis=0) * inputs.is_point)

    def treat(self, s: Floats) -> Floats:
        reference, means = self.msc_reference[self.is_point], s.mean(axis=1)
        shape = reference - reference.mean()
        s -= means[:, None]
        shape /= (size := np.hypot.reduce(shape)) or 1
        along = s @ shape
        s *= (size / np.where(abs(along) > _FLAT * abs(means), along, np.inf))[:, None]
        s += reference.mean()
        return s

    def formula(self) -> str:
        return (
            'r = np.ravel(a["msc_reference"])[np.ravel(a["is_point"]) > 0]; m = s.mean(1, keepdims=True); '
            "n = np.linalg.norm(r - r.mean()); b = (s - m) @ (r - r.mean())[:, None] / (n or 1); "
            f"s = (s - m) * n / np.where(abs(b) > {_FLAT} * abs(m), b, np.inf) + r.mean()"
        )


@dataclass(frozen=True, eq=False)
class Detrend(Pretreatment):
    """The baseline is a parabola, as in Barnes, Dhanoa and Lister (Applied Spectroscopy 43, 1989)."""

    kind = "detrend"
    title = "detrending each spectrum"
    instruction = "Take from each spectrum its own least-squares parabola over the points' places."

    def treat(self, s: Floats) -> Floats:
        basis = np.linalg.qr(np.vander(np.linspace(-1, 1, s.shape[1]), 3)).Q
        s -= s @ basis @ basis.T
        return s

    def formula(self) -> str:
        return "q = np.linalg.qr(np.vander(np.linspace(-1, 1, s.shape[1]), 3))[0]; s = s - s @ q @ q.T"


@dataclass(frozen=True, eq=False)
class Smooth(Pretreatment):
    """Savitzky and Golay's filter. At each end it follows the last whole window's parabola."""

    kind = "smooth"
    title = "Savitzky–Golay smoothing"
    instruction = _FILTER.format(0)
    derivative: ClassVar[int] = 0

    window: int  # points
    joins: tuple[int, ...] = ()  # where separate bands meet: the step there would swamp their shapes

    @property
    def _stretches(self) -> list[tuple[int, int, int]]:
        """The start, stop and window of each stretch that has points enough for a parabola."""
        ends = pairwise((0, *self.joins, int(self.is_point.sum())))
        return [(a, b, min(self.window, (b - a - 1) | 1)) for a, b in ends if b - a > _ORDER]

    def treat(self, s: Floats) -> Floats:
        from scipy.signal import savgol_filter

        for start, stop, window in self._stretches if len(s) else ():
            s[:, start:stop] = savgol_filter(s[:, start:stop], window, _ORDER, self.derivative)
        return s

    def formula(self) -> str:
        lines = (
            f"s[:, {a}:{b}] = savgol_filter(s[:, {a}:{b}], {window}, {_ORDER}, deriv={self.derivative})"
            for a, b, window in self._stretches
        )
        return "; ".join(["from scipy.signal import savgol_filter; s = np.array(s, float)", *lines])

    @property
    def details(self) -> str:
        if not self.joins:
            return f"window = {self.window} points, order = {_ORDER}"
        stretches = ", ".join(f"{a + 1}–{b} with window = {window}" for a, b, window in self._stretches)
        return f"order = {_ORDER}, separately on the fitted points: {stretches or 'none'}"


@dataclass(frozen=True, eq=False)
class FirstDerivative(Smooth):
    kind = "d1"
    title = "a Savitzky–Golay first derivative"
    instruction = _FILTER.format(1)
    derivative = 1


@dataclass(frozen=True, eq=False)
class SecondDerivative(Smooth):
    kind = "d2"
    title = "a Savitzky–Golay second derivative"
    instruction = _FILTER.format(2)
    derivative = 2


def fit_pretreatment(name: str, window: int | None, inputs: Inputs) -> Step:
    kind, points = STEPS[name], int(inputs.is_point.sum())
    if not issubclass(kind, Smooth):
        return kind.fit(inputs)
    if window and window > points:
        raise InputError(f"The window of {name} is {window} points, and the spectrum has {points}.")
    return kind(inputs.is_point, window or min(_WINDOW, points - 1 + points % 2), inputs.joins)


def points_in_range(spectrum: Spectrum, settings: PreparationSettings) -> Ints:
    """Gives the columns of the spectrum that the settings keep."""
    columns = spectrum.columns[spectrum.is_within(settings.limits)]
    if len(columns) < FEWEST_POINTS:
        whole = spectrum.span(spectrum.axis.min(), spectrum.axis.max())
        raise InputError(
            f"The range {settings.range} holds {len(columns)} of the spectrum's points, and a fit needs "
            f"{FEWEST_POINTS}. The axis is {whole}."
        )
    return columns


def treatable(spectrum: Spectrum | None) -> Spectrum | None:
    """Gives the spectrum if it has points enough, which a subset of the columns may not."""
    return spectrum if spectrum and len(spectrum.columns) >= FEWEST_POINTS else None
