import dataclasses
import io
import json
import subprocess
import sys
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np
import pytest

from lmnn_core import load_model
from lmnn_core.choices import MAPS, RULES
from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.evaluation.auto.candidates import Trial
from lmnn_core.evaluation.compare.comparison import run_comparison
from lmnn_core.evaluation.compare.records import CompareRequest
from lmnn_core.preprocessing.prepared_data import PreparedData, Training
from lmnn_core.preprocessing.steps import STEPS
from lmnn_core.project import archive
from lmnn_core.project.file import open_project, save_project
from lmnn_core.project.layout import StoredProject
from lmnn_core.project.project import Project
from lmnn_core.project.serialisation import KEYS
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.result import FitRequest
from lmnn_core.settings import FitSettings, SolverSettings
from lmnn_core.utils.errors import InputError


def assert_same(first, second, place="project"):
    """Field by field, so that a field which the file leaves out is noticed."""
    if dataclasses.is_dataclass(first):
        assert type(first) is type(second), place
        names = [field.name for field in dataclasses.fields(first)]
        first, second = ({name: getattr(each, name) for name in names} for each in (first, second))
    if isinstance(first, Mapping):
        assert list(first) == list(second), place
        for key in first:
            assert_same(first[key], second[key], f"{place}.{key}")
    elif isinstance(first, tuple):
        for index, pair in enumerate(zip(first, second, strict=True)):
            assert_same(*pair, f"{place}[{index}]")
    elif isinstance(first, np.ndarray):
        np.testing.assert_array_equal(first, second, place, strict=True)
    else:
        assert first == second, place


def rewrite(path, change):
    """`change` gets the manifest and the other members' bytes."""
    with zipfile.ZipFile(path) as source:
        members = {name: source.read(name) for name in source.namelist()}
    manifest = json.loads(members.pop("project.json"))
    change(manifest, members)
    with zipfile.ZipFile(path, "w") as target:
        for name, content in {"project.json": json.dumps(manifest), **members}.items():
            target.writestr(name, content)


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def test_everything_comes_back(awkward, tmp_path):
    dataset, settings = awkward.data.dataset, awkward.settings
    energy = run_fit(FitRequest(dataset, replace(settings, rule="energy")), warm=awkward)
    solver = SolverSettings(passes=2, max_time=90.0)
    preparation = replace(settings.preparation, pca=2)
    other = run_fit(
        FitRequest(dataset, FitSettings(preparation=preparation, solver=solver, rule="per-class"))
    )
    runs = awkward, energy, replace(other, trials=(Trial(settings, 0.25),))
    comparison = run_comparison(CompareRequest(dataset, settings, ("lda",), splits=2))
    project = Project(dataset, FitSettings(auto_seconds=5), runs, 1, comparison, {"selected": [3], "t": 0.5})
    save_project(project, tmp_path / "all.lmnn")

    opened = open_project(tmp_path / "all.lmnn")
    assert_same(project, opened)
    assert opened.runs[0].data is opened.runs[1].data
    assert all(run.data.dataset is opened.dataset for run in opened.runs)
    assert (opened.run(), opened.run(3)) == opened.runs[1:]
    with pytest.raises(InputError, match="no run 0: the file holds 3 runs"):
        opened.run(0)


def test_data_without_a_run_comes_back_but_is_no_model(tmp_path):
    dataset = dataset_from_arrays(np.eye(4), [0, 0, 1, 1], groups=[5, 6, 7, 7], is_test=[0, 1, 0, 1])
    project = Project(replace(dataset, image_layout=np.arange(4).reshape(2, 2)), FitSettings())
    save_project(project, tmp_path / "data.lmnn")
    assert_same(project, open_project(tmp_path / "data.lmnn"))
    with pytest.raises(InputError, match="holds no fit"):
        load_model(tmp_path / "data.lmnn")


def keys_of(kind):
    if dataclasses.is_dataclass(kind):
        stored = [field for field in dataclasses.fields(kind) if field.type not in (PreparedData, Training)]
        own = {KEYS.get(kind, {}).get(field.name, field.name) for field in stored} - {
            "model",
            "class_weights",
        }
        return own.union(*(keys_of(field.type) for field in stored))
    return set().union(*map(keys_of, get_args(kind)))


def test_every_key_is_in_the_manual():
    manual = (Path(__file__).parents[3] / "docs" / "file-format.md").read_text(encoding="utf-8")
    kinds = StoredProject, *STEPS.values(), *(choice.load() for choice in (*MAPS.values(), *RULES.values()))
    assert {key for kind in kinds for key in keys_of(kind) if f"`{key}`" not in manual} == set()


def test_a_key_with_a_default_may_be_absent(iris, saved):
    path, expected = saved(iris), open_project(saved(iris))

    def drop(manifest, _):
        del manifest["runs"][0]["trials"], manifest["runs"][0]["settings"]["solver"]["equal_ridge"]

    rewrite(path, drop)
    assert_same(expected, open_project(path))


@pytest.mark.parametrize(
    "keywords",
    [
        {"scale": "l2", "rule": "energy", "passes": 2},
        {"rule": "per-class"},
        {"rule": "soft"},
        {"equal_ridge": True, "ridge": 1},
        {"learner": "lda"},
        {"scale": "rank", "pca": 2, "balance": True},
        {"feature_map": "kernel", "ridge": 1, "tol": 0.05},
    ],
)
def test_each_step_rule_and_learner_comes_back(fit, saved, keywords):
    run = fit("sample:iris", **keywords)
    with zipfile.ZipFile(saved(run)) as members:
        assert json.loads(members.read("project.json"))["version"] == 3
    assert_same(Project.of_run(run), open_project(saved(run)))


def test_a_run_keeps_its_own_reading_of_the_table(fit, iris, tmp_path):
    narrower = fit("sample:iris", roles={iris.data.dataset.features[0].name: "ignored"})
    project = Project(narrower.data.dataset, narrower.settings, (iris, narrower))
    save_project(project, tmp_path / "both.lmnn")
    opened = open_project(tmp_path / "both.lmnn")
    assert_same(project, opened)
    assert [run.data.features.shape[1] for run in opened.runs] == [4, 3]


def test_a_new_process_predicts_the_same_without_the_source(awkward_file, fit, saved, tmp_path):
    source = tmp_path / "gone.csv"
    source.write_bytes(awkward_file.read_bytes())
    run = fit(source, label="class", pca=2)
    path = saved(run)
    source.unlink()
    script = (
        "import sys, numpy, pandas, lmnn_core;"
        "model, rows = lmnn_core.load_model(sys.argv[1]), pandas.read_csv(sys.argv[2], dtype=str);"
        "numpy.savez(sys.argv[3], z=model.transform(rows), classes=model.predict(rows).astype(str))"
    )
    command = [sys.executable, "-c", script, path, awkward_file, tmp_path / "out.npz"]
    subprocess.run(command, check=True, capture_output=True)
    with np.load(tmp_path / "out.npz") as out:
        np.testing.assert_allclose(out["z"], run.data.features @ run.solution.components.T, atol=1e-12)
        names = np.array(run.data.dataset.class_names)
        assert out["classes"][run.data.test].tolist() == names[run.score.test_predictions].tolist()


def test_json_and_numpy_alone_read_the_file(awkward, saved):
    with zipfile.ZipFile(saved(awkward)) as members:
        for name in members.namelist():
            content = members.read(name)
            json.loads(content) if name.endswith(".json") else np.load(
                io.BytesIO(content), allow_pickle=False
            )
        name = json.loads(members.read("project.json"))["runs"][0]["passes"][-1]["components"]
        np.testing.assert_array_equal(np.load(io.BytesIO(members.read(name))), awkward.solution.components)


def test_a_newer_format_is_refused_and_an_added_key_is_not(iris, saved):
    path = saved(iris)
    rewrite(path, lambda manifest, _: manifest["runs"][0].update(added_later=1))
    assert open_project(path).runs
    rewrite(path, lambda manifest, _: manifest.update(version=99, runs="otherwise"))
    with pytest.raises(InputError, match=r"newer version.*format 99"):
        open_project(path)


FACTOR, TARGETS = "runs/0/metric/parts/0/components.npy", "runs/0/metric/targets.npy"
DAMAGE = {
    "runs are not a list": lambda manifest, _: manifest.update(runs=3),
    "at dataset.labels, required field missing": lambda manifest, _: manifest["dataset"].pop("labels"),
    "mu must be": lambda manifest, _: manifest["settings"]["solver"].update(mu=7),
    "the runs do not fit": lambda manifest, _: manifest.update(shown=4),
    "the splits do not fit": lambda manifest, _: manifest["runs"][0].update(split=1),
    "the classes do not fit": lambda manifest, _: manifest["dataset"]["class_names"].pop(),
    "the scores do not fit": lambda manifest, _: manifest["runs"][0]["settings"].update(rule="energy"),
    "at dataset.name, 3 is not text": lambda manifest, _: manifest["dataset"].update(name=3),
    "not an array of float64": lambda _, members: members.update({FACTOR: npy(np.eye(4, dtype=int))}),
    "steps of a preparation": lambda manifest, _: manifest["splits"][0]["preparation"]["steps"].reverse(),
    "no format version": lambda manifest, _: manifest.pop("version"),
    "components.npy is missing": lambda _, members: members.pop(FACTOR),
    "numbers of a metric": lambda _, members: members.update({FACTOR: npy(np.eye(5))}),
    "the numbers of a metric do not": lambda _, members: members.update({FACTOR: npy(np.ones(4))}),
    "target neighbours": lambda _, members: members.update({TARGETS: npy(np.full((105, 3), 105))}),
    "no plain array": lambda _, members: members.update({FACTOR: npy(np.array([[{}]]))}),
    "size that it states": lambda _, members: members.update(
        {FACTOR: members[FACTOR].replace(b"(4, 4), }" + b" " * 10, b"(4, 40000000000), }")}
    ),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_damage_is_named(iris, saved, cause):
    path = saved(iris)
    rewrite(path, DAMAGE[cause])
    with pytest.raises(InputError, match=rf"run\.lmnn is damaged: .*{cause}"):
        open_project(path)


def test_changed_or_lost_bytes_are_refused_or_harmless(iris, saved):
    path = saved(iris)
    whole, expected = path.read_bytes(), open_project(path)
    for length in range(0, len(whole), 701):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match="is damaged"):
            open_project(path)
    refused = 0
    for place in np.random.default_rng(0).integers(len(whole), size=80):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x5A]) + whole[place + 1 :])
        try:
            assert_same(expected, open_project(path))  # a time stamp, say
        except InputError:
            refused += 1
    assert refused > 40


def test_other_files_are_told_apart(awkward_file, tmp_path):
    np.savez(tmp_path / "arrays.npz", x=np.eye(2))
    for path, words in (
        (awkward_file, r"is not a \.lmnn file"),
        (tmp_path / "arrays.npz", r"is not a \.lmnn file"),
        (tmp_path, "is a folder"),
        (tmp_path / "absent.lmnn", "could not be opened"),
    ):
        with pytest.raises(InputError, match=words):
            open_project(path)


def test_what_is_too_large_is_neither_opened_nor_saved(iris, saved, monkeypatch):
    path = saved(iris)
    before = path.read_bytes()
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 5000)
    with pytest.raises(InputError, match="too large"):
        open_project(path)
    with pytest.raises(InputError, match="too large"):
        saved(iris)
    assert path.read_bytes() == before


@pytest.mark.parametrize("has_copies", [False, True])
def test_the_principal_axes_of_a_wide_table_come_back_and_take_little_room(saved, has_copies):
    values = np.random.default_rng(0).normal(size=(30, 900))
    values[1] = values[0] if has_copies else values[1]
    dataset = dataset_from_arrays(values, np.arange(30) % 2)
    run = run_fit(FitRequest(dataset, FitSettings().changed(pca=29, test_share=0, ridge=1, equal_ridge=True)))
    opened = open_project(path := saved(run)).run()
    np.testing.assert_allclose(opened.model.transform(values + 1), run.model.transform(values + 1), atol=1e-9)
    assert has_copies or path.stat().st_size < 1.3 * values.nbytes
