"""What the commands and `fit_file` say beside their result."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lmnn_core import fit_file
from lmnn_core.run.options import remedy_words
from lmnn_core.utils.errors import Cancelled, InputError
from lmnn_core.utils.notices import Remedy
from lmnn_core.utils.wording import percent

PAPER = "--preset", "paper"


@pytest.fixture
def leaky(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(90, 2)), columns=["a", "b"])
    table["ward"], table["class"] = ["north", "south"] * 45, ["ill", "well"] * 45
    table.loc[3, "a"] = np.nan
    table.to_csv(tmp_path / "leaky.csv", index=False)
    return tmp_path / "leaky.csv"


def test_a_notice_gives_the_options_that_mend_it(lmnn):
    (words,) = re.findall(r"\[Standardise: (.*)\]", lmnn("fit", "sample:wine", *PAPER).stderr)
    mended = json.loads(lmnn("fit", "sample:wine", *PAPER, *shlex.split(words), "--json").stdout)
    assert mended["settings"]["preparation"]["scale"] == "standard"
    assert "scales" not in mended["notice_codes"]


@pytest.mark.parametrize(
    ("changes", "words"),
    [({"ridge": 3.0, "equal_ridge": True}, ["--ridge", "3.0", "--equal-ridge"]), ({"max_time": None}, [])],
)
def test_the_options_of_a_remedy(changes, words):
    assert remedy_words(Remedy("Mend it", "fit", changes)) == words


def test_the_rival_in_the_verdict_has_the_runs_preparation_and_rule_and_is_among_the_errors(lmnn, fit):
    run = fit("sample:wine")
    X, y, train, test = run.data.features, run.data.dataset.labels, run.data.train, run.data.test
    vote = make_pipeline(StandardScaler(), KNeighborsClassifier(3)).fit(X[train], y[train])
    found = json.loads(lmnn("fit", "sample:wine", *PAPER, "--scale", "standard", "--json").stdout)
    assert found["euclidean_error"] == pytest.approx(1 - vote.score(X[test], y[test]))
    assert found["euclidean_error"] == pytest.approx(found["errors"]["euclidean"])

    printed = lmnn("fit", "sample:wine", *PAPER, "--rule", "soft").stdout
    told, listed = re.search(
        r"distance gets ([\d.]+)%.*Euclidean, soft vote ([\d.]+)%", printed, re.DOTALL
    ).groups()
    assert float(told) == pytest.approx(float(listed), abs=0.06)
    assert float(told) > 15  # the raw features' units mislead it


@pytest.mark.parametrize(
    ("command", "work"),
    [
        ("fit", "run.assessing.run_fit"),
        ("assess", "evaluation.assessment.cross_fitting.assess"),
        ("compare", "evaluation.compare.comparison.run_comparison"),
    ],
)
def test_the_reading_is_told_before_the_long_work(lmnn, leaky, monkeypatch, command, work):
    def stopped(*arguments):
        raise Cancelled

    monkeypatch.setattr(f"lmnn_core.{work}", stopped)
    told = lmnn(command, leaky, status=1).stderr
    assert "'class' is taken as the class" in told
    assert "restating the class: 'ward'" in told


@pytest.mark.parametrize("words", ["fit", "assess", "compare --methods lda --splits 2"])
def test_each_notice_is_told_once_and_gaps_are_among_them(lmnn, leaky, words):
    told = lmnn(*words.split(), leaky, *PAPER, "--jobs", 1).stderr
    assert (told.count("restating the class: 'ward'"), told.count("1 cell is missing")) == (1, 1)


def test_a_budget_without_auto_is_not_passed_over_in_silence(lmnn):
    assert "does nothing without --auto" in lmnn("fit", "sample:iris", *PAPER, "--auto-seconds", 5).stderr
    assert "--auto" not in lmnn("fit", "sample:iris", *PAPER).stderr


def test_a_script_learns_of_a_leak_and_can_read_the_verdict(lmnn, leaky):
    with pytest.warns(UserWarning, match="restating the class: 'ward'"):
        model = fit_file(leaky)
    printed = json.loads(lmnn("fit", leaky, "--json").stdout)
    assert (model.verdict_, model.notices_) == (printed["verdict"], printed["notices"])


def test_fit_file_takes_the_words_that_the_command_takes(leaky):
    assert fit_file(leaky, separator="comma", roles={"ward": "ignored"}).classes_.tolist() == ["ill", "well"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"decimal": "comma"}, "decimal must be"),
        ({"roles": ["a"]}, "roles must be"),
        ({"sheet": 0}, "no sheet '0'"),
    ],
)
def test_fit_file_names_the_option_that_is_wrong(tmp_path, options, message):
    pd.DataFrame({"a": [1, 2]}).to_excel(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match=message):
        fit_file(tmp_path / "book.xlsx", **options)


def test_fit_file_says_what_takes_arrays():
    with pytest.raises(TypeError, match="LMNNClassifierCV"):
        fit_file([[1, 2]])


def test_a_tiny_share_is_written_without_an_exponent_or_a_minus():
    assert list(map(percent, (2e-7, 0.0004, -0.0001, -0.002))) == ["under 0.001%", "0.04%", "0.0%", "-0.2%"]
