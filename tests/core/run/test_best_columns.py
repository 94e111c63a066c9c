"""Fits on the best columns, whose choice must never see the rows that judge it."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.signal import savgol_filter

from lmnn_core import fit_file, load_model
from lmnn_core.analysis.metric_view import view_metric
from lmnn_core.analysis.spectra_view import view_spectra
from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.data.loading import load_dataset
from lmnn_core.evaluation.assessment.subsets import try_subsets
from lmnn_core.evaluation.auto.search import tune
from lmnn_core.export.as_code import reproduce
from lmnn_core.export.report.plots import mean_spectra
from lmnn_core.model.training import calibration_folds, fit_pipeline
from lmnn_core.preprocessing.columns import features_by_column, fitted_columns
from lmnn_core.preprocessing.prepared_data import prepare_all
from lmnn_core.run.assessing import fit_and_judge
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.presets import recommended
from lmnn_core.run.result import FitRequest
from lmnn_core.settings import FitSettings
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import SILENT
from lmnn_core.validation.splits import folds_of


def best(dataset, count, **changes):
    return FitRequest(dataset, recommended(dataset).changed(best_columns=count, rule="knn", **changes))


def names(run):
    return tuple(fitted_columns(run.data.dataset, run.settings.preparation))


def noise(columns, seed=0):
    return dataset_from_arrays(np.random.default_rng(seed).normal(size=(60, columns)), np.arange(60) % 2)


def with_classes_given_away(dataset, rows):
    values = dataset.values.copy()
    values[rows] += 5 * dataset.labels[rows, None] * (np.arange(values.shape[1]) % 3 == 0)
    return replace(dataset, values=values)


def test_a_fold_of_the_verdict_chooses_without_its_own_rows():
    request = best(noise(12), 5)
    other = with_classes_given_away(
        request.dataset, folds_of(request.dataset, request.settings)[0].validation
    )
    runs = fit_and_judge(request), fit_and_judge(replace(request, dataset=other))
    ours, theirs = (
        [each.preparation.chosen_features for each in run.cross_validation.settings] for run in runs
    )
    assert ours[0] == theirs[0]
    assert ours[1:] != theirs[1:]


def test_so_does_a_fold_of_the_calibration():
    request = best(noise(12), 5)
    other = with_classes_given_away(
        request.dataset, calibration_folds(request.dataset.target, 0)[0].validation
    )
    ours, theirs = (
        tune(each, request.settings).settings.preparation.fold_features for each in (request.dataset, other)
    )
    assert ours[0] == theirs[0]
    assert ours[1:] != theirs[1:]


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


def two_peaks():
    """Four classes by two distant peaks, on baselines that slope differently in each row."""
    random, axis, kinds = np.random.default_rng(0), np.arange(1000, 1600, 2), np.arange(60) % 4
    peaks = np.exp(-(((axis - np.array([[1110], [1490], [1300]])) / 14) ** 2))
    values = np.c_[0.3 * (kinds % 2), 0.3 * (kinds // 2), np.ones(60)] @ peaks + 1
    values += random.normal(size=(60, 2)) @ [np.full(300, 0.2), (axis - 1300) / 2000]
    table = pd.DataFrame(values + 0.003 * random.normal(size=values.shape), columns=map(str, axis))
    return table.assign(y=np.array([*"pqrs"])[kinds])


def test_a_derivative_never_crosses_from_one_band_to_a_distant_one(tmp_path):
    table = two_peaks()
    model = fit_file(table, label="y", best_columns=2, pretreat="d1", ridge=0.3, test_share=0.3, rule="knn")
    model.save(tmp_path / "run.lmnn")
    run = load_model(tmp_path / "run.lmnn")._run
    preparation = run.data.preparation
    bands = table[list(preparation.input_names)].to_numpy()
    expected = np.hstack([savgol_filter(band, 9, 2, deriv=1) for band in np.hsplit(bands, 2)])
    np.testing.assert_allclose(preparation.pretreated(run.data.dataset.values), expected)
    by_recipe = {"np": np, "x": bands, "a": vars(preparation.pretreatments[0])}
    exec(preparation.pretreatments[0].numpy_recipe, by_recipe)
    np.testing.assert_allclose(by_recipe["x"], expected)
    assert run.score.test_error < 0.1


def test_a_fit_that_keeps_no_band_of_the_spectrum_can_be_shown():
    table = two_peaks()
    table["y"] = np.where(is_hot := np.arange(60) < 30, "hot", "cold")  # which the spectra don't show
    table.insert(0, "heat", is_hot + np.random.default_rng(1).normal(0, 0.3, 60))
    options = {"roles": {"heat": "numeric"}, "pretreat": "snv", "ridge": 0.3, "test_share": 0.3}
    run = fit_file(table, label="y", best_columns=1, **options)._run
    assert view_metric(run.data, run.metric.components, per_deviation=False).names == ("heat",)
    assert view_spectra(run.data, True).rows.shape == (60, 300)
    assert [chart.title for chart in mean_spectra(run)] == ["Mean spectra"]


def test_a_matrix_from_a_file_is_refused():
    with pytest.raises(InputError, match="needs all of its columns"):
        FitSettings().changed(metric="M.csv", best_columns=2)


def test_probabilities_on_the_luckiest_columns_of_noise_are_modest():
    dataset, new = noise(1000), noise(1000, seed=1).values

    def luckiest(rows):
        differences = (2 * dataset.labels[rows] - 1) @ dataset.values[rows]
        return tuple(np.sort(np.argsort(-abs(differences))[:10]).tolist())

    def confidence(*by_fold):
        settings = (
            recommended(dataset).changed(best_columns=10).on_features(luckiest(np.arange(60)), *by_fold)
        )
        model, _ = fit_pipeline(prepare_all(dataset, settings, SILENT), settings)
        return model.predict_proba(new).max(axis=1).mean()

    honest = confidence(*(luckiest(fold.train) for fold in calibration_folds(dataset.target, 0)))
    assert honest < 0.7 < confidence()


@pytest.mark.parametrize(
    ("source", "changes"), [("diabetes", {}), ("spectra", {"pretreat": "snv", "ridge": 1})]
)
def test_each_part_of_an_ensemble_takes_its_folds_columns(source, changes):
    dataset = load_dataset(f"sample:{source}")
    dataset = dataset.only(np.random.default_rng(0).permutation(len(dataset.labels))[:50])
    settings = recommended(dataset).changed(best_columns=5, rule="ensemble", **changes)
    columns = list(features_by_column(dataset).values())
    chosen, *by_fold = (tuple(np.concatenate(columns[:count]).tolist()) for count in (5, 1, 2, 3, 4, 6))
    settings = settings.on_features(chosen, *by_fold)
    model, learned = fit_pipeline(prepare_all(dataset, settings, SILENT), settings)
    assert learned.folds.finished[0][1].kept.train[0].shape[1] <= len(by_fold[0])
    assert np.isfinite(model.predict_proba(dataset.values)).all()
