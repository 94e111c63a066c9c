"""Kernel ridge regression on points, with the kernel exp(−distance / width).

    prediction(x) = mean + k(x)ᵀ (K + noise · I)⁻¹ (Y − mean)

For smooth trends it may be Matérn's kernel of order 5/2, (1 + r + r² / 3) exp(−r) at r = distance / width.
It is exact up to `_EXACT_ROWS`. Past that, k-means cuts the space into cells, and each cell has an exact
solution on its own rows and those around it, so that the cost grows linearly.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy.linalg import solve_triangular

from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.utils.arrays import Floats, Ints, Reals

_EXACT_ROWS, _ROWS_IN_CELL, _ROWS_OF_SOLUTION = 4000, 1000, 2000
_DOUBLE_ROWS = 256  # larger systems are solved in float32, whose rounding is far below the noise
_SINGLE_NOISE = 1e-3  # unless it is less than this
_BLOCK = 256
_FAR = 30.0  # widths: the kernel is as good as 0 there, and float32 is slow with less
_COINCIDING = 1e-4  # widths
_LLOYD_STEPS, _SAMPLE = 8, 300  # rows for each cell
_MEDIAN_SAMPLE = 120
_FEW_DIMENSIONS = 10


@dataclass(frozen=True, eq=False)
class KernelRidge:
    width: float
    noise: float
    mean: Floats  # (outputs,)
    centres: Floats  # (cells, dimensions)
    rows: Ints  # (cells, m) the points on which each cell's solution rests
    coefficients: Floats  # (cells, m, outputs)
    is_matern: bool = False

    @classmethod
    def fit(
        cls,
        points: Floats,
        outcomes: Floats,
        width: float,
        noise: float,
        threads: Threads,
        is_matern: bool = False,
    ) -> Self:
        """`width` is in median distances between the points, and `outcomes` are (points, outputs)."""
        width, mean = width * median_distance(points), outcomes.mean(axis=0)
        centres, rows = _cells(points)
        within = threads if len(rows) == 1 else Threads(1, threads.monitor)

        def solve(own: Ints) -> Floats:
            return _solve(_cholesky(points[own], width, noise, is_matern, within), outcomes[own] - mean)

        return cls(width, noise, mean, centres, rows, np.array(threads.map(solve, rows)), is_matern)

    def predict(self, queries: Floats, points: Floats, threads: Threads) -> Floats:
        predictions = np.empty((len(queries), len(self.mean)))

        def work(cell: int, known: Floats, block: Ints) -> None:
            predictions[block] = (
                _kernel(queries[block], known, self.width, self.is_matern) @ self.coefficients[cell]
            )

        for cell, blocks in self._by_cell(queries):
            known = points[self.rows[cell]]
            threads.map(partial(work, cell, known), blocks, cost=len(blocks) * _BLOCK * known.size)
        return predictions + self.mean

    def gradients(self, points: Floats) -> Floats:
        """Gives the first output's gradient at each of the points of an exact fit with the plain kernel."""
        distances = np.sqrt(_squared_distances(points, points)) / self.width
        # The kernel has no slope at its own peak, where a row and its copies are.
        pulls = np.exp(-distances) / np.where(distances > _COINCIDING, distances, np.inf)
        pulls *= self.coefficients[0, :, 0] / self.width**2
        centred = points - points.mean(axis=0)
        gradients: Floats = pulls @ centred - pulls.sum(axis=1, keepdims=True) * centred
        return gradients

    def heaviest(self, queries: Floats, points: Floats, count: int, threads: Threads) -> tuple[Ints, Floats]:
        """Gives the points whose outcomes weigh most in each prediction, in order, and their weights."""
        count = min(count, self.rows.shape[1])
        found, weights = np.empty((len(queries), count), np.int64), np.empty((len(queries), count))
        for cell, blocks in self._by_cell(queries):
            known = points[self.rows[cell]]
            factor = _cholesky(known, self.width, self.noise, self.is_matern, threads)
            for block in blocks:
                threads.monitor.check()
                every = _solve(factor, _kernel(queries[block], known, self.width, self.is_matern).T).T
                most = np.argpartition(-every, count - 1, axis=1)[:, :count]
                most = np.take_along_axis(most, np.argsort(-np.take_along_axis(every, most, 1), axis=1), 1)
                found[block], weights[block] = self.rows[cell][most], np.take_along_axis(every, most, 1)
        return found, weights

    def _by_cell(self, queries: Floats) -> Iterator[tuple[int, list[Ints]]]:
        cells = _squared_distances(queries, self.centres).argmin(axis=1)
        for cell in np.unique(cells).tolist():
            own = np.flatnonzero(cells == cell)
            yield cell, np.split(own, range(_BLOCK, len(own), _BLOCK))


def predict_on_grid(
    queries: Floats, points: Floats, outcomes: Floats, widths: Floats, noises: Floats, is_matern: bool = False
) -> Floats:
    """Gives (widths, noises, queries, outputs) for few points. `noises` has a row for each width."""
    mean, unit, size = outcomes.mean(axis=0), median_distance(points), len(points)
    distances = np.sqrt(_squared_distances(np.vstack([points, queries]), points)) / unit
    predictions = []
    for width, own in zip(widths, noises, strict=True):
        kernel = _fade(distances / width, is_matern)
        systems = kernel[:size] + own[:, None, None] * np.eye(size)
        predictions.append(kernel[size:] @ np.linalg.solve(systems, outcomes - mean) + mean)
    return np.array(predictions)


def median_distance(points: Floats) -> float:
    """Estimates it from a sample of the points that differ; 1 if none do."""
    sample = points[:: len(points) // _MEDIAN_SAMPLE + 1]
    squares = _squared_distances(sample, sample)
    apart = squares[squares > 1e-12 * squares.max()]
    return float(np.sqrt(np.median(apart))) if len(apart) else 1.0


def _squared_distances(queries: Floats, points: Floats) -> Floats:
    queries, points = queries - points[0], points - points[0]  # products lose digits far from the origin
    # The norms ride in the product, which spares two passes over its result.
    left = np.column_stack([-2 * queries, np.einsum("ij,ij->i", queries, queries), np.ones(len(queries))])
    right = np.column_stack([points, np.ones(len(points)), np.einsum("ij,ij->i", points, points)])
    squares: Floats = left @ right.T
    return np.maximum(squares, 0, out=squares)


def _kernel(
    queries: Floats, points: Floats, width: float, is_matern: bool, dtype: type = np.float64
) -> Reals:
    squares = _squared_distances(queries / width, points / width)
    values: Reals = np.minimum(squares, _FAR**2, out=squares).astype(dtype, copy=False)
    return _fade(np.sqrt(values, out=values), is_matern)


def _fade(distances: Reals, is_matern: bool) -> Reals:
    """Overwrites distances, in widths, with the kernel's values."""
    factor = 1 + distances * (1 + distances / 3) if is_matern else None
    np.exp(np.negative(distances, out=distances), out=distances)
    return distances if factor is None else np.multiply(distances, factor, out=distances)


def _cholesky(points: Floats, width: float, noise: float, is_matern: bool, threads: Threads) -> Reals:
    """Factors K + noise · I a block of columns at a time, which heeds Stop and never hogs the GIL."""
    size = len(points)
    is_single = size > _DOUBLE_ROWS and noise >= _SINGLE_NOISE and not is_matern
    factor = np.zeros((size, size), np.float32 if is_single else np.float64)
    starts = range(0, size, _BLOCK)

    def fill(start: int) -> None:
        end = start + _BLOCK
        factor[start:end, :end] = _kernel(
            points[start:end], points[:end], width, is_matern, factor.dtype.type
        )

    def eliminate(left: int, inverse: Reals, start: int) -> None:
        rows, columns = factor[start : start + 2 * _BLOCK], slice(left, left + _BLOCK)
        rows[:, columns] = (rows[:, columns] - rows[:, :left] @ factor[columns, :left].T) @ inverse.T

    threads.map(fill, reversed(starts), cost=size * size * 20)
    np.fill_diagonal(factor, 1 + noise)
    for left in starts:
        own = slice(left, left + _BLOCK)
        corner = factor[own, own] - factor[own, :left] @ factor[own, :left].T
        factor[own, own] = corner = np.linalg.cholesky(corner)
        if below := range(left + _BLOCK, size, 2 * _BLOCK):
            inverse = solve_triangular(
                corner, np.eye(_BLOCK, dtype=factor.dtype), lower=True, check_finite=False
            )
            threads.map(partial(eliminate, left, inverse), below)
    return factor


def _solve(factor: Reals, right: Reals) -> Floats:
    upper = factor.T  # in Fortran's order, so LAPACK takes it without a copy
    half = solve_triangular(upper, right.astype(factor.dtype), trans="T", check_finite=False)
    return np.asarray(solve_triangular(upper, half, check_finite=False), np.float64)


def _cells(points: Floats) -> tuple[Floats, Ints]:
    """Gives the cells' centres, and for each the rows that are in it or nearest to its border."""
    size, is_flat = len(points), np.count_nonzero(np.ptp(points, axis=0)) <= _FEW_DIMENSIONS
    exact, in_cell, in_solution = (_EXACT_ROWS, _ROWS_IN_CELL, _ROWS_OF_SOLUTION)
    if is_flat:  # where a cell's surroundings are few, and screen it from all other rows
        exact, in_cell, in_solution = exact // 2, in_cell // 2, in_solution // 2
    if size <= exact:
        return points.mean(axis=0, keepdims=True), np.arange(size)[None]
    count, order = size // in_cell, np.random.default_rng(0).permutation(size)
    sample = points[order[: count * _SAMPLE]]
    centres = sample[:count].copy()
    for _ in range(_LLOYD_STEPS):
        cells = _squared_distances(sample, centres).argmin(axis=1)
        for cell in np.unique(cells):
            centres[cell] = sample[cells == cell].mean(axis=0)
    beyond = _squared_distances(points[order], centres)
    beyond -= beyond.min(axis=1, keepdims=True)
    return centres, np.sort([order[np.argsort(each, kind="stable")[:in_solution]] for each in beyond.T])
