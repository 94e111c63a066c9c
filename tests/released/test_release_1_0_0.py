"""What release 1.0.0 saved still opens, and what it offered is there. make_fixtures.py recorded both."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from interface import describe_interface
from make_fixtures import ESTIMATORS, RUNS, made_up_rows
from sklearn.base import clone

from lmnn_core import load_model

FOLDER = Path(__file__).with_name("1.0.0")
ANSWERS = dict(np.load(FOLDER / "answers.npz"))
ROWS = ANSWERS["rows"]


def unpickled(name):
    return pickle.loads((FOLDER / "models.pickle").read_bytes())[name]


def assert_answers_as_it_did(model, name):
    np.testing.assert_allclose(model.transform(ROWS), ANSWERS[f"{name}/coordinates"], atol=1e-10)
    assert model.objective_ == ANSWERS[f"{name}/objective"]
    if f"{name}/classes" in ANSWERS:
        assert model.predict(ROWS).astype(str).tolist() == ANSWERS[f"{name}/classes"].tolist()


@pytest.mark.parametrize("run", RUNS)
def test_its_files_answer_as_they_did_also_when_saved_again(run, tmp_path):
    model = load_model(FOLDER / f"{run}.lmnn")
    assert_answers_as_it_did(model, f"{run}.lmnn")
    model.save(tmp_path / "again.lmnn")
    assert_answers_as_it_did(load_model(tmp_path / "again.lmnn"), f"{run}.lmnn")


@pytest.mark.parametrize("name", [*ESTIMATORS, *(f"{run}.lmnn" for run in RUNS)])
def test_its_pickles_answer_as_they_did_also_when_pickled_again(name):
    model = unpickled(name)
    assert_answers_as_it_did(model, name)
    assert_answers_as_it_did(pickle.loads(pickle.dumps(model)), name)


def test_its_pickles_load_before_anything_is_imported():
    script = "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb'))['plain.lmnn'].status_)"
    printed = subprocess.check_output([sys.executable, "-c", script, FOLDER / "models.pickle"], text=True)
    assert printed.strip() == "optimal"


@pytest.mark.parametrize("name", ESTIMATORS)
def test_its_estimators_gain_the_later_parameters_and_fit_as_they_did(name):
    estimator = unpickled(name)
    assert estimator.get_params() == ESTIMATORS[name].get_params()
    again = clone(estimator).fit(*made_up_rows(150, 0))
    assert again.objective_ == pytest.approx(ANSWERS[f"{name}/objective"], rel=2e-3)


def test_its_unfitted_estimator_can_be_fitted():
    estimator = unpickled("unfitted")
    assert repr(estimator) == "LMNNClassifier(n_neighbors=5, rule='energy')"
    assert estimator.fit(*made_up_rows(150, 0)).score(*made_up_rows(60, 1)) > 0.5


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
    was, now = (
        json.loads((FOLDER / "interface.json").read_text()),
        json.loads(json.dumps(describe_interface())),
    )
    assert losses(was, now) == []
    assert losses(was | {"invented": 1}, now) == ["/invented is gone"]
