"""What is meant for passing on holds no one's row."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from lmnn_core.export import formats
from lmnn_core.export.metric_files import metric_arrays
from lmnn_core.preprocessing.summaries import neighbourhoods
from lmnn_core.utils.errors import HoldsRows

RELEASED = Path(__file__).parents[2] / "released" / "format-2"
ROUGH = {"ridge": 0.3, "tol": 0.1, "test_share": 0.3, "rule": "knn"}


def write_table(path, values, **notes):
    labels = np.arange(len(values)) % 2
    table = pd.DataFrame(values + labels[:, None]).add_prefix("x")
    table.assign(**notes, kind=np.array(["ill", "well"])[labels]).to_csv(path, index=False)
    return path


@pytest.fixture
def values():
    return np.random.default_rng(0).normal(size=(90, 5))


@pytest.mark.parametrize("copies", [1, 4])
def test_no_landmark_leads_back_to_a_row(fit, values, copies, tmp_path):
    path = write_table(tmp_path / "t.csv", np.tile(values, (copies, 1)))
    run = fit(path, feature_map="kernel", scale="none", **ROUGH)
    formats.export_metric(run, tmp_path / "m.npz")
    with np.load(tmp_path / "m.npz") as a:
        rows = a["kernel_landmarks"] @ np.linalg.pinv(a["kernel_projection"]) + a["kernel_centre"]
    assert cdist(rows, run.data.dataset.values).min() > 0.05


def test_no_row_is_in_two_means(values):
    groups = neighbourhoods(np.tile(values, (3, 1)), 200, np.random.default_rng(0))
    assert groups.shape == (22, 4, 5)
    assert len(np.unique(groups.reshape(-1, 5), axis=0)) == 88


@pytest.mark.parametrize(
    ("scale", "feature_map"),
    [("rank", "linear"), ("none", "curves"), ("none", "forest"), ("none", "boosted")],
)
def test_no_knot_or_threshold_is_a_cell(fit, values, scale, feature_map, tmp_path):
    run = fit(write_table(tmp_path / "t.csv", values), scale=scale, feature_map=feature_map, **ROUGH)
    numbers = [each.ravel() for each in metric_arrays(run).values() if each.dtype == float]
    assert not np.isin(run.data.dataset.values, np.concatenate(numbers)).any()


def test_a_mean_that_falls_on_a_rounded_value_is_not_refused(fit, tmp_path):
    formats.export_metric(fit("sample:iris", scale="rank", **ROUGH), tmp_path / "m.npz")
    assert (tmp_path / "m.npz").exists()


@pytest.mark.parametrize(
    ("name", "suffix", "cause"),
    [("kernel", ".mat", "landmarks are 52 rows"), ("blend", ".npz", "landmarks"), ("lda", ".xlsx", "knots")],
)
def test_an_earlier_run_that_holds_rows_needs_force(lmnn, name, suffix, cause, tmp_path):
    saved, out = RELEASED / f"{name}.lmnn", tmp_path / f"m{suffix}"
    refusal = " ".join(lmnn("export", saved, out, status=2).output.split())
    assert cause in refusal
    assert "--force" in refusal
    assert not out.exists()
    lmnn("export", saved, out, "--force")
    assert out.exists()


@pytest.mark.parametrize(("name", "suffix"), [("blend", ".xlsx"), ("kernel", ".csv"), ("forest", ".npz")])
def test_what_an_earlier_run_writes_without_rows_needs_no_force(lmnn, name, suffix, tmp_path):
    lmnn("export", RELEASED / f"{name}.lmnn", tmp_path / f"m{suffix}")
    assert (tmp_path / f"m{suffix}").exists()


def test_an_axis_that_is_an_outlier_of_a_wide_table_is_found(fit, tmp_path):
    values = np.random.default_rng(0).normal(size=(30, 80))
    options = ROUGH | {"feature_map": "curves", "scale": "none", "pca": 5, "test_share": 0}
    formats.export_metric(fit(write_table(tmp_path / "t.csv", values), **options), tmp_path / "m.npz")
    values[3] *= 30
    with pytest.raises(HoldsRows, match="1 outlying row"):
        formats.export_metric(fit(write_table(tmp_path / "t.csv", values), **options), tmp_path / "m.npz")


def test_the_report_shows_ids_and_notes_only_when_asked(fit, saved, lmnn, values, tmp_path):
    people, doses = [f"Person{row}x" for row in range(90)], [*values[1:, 0] ** 2, "ask Person7x"]
    path = write_table(tmp_path / "t.csv", values, name=people, dose=doses)
    run, out = saved(fit(path, label="kind", roles={"name": "note"}, **ROUGH)), tmp_path / "report.html"
    lmnn("export", run, out)
    assert "Person" not in out.read_text("utf-8")
    assert "column &#39;dose&#39;" in out.read_text("utf-8")
    lmnn("export", run, out, "--names")
    assert out.read_text("utf-8").count("Person") > 15
    assert "ask Person7x" in out.read_text("utf-8")
