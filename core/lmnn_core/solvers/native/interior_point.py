"""A primal-dual interior-point method minimises a quadratic plus a few thousand hinges over M ⪰ 0.

It takes a few dozen steps however unlike the hinges' slopes are, which is where L-BFGS fails.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve, eigh

from lmnn_core.solvers.native import tuning
from lmnn_core.utils.arrays import Floats, Reals
from lmnn_core.utils.monitor import Monitor


class Packing:
    """A packing lists the upper triangle of a symmetric matrix, scaled so that inner products are kept."""

    def __init__(self, d: int) -> None:
        self.d, (self._rows, self._columns) = d, np.triu_indices(d)
        self._scales = np.where(self._rows == self._columns, 1, np.sqrt(2))
        self.size = len(self._scales)

    def pack(self, matrix: Floats) -> Floats:
        """Pack the symmetric part of a matrix."""
        packed: Floats = (matrix + matrix.T)[self._rows, self._columns] * self._scales / 2
        return packed

    def unpack(self, packed: Floats) -> Floats:
        matrix = np.empty((self.d, self.d))
        matrix[self._rows, self._columns] = matrix[self._columns, self._rows] = packed / self._scales
        return matrix

    def squares(self, vectors: Reals) -> Reals:
        """Pack x xᵀ for each row x."""
        columns = vectors[:, : self.d].T.copy()
        packed: Reals = columns[self._rows]
        packed *= columns[self._columns]
        packed *= self._scales[:, None].astype(packed.dtype)
        return packed.T

    def kronecker(self, left: Floats, right: Floats) -> Floats:
        """Return the matrix that takes a packed X to the packed `left @ X @ right`. Both are symmetric."""
        a, b = self._rows, self._columns
        columns = np.stack([left[a], right[a], left[b], right[b]], axis=2)  # (entries, d, 4)
        images = columns @ columns[:, :, ::-1].transpose(0, 2, 1).copy()  # of each entry's unit matrix
        matrix: Floats = images.reshape(len(a), -1).take(a * self.d + b, axis=1)
        matrix *= self._scales
        matrix *= self._scales[:, None] / 4
        return matrix


class Model(NamedTuple):
    """The loss is linear · m + ½ m · hessian · m + Σ weights · max(0, 1 + slopes · m), with M packed as m."""

    linear: Floats
    hessian: Floats
    slopes: Floats  # (hinges, entries of m)
    weights: Floats


class _Point(NamedTuple):
    """Each of the first three is complementary to its match in the last three. A step has the same parts."""

    metric: Floats  # M
    excess: Floats  # ξ, at least the hinge
    slack: Floats  # ξ − 1 − slopes · m
    gradient: Floats  # Z, which ends as the loss's gradient
    unused: Floats  # weights − multipliers
    multipliers: Floats

    def moved(self, step: "_Point", length: float) -> "_Point":
        return _Point(*(part + length * change for part, change in zip(self, step, strict=True)))

    def room_for(self, step: "_Point") -> float:
        """Return the length of the step, at most 1, that stays inside the cones."""
        least = min(
            (change / part if part.ndim == 1 else eigh(change, part, eigvals_only=True)).min(initial=0)
            for part, change in zip(self, step, strict=True)
        )
        return float(1 / max(-least / tuning.TO_THE_BOUNDARY, 1))

    @property
    def gap(self) -> float:
        return float(sum(map(np.vdot, self[:3], self[3:])))


def minimise(
    model: Model, packing: Packing, near: Floats, size: float, gap: float, monitor: Monitor
) -> tuple[Floats, Floats]:
    """Return M and the hinges' multipliers, within `gap` of the least loss. `size` is about that loss."""
    start = near + np.eye(packing.d) * tuning.CENTRING * np.trace(near) / packing.d
    point = _central_point(model, packing, start, size)
    for _ in range(tuning.MOST_INTERIOR_STEPS):
        monitor.check()
        try:
            newton = _Newton(model, packing, point)
            if point.gap <= gap and np.linalg.norm(newton.residual) <= gap / size:
                break
            guess = newton.step(0, _Point(*map(np.zeros_like, point)))  # Mehrotra's predictor
            room = point.room_for(guess)
            aim = point.gap * (point.moved(guess, room).gap / point.gap) ** 3
            guess = _Point(*(part * room**tuning.TRUST_IN_GUESS for part in guess))
            step = newton.step(max(aim, tuning.AIMED_GAP * gap), guess)
            moved = point.moved(step, point.room_for(step))
            np.linalg.cholesky(moved.metric)
        except np.linalg.LinAlgError:  # float64 can get no closer
            break
        point = moved
    return point.metric, point.multipliers.clip(0, model.weights)


def _products(gap: float, d: int, hinges: int) -> tuple[float, float]:
    """Share out a gap: half to M's eigenvalues, which keeps them clear of 0, and half to the hinges."""
    return gap / 2 / d, gap / 4 / max(hinges, 1)


def _central_point(model: Model, packing: Packing, metric: Floats, gap: float) -> _Point:
    """Complete a metric to a point whose complementary products are all as `_products` asks."""
    of_metric, of_hinge = _products(gap, packing.d, len(model.weights))
    halves, least = (1 + model.slopes @ packing.pack(metric)) / 2, of_hinge / model.weights
    room = least + least**2 / (np.hypot(halves, least) + np.abs(halves))
    excess, slack = room + 2 * halves.clip(min=0), room - 2 * halves.clip(max=0)
    return _Point(
        metric, excess, slack, of_metric * np.linalg.inv(metric), of_hinge / excess, of_hinge / slack
    )


class _Newton:
    """These are Newton's equations at one point, reduced to the change of M and factorised."""

    def __init__(self, model: Model, packing: Packing, point: _Point) -> None:
        self._model, self._packing, self._point = model, packing, point
        gradient = (
            model.linear + model.hessian @ packing.pack(point.metric) + point.multipliers @ model.slopes
        )
        self.residual = gradient - packing.pack(point.gradient)
        self._inverse = np.asarray(np.linalg.inv(point.metric), np.float64)
        self._stiffness = 1 / (point.excess / point.unused + point.slack / point.multipliers)
        scaled = model.slopes * np.sqrt(self._stiffness)[:, None]
        matrix = model.hessian + scaled.T @ scaled + packing.kronecker(self._inverse, point.gradient)
        self._cholesky = cho_factor(matrix, check_finite=False)

    def step(self, gap: float, guess: _Point) -> _Point:
        """Aim at the central point with this gap, allowing for the second order of a guess."""
        point, packing, slopes = self._point, self._packing, self._model.slopes
        of_metric, of_hinge = _products(gap, packing.d, len(slopes))
        excess = (of_hinge - guess.excess * guess.unused) / point.unused - point.excess
        slack = (of_hinge - guess.slack * guess.multipliers) / point.multipliers - point.slack
        gradient = of_metric * self._inverse - point.gradient - self._inverse @ guess.metric @ guess.gradient
        right = packing.pack(gradient) - self.residual + (self._stiffness * (excess - slack)) @ slopes
        change = cho_solve(self._cholesky, right, check_finite=False)
        multipliers = self._stiffness * (slopes @ change - excess + slack)
        return _Point(
            packing.unpack(change),
            excess + point.excess / point.unused * multipliers,
            slack - point.slack / point.multipliers * multipliers,
            packing.unpack(self.residual + self._model.hessian @ change + multipliers @ slopes),
            -multipliers,
            multipliers,
        )
