import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.model import kernel_ridge
from lmnn_core.model.kernel_ridge import KernelRidge, predict_on_grid

ONE, NOISE = Threads(1), 0.1


def made_up(rows, dimensions=3):
    random = np.random.default_rng(0)
    points = random.normal(size=(rows + 40, dimensions))
    outcomes = np.sin(points[40:, :2]) + 0.1 * random.normal(size=(rows, 2))
    return points[:40], points[40:], outcomes


def weights_of(queries, points, width):
    kernel = np.exp(-cdist(points, points) / width) + NOISE * np.eye(len(points))
    return np.linalg.solve(kernel, np.exp(-cdist(points, queries) / width)).T


def exactly(queries, points, outcomes, width):
    return outcomes.mean(axis=0) + weights_of(queries, points, width) @ (outcomes - outcomes.mean(axis=0))


@pytest.mark.parametrize("offset", [0, 1e6])
@pytest.mark.parametrize(("rows", "tolerance"), [(100, 1e-6), (900, 1e-3)], ids=["float64", "float32"])
def test_it_predicts_as_a_plain_solve_does_wherever_the_origin_is(rows, tolerance, offset):
    queries, points, outcomes = made_up(rows)
    with Threads(2) as threads:
        ridge = KernelRidge.fit(points + offset, outcomes, 2.0, NOISE, threads)
        found = ridge.predict(queries + offset, points + offset, threads)
    assert ridge.width == pytest.approx(2 * np.median(pdist(points)), rel=0.1)
    np.testing.assert_allclose(found, exactly(queries, points, outcomes, ridge.width), atol=tolerance)


def test_past_the_exact_limit_each_cell_is_exact_on_its_rows_and_all_are_near_the_whole(monkeypatch):
    for name, rows in (("_EXACT_ROWS", 600), ("_ROWS_IN_CELL", 200), ("_ROWS_OF_SOLUTION", 400)):
        monkeypatch.setattr(kernel_ridge, name, rows)  # halved, as there are few dimensions
    queries, points, outcomes = made_up(600, 2)
    ridge, mean = KernelRidge.fit(points, outcomes, 1.0, NOISE, ONE), outcomes.mean(axis=0)
    found = ridge.predict(queries, points, ONE)
    assert ridge.rows.shape == (6, 200)
    assert len(np.unique(ridge.rows)) == 600
    for query, prediction, cell in zip(queries, found, cdist(queries, ridge.centres).argmin(1), strict=True):
        own = ridge.rows[cell]
        expected = mean + weights_of([query], points[own], ridge.width)[0] @ (outcomes[own] - mean)
        np.testing.assert_allclose(prediction, expected, atol=1e-6)
    assert np.abs(found - exactly(queries, points, outcomes, ridge.width)).mean() < 0.01


def test_the_grid_of_widths_and_noises_predicts_as_single_fits_do():
    queries, points, outcomes = made_up(60)
    widths, noises = np.array([1.0, 8.0]), np.array([[0.1, 1.0], [0.01, 0.2]])
    grid = predict_on_grid(queries, points, outcomes, widths, noises)
    for row, column in np.ndindex(2, 2):
        ridge = KernelRidge.fit(points, outcomes, widths[row], noises[row, column], ONE)
        np.testing.assert_allclose(grid[row, column], ridge.predict(queries, points, ONE), atol=1e-5)


def test_the_heaviest_rows_are_those_of_the_explicit_weights():
    queries, points, outcomes = made_up(100)
    ridge = KernelRidge.fit(points, outcomes, 1.0, NOISE, ONE)
    (rows, weights), every = ridge.heaviest(queries, points, 4, ONE), weights_of(queries, points, ridge.width)
    assert np.array_equal(rows, np.argsort(-every)[:, :4])
    np.testing.assert_allclose(weights, -np.sort(-every)[:, :4], atol=1e-6)


def test_identical_points_and_a_query_far_from_all_give_the_mean():
    points, outcomes = np.ones((10, 2)), np.eye(2)[np.arange(10) // 7]
    ridge = KernelRidge.fit(points, outcomes, 1.0, NOISE, ONE)
    np.testing.assert_allclose(ridge.predict(np.array([[1, 1], [1e50, 0]]), points, ONE), [[0.7, 0.3]] * 2)
