import numpy as np
import pytest

from fitted import blobs, count_result_by_loops, fit, fitted, matrix_at
from lmnn_core.analysis import margin as margin_module
from lmnn_core.analysis.margin import ChosenRow, Place, study_row
from lmnn_core.analysis.timeline import TIMES
from lmnn_core.data.dataset import dataset_from_arrays

IMPOSTOR = (Place.INSIDE_PERIMETER, Place.IN_BAND)


def true_distances(result, row, others, t):
    offsets = result.data.features[others] - result.data.features[row]
    return np.sqrt(np.abs(np.einsum("nd,de,ne->n", offsets, matrix_at(result, t), offsets)))


@pytest.mark.parametrize(
    ("solver", "frame"),
    [({}, 0), ({}, 50), ({}, 100), ({"passes": 3, "mu": 0.8}, 20), ({"n_components": 1}, 100)],
)
def test_a_neighbour_is_drawn_inside_a_circle_exactly_when_it_is_inside(solver, frame):
    result = fitted("wine", **solver)
    train, truth = result.data.train, count_result_by_loops(result, TIMES[frame])
    for position, row in enumerate(train):
        margin = study_row(result.data, ChosenRow(row), result).margin
        shown = margin.at(frame)
        drawn = np.hypot(*shown.points.T)
        np.testing.assert_allclose(drawn, true_distances(result, row, margin.rows, TIMES[frame]), atol=1e-7)
        assert shown.margin == pytest.approx(truth.radius[position])
        assert shown.loss == pytest.approx(truth.loss[position])
        for pairs, radius, places in (
            (truth.pairs, shown.margin, IMPOSTOR),
            (truth.inside, shown.perimeter, [Place.INSIDE_PERIMETER]),
        ):
            expected = {train[other] for owner, other in pairs if owner == position}
            assert set(margin.rows[margin.is_other_class & (drawn**2 < radius**2 - 1e-6)]) == expected
            assert set(margin.rows[np.isin(shown.places, places)]) == expected
        assert set(margin.rows[shown.places == Place.TARGET]) == set(train[result.solution.targets[position]])
        assert margin.reach(frame) > shown.margin


def test_a_test_row_gets_the_targets_that_it_would_have_had():
    result = fitted("wine")
    data, row = result.data, result.data.test[0]
    own = data.train[data.dataset.labels[data.train] == data.dataset.labels[row]]
    nearest = own[np.argsort(true_distances(result, row, own, 0))[:3]]
    assert list(study_row(data, ChosenRow(row), result).margin.rows[:3]) == list(nearest)


def test_the_listed_neighbours_are_the_nearest_other_training_rows():
    result = fitted("wine")
    row, others = result.data.train[0], result.data.train[1:]
    study = study_row(result.data, ChosenRow(row), result)
    for t, neighbours in enumerate((study.before, study.after)):
        distances = true_distances(result, row, others, t)
        assert list(neighbours.rows) == list(others[np.argsort(distances)[:10]])
        np.testing.assert_allclose(neighbours.distances, np.sort(distances)[:10])
    assert list(study_row(result.data, ChosenRow(row)).before.rows) == list(study.before.rows)


def test_impostors_that_are_not_drawn_still_count(monkeypatch):
    monkeypatch.setattr(margin_module, "MOST_IMPOSTORS", 5)
    result = fit(blobs(2, 3, rows_each=100, apart=0))
    counts = np.bincount([owner for owner, _ in count_result_by_loops(result, 1).pairs])
    shown = study_row(result.data, ChosenRow(result.data.train[counts.argmax()]), result).margin.at(100)
    assert np.isin(shown.places, IMPOSTOR).sum() < shown.impostors == counts.max()


def test_a_row_alone_in_its_class_has_no_margin():
    result = fit(dataset_from_arrays(np.arange(13.0)[:, None], [0] * 6 + [1] * 6 + [2]))
    margin = study_row(result.data, ChosenRow(12), result).margin
    assert (margin.at(50).margin, margin.at(50).impostors) == (0, 0)
    assert margin.reach(50) > 0
