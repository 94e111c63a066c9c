import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lmnn_core.choices import PRETREATMENTS
from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.data.spectrum import Spectrum
from lmnn_core.preprocessing.preparation import fit_preparation
from lmnn_core.preprocessing.prepared_data import prepare
from lmnn_core.settings import FitSettings, PreparationSettings
from lmnn_core.utils.errors import InputError

every_step = pytest.mark.parametrize("step", PRETREATMENTS)


def spectra(values, beside=0):
    """The first `beside` columns are no part of the spectrum, whose axis is 100, 110, …"""
    values = np.array(values, float)
    dataset, columns = (
        dataset_from_arrays(values, np.arange(len(values)) % 2),
        np.arange(beside, values.shape[1]),
    )
    return replace(dataset, spectrum=Spectrum(columns, 100.0 + 10 * (columns - beside), "nm"))


def noisy(rows=8, points=31, seed=0):
    return np.random.default_rng(seed).uniform(0.1, 1, (rows, points))


def fitted(dataset, pretreat, rows=None, **more):
    rows = np.arange(len(dataset.labels)) if rows is None else rows
    return fit_preparation(dataset, rows, PreparationSettings(pretreat=pretreat, **more))


def treated(values, pretreat):
    dataset = spectra(values)
    return fitted(dataset, pretreat).pretreated(dataset.values)


@pytest.mark.parametrize("full", [1, 100])
def test_absorbance_is_the_logarithm_of_a_fraction_or_a_percentage(full):
    light = full * np.array([[1, 0.1, 0.01, 0.5, 0], [1, 1, 1, 1, -0.01]])
    assert treated(light, "absorbance") == pytest.approx(
        np.array([[0, 1, 2, 0.30103, 4], [0, 0, 0, 0, 4]]), abs=1e-6
    )


def test_snv_by_hand():
    by_hand = np.array([-2, -1, 0, 1, 2]) / 2**0.5
    assert treated([[1, 2, 3, 4, 5], [9, 7, 5, 3, 1]], "snv") == pytest.approx(np.array([by_hand, -by_hand]))


def test_msc_undoes_the_line_fitted_to_the_mean_of_the_training_rows():
    dataset = spectra(noisy())
    reference = dataset.values[:5].mean(axis=0)
    found = fitted(dataset, "msc", np.arange(5)).pretreated(dataset.values)
    for row, corrected in zip(dataset.values, found, strict=True):
        slope, offset = np.polyfit(reference, row, 1)
        assert corrected == pytest.approx((row - offset) / slope)


def test_detrending_takes_away_the_least_squares_parabola():
    values, places = noisy(), np.arange(31)
    expected = [row - np.polyval(np.polyfit(places, row, 2), places) for row in values]
    assert treated(values, "detrend") == pytest.approx(np.array(expected))


@pytest.mark.parametrize(
    ("step", "weights", "norm"),
    [
        ("smooth:5", [-3, 12, 17, 12, -3], 35),
        ("d1:5", [-2, -1, 0, 1, 2], 10),
        ("d2:5", [2, -1, -2, -1, 2], 7),
    ],
)
def test_the_filters_have_savitzky_and_golays_weights(step, weights, norm):
    values = noisy()
    expected = [np.correlate(row, weights) / norm for row in values]
    assert treated(values, step)[:, 2:-2] == pytest.approx(np.array(expected))


@given(st.floats(-100, 100), st.floats(0.01, 100), st.sampled_from(["snv", "msc", "snv,d1", "d2,snv"]))
def test_an_offset_and_a_factor_leave_no_trace(offset, factor, steps):
    dataset = spectra(noisy())
    preparation = fitted(dataset, steps, scale="standard")
    changed = preparation.transform(offset + factor * dataset.values)
    assert changed == pytest.approx(preparation.transform(dataset.values), abs=1e-7)


@every_step
def test_flat_and_dark_spectra_and_gaps_give_numbers(step):
    values = noisy()
    values[0], values[1], values[2], values[3, [0, 7, 8]], values[4, 5] = 0.3, 0, np.nan, np.nan, 0
    dataset = spectra(values)
    for steps in (step, "absorbance,snv,d1"):
        assert np.isfinite(fitted(dataset, steps, scale="standard").transform(values)).all()
    assert np.isfinite(treated(np.full((4, 9), 0.3), step)).all()


def test_a_gap_is_bridged_from_its_own_spectrum():
    values = np.array([np.arange(9.0), np.full(9, 50.0), np.full(9, 60.0)])
    values[0, 3:5] = np.nan
    assert treated(values, "d1:5")[0] == pytest.approx(np.ones(9))


@every_step
def test_other_columns_and_other_rows_have_no_say(step):
    values = noisy()
    preparation = fitted(spectra(values, beside=2), step, np.arange(5))
    others = values.copy()
    others[5:], others[:, :2] = 70 * noisy(3, seed=1), 5
    found = fitted(spectra(others, beside=2), step, np.arange(5)).pretreated(values)
    assert np.array_equal(found, preparation.pretreated(values))
    assert np.array_equal(found[:, :2], values[:, :2])


@every_step
def test_the_exported_line_of_numpy_and_a_pickle_do_the_same(step):
    values = noisy()
    values[0] = 0.3
    preparation = fitted(spectra(values, beside=2), step)
    (only,), expected = preparation.pretreatments, preparation.pretreated(values)
    names = {"np": np, "x": values.copy(), "a": vars(only)}
    exec(only.numpy_recipe, names)
    assert names["x"] == pytest.approx(expected, abs=1e-12)
    assert np.array_equal(pickle.loads(pickle.dumps(preparation)).pretreated(values), expected)


@pytest.mark.parametrize("span", ["150:250", "250:150", "150-250", "150 to 250", (150, 250)])
def test_points_outside_the_range_are_not_fitted(span):
    values = noisy()
    preparation = fitted(spectra(values, beside=1), "snv", range=span)
    assert preparation.input_columns.tolist() == [0, *range(6, 17)]
    assert preparation.pretreated(values)[:, 1:] == pytest.approx(treated(values[:, 6:17], "snv"))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"pretreat": "snv,snv"}, "at most once"),
        ({"pretreat": "emsc"}, "steps from absorbance"),
        ({"pretreat": "d1:4"}, "odd number"),
        ({"pretreat": "snv:5"}, "take a window"),
        ({"pretreat": "d1:33"}, "spectrum has 31"),
        ({"range": "low"}, "two places"),
        ({"range": "900:1000"}, "The axis is 100–400 nm"),
    ],
)
def test_what_cannot_be_done_is_refused_with_its_cause(changes, cause):
    with pytest.raises(InputError, match=cause):
        prepare(spectra(noisy(20)), FitSettings().changed(**changes))


def test_a_table_without_a_spectrum_is_not_pretreated():
    with pytest.raises(InputError, match="not read as spectra"):
        prepare(replace(spectra(noisy(20)), spectrum=None), FitSettings().changed(pretreat="snv"))
