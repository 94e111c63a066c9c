"""Columns as values, groups and ellipses, and what a row is called."""

import numpy as np
import pytest
from scipy.stats import chi2

from lmnn_core.analysis.plot_geometry import class_ellipses
from lmnn_core.analysis.row_display import name_of_row
from lmnn_core.analysis.row_values import RowValues, column_names, column_values, group_rows
from lmnn_core.data.dataset import ReadOptions, Role
from lmnn_core.data.loading import load_dataset


@pytest.fixture
def dataset(tmp_path):
    ages = ["" if row == 4 else f"{row},5" for row in range(30)]
    rows = (
        f"s{n};Person {n};b{n % 3 + 9};{n // 2};{ages[n]};{n * 7 % 11},25;{'ab'[n % 2]}" for n in range(30)
    )
    (tmp_path / "t.csv").write_text("id;name;batch;mouse;age;x;class\n" + "\n".join(rows))
    roles = {"id": Role.NOTE} | dict.fromkeys(("name", "batch", "age"), Role.IGNORED)
    return load_dataset(str(tmp_path / "t.csv"), ReadOptions(group="mouse", roles=roles))


def test_columns_that_are_not_fitted_have_values_but_ignored_names_are_not_kept(dataset):
    assert column_names(dataset) == ["mouse", "batch", "age", "id", "x"]
    batch, age = column_values(dataset, "batch"), column_values(dataset, "age")
    assert batch.categories == ("b9", "b10", "b11")
    assert list(np.flatnonzero(batch.named(" B10"))) == list(range(1, 30, 3))
    assert list(np.flatnonzero(age.between(2.5, 6))) == [2, 3, 5]
    assert group_rows(age, 5, 3).names[-1] == "missing"
    assert name_of_row(dataset, 7) == "9 (s7)"


def bounds(name):
    numbers = [float(word) for word in name.split() if word not in ("under", "to", "up")]
    return [-np.inf] * name.startswith("under") + numbers + [np.inf] * name.endswith("up")


@pytest.mark.parametrize("seed", range(40))
def test_every_number_lies_in_the_range_that_names_its_group(seed):
    random = np.random.default_rng(seed)
    values = random.normal(size=200) ** random.choice([1, 3, 8]) * 10.0 ** random.integers(-5, 6)
    values[: random.choice([0, 100, 185])] = 0
    values += random.choice([0, 2000])
    most = random.choice([3, 7])
    grouping = group_rows(RowValues("x", values), 5, most)
    assert 2 <= len(set(grouping.names)) == len(grouping.names) <= most
    for value, code in zip(values, grouping.codes, strict=True):
        low, high = bounds(grouping.names[code])
        assert low - 1e-11 * abs(low) <= value < high + 1e-11 * abs(high)


def test_rare_categories_share_a_group():
    grouping = group_rows(RowValues("x", np.array([0, 1, 1, 2, 3, 3, np.nan]), tuple("abcd")), 2, 3)
    assert [grouping.names[code] for code in grouping.codes] == [
        "all others",
        "b",
        "b",
        "all others",
        "d",
        "d",
        "missing",
    ]


def test_an_ellipse_runs_at_the_mahalanobis_distance_that_holds_95_percent():
    random = np.random.default_rng(0)
    points, labels = random.normal(size=(82, 2)) @ [[2, 1], [0, 0.3]] + 50, np.repeat([0, 1, 3], [40, 2, 40])
    points[0] = np.nan
    classes, outlines = class_ellipses(points, labels)
    assert list(classes) == [0, 3]
    for own, outline in zip((points[1:40], points[42:]), outlines, strict=True):
        offsets = outline - own.mean(axis=0)
        squared = np.einsum("ni,ij,nj->n", offsets, np.linalg.inv(np.cov(own.T)), offsets)
        np.testing.assert_allclose(squared, chi2.ppf(0.95, 2))
