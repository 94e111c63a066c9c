"""Two runs side by side, and the arrows of a linear view."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from fitted import fitted_on, sample
from lmnn_core.analysis.matching import places_in
from lmnn_core.analysis.projection import Kind, View, project
from lmnn_core.analysis.two_runs import contrast_runs, place_rival
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.result import FitRequest
from lmnn_core.utils.errors import InputError


@pytest.fixture(scope="module")
def other():
    """Without the first ten rows and the third column, with the classes in another order."""
    iris = sample("iris")
    rows = vars(iris.rows.only(np.arange(10, 150))) | {"values": iris.values[10:, [0, 1, 3]]}
    features = tuple(iris.features[column] for column in (0, 1, 3))
    dataset = replace(
        iris, **rows, features=features, labels=2 - iris.labels[10:], class_names=iris.class_names[::-1]
    )
    return run_fit(FitRequest(dataset, fitted_on("linear").settings))


def classes_given(run):
    dataset, score = run.data.dataset, run.score
    given = zip(run.data.test, score.test_predictions, strict=True)
    return {dataset.row_numbers[row]: dataset.class_names[label] for row, label in given}


def test_rows_and_classes_are_matched_by_name(other):
    run = fitted_on("linear", test_share=0.8)
    other = run_fit(FitRequest(other.data.dataset, run.settings))
    own, theirs = classes_given(run), classes_given(other)
    changed = run.data.dataset.row_numbers[contrast_runs(run, other).has_changed]
    assert (
        set(changed) == {number for number in theirs.keys() & own if theirs[number] != own[number]} != set()
    )
    assert (places_in(sample("wine"), sample("iris")) == -1).all()


def test_the_difference_of_the_matrices_gives_the_difference_of_the_squared_distances(other):
    run = fitted_on("linear")
    first, second = sample("iris").values[[20, 120]]
    step = (first - second) / sample("iris").values[run.data.train].std(axis=0)

    def squared(each, columns):
        return (
            pdist(
                each.metric.transform(each.data.preparation.transform(np.array([first, second])[:, columns]))
            )
            ** 2
        )

    expected = squared(run, [0, 1, 2, 3]) - squared(other, [0, 1, 3])
    assert step @ contrast_runs(run, other).difference.matrix @ step == pytest.approx(expected[0])


@pytest.mark.parametrize("changes", [{}, {"pca": 2}])
def test_against_plain_distance_the_difference_starts_where_the_timeline_does(changes):
    run, values = fitted_on("linear", **changes), sample("iris").values
    step, pair = (values[20] - values[120]) / values[run.data.train].std(axis=0), run.data.features[[20, 120]]
    expected = pdist(run.metric.transform(pair)) ** 2 - run.euclidean_scale * pdist(pair) ** 2
    assert step @ contrast_runs(run, None).difference.matrix @ step == pytest.approx(expected[0])


@pytest.mark.parametrize(
    ("rival", "reason"),
    [({"feature_map": "kernel"}, "map"), ({"feature_map": "linear", "scale": "rank"}, "ranks")],
)
def test_matrices_that_cannot_be_subtracted_say_why(rival, reason):
    assert reason in contrast_runs(fitted_on("linear"), fitted_on(**rival)).difference


def test_a_rival_stands_as_in_its_own_plot_and_lacks_the_rows_that_it_never_had(other):
    data = fitted_on("linear").data
    points = place_rival(other, project(data, View())).layout.points
    assert np.isnan(points[:10]).all()
    np.testing.assert_allclose(
        pdist(points[10:]), pdist(project(other.data, View(), other.metric).after.points), atol=1e-9
    )
    with pytest.raises(InputError, match="petal length"):
        place_rival(other, project(data, View(Kind.FEATURES, (0, 2))))


@pytest.mark.parametrize("kind", [Kind.PRINCIPAL, Kind.CLASSES, Kind.FEATURES])
@pytest.mark.parametrize("changes", [{}, {"pca": 3}])
def test_arrows_add_up_to_where_each_row_stands(kind, changes):
    run = fitted_on("linear", **changes)
    projection, values = project(run.data, View(kind), run.metric, run.euclidean_scale), sample("iris").values
    steps = (values - values[0]) / values[run.data.train].std(axis=0)
    for frame in (0, 40, 100):
        points = projection.at(frame)
        np.testing.assert_allclose(steps @ projection.arrows_at(frame), points - points[0], atol=1e-9)


def test_a_view_under_a_map_has_no_arrows():
    run = fitted_on("kernel")
    assert project(run.data, View(), run.metric).after.arrows is None
