"""Runs whose metric is not one certified matrix: saved, exported and reported."""

import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat

from lmnn_core.analysis.metric_view import view_mapped_metric
from lmnn_core.export import formats
from lmnn_core.project.file import save_project
from lmnn_core.project.project import Project
from lmnn_core.utils.errors import InputError
from reports import render_report

MAPS = ("curves", "kernel", "forest", "blend")
ROUGH = {"scale": "standard", "ridge": 1, "tol": 0.05}
IN_A_NEW_PROCESS = """
import sys, numpy as np
X, found = np.load("X.npy"), {}
for name in sys.argv[1:]:
    metric, module = dict(np.load(f"{name}.npz")), {}
    exec("\\n".join(metric["numpy_code"]), module)
    found[f"{name} by numpy"] = module["coordinates"](X, metric)
assert not {"lmnn_core", "sklearn", "scipy"} & set(sys.modules)
import lmnn_core
for name in sys.argv[1:]:
    model = lmnn_core.load_model(f"{name}.lmnn")
    found[name], found[f"{name} classes"] = model.transform(X), model.predict(X).astype(str)
np.savez("found.npz", **found)
"""


@pytest.fixture(scope="module")
def runs(fit):
    changes = {"curves": {"pca": 3}, "kernel": {"rule": "energy"}, "forest": {}, "blend": {"rule": "soft"}}
    return {name: fit("sample:iris", feature_map=name, **ROUGH, **changes[name]) for name in MAPS}


def test_a_new_process_and_numpy_alone_agree_with_the_run(runs, tmp_path):
    np.save(tmp_path / "X.npy", runs["blend"].data.dataset.values)
    for name, run in runs.items():
        save_project(Project.of_run(run), tmp_path / f"{name}.lmnn")
        formats.export_metric(run, tmp_path / f"{name}.npz")
    subprocess.run([sys.executable, "-c", IN_A_NEW_PROCESS, *runs], check=True, cwd=tmp_path)
    with np.load(tmp_path / "found.npz") as found:
        for name, run in runs.items():
            points, classes = run.metric.transform(run.data.features), np.array(run.data.dataset.class_names)
            np.testing.assert_allclose(found[name], points, atol=1e-9)
            np.testing.assert_allclose(found[f"{name} by numpy"], points, atol=1e-6)
            predicted = found[f"{name} classes"][run.data.test]
            assert predicted.tolist() == classes[run.score.test_predictions].tolist()


@pytest.mark.parametrize("name", MAPS)
def test_no_export_holds_a_w(runs, name, tmp_path):
    run = runs[name]
    for suffix in formats.METRIC_SUFFIXES:
        formats.export_metric(run, tmp_path / f"metric{suffix}")
    with np.load(tmp_path / "metric.npz") as arrays:
        contents = [set(arrays), set(loadmat(tmp_path / "metric.mat"))]
    contents.append(set(pd.read_excel(tmp_path / "metric.xlsx", None, engine="calamine")))
    for names in contents:
        assert not names & {"W", "b", "M_raw"}
        assert ("M" in names) == (name != "blend")
    with pytest.raises(InputError, match="has no W"):
        formats.export_table(run, "W", tmp_path / "W.csv")
    formats.export_table(run, "rows", tmp_path / "rows.csv")
    assert pd.read_csv(tmp_path / "rows.csv").columns[-1] == f"z{run.metric.dimensions}"


def test_a_matrix_over_mapped_columns_says_so(runs, tmp_path):
    formats.export_table(runs["kernel"], "M", tmp_path / "M.csv")
    assert list(pd.read_csv(tmp_path / "M.csv"))[:2] == ["M of the columns of the kernel map", "kernel 1"]


@pytest.mark.parametrize("name", ["kernel", "blend"])
def test_the_report_shows_no_matrix_as_if_over_features(runs, name):
    page = render_report(runs[name], None)
    assert 'class="cell"' not in page
    view = view_mapped_metric(runs[name].data, runs[name].metric)
    assert "Typical step" not in page
    for column in runs[name].data.preparation.input_names:
        assert (f"<figcaption>{column}<" in page) == bool(view.curves)
    assert ("Each part is proven" in page) == (name == "blend")


def test_the_json_of_a_blend_has_each_parts_certificate(lmnn):
    printed = json.loads(
        lmnn("fit", "sample:iris", "--map", "blend", "--ridge", 1, "--tol", 0.05, "--json").stdout
    )
    assert (printed["M"], printed["objective"], printed["lower_bound"]) == (None, None, None)
    assert {part["status"] for part in printed["parts"]} == {printed["status"]} == {"optimal"}
    assert printed["gap"] == max(part["gap"] for part in printed["parts"])


def test_another_learner_claims_no_certificate(lmnn, tmp_path):
    path = tmp_path / "nca.lmnn"
    printed = json.loads(lmnn("fit", "sample:iris", "--learner", "nca", "--json", "--out", path).stdout)
    assert (printed["status"], printed["lower_bound"], printed["gap"]) == ("uncertified", None, None)
    assert "NCA" in lmnn("fit", "sample:iris", "--learner", "nca").stdout
    lmnn("export", path, tmp_path / "report.html")
    assert not re.search(r"\bproven\b", (tmp_path / "report.html").read_text("utf-8"))


@pytest.mark.parametrize("scale", ["log", "rank"])
def test_the_first_steps_of_a_skewed_scaling_can_be_followed(fit, scale, tmp_path):
    run = fit("sample:wine", scale=scale)
    formats.export_metric(run, tmp_path / "metric.npz")
    formats.export_metric(run, tmp_path / "metric.xlsx")
    with np.load(tmp_path / "metric.npz") as metric:
        X = run.data.dataset.values
        if scale == "log":
            x = np.arcsinh(X / metric["log_knees"])
        else:
            x = np.transpose(list(map(np.interp, X.T, metric["rank_values"], metric["rank_levels"])))
        np.testing.assert_allclose(
            x @ metric["W"].T + metric["b"], run.metric.transform(run.data.features), atol=1e-9
        )
