from dataclasses import replace

import numpy as np
import pytest

from lmnn_core.api.models import fit_file, load_model
from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.data.loading import load_dataset
from lmnn_core.evaluation.auto import search
from lmnn_core.evaluation.auto.spectra import pretreatments_to_try, quiet_range, with_pretreatment
from lmnn_core.evaluation.compare.method_table import short_list
from lmnn_core.evaluation.compare.methods import predict_split
from lmnn_core.export.metric_files import metric_arrays
from lmnn_core.preprocessing.prepared_data import prepare
from lmnn_core.run.assessing import judged
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.options import keywords_to_repeat
from lmnn_core.run.presets import FitOptions
from lmnn_core.run.result import FitRequest
from lmnn_core.settings import FitSettings
from lmnn_core.utils.errors import Cancelled
from lmnn_core.utils.monitor import SILENT
from lmnn_core.validation.splits import Fold


@pytest.fixture(scope="module")
def powders():
    return load_dataset("sample:spectra")


@pytest.fixture(scope="module")
def run(powders):
    return fit(powders)


def fit(dataset, monitor=SILENT, **changes):
    settings = FitOptions(changes={"test_share": 0.5, **changes}).settings_for(dataset)
    return run_fit(FitRequest(dataset, settings), monitor)


def test_the_chosen_pretreatment_finds_what_scatter_hides_and_is_named(powders, run):
    untreated = fit(powders, pretreat="none")
    assert run.score.test_error < 0.1
    assert run.score.test_error < untreated.score.test_error
    assert not untreated.searched
    assert not run.settings.is_open
    assert not run.is_by_auto
    (text,) = (notice.text for notice in run.notices if notice.code == "chosen")
    assert run.settings.preparation.pretreatment_title in text
    assert f"ridge ({run.settings.solver.ridge:g})" in text


def test_test_rows_and_the_ridge_to_start_from_have_no_say_in_the_choice(powders, run):
    values = powders.values.copy()
    values[run.data.test] = np.random.default_rng(0).normal(size=values[run.data.test].shape)
    other = fit(replace(powders, values=values), ridge=7.0, auto_ridge=True)
    assert other.settings == run.settings
    assert other.metric.components == pytest.approx(run.metric.components)


def test_a_given_ridge_and_pretreatment_are_kept(powders):
    given = fit(powders, pretreat="SNV + d1", ridge=0.7)
    assert (given.settings.preparation.pretreat, given.settings.solver.ridge) == ("snv,d1", 0.7)
    assert not given.searched


def test_each_fold_of_the_verdict_chooses_for_itself(powders, monkeypatch):
    few, seen, choose = powders.only(np.arange(0, 120, 4)), [], search.with_pretreatment

    def watched(dataset, settings, monitor):
        seen.append((len(dataset.labels), settings.preparation.pretreat))
        return choose(dataset, settings, monitor)

    monkeypatch.setattr(search, "with_pretreatment", watched)
    folds = judged(fit(few, test_share=None, ridge=0.3)).cross_validation.settings
    assert seen == [(30, "auto"), *[(30 - 30 // len(folds), "auto")] * len(folds)]


def test_the_export_and_its_keywords_give_the_same_coordinates(powders, run):
    arrays, names = metric_arrays(run), {"np": np}
    exec("\n".join(arrays["first_steps_code"]), names)
    coordinates = names["first_steps"](powders.values, arrays) @ arrays["W"].T + arrays["b"]
    assert coordinates == pytest.approx(run.model.transform(powders.values), abs=1e-6)
    assert fit(powders, **keywords_to_repeat(powders, run.judged_settings)).settings == run.settings


def test_auto_averages_metrics_that_need_no_labels_and_is_saved_whole(powders, tmp_path):
    model = fit_file("sample:spectra", auto_seconds=600, test_share=0.6, range="1400:2400")
    model.save(tmp_path / "auto.lmnn")
    again = load_model(tmp_path / "auto.lmnn")
    assert [name for name, _ in again._run.named_parts] == ["linear", "plain", "half-whitened"]
    assert again._run.is_by_auto
    assert again._run.score.test_error < 0.1
    assert again.predict_proba(powders.values) == pytest.approx(model.predict_proba(powders.values))


def test_auto_finds_an_amount_that_is_linear_in_the_spectrum(powders):
    random, band = np.random.default_rng(0), np.exp(-np.square((powders.spectrum.axis - 1850) / 20))
    amounts = random.uniform(0, 0.2, 60)
    dataset = dataset_from_arrays(powders.values[::2] + amounts[:, None] * band, amounts, is_numeric=True)
    auto = fit(replace(dataset, spectrum=powders.spectrum), auto_seconds=600)
    assert auto.score.test_error < 0.1 * amounts.std()
    assert {name for name, _ in auto.named_parts} <= {"linear", "line", "plain", "half-whitened"}


def test_light_is_turned_into_absorbance_and_windows_fit_a_short_spectrum(powders):
    light = replace(powders.spectrum, intensity="transmittance")
    assert all(each.startswith("absorbance,") for each in pretreatments_to_try(light, 280))
    assert not any("absorbance" in each for each in pretreatments_to_try(powders.spectrum, 280, True))
    assert {each.partition(":")[2] for each in pretreatments_to_try(powders.spectrum, 20)} == {"", "5"}


def test_reflectance_that_is_often_negative_is_not_cut_off_by_a_logarithm(powders):
    light = replace(
        powders.only(np.arange(0, 120, 6)), spectrum=replace(powders.spectrum, intensity="reflectance")
    )
    settings = FitSettings().changed(pretreat="auto", range="1600:1800", n_jobs=1)
    for values, is_light in ((light.values, True), (np.gradient(light.values, axis=1), False)):
        chosen = with_pretreatment(replace(light, values=values), settings, SILENT).preparation
        assert ("absorbance" in chosen.pretreatments) == is_light


def test_gaps_beyond_the_range_cost_no_row_and_are_not_told(powders):
    values = powders.values.copy()
    values[:100, 0] = values[0, 110] = np.nan
    settings = FitSettings().changed(range="1600:1800", missing="drop", test_share=0)
    data = prepare(replace(powders, values=values), settings)
    assert data.train.tolist() == [*range(1, 120)]
    assert "Left out for missing cells: 1 row." in [each.text for each in data.notices]


def test_a_noisy_end_is_cut_off_unless_a_range_is_given(powders):
    values = powders.values.copy()
    values[:, -40:] += np.random.default_rng(0).normal(0, 0.5, (120, 40))
    noisy = replace(powders, values=values)
    run = fit(noisy, ridge=0.3)
    low, high = run.settings.preparation.limits
    assert low == 1100
    assert 2250 < high < 2300
    assert run.score.test_error < 0.1
    assert run.refit_settings.preparation.range is None
    assert fit(noisy, ridge=0.3, range="1100:2495").score.test_error > 0.2
    assert quiet_range(powders.values, powders.spectrum.axis) is None


def test_stop_ends_the_choice(powders):
    with pytest.raises(Cancelled):
        fit(powders, replace(SILENT, should_stop=lambda: True))


def test_pls_is_compared_by_default_with_a_pretreatment_of_its_own(powders, run):
    assert "pls" in short_list(powders, "mix")
    assert "pls" not in short_list(load_dataset("sample:wine"), "mix")
    fold = Fold(run.data.train, run.data.test)
    found = predict_split("pls", run.searched, 600, powders, fold, SILENT).predictions
    assert np.mean(found != powders.labels[run.data.test]) < 0.1
