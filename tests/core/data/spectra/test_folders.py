"""A folder of spectra as a table."""

from functools import partial

import numpy as np
import pytest

from data_tables import classes_of, notice
from lmnn_core.data.dataset import ReadOptions
from lmnn_core.data.loading import load_dataset, read_source
from lmnn_core.data.new_rows import read_new_rows
from lmnn_core.data.readers.folders import classes_in_file_names
from lmnn_core.project.project import sources_of
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.safe_writing import check_not_input
from spectra_files import AXIS, BANDS, as_jcamp, as_opus, as_spc, as_text, fill_folder, spectrum

KINDS = [kind for kind in BANDS for _ in range(4)]


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("{kind} - {number}.csv", as_text),
        ("all/{kind}/{number}.jdx", as_jcamp),
        ("{kind}{serial}.spc", as_spc),
        ("{kind}.{number}", as_opus),
    ],
)
def test_classes_come_from_sub_folders_or_names(tmp_path, name, write):
    values = fill_folder(tmp_path, name, write=write)
    reading = read_source(tmp_path)
    dataset = reading.dataset
    np.testing.assert_allclose(dataset.values, values, atol=1e-6)
    np.testing.assert_array_equal(dataset.spectrum.axis, AXIS)
    assert (classes_of(dataset), dataset.spectrum.unit, reading.needs_review) == (KINDS, "cm⁻¹", False)
    assert {each.code for each in dataset.notices} <= {"class_in_names", "spectrum"}
    with pytest.raises(InputError, match="one of the inputs"):
        check_not_input(tmp_path / dataset.notes["file"][0], sources_of(dataset))


@pytest.mark.parametrize(
    ("names", "classes"),
    [
        ("PA6_1 PA6_2 PA66_1 PA66_146", "PA6 PA6 PA66 PA66"),
        ("PE_01_1 PE_02_1 PP_01_1 PP_01_2", "PE PE PP PP"),
        ("PE1a PE2a PP1a PP1b", "PE PE PP PP"),
        ("oak_a oak_b red_a red_b", "oak oak red red"),
        ("001_oak 002_ash 003_oak 004_ash", "oak ash oak ash"),
        ("s1 s2 s3 s4", None),
        ("1 2 3 4", None),
        ("ash oak elm fir", None),
    ],
)
def test_classes_in_names(names, classes):
    assert classes_in_file_names(names.split()) == (classes and classes.split())


@pytest.mark.parametrize("spelling", ["{}.csv", "{}", "day/{}.csv", r"C:\data\day\{}.SPA"])
def test_labels_go_by_the_file_name_however_it_is_written(tmp_path, spelling):
    fill_folder(tmp_path, "day/{serial}.csv")
    assert "sub-folder" in read_source(tmp_path).problem
    lines = (f"{spelling.format(serial)},{serial}.25\n" for serial in (5, 1, 12, 2, 3, 4, 6, 7, 8, 9, 10, 11))
    (tmp_path / "fat.csv").write_text("name,fat\n" + "".join(lines))
    dataset = load_dataset(tmp_path, ReadOptions(labels_source=str(tmp_path / "fat.csv")))
    assert dataset.outcomes.tolist() == [serial + 0.25 for serial in range(1, 13)]
    assert "unreadable_spectra" not in [each.code for each in dataset.notices]


@pytest.mark.parametrize("spelling", ["{}", "{}.csv"])  # bare numbers pass for a spectrum's axis
def test_a_folders_own_table_of_labels_is_used_and_is_no_spectrum(tmp_path, spelling):
    for part, extra in (("known", 0.25), ("new", 0.75)):
        values = fill_folder(tmp_path / part, "{serial}.csv")
        lines = (f"{spelling.format(serial)},{serial + extra}\n" for serial in range(1, 13))
        (tmp_path / part / "fat.csv").write_text("sample,fat\n" + "".join(lines))
    reading = read_source(tmp_path / "known", ReadOptions(test_source=str(tmp_path / "new")))
    dataset = reading.dataset
    assert dataset.outcomes.tolist() == [serial + extra for extra in (0.25, 0.75) for serial in range(1, 13)]
    assert "fat.csv" in notice(dataset, "labels_in_folder").text
    assert not reading.needs_review
    with pytest.raises(InputError, match="one of the inputs"):
        check_not_input(tmp_path / "known" / "fat.csv", sources_of(dataset))
    np.testing.assert_array_equal(read_new_rows(tmp_path / "new", dataset).values, values)
    (tmp_path / "new" / "fat.csv").unlink()
    assert "lacks the column 'fat'" in read_source(tmp_path / "known", dataset.options).problem


def test_rival_labels_in_a_folder_are_named(tmp_path):
    def write(name, cells):
        lines = (f"{KINDS[row]} {row % 4 + 1},{cell}\n" for row, cell in enumerate(cells))
        (tmp_path / name).write_text("file,class\n" + "".join(lines))

    fill_folder(tmp_path)
    write("log.csv", ["done"] * 12)
    write("a.csv", KINDS)
    assert not read_source(tmp_path).doubts
    write("a.csv", ["old", "new"] * 6)
    reading = read_source(tmp_path)
    [doubt] = reading.doubts
    assert classes_of(reading.dataset) == ["old", "new"] * 6
    assert classes_of(load_dataset(tmp_path, ReadOptions(**doubt.remedy.changes))) == KINDS
    write("b.csv", ["wet", "dry"] * 6)
    reading = read_source(tmp_path)
    assert classes_of(reading.dataset) == KINDS
    assert "none is used: 'a.csv' and 'b.csv'" in reading.doubts[0].text


def test_labels_that_contradict_a_files_sub_folder_are_doubted(tmp_path):
    fill_folder(tmp_path, "{kind}/{serial}.csv")
    lines = (f"{serial}.csv,{kind}\n" for serial, kind in enumerate([KINDS[-1], *KINDS[1:]], 1))
    (tmp_path / "labels.csv").write_text("file,class\n" + "".join(lines))
    [doubt] = read_source(tmp_path).doubts
    assert doubt.text.endswith(f"other classes to '{KINDS[0]}/1.csv'.")


def test_a_log_of_the_files_does_not_replace_the_sub_folders_classes(tmp_path):
    fill_folder(tmp_path, "{kind}/{serial}.csv")
    lines = (f"{serial}.csv,{'AB'[serial % 2]}\n" for serial in range(1, 13))
    (tmp_path / "log.csv").write_text("file,operator\n" + "".join(lines))
    reading = read_source(tmp_path)
    [doubt] = reading.doubts
    assert classes_of(reading.dataset) == KINDS
    assert load_dataset(tmp_path, ReadOptions(**doubt.remedy.changes)).class_names == ("A", "B")


def test_a_sub_folders_labels_are_not_given_to_namesakes_elsewhere(tmp_path):
    for part in ("train", "test"):
        fill_folder(tmp_path / part, "{serial}.csv")
    lines = (f"{serial}.csv,{kind}\n" for serial, kind in enumerate(KINDS, 1))
    (tmp_path / "train" / "labels.csv").write_text("file,class\n" + "".join(lines))
    assert "labels.csv in 'train' is not used" in read_source(tmp_path).problem
    assert classes_of(load_dataset(tmp_path / "train")) == KINDS


def test_saved_predictions_are_no_labels(tmp_path):
    fill_folder(tmp_path, "{serial}.csv")
    lines = (f"{serial}.csv,{kind},0.5\n" for serial, kind in enumerate(KINDS, 1))
    (tmp_path / "out.csv").write_text("file,predicted,z1\n" + "".join(lines))
    assert read_source(tmp_path).dataset is None


def test_an_axis_that_meets_the_files_numbers_is_no_table_of_labels(tmp_path):
    fill_folder(tmp_path, "{kind}/{serial}.csv")
    (tmp_path / "flax" / "13.csv").write_text(as_text(np.arange(1, 101), spectrum()))
    assert "'flax/13.csv'" in notice(load_dataset(tmp_path), "other_axis").text


def test_replicates_that_share_a_label_are_held_together(tmp_path):
    fill_folder(tmp_path / "scans", "{kind}{number}.0", write=as_opus)
    fill_folder(tmp_path / "scans", "{kind}{number}.1", write=lambda x, y: as_opus(x, 1.5 * y[::-1]))
    lines = (f"{kind}{number},{kind}\n" for kind in BANDS for number in range(1, 5))
    (tmp_path / "kinds.csv").write_text("id,class\n" + "".join(lines))
    dataset = load_dataset(tmp_path / "scans", ReadOptions(labels_source=str(tmp_path / "kinds.csv")))
    assert dataset.groups[::2].tolist() == dataset.groups[1::2].tolist()
    assert len(set(dataset.groups)) == 12


def test_what_cannot_be_read_is_named_and_passed_over(tmp_path):
    values = fill_folder(tmp_path)
    fill_folder(tmp_path, "{kind} {number}.png", write=lambda *_: b"a plot")
    (tmp_path / "notes.txt").write_text("Measured on Monday.")
    (tmp_path / "silk 9.spa").write_bytes(b"Spectral Data File" + bytes(99))
    (tmp_path / "silk 8.csv").write_text(as_text(AXIS[:30], values[0]))
    dataset = load_dataset(tmp_path)
    np.testing.assert_array_equal(dataset.values, values)
    assert "silk 9.spa is a Thermo OMNIC file" in notice(dataset, "unreadable_spectra").text
    assert "notes.txt is no spectrum" in notice(dataset, "unreadable_spectra").text
    assert "'silk 8.csv'" in notice(dataset, "other_axis").text


def test_a_folder_of_another_makers_files_says_how_to_export(tmp_path):
    fill_folder(tmp_path, "{serial}.sp", write=lambda *_: b"PEPE2D" + bytes(99))
    with pytest.raises(InputError, match=r"PerkinElmer .* export"):
        read_source(tmp_path)


@pytest.mark.parametrize(
    ("usual", "odd", "scale", "cause"),
    [
        ("cm-1,A", "nm,A", 1, "the axis: cm⁻¹ in 12 spectra.*; nm in 1 spectrum, such as 'silk 9.csv'"),
        ("cm-1,A", "cm-1,T", 1, "intensity: absorbance .*; transmittance"),
        ("cm-1,T", "cm-1,%T", 100, "intensity: transmittance .*; % transmittance"),
    ],
)
def test_two_units_are_refused(tmp_path, usual, odd, scale, cause):
    fill_folder(tmp_path, write=partial(as_text, head=usual + "\n"))
    (tmp_path / "silk 9.csv").write_text(as_text(AXIS, scale * spectrum(), odd + "\n"))
    with pytest.raises(InputError, match=f"mixes units of {cause}"):
        read_source(tmp_path)


def test_two_unnamed_units_are_doubted(tmp_path):
    fill_folder(tmp_path, write=partial(as_text, head=""))
    (tmp_path / "silk 9.csv").write_text(as_text(AXIS, 100 * spectrum(), ""))
    [doubt] = read_source(tmp_path).doubts
    assert "'silk 9.csv' differ" in doubt.text


def test_files_on_other_axes_meet_where_all_reach(tmp_path):
    fill_folder(tmp_path)
    other = np.arange(1051.0, 1900, 3)
    (tmp_path / "wool 9.csv").write_text(as_text(other, spectrum("wool", 0, other)))
    dataset = load_dataset(tmp_path)
    np.testing.assert_array_equal(dataset.spectrum.axis, AXIS[AXIS > 1040])
    np.testing.assert_allclose(dataset.values[-1], spectrum("wool", 0, dataset.spectrum.axis), atol=1e-3)
    assert "'wool 9.csv'" in notice(dataset, "interpolated").text


def test_of_the_same_columns_in_every_file_one_can_be_chosen(tmp_path):
    values = fill_folder(tmp_path, write=partial(as_text, head="nm,dark,sample\n", line="{},0.1,{}\n"))
    [doubt] = [each for each in read_source(tmp_path).doubts if each.code == "several_spectra"]
    dataset = load_dataset(tmp_path, ReadOptions(**doubt.remedy.changes))
    np.testing.assert_array_equal(dataset.values, values)
    np.testing.assert_array_equal(read_new_rows(tmp_path / "flax 1.csv", dataset).values, values[:1])


def test_only_the_chosen_files_are_read(tmp_path):
    values = fill_folder(tmp_path)
    chosen = tuple(f"{kind} {number}.csv" for kind in ("wool", "flax") for number in (1, 2, 3))
    np.testing.assert_array_equal(
        load_dataset(tmp_path, ReadOptions(files=chosen)).values, values[[0, 1, 2, 8, 9, 10]]
    )


def test_test_rows_come_from_a_folder(tmp_path):
    values = np.vstack([fill_folder(tmp_path / "test", count=2), fill_folder(tmp_path / "train")])
    whole = load_dataset(tmp_path)
    assert (whole.class_names, whole.is_test.tolist()) == (tuple(BANDS), [True] * 6 + [False] * 12)
    apart = load_dataset(tmp_path / "train", ReadOptions(test_source=str(tmp_path / "test")))
    np.testing.assert_array_equal(apart.values[apart.is_test], values[:6])
    assert classes_of(apart)[12:] == classes_of(whole)[:6]


def test_new_files_whose_names_are_no_known_class_get_none(tmp_path):
    fill_folder(tmp_path / "known")
    fill_folder(tmp_path / "new", "lot{kind} {number}.csv")
    trained = load_dataset(tmp_path / "known")
    assert list(read_new_rows(tmp_path / "known", trained).cells) == ["file", "class"]
    assert list(read_new_rows(tmp_path / "new", trained).cells) == ["file"]
    assert list(read_new_rows(tmp_path / "known", trained.with_numbers(np.arange(12.0))).cells) == ["file"]


def test_further_columns_without_titles_are_doubted_and_one_can_be_chosen(tmp_path):
    def with_errors(x, y):
        return "".join(f"{place},{value},{value / 2}\n" for place, value in zip(x, y, strict=True))

    values = fill_folder(tmp_path, write=with_errors)
    assert "several_spectra" in [each.code for each in read_source(tmp_path).doubts]
    np.testing.assert_array_equal(load_dataset(tmp_path, ReadOptions(part="column 2")).values, values)
