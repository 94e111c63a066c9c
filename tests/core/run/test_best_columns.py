"""Fits on the best columns, whose choice must never see the rows that judge it."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from lmnn_core import fit_file
from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.data.loading import load_dataset
from lmnn_core.evaluation.assessment.subsets import try_subsets
from lmnn_core.export.as_code import reproduce
from lmnn_core.preprocessing.columns import fitted_columns
from lmnn_core.run.assessing import fit_and_judge
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.presets import recommended
from lmnn_core.run.result import FitRequest
from lmnn_core.run.verdict import Grade, verdict_of
from lmnn_core.settings import FitSettings
from lmnn_core.utils.errors import InputError


def best(dataset, count, **changes):
    return FitRequest(dataset, recommended(dataset).changed(best_columns=count, rule="knn", **changes))


def names(run):
    return tuple(fitted_columns(run.data.dataset, run.settings.preparation))


def test_the_luckiest_columns_of_noise_are_no_better_than_guessing():
    values, labels = np.random.default_rng(0).normal(size=(60, 300)), np.arange(60) % 2
    run = fit_and_judge(best(dataset_from_arrays(values, labels), 12))
    alone = dataset_from_arrays(values[:, run.settings.preparation.chosen_features], labels)
    flattered = fit_and_judge(best(alone, None))
    assert flattered.score.test_error < 0.4 < run.score.test_error
    assert verdict_of(run).grade is Grade.POOR


def test_the_verdict_and_the_columns_are_those_of_the_curve():
    request = best(load_dataset("sample:iris"), 2)
    run, (_, subset, *_) = fit_and_judge(request), try_subsets(request.dataset, request.settings)
    assert (names(run), run.score.test_error) == (subset.columns, pytest.approx(subset.error))
    assert reproduce(run, for_windows=False).command == "lmnn fit sample:iris --best-columns 2 --rule knn"


def test_test_rows_have_no_say_and_an_earlier_choice_is_made_again():
    request = best(load_dataset("sample:wine"), 3, test_share=0.3)
    run = run_fit(request)
    values = request.dataset.values.copy()
    values[run.data.test] = request.dataset.labels[run.data.test, None] * np.eye(13)[7] * 1000
    again = run_fit(FitRequest(replace(request.dataset, values=values), run.settings.on_features((6, 7, 8))))
    assert names(again) == names(run)
    assert run.refit_settings == request.settings
    assert run.settings.changed(best_columns=None).preparation.chosen_features is None


def test_new_rows_need_only_those_columns_and_the_others_are_never_a_reason():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(80, 4)), columns=[*"abcd"])
    table["hue"], table["y"] = random.choice(["red", "blue"], 80), np.where(table["c"] > 0, "high", "low")
    model = pickle.loads(pickle.dumps(fit_file(table, label="y", best_columns=1, test_share=0.3)))
    new = pd.DataFrame({"c": [-1.0, 1.0]})
    assert model.predict(new).tolist() == ["low", "high"]
    wild = new.assign(a=1e6, b=np.nan, d=0.0, hue="red")
    np.testing.assert_array_equal(model.novelty(wild), model.novelty(new))
    assert (model.explain(wild)[[*"abd", "hue"]] == 0).all(axis=None)
    with pytest.raises(InputError, match="lacks the column"):
        model.predict(wild.drop(columns="c"))


def test_more_than_there_are_keeps_all():
    assert len(names(run_fit(best(load_dataset("sample:iris"), 9, test_share=0.3)))) == 4


def test_of_spectra_it_keeps_bands_and_narrows_the_filter_to_them():
    dataset = load_dataset("sample:spectra")
    run = run_fit(best(dataset, 1, test_share=0.3, pretreat="d1:25", range="1500:1900", ridge=0.3))
    (band,) = (each for each in dataset.spectrum.bands() if (each.name,) == names(run))
    assert set(run.data.preparation.input_columns) <= set(band.columns)
    assert run.data.preparation.pretreatments[0].window <= len(band.columns) < 25


def test_a_matrix_from_a_file_is_refused():
    with pytest.raises(InputError, match="needs all of its columns"):
        FitSettings().changed(metric="M.csv", best_columns=2)
