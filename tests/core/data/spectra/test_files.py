"""One file of a spectrum, in each format."""

import gzip
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from data_tables import classes_of
from lmnn_core.data.new_rows import read_new_rows
from lmnn_core.data.readers.spectra.files import read_scans
from lmnn_core.data.readers.spectra.text import scans_in_text
from lmnn_core.utils.errors import InputError
from spectra_files import AXIS, as_jcamp, as_opus, as_spc, as_text, jcamp_block, spectrum

Y = spectrum()
OUTSIDE = Path(__file__).parents[5] / "shared" / "data" / "spectra" / "instruments"


@pytest.fixture
def scans(write):
    return lambda content, name="a.csv": read_scans(name, Path(write(content, name)))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", as_text(AXIS, Y)),
        ("a.csv", as_text(AXIS, Y, "Wavenumber [1/cm];Absorbance\r\n", "{};{};\r\n").replace(".", ",")),
        ("a.csv", as_text(AXIS, Y, '"cm-1","Abs"\n', '"{}","{}"\n').replace(".", ",")),
        ("a.txt", as_text(AXIS, Y, "cm-1 Absorbance\n", "  {}   {}\n").replace(".", ",")),
        (
            "a.txt",
            as_text(AXIS, Y, "Laser 785 nm\n2024-01-05 10:30\n100\ncm-1\tA\n", "{}\t{}\n").encode("utf-16"),
        ),
        (
            "a.txt",
            as_text(AXIS, Y, "XUNITS,1/CM\nYUNITS,ABSORBANCE\nXYDATA\n", "{:e}, {:.9e}\n", "\n4 scans,\n"),
        ),
        (
            "a.csv",
            ",cm-1,A\n" + "".join(f"{i},{x},{y}\n" for i, (x, y) in enumerate(zip(AXIS, Y, strict=True))),
        ),
        ("a.csv", as_text(AXIS, Y, "A,cm-1\n", "{1}%,{0}\n")),
        ("a.csv", as_text(AXIS, Y).replace("1800.0,", "\uff11800.0,")),
        ("a.csv.gz", gzip.compress(as_text(AXIS, Y).encode())),
        ("a.jdx", as_jcamp(AXIS, Y)),
        ("a.txt", as_jcamp(AXIS, Y, intensity="A").replace("\n", "\r")),
        ("a.SPC", as_spc(AXIS, Y)),
        ("a.spc", as_spc(AXIS, Y, exponent=3)),
        ("a.17", as_opus(AXIS, Y)),
    ],
    ids=lambda value: value if len(value) < 9 else "",
)
def test_every_format_gives_the_same_spectrum(scans, capsys, name, content):
    [scan] = scans(content, name)
    np.testing.assert_allclose([scan.x, scan.y], [AXIS, Y], atol=1e-6)
    assert (scan.unit, scan.intensity) == ("cm⁻¹", "absorbance")
    assert capsys.readouterr() == ("", "")


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.floats(-1e6, 1e6), min_size=12, max_size=30),
    st.floats(-500, 5000),
    st.sampled_from([-3.857, 0.5, 2]),
    st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", " ,", "|."]),
    st.sampled_from(["{!r}", "{:.3f}", "{:.6E}"]),
)
def test_text_is_read_as_it_was_written(y, first, step, marks, form):
    x = first + step * np.arange(len(y))
    text = as_text(x, y, "A title\n", f"{form}{marks[0]}{form}\n").replace(".", marks[1])
    [scan] = scans_in_text("a", text, None)
    np.testing.assert_allclose([scan.x, scan.y], [x, y], rtol=1e-6, atol=1e-3)


@pytest.mark.parametrize("cell", ["", "#NaN", "inf"])
@pytest.mark.parametrize("place", [0, 50, 99])
def test_a_point_without_a_number_is_a_gap(scans, cell, place):
    [scan] = scans(as_text(AXIS, Y).replace(f",{Y[place]}\n", f",{cell}\n"))
    np.testing.assert_array_equal(scan.y, np.where(np.arange(100) == place, np.nan, Y))


def columns_text(*columns, head=""):
    return head + "".join(",".join(map(str, line)) + "\n" for line in np.column_stack(columns).tolist())


def test_a_further_axis_is_no_spectrum(scans):
    [scan] = scans(columns_text(AXIS, (1e7 / AXIS).round(2), Y))
    np.testing.assert_array_equal([scan.x, scan.y], [AXIS, Y])
    is_measured = np.where(np.arange(100) < 90, 1, np.nan)
    first, second = scans(columns_text(AXIS, Y, (AXIS + 20) * is_measured, 2 * Y * is_measured))
    np.testing.assert_array_equal([first.x, first.y], [AXIS, Y])
    np.testing.assert_array_equal([second.x, second.y], [AXIS[:90] + 20, 2 * Y[:90]])


@pytest.mark.parametrize(("title", "kind"), [("trans-2", ""), ("Trans. (%)", "transmittance")])
def test_an_isomer_is_no_transmittance(scans, title, kind):
    assert scans(as_text(AXIS, Y, f"cm-1,{title}\n"))[0].intensity == kind


@pytest.mark.parametrize("heads", [["{},", "Wavelength (nm),Abs"], ["nm,{}"]])
def test_a_table_may_repeat_its_axis_before_each_spectrum(read, write, heads):
    kinds = ["flax", "silk"] * 4
    rows = [spectrum(kind, seed) for seed, kind in enumerate(kinds)]
    names = [f"{kind}_{place // 2 + 1}" for place, kind in enumerate(kinds)]
    head = "".join(",".join(map(form.format, names)) + "\n" for form in heads)

    def text(shift):
        return columns_text(*(c for i, y in enumerate(rows) for c in (AXIS + shift * i, y)), head=head)

    dataset = read(text(0.01)).dataset
    np.testing.assert_array_equal(dataset.values, rows)
    assert (classes_of(dataset), dataset.spectrum.unit) == (kinds, "nm")
    labels = write("id,kind\n" + "".join(f"{name},{name[0]}\n" for name in names), "labels.csv")
    np.testing.assert_array_equal(read(text(0.01), labels_source=labels).dataset.values, rows)
    np.testing.assert_array_equal(read_new_rows(write(text(0)), dataset).values, rows)
    across = columns_text(*np.array(rows[:1]).T, head=",".join(f"X{x + 1:g}" for x in AXIS) + "\n")
    np.testing.assert_allclose(read_new_rows(write(across), dataset).values, rows[:1], atol=0.05)
    with_blank = text(0).replace("\n", ",Unnamed: 16\n", 1)
    np.testing.assert_array_equal(read(with_blank).dataset.values, rows)
    with pytest.raises(InputError, match="axis of its own"):
        read(text(5))


def test_the_log_below_a_cary_table_is_left_out(read):
    rows = [spectrum(kind, seed) for seed, kind in enumerate(["flax", "flax", "silk", "silk"])]
    head = "flax1,,flax2,,silk1,,silk2,\n" + ",".join(["Wavelength (nm),Abs"] * 4) + "\n"
    table = columns_text(*(column for y in rows for column in (AXIS, y)), head=head).replace("\n", ",\r\n")
    log = "\r\nflax1,\r\nCollection Time: 1/5/2024 10:30:00 AM\r\nStart (nm)  1800.0\r\n" * 60
    np.testing.assert_array_equal(read(table + log).dataset.values, rows)


def test_compressed_jcamp_with_long_runs(scans):
    # 10 three times, twelve steps of 1, and a step of −2. The next line repeats the last value, as a check.
    [scan] = scans(jcamp_block(np.arange(1, 19), "1 A0UJS2k\n16 B0%L"), "a.jdx")
    assert scan.y.tolist() == [10, 10, 10, *range(11, 23), 20, 20, 23]


NTUPLES = """##TITLE=a
##NTUPLES=NMR SPECTRUM
##SYMBOL= X, I, R, N
##VAR_DIM= 13, 13, 13, 2
##UNITS= PPM, ARBITRARY UNITS, ARBITRARY UNITS,
##FIRST= 6, 1, 20, 1
##LAST= 0, 1, 26, 2
##FACTOR= 0.5, 1, 0.5, 1
##PAGE= N=1
##DATA TABLE= (X++(R..R)), XYDATA $$ real
12D0JS2
0E2
##PAGE= N=2
##DATA TABLE= (X++(I..I)), XYDATA
12A%S2
0A
##END NTUPLES=NMR SPECTRUM
##END=
"""


def test_of_ntuples_the_real_page_is_read(scans):
    [scan] = scans(NTUPLES, "a.dx")  # whose 0E2 is the place 0 and the value 52
    assert (scan.x.tolist(), scan.unit) == (np.linspace(6, 0, 13).tolist(), "ppm")
    assert scan.y.tolist() == np.linspace(20, 26, 13).tolist()


def test_the_spectra_of_one_file_are_rows_with_classes_from_their_titles(read):
    kinds = ["flax", "silk"] * 4
    rows = [spectrum(kind, seed) for seed, kind in enumerate(kinds)]
    blocks = (as_jcamp(AXIS, row, title=f"{kinds[seed]} {seed}") for seed, row in enumerate(rows))
    dataset = read(f"##TITLE=all\n##DATA TYPE=LINK\n{''.join(blocks)}##END=\n", "all.jdx").dataset
    np.testing.assert_allclose(dataset.values, rows, atol=1e-8)
    assert classes_of(dataset) == kinds


def test_the_spectra_of_one_file_take_labels_in_order(read, write):
    rows = [spectrum(seed=seed) for seed in range(12)]
    assert "--labels" in read(as_spc(AXIS, *rows), "all.spc").problem
    labels = write("id,fat\n" + "".join(f"{row + 1},{row}.5\n" for row in range(12)), "fat.csv")
    dataset = read(as_spc(AXIS, *rows), "all.spc", labels_source=labels, label="fat").dataset
    np.testing.assert_allclose(dataset.values, rows, atol=1e-6)
    assert dataset.outcomes.tolist() == [row + 0.5 for row in range(12)]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "Measured on Monday.\n", "lacks two columns of numbers"),
        ("a.csv", as_text(AXIS, Y) + as_text(AXIS, Y), "must rise or fall throughout, and 1800 follows 1008"),
        ("a.jdx", as_jcamp(AXIS, Y)[:900], "cut short"),
        ("a.jdx", jcamp_block(np.arange(1, 19), "1 A0UJS2k\n16 B1%L"), "fails the checks"),
        ("a.jdx", "##TITLE=a\n##PEAK TABLE=(XY..XY)\n1,2 3,4\n##END=\n", "only peaks"),
        ("a.dx", NTUPLES.replace("SPECTRUM", "FID"), "an FID .* Export the processed spectrum"),
        ("a.spc", as_spc(AXIS, Y)[:700], "cut short"),
        ("a.0", as_opus(AXIS, Y)[:300], "damaged"),
        ("a.spc", b"\0M" + bytes(600), "SPC file of the old layout"),
        ("a.csv", b"Spectral Data File\r\n" + bytes(600), "Thermo OMNIC .* export or save it as CSV"),
        ("a.l6s", bytes(600), "Horiba"),
    ],
    ids=lambda value: value if len(value) < 9 else "",
)
def test_refusals_name_the_cause(scans, name, content, cause):
    with pytest.raises(InputError, match=cause):
        scans(content, name)


@pytest.mark.skipif(not OUTSIDE.is_dir(), reason="no outside data")
@pytest.mark.parametrize(
    ("name", "shape", "ends", "first"),
    [
        ("SBO.jdx", (1, 1868), (399.21, 3999.84), 0.94454),
        ("pacdec1.jdx", (1, 3301), (4000, 700), 101.6),
        ("blckpac1.jdx", (5, 176), (700, 350), -0.006136),
        ("jtpolys.jdx", (1, 1844), (447.48, 4002.28), 0.98163),
        ("nir.spc", (20, 700), (1100, 2498), 0.00020048),
        ("raman_atacamit.spc", (1, 559), (117.78, 1050), 218.72),
        ("BF_lo_01_soil_cal.1", (1, 1716), (3997.40, 499.67), 0.12398),
        ("test_spectra.0", (1, 4819), (7498.29, 599.92), 0.52434),
        ("peach_juice.dpt", (1, 1816), (4000.12, 499.53), 0.90603),
    ],
)
def test_files_of_real_instruments(name, shape, ends, first):
    found = read_scans(name, OUTSIDE / name)
    assert (len(found), len(found[0].x)) == shape
    assert [*found[0].x[[0, -1]], found[0].y[0]] == pytest.approx([*ends, first], rel=5e-5)


@pytest.mark.parametrize(
    ("heading", "intensity"), [("nm,A", "absorbance"), ("Sample,A", ""), ("Sample,T", "")]
)
def test_one_letter_is_an_intensity_only_beside_a_unit(heading, intensity):
    text = "\n".join([heading, *(f"{400 + point},{point / 100}" for point in range(60))])
    assert scans_in_text("a", text, None)[0].intensity == intensity
