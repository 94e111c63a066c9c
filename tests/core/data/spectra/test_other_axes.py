"""New spectra, on the training rows' axis or another."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from data_tables import joined, notice
from lmnn_core.data.loading import load_dataset
from lmnn_core.data.new_rows import read_new_rows
from lmnn_core.data.parsing.interpolation import interpolated
from lmnn_core.settings import PreparationSettings
from lmnn_core.utils.errors import InputError
from spectra_files import AXIS, as_jcamp, as_text, fill_folder, spectrum

WRITERS = {
    "text": lambda x, y: as_text(x, y),
    "jcamp": as_jcamp,
    "row": lambda x, y: joined([["id", *(f"wn{each}" for each in x)], ["a", *y]]),
    "columns": lambda x, y: joined([["cm-1", "a", "b"], *zip(x, y, y, strict=True)]),
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    fill_folder(folder := tmp_path_factory.mktemp("spectra"))
    return load_dataset(folder)


@pytest.fixture(params=WRITERS)
def new(request, write, trained):
    def new(axis, **keywords):
        return read_new_rows(write(WRITERS[request.param](axis, spectrum(axis=axis))), trained, **keywords)

    return new


def test_the_same_axis_in_either_direction_is_taken_as_it_is(new):
    rows = new(AXIS[::-1])
    np.testing.assert_allclose(rows.values[0], spectrum(), atol=1e-8)
    assert "interpolated" not in [each.code for each in rows.notices]


@pytest.mark.parametrize(
    ("axis", "is_coarse"),
    [(np.arange(900, 1900, 3.0), False), (AXIS - 3, False), (np.arange(992, 1820, 16.0), True)],
)
def test_another_axis_is_interpolated_with_a_notice(new, axis, is_coarse):
    rows = new(axis)
    np.testing.assert_allclose(rows.values[0], spectrum(), atol=0.03 if is_coarse else 0.006)
    assert ("coarser" in notice(rows, "interpolated").text) == is_coarse


@pytest.mark.parametrize(
    ("axis", "where"),
    [
        (AXIS[10:], "1728 to 1800"),
        (np.arange(1100, 1900, 3.0), "1008 to 1088"),
    ],
)
def test_what_does_not_cover_the_axis_is_refused(new, axis, where):
    with pytest.raises(InputError, match=f"must cover that range .* at {where}"):
        new(axis)


@pytest.mark.parametrize("axis", [np.delete(AXIS, slice(40, 50)), np.arange(900, 1900, 45.0)])
def test_neither_a_hole_nor_far_coarser_steps_are_bridged(trained, write, axis):
    with pytest.raises(InputError, match="about as finely"):
        read_new_rows(write(as_text(axis, spectrum(axis=axis))), trained)


def test_only_the_range_that_is_fitted_must_be_covered(new):
    rows = new(np.arange(1100, 1700, 3.0), fitted=PreparationSettings(range="1200:1600"))
    is_kept = (AXIS >= 1200) & (AXIS <= 1600)
    np.testing.assert_allclose(rows.values[0, is_kept], spectrum()[is_kept], atol=0.002)
    assert "missing_cells" not in [each.code for each in rows.notices]


@pytest.mark.parametrize(("head", "cause"), [("nm,A", "in nm, but"), ("cm-1,T", "in transmittance, but")])
def test_another_unit_is_refused(trained, write, head, cause):
    with pytest.raises(InputError, match=cause):
        read_new_rows(write(as_text(AXIS, spectrum(), head + "\n")), trained)


def test_an_unnamed_unit_is_doubted_by_its_size(trained, write):
    rows = read_new_rows(write(as_text(AXIS, 100 * spectrum(), "")), trained)
    assert "another unit" in notice(rows, "unit").text


def test_a_folder_gives_back_its_files_and_classes_but_not_its_points(trained, tmp_path):
    values = fill_folder(tmp_path, count=2)
    rows = read_new_rows(tmp_path, trained)
    np.testing.assert_array_equal(rows.values, values)
    assert (list(rows.cells), rows.notices) == (["file", "class"], ())


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.floats(0.5, 30), st.floats(0, 50), st.booleans())
def test_interpolation_agrees_with_numpy(step, margin, is_falling):
    x = np.arange(AXIS.min() - margin, AXIS.max() + margin + step, step)
    y, order = np.sin(x / 40), slice(None, None, -1 if is_falling else 1)
    np.testing.assert_allclose(interpolated(AXIS, x[order], y[order]), np.interp(AXIS, x, y), atol=3e-3)
