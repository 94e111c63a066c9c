"""Which columns of a table are a spectrum, and that no other guess harms them."""

import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from data_tables import classes_of, joined, names_of, notice
from lmnn_core.cli import main
from lmnn_core.data.dataset import ReadOptions
from lmnn_core.data.inference.spectra import find_spectrum
from lmnn_core.data.loading import load_dataset, read_source
from spectra_files import AXIS, BANDS, spectrum

KINDS = list(BANDS) * 10
VALUES = np.array([spectrum(kind, seed) for seed, kind in enumerate(KINDS)])
NAMES = [f"{x:g}" for x in AXIS]
OUTSIDE = Path(__file__).parents[5] / "shared" / "data"
RANDOM = np.random.default_rng(0)


def table(names=NAMES, values=VALUES, label="class", answers=KINDS):
    return joined([[label, *names], *([answer, *row] for answer, row in zip(answers, values, strict=True))])


@pytest.mark.parametrize(
    ("form", "unit"),
    [("{:g}", ""), ("wl{:g}", ""), ("X{:.1f}", ""), ("{:g} nm", "nm"), ("{:g} cm-1", "cm⁻¹")],
)
def test_names_give_the_axis_and_other_columns_stand_beside_it(read, form, unit):
    values = np.column_stack([RANDOM.normal(size=30), VALUES, RANDOM.normal(size=30)])
    found = read(table(["mass", *map(form.format, AXIS), "pH7"], values)).dataset.spectrum
    assert (found.axis.tolist(), found.columns.tolist(), found.unit) == ([*AXIS], [*range(1, 101)], unit)


def test_columns_that_are_only_numbered(read):
    dataset = read(table().partition("\n")[2]).dataset
    assert dataset.spectrum.columns.tolist() == [*range(100)]


@pytest.mark.parametrize(
    ("form", "values"),
    [
        ("x{}", RANDOM.normal(size=(60, 100))),
        ("x{}", np.sort(RANDOM.lognormal(size=100)) * RANDOM.lognormal(0, 0.3, (60, 100))),  # sorted genes
        ("x{}", RANDOM.normal(size=(60, 1)) + RANDOM.normal(0, 0.3, (60, 100))),  # a questionnaire
        ("day{}", VALUES),
        (
            "x{}",
            np.einsum("ni,nj->nij", *RANDOM.normal(size=(2, 60, 20)).cumsum(2)).reshape(60, -1),
        ),  # pictures
    ],
)
def test_other_numbered_columns_are_no_spectrum(form, values):
    assert find_spectrum([form.format(place + 1) for place in range(values.shape[1])], values) is None


def test_one_click_says_otherwise_and_another_takes_it_back(read):
    plain = read(table(), **notice(read(table()).dataset, "spectrum").remedy.changes).dataset
    assert plain.spectrum is None
    assert read(table(), **notice(plain, "no_spectrum").remedy.changes).dataset.spectrum


def test_the_json_says_what_was_found(write):
    def found(*options):
        return json.loads(CliRunner().invoke(main, ["inspect", write(table()), "--json", *options]).stdout)

    assert found()["spectrum"] == {"first": 1800, "last": 1008, "points": 100}
    assert found("--no-spectrum")["spectrum"] is None


def test_the_sample_is_a_spectrum():
    dataset = load_dataset("sample:spectra")
    assert len(dataset.spectrum.axis) == len(dataset.features)
    assert find_spectrum(names_of(dataset), dataset.values) is not None


def test_a_calibration_series_keeps_every_point_and_predicts_its_one_other_column(read):
    amounts = np.arange(1, 31) / 4
    counts = (
        (1000 * amounts[:, None] * spectrum()).round().astype(int)
    )  # each column could be an id or a leak
    counts[:, -3:] = 0
    reading = read(table(values=counts, label="sugar", answers=amounts))
    np.testing.assert_array_equal(reading.dataset.values, counts)
    assert (reading.dataset.label_name, reading.needs_review) == ("sugar", False)
    assert {each.code for each in reading.dataset.notices} == {"class_guessed", "task_guessed", "spectrum"}


def test_counts_that_hit_a_code_by_chance_stay_and_a_true_code_is_a_gap(read):
    counts = (1000 * VALUES).round()
    counts[0, 0], counts[1, 40] = 999, -999
    values = read(table(values=counts)).dataset.values
    assert np.argwhere(np.isnan(values)).tolist() == [[1, 40]]


@pytest.mark.parametrize(
    ("corner", "unit"), [("Wavelength (nm)", "nm"), ("cm-1", "cm⁻¹"), ("x", ""), ("", "")]
)
def test_the_axis_may_be_the_first_column(read, corner, unit):
    header = [corner, *(f"{kind}_{place // 3}" for place, kind in enumerate(KINDS))]
    dataset = read(joined([header, *np.column_stack([AXIS, VALUES.T])])).dataset
    np.testing.assert_array_equal(dataset.values, VALUES)
    assert (classes_of(dataset), dataset.spectrum.unit) == (KINDS, unit)


def test_smooth_signals_with_a_class_for_each_moment_stay_rows(read):
    rows = ([*row, "ab"[place // 50]] for place, row in enumerate(np.column_stack([AXIS, VALUES[:6].T])))
    assert read(joined([["depth", *"uvwxyz", "state"], *rows])).dataset.values.shape == (100, 7)


@pytest.mark.parametrize(
    "path",
    [path for folder in ("spectra/tables", "wide") for path in sorted(OUTSIDE.glob(f"{folder}/*"))],
    ids=lambda path: path.name,
)
def test_outside_tables(path):
    is_spectra = path.parent.name == "tables"
    dataset = read_source(path, ReadOptions()).dataset
    assert len(dataset.spectrum.axis) == len(dataset.features) if is_spectra else dataset.spectrum is None
