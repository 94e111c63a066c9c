"""What the earlier releases saved still opens, and what they offered is there.

make_fixtures.py recorded each folder at its release: format-1 at f8e0769, and format-2 at 08a17ee.
"""

import json
import lzma
import pickle
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from interface import describe_interface
from make_fixtures import answers_of, made_up_rows
from sklearn.base import clone

from lmnn_core import LMNN, load_model
from lmnn_core.project.file import open_project, save_project
from reports import render_report

FIRST, SECOND = (Path(__file__).with_name(f"format-{version}") for version in (1, 2))
ANSWERS = {folder: dict(np.load(folder / "answers.npz")) for folder in (FIRST, SECOND)}
NAMES = [
    (folder, key.removesuffix("/coordinates"))
    for folder, answers in ANSWERS.items()
    for key in answers
    if key.endswith("/coordinates")
]
FILES = [each for each in NAMES if ".lmnn" in each[1]]
PICKLES = [
    (folder, name)
    for folder, name in NAMES
    if folder == FIRST or ".lmnn" not in name or name in ("plain.lmnn", "curves.lmnn")
]
BY_THE_SOFT_VOTE = {"soft, weighted", "blend", "whole.lmnn 2"} | {
    f"{name}.lmnn" for name in ("curves", "kernel", "boosted", "blend")
}
# As CHANGELOG.md has them, under "Defaults that changed". These options now default to the preset's value.
INTENDED = {
    f"/commands/{command}/{option}/default: {was!r} became None"
    for command in ("fit", "assess", "compare")
    for option, was in {
        "--test-share": 0.3,
        "--scale": "none",
        "-k": 3,
        "--ridge": 0.0,
        "--rule": "knn",
        "--map": "linear",  # unless with --auto
    }.items()
} | {
    "/default settings/split/test_share: 0.3 became None",
    "/default settings/preparation/scale: 'none' became 'standard'",
    "/default settings/solver/ridge: 0.0 became 0.3",
    "/default settings/solver/equal_ridge: False became True",
    "/default settings/rule: 'knn' became 'mix'",
}


def named(value):
    return getattr(value, "name", value)


@cache
def pickle_of(folder):
    if folder == FIRST:
        return (folder / "models.pickle").read_bytes()
    return lzma.decompress((folder / "models.pickle.xz").read_bytes())


def unpickled(folder, name):
    return pickle.loads(pickle_of(folder))[name]


def assert_answers_as_it_did(model, folder, name):
    was = {key.partition("/")[2]: each for key, each in ANSWERS[folder].items() if key.startswith(f"{name}/")}
    now = answers_of(model, ANSWERS[folder]["rows"])
    np.testing.assert_allclose(now["coordinates"], was["coordinates"], atol=1e-10)
    for key in {"classes", "predict"} & set(was):
        assert now["predict"].tolist() == was[key].tolist()
    # CHANGELOG.md lists what was corrected: novelty, the verdict, and all but the soft vote's probabilities.
    if "predict_proba" in was:
        assert np.array_equal(now["predict_proba"].argmax(axis=1), was["predict_proba"].argmax(axis=1))
        if name in BY_THE_SOFT_VOTE:
            np.testing.assert_allclose(now["predict_proba"], was["predict_proba"], atol=1e-6)
    if "novelty" in was:
        assert np.corrcoef(now["novelty"], was["novelty"])[0, 1] > 0.8
    if "objective" in was:
        assert model.objective_ == was["objective"]
    if "verdict" in was:
        errors = r"[\d.]+% wrong"
        assert re.findall(errors, model.verdict_)[0] == re.findall(errors, str(was["verdict"]))[0]


@pytest.mark.parametrize(("folder", "name"), FILES, ids=named)
def test_files_answer_as_they_did_also_when_saved_again(folder, name, tmp_path):
    file, *run = name.split()
    model = load_model(folder / file, *map(int, run))
    assert_answers_as_it_did(model, folder, name)
    model.save(tmp_path / "again.lmnn")
    assert_answers_as_it_did(load_model(tmp_path / "again.lmnn"), folder, name)


@pytest.mark.parametrize(("folder", "name"), PICKLES, ids=named)
def test_pickles_answer_as_they_did_also_when_pickled_again(folder, name):
    model = unpickled(folder, name)
    assert_answers_as_it_did(model, folder, name)
    assert_answers_as_it_did(pickle.loads(pickle.dumps(model)), folder, name)


def test_a_pickled_metric_function_measures_as_it_did():
    rows, points = ANSWERS[SECOND]["rows"], ANSWERS[SECOND]["LMNN, curves/coordinates"]
    distance = unpickled(SECOND, "metric function")(rows[0], rows[1])
    assert distance == pytest.approx(np.linalg.norm(points[0] - points[1]))


@pytest.mark.parametrize("folder", [FIRST, SECOND], ids=named)
def test_pickles_load_before_anything_is_imported(folder):
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer)['plain.lmnn'].status_)"
    assert (
        subprocess.check_output([sys.executable, "-c", script], input=pickle_of(folder)).strip() == b"optimal"
    )


def test_the_first_estimators_gain_the_later_parameters_and_fit_as_they_did():
    assert unpickled(FIRST, "LMNN").get_params() == LMNN(4, ridge=0.1).get_params()
    for name in ("LMNN", "LMNN, rank 2", "knn", "energy", "per-class"):
        again = clone(unpickled(FIRST, name)).fit(*made_up_rows(150, 0))
        assert again.objective_ == pytest.approx(ANSWERS[FIRST][f"{name}/objective"], rel=2e-3)


@pytest.mark.parametrize("folder", [FIRST, SECOND], ids=named)
def test_an_unfitted_estimator_can_be_fitted(folder):
    estimator = unpickled(folder, "unfitted")
    assert repr(estimator) == "LMNNClassifier(n_neighbors=5, rule='energy')"
    assert estimator.fit(*made_up_rows(150, 0)).score(*made_up_rows(60, 1)) > 0.5


def test_a_whole_project_of_format_1_is_read():
    project = open_project(FIRST / "version-1.lmnn")
    assert (project.dataset.source, project.dataset.values.shape) == ("sample:iris", (150, 4))
    assert [run.settings.rule for run in project.runs] == ["knn", "per-class", "energy"]
    objectives = [run.solution.certificate.objective for run in project.runs]
    assert objectives == pytest.approx([187.327269, 183.99254, 220.671968])
    assert project.runs[1].model.class_components.shape[::2] == (3, 4)
    assert project.runs[2].trials
    assert [outcome.method for outcome in project.comparison.outcomes] == ["euclidean", "lda", "lmnn"]
    assert (project.shown, project.view["selected"]) == (0, [3, 70])
    assert "against other methods" in render_report(project.runs[1], project.comparison)


@pytest.mark.parametrize(
    ("run", "first_coordinates"),
    [
        (1, [-4.139511156, 1.293015515, 2.763812044]),
        (2, [-3.580914811, 1.934280601, 3.113022947]),
        (3, [-4.319411278, 0.051548695, 0.872795642]),
    ],
)
def test_its_models_answer_as_they_did(run, first_coordinates):
    rows = [[5.1, 3.5, 1.4, 0.2], [6.0, 2.9, 4.5, 1.5], [6.9, 3.1, 5.4, 2.1]]
    model = load_model(FIRST / "version-1.lmnn", run)
    assert model.predict(rows).tolist() == ["setosa", "versicolor", "virginica"]
    np.testing.assert_allclose(model.transform(rows)[:, 0], first_coordinates, atol=1e-8)


def test_a_whole_project_of_format_2_is_read_also_when_saved_again(tmp_path):
    save_project(opened := open_project(SECOND / "whole.lmnn"), tmp_path / "again.lmnn")
    for project in (opened, open_project(tmp_path / "again.lmnn")):
        dataset, (as_read, tested, untested) = project.dataset, project.runs
        assert (dataset.group_name, dataset.class_names) == ("animal", ("first", "y", "z"))
        assert (len(dataset.edits), len(dataset.labels), len(dataset.unlabelled.values)) == (3, 73, 5)
        assert (len(as_read.data.dataset.labels), as_read.assessment) == (75, None)
        assert [len(subset.columns) for subset in tested.assessment.subsets] == [1, 2, 3, 5, 7]
        assert [each.column for each in untested.assessment.importance] == [*"abcdef", "batch"]
        assert [outcome.splits_done for outcome in project.comparison.outcomes] == [3] * 5
        assert (project.shown, project.run_names) == (1, ("as read", "", "all rows"))
        assert "against other methods" in render_report(tested, project.comparison)


def losses(was, now, place=""):
    if not isinstance(was, dict):
        return [] if was == now else [f"{place}: {was!r} became {now!r}"]
    return [
        loss
        for key in was
        for loss in (
            losses(was[key], now[key], f"{place}/{key}") if key in now else [f"{place}/{key} is gone"]
        )
    ]


def test_every_name_option_default_key_and_column_is_still_there():
    now = json.loads(json.dumps(describe_interface()))
    for folder in (FIRST, SECOND):
        was = json.loads((folder / "interface.json").read_text())
        assert set(losses(was, now)) <= INTENDED
        assert losses(was["default settings"], now["paper's settings"]) == []
    assert set(losses(was | {"invented": 1}, now)) == {*INTENDED, "/invented is gone"}
