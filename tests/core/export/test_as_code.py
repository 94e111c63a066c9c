import json
import shlex
from dataclasses import fields, replace

import pandas as pd
import pytest

from lmnn_core import fit_file, load_model
from lmnn_core.cli.fit import fit as fit_command
from lmnn_core.data.dataset import Pasted, ReadOptions
from lmnn_core.data.loading import load_dataset
from lmnn_core.export.as_code import PASTED_FILE, reproduce
from lmnn_core.run.assessing import judged
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.options import FLAGS
from lmnn_core.run.presets import classroom_request
from lmnn_core.run.result import FitRequest
from lmnn_core.run.verdict import verdict_of
from lmnn_core.settings import SETTINGS, FitSettings, PreparationSettings, SolverSettings, SplitSettings
from lmnn_core.utils.errors import InputError


@pytest.fixture
def repeat(lmnn):
    """Runs the script and the command, and checks the objective and the verdict of each."""

    def repeat(run):
        code, names = reproduce(run, for_windows=False), {}
        exec(code.script, names)
        verdict = verdict_of(judged(run) if run.awaits_judging else run).text
        objective = pytest.approx(run.solution.certificate.objective, rel=1e-9)
        assert (names["model"].objective_, names["model"].verdict_) == (objective, verdict)
        if code.command and "classroom" not in code.command.split():
            printed = json.loads(lmnn(*shlex.split(code.command)[1:], "--json").stdout)
            assert (printed["objective"], printed["verdict"]) == (objective, verdict)
        return code

    return repeat


def test_every_choice_has_a_keyword_and_a_real_flag():
    records = SplitSettings, PreparationSettings, SolverSettings, FitSettings
    assert {field.name for record in records for field in fields(record)} - set(SETTINGS) == {
        "split",
        "preparation",
        "chosen_features",  # which nobody may give, since they would escape the folds
        "fold_features",
    }
    reading = {field.name for field in fields(ReadOptions)} - {"absent", "known_columns"}  # of new rows only
    assert len(FLAGS) == len([*SETTINGS, *reading, "preset"])
    flags = {flag for parameter in fit_command.params for flag in parameter.opts}
    assert set(FLAGS.values()) - flags == {None}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"preset": "recommended", "equal_ridge": False},
        {"scale": "l2", "n_neighbors": 2, "mu": 0.3, "seed": 4, "test_share": 0.5, "passes": 2, "tol": 0.01},
        {"diagonal": True, "ridge": 0.1, "rule": "energy", "n_jobs": 1, "max_time": 90.0},
        {"pca": 3, "n_components": 2, "test_share": 0},
    ],
)
def test_settings_are_repeated(fit, repeat, options):
    repeat(fit("sample:iris", **options))


def test_the_reading_is_repeated_whatever_the_names(fit, repeat, awkward_file, tmp_path, monkeypatch):
    label = '-it\'s "$HOME" `x`\\'
    table = pd.read_csv(awkward_file).rename(columns={"class": label})
    monkeypatch.chdir(tmp_path)
    table[:45].to_csv("my 'data'.txt", sep="\t", decimal=",", index=False)
    table[45:].to_csv("test.txt", sep="\t", decimal=",", index=False)
    layout = {"separator": "\t", "decimal": ",", "header_row": 1, "test": "test.txt", "missing": "drop"}
    roles = {"label": label, "roles": {"=A1": "ignored"}, "merge_spellings": False, "drop_duplicates": True}
    code = repeat(fit("my 'data'.txt", **layout, **roles))
    assert tmp_path.name in code.script


def test_powershell_gets_literal_text(awkward):
    dataset = replace(awkward.data.dataset, options=ReadOptions(label="$(it's) ’", separator=","))
    run = replace(awkward, data=replace(awkward.data, dataset=dataset))
    assert "--label '$(it''s) ’’' --separator \",\"" in reproduce(run, for_windows=True).command


def test_pasted_cells_are_repeated_from_a_file(repeat, awkward_file, tmp_path, monkeypatch):
    text = pd.read_csv(awkward_file).to_csv(sep="\t", index=False)
    monkeypatch.chdir(tmp_path)
    (tmp_path / PASTED_FILE).write_text(text, encoding="utf-8", newline="")
    assert PASTED_FILE in repeat(run_fit(FitRequest(load_dataset(Pasted(text)), FitSettings()))).remarks[0]


def test_the_classroom_experiment(repeat):
    request = classroom_request(seed=3)
    assert repeat(run_fit(request)).command == "lmnn classroom --solver native --seed 3"
    altered = replace(request.settings, solver=SolverSettings(mu=0.2))
    assert repeat(run_fit(replace(request, settings=altered))).command is None


def test_autos_choice_is_repeated_without_the_search(repeat):
    run = run_fit(
        FitRequest(
            load_dataset("sample:iris"), FitSettings(solver=SolverSettings(n_jobs=1), auto_seconds=0.3)
        )
    )
    assert "auto" not in repeat(run).command


def test_a_search_that_was_cross_validated_is_repeated(fit, repeat, monkeypatch):
    def one_round(losses, largest_k, start):
        return [[start, start._replace(k=9)]]

    monkeypatch.setattr("lmnn_core.evaluation.auto.search.rounds", one_round)
    monkeypatch.setattr("lmnn_core.evaluation.auto.trials._MOST_REPEATS", 1)
    monkeypatch.setattr("lmnn_core.evaluation.auto.trials._FOLDS", 2)
    run = fit("sample:iris", preset="recommended", rule="knn", auto_seconds=600)
    assert "--auto --auto-seconds 600" in repeat(run).command


def test_a_fitted_model_is_saved_and_mistakes_are_named(tmp_path):
    model = fit_file("sample:iris", preset="paper")
    model.save(tmp_path / "iris.lmnn")
    assert load_model(tmp_path / "iris.lmnn").objective_ == model.objective_
    with pytest.raises(TypeError, match=r"no option 'k'.*n_neighbors"):
        fit_file("sample:iris", k=3)
    with pytest.raises(InputError, match="no role 'id'"):
        fit_file("sample:iris", roles={"x": "id"})


def test_the_script_repeats_a_permutation_test():
    model, names = fit_file("sample:iris", rule="knn", n_jobs=1), {}
    model.permutation_test(1)
    exec(reproduce(model._run).script, names)
    assert names["model"].verdict_ == model.verdict_
