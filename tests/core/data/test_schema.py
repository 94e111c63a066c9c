"""A row is read by the training table's schema, whatever its file and the rows beside it."""

import json
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from click.testing import CliRunner

from data_tables import BODY, ROWS, VALUES, classes_of, joined, notice, respelt, with_cell, with_column
from lmnn_core import fit_file
from lmnn_core.cli import main
from lmnn_core.data.dataset import ReadOptions
from lmnn_core.data.loading import load_dataset
from lmnn_core.data.new_rows import read_new_rows, values_from_rows
from lmnn_core.export.predictions import apply_to_file
from lmnn_core.project.file import open_project
from lmnn_core.project.serialisation import set_arrays_aside
from lmnn_core.utils.errors import InputError


@pytest.fixture
def new(write):
    """The values of a new file with this content."""

    def new(trained, content, **options):
        return read_new_rows(write(content, "new.csv"), trained, ReadOptions(**options)).values

    return new


def random_rows(random, count):
    """Gives cells as a laboratory writes them, and the value or category that each one means."""

    def one(*choices):
        return choices[random.integers(len(choices))]

    rows = []
    for _ in range(count):
        mass, share, log = (round(random.uniform(*ends), 3) for ends in ((1, 9), (5, 60), (-6, -1)))
        count, grade = int(random.integers(1000, 9000)), one("good", "poor", "average", "Max")
        rows.append(
            {
                "grade": one((grade, grade), (grade, grade), (grade, grade), ("", np.nan)),
                "mass": one((f"{mass} mg", mass), (f"{mass} mg", mass), (mass, mass), ("<0.5 mg", 0.25)),
                "share": (f"{share}%", share / 100),
                "log": one((log, log), (log, log), (log, log), ("<LOD", np.nan), ("NA", np.nan)),
                "count": one((count, count), (count, count), (f"{count:,}", count), (-1, np.nan)),
            }
        )
    return [pd.DataFrame([{name: row[name][part] for name in row} for row in rows]) for part in (0, 1)]


def in_german(frame):
    return frame.map(lambda cell: str(cell).translate(str.maketrans(".,", ",.")))


WRITERS = {
    "a.csv": lambda frame, path: frame.to_csv(path, index=False),
    "a.tsv": lambda frame, path: frame.iloc[:, ::-1].to_csv(path, index=False, sep="\t"),
    "german.csv": lambda frame, path: in_german(frame).to_csv(path, index=False, sep=";"),
    "a.xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "a.json": lambda frame, path: frame.to_json(path, orient="records"),
    "a.parquet": lambda frame, path: frame.astype(str).to_parquet(path, index=False),
    "a.sav": lambda frame, path: pyreadstat.write_sav(frame.astype(str), str(path)),
}


@pytest.mark.parametrize("seed", range(3))
def test_a_row_has_the_same_coordinates_alone_in_any_batch_and_in_any_format(tmp_path, seed):
    random = np.random.default_rng(seed)
    cells, meant = random_rows(random, 60)
    cells.assign(kind=["a", "b"] * 30).to_csv(tmp_path / "train.csv", index=False)
    fit_file(tmp_path / "train.csv", label="kind", missing_code="count=-1", n_jobs=1).save(
        tmp_path / "a.lmnn"
    )
    run = open_project(tmp_path / "a.lmnn").run()
    trained = run.data.dataset
    meant["grade"] = meant["grade"].map({name: i for i, name in enumerate(trained.features[0].categories)})
    np.testing.assert_allclose(trained.values, meant.to_numpy(float))

    expected = run.model.transform(meant.to_numpy(float))
    for size in (1, 1, 1, 2, 5, 20):
        batch = random.choice(60, size, replace=False)
        read = {"python": values_from_rows(cells.iloc[batch], trained.features, trained)[0]}
        for name, save in WRITERS.items():
            save(cells.iloc[batch], tmp_path / name)
            read[name] = read_new_rows(tmp_path / name, trained).values
        for name, values in read.items():
            np.testing.assert_allclose(run.model.transform(values), expected[batch], atol=1e-9, err_msg=name)


def lengths(*cells, separator=","):
    return joined([ROWS[0][:3], *([cell, 700, 2] for cell in cells)], separator)


def test_a_bare_number_among_percentages_goes_by_its_own_size(read, new):
    trained = read(joined(with_cell(2, 0, "0.6%", respelt(lambda x: f"{6 * x:g}%", [0])))).dataset
    assert new(trained, lengths(0.8))[0, 0] == new(trained, lengths(0.8, 35, 22))[0, 0] == 0.008
    with pytest.raises(InputError, match=r"'0\.2' \(row 3\) could be 0\.2% or 20%"):
        new(trained, lengths(35, 0.2))
    wide = read(joined(with_cell(2, 0, "0.1%", respelt(lambda x: f"{6 * x:g}%", [0])))).dataset
    with pytest.raises(InputError, match=r"could be 0\.3% or 30%"):
        new(wide, lengths(0.3))


def test_a_decimal_mark_that_the_file_and_the_schema_dispute_is_asked_for(read, new):
    trained = read(joined(with_cell(2, 0, "2500"))).dataset
    assert new(trained, lengths("1,250", separator=";"))[0, 0] == 1250
    with pytest.raises(InputError, match=r"is 1\.25 by the file's other numbers.*--decimal") as refusal:
        new(trained, lengths("1,250", "2,5", separator=";"))
    _, remedy = refusal.value.remedies
    assert new(trained, lengths("1,250", "2,5", separator=";"), **remedy.changes)[0, 0] == 1.25


@pytest.mark.parametrize(
    ("spelling", "same", "other"), [("{} mW", "3 mw", "3 MW"), ("${}", "3 $", "£3"), ("{} kg", "3 KG", "3 g")]
)
def test_another_unit_is_refused_also_among_the_right_one(read, new, spelling, same, other):
    trained = read(joined(respelt(spelling.format, [0]))).dataset
    assert new(trained, lengths(same))[0, 0] == 3
    with pytest.raises(InputError, match=r"In row 4, .* but the training rows were in"):
        new(trained, lengths(same, same, other))


def test_a_unit_that_was_a_slip_in_training_stays_a_gap(read, new):
    text = joined(with_cell(5, 0, "5 g", respelt("{} kg".format, [0])))
    trained = read(text).dataset
    assert "'5 g'" in notice(trained, "stray_word").text
    np.testing.assert_array_equal(new(trained, text), trained.values)
    assert np.isnan(new(trained, lengths("5 g"))[0, 0])


@pytest.fixture
def spss(tmp_path):
    def spss(name, labels=None, **columns):
        usual = {
            "pain": {1: "none", 5: "worst"},
            "site": {1: "wood", 2: "dune"},
            "kind": {1: "ill", 2: "well"},
        }
        labels = {name: words for name, words in (usual | (labels or {})).items() if name in columns}
        pyreadstat.write_sav(pd.DataFrame(columns), str(tmp_path / name), variable_value_labels=labels)
        return str(tmp_path / name)

    spss.training = spss("train.sav", pain=[1, 4, 2, 5, 3] * 6, site=[1, 1, 2] * 10, kind=[1, 2] * 15)
    return spss


def test_codes_and_labels_mean_what_they_did_in_training(spss, new):
    trained = load_dataset(spss.training)
    dune, wood = range(2)
    for source in (
        spss("a.sav", pain=[5, 1], site=[1, 9]),
        spss("b.sav", {"site": {7: "wood"}}, pain=[5, 1], site=[7, 9]),
    ):
        assert read_new_rows(source, trained).values.tolist() == [[5, wood], [1, -1]]
    assert new(trained, "pain,site\nworst,2\n3,wood\n1,1.0\n").tolist() == [[5, dune], [3, wood], [1, wood]]


def test_a_test_file_may_have_the_bare_codes(spss, write):
    dataset = load_dataset(spss.training, ReadOptions(test_source=write("pain,site,kind\n5,2,1\n2,1,2\n")))
    assert dataset.values[-2:].tolist() == [[5, 0], [2, 1]]
    assert classes_of(dataset)[-2:] == ["ill", "well"]


def test_labels_are_taken_as_codes_where_training_had_only_those(spss, read):
    trained = read(joined([["site", "kind"], *[[1, "a"], [2, "b"]] * 9]), roles={"site": "category"}).dataset
    assert read_new_rows(spss("a.sav", site=[2, 1]), trained).values.tolist() == [[1], [0]]


@pytest.mark.parametrize(
    "rows",
    [
        [["Rex", 1, 700, 2], ["Max", 3, 800, 1]],
        [["Total", 3, 800, 1]],
        [["Rex", "lost", "n.q.", "spilt"], *(["Bo", i, 700, 2] for i in range(9))],
        [["Rex", 1, 700, 2], ["Bo", 1, 700, 2], ["Old Lady Grey", "", "", ""]],
    ],
)
def test_every_row_in_gives_a_row_out(read, new, rows):
    text = joined([["Measured in May"], ["name", *ROWS[0][:3]], ["", "cm", "g", "mm"], *rows])
    assert len(new(read(joined()).dataset, text)) == len(rows)


def test_a_first_row_of_categories_is_no_header(read, new):
    trained = read(joined([["red", "big", "a"], ["blue", "small", "b"]] * 9)).dataset
    assert new(trained, "red,big\nblue,small\nblue,small\n").tolist() == [[1, 0], [0, 1], [0, 1]]


def test_a_training_row_called_max_is_no_total(read):
    assert (
        len(read(joined(with_column("name", [*(f"dog {i}" for i in range(29)), "Max"]))).dataset.labels) == 30
    )


def test_numbered_names_are_names(read, new):
    trained = read(joined([["x1", "x2", "x3", "kind"], *BODY])).dataset
    assert new(trained, "x_3,x_2,x_1\n3,2,1\n").tolist() == [[1, 2, 3]]
    with pytest.raises(InputError, match="lacks the columns"):
        new(trained, "c,b,a\n3,2,1\n")


def test_a_leading_id_is_no_feature_of_a_file_without_names(read, new):
    trained = read(joined(BODY)).dataset
    assert new(trained, "1,4.5,700,0.5\n2,5.5,800,1.5\n").tolist() == [[4.5, 700, 0.5], [5.5, 800, 1.5]]
    assert new(trained, "4,700,1,oak\n5,800,2,elm\n").tolist() == [[4, 700, 1], [5, 800, 2]]
    with pytest.raises(InputError, match="4 columns where 3 are needed"):  # either end could be the id
        new(trained, "1,4.5,700,1\n2,5.5,800,2\n")


@pytest.mark.parametrize(("absent", "value"), [("missing", np.median(VALUES[:, 1])), ("zero", 0)])
def test_apply_goes_on_without_a_column_only_when_told(write, tmp_path, absent, value):
    model, saved, out = (
        fit_file(write(joined()), test_share=0),
        str(tmp_path / "a.lmnn"),
        tmp_path / "out.csv",
    )
    model.save(saved)
    command = ["apply", saved, write("length,shift\n4,2\n", "new.csv"), "--out", str(out)]
    refused = CliRunner().invoke(main, command)
    assert (refused.exit_code > 0, f"--absent {absent}" in refused.stderr) == (True, True)
    assert "'mass'" in CliRunner().invoke(main, [*command, "--absent", absent]).stderr
    np.testing.assert_allclose(pd.read_csv(out).filter(regex=r"^z\d"), model.transform([[4, value, 2]]))
    with zipfile.ZipFile(saved) as archive:
        assert archive.read("project.json").count(b'"name": "mass"') == 1
        assert "columns" not in json.loads(archive.read("project.json"))["splits"][0]["preparation"]


AXIS = 1000.1234 + 3.857116 * np.arange(20)


def spectra(axis, spell="{:.6f}"):
    """Straight lines, which interpolation gives back exactly."""
    rows = ([*(row + axis / 100), "ab"[row % 2]] for row in range(12))
    return joined([[*map(spell.format, axis), "class"], *rows])


@pytest.mark.parametrize(
    ("axis", "spell", "code"),
    [
        (AXIS, "{:.2f}", "respelt_columns"),
        (AXIS[::-1], "{:.0f} cm-1", "respelt_columns"),
        (AXIS, "spc{:.6f}", "respelt_columns"),
        (np.arange(1080, 990, -2), "{}", "interpolated"),
        (np.arange(1080, 990, -1), "X{}", "interpolated"),
        (np.append(AXIS, 2 * AXIS[-1] - AXIS[-2]) - 1.5, "{:.6f}", "interpolated"),
    ],
)
def test_a_spectrum_is_brought_to_the_training_axis(read, write, axis, spell, code):
    trained = read(spectra(AXIS)).dataset
    rows = read_new_rows(write(spectra(axis, spell), "new.csv"), trained)
    np.testing.assert_allclose(rows.values, trained.values)
    assert [each.code for each in rows.notices] == [code]


@pytest.mark.parametrize(
    ("known", "axis", "cause"),
    [
        (AXIS, np.arange(1010, 1090, 2), "must cover that range .* at 1000.12"),
        (AXIS, np.arange(990, 1100, 10), "about as finely"),
        (AXIS, np.delete(AXIS, 4), "lacks the column"),
        (1000 + np.cumsum([3.3, 9.1] * 5), np.arange(990, 1100, 2), "lacks the columns"),  # peaks
    ],
)
def test_an_axis_that_does_not_cover_the_training_one_is_refused(read, new, known, axis, cause):
    with pytest.raises(InputError, match=cause):
        new(read(spectra(known)).dataset, spectra(axis))


def test_numbered_taxa_are_no_axis(read, new):
    trained = read(spectra(np.array([*range(3, 60), 70]), "OTU_{}")).dataset
    values = new(trained, spectra(np.array([*range(3, 60), 69, 71]), "OTU_{}"), absent="zero")
    assert values[:, -1].tolist() == [0] * 12


@pytest.mark.parametrize(
    ("cells", "names"),
    [
        (["AA", "Aa", "aa"] * 10, ("AA", "Aa", "aa")),
        (["AA"] * 22 + ["Aa"] * 7 + ["aa"], ("AA", "Aa", "aa")),
        (["2.1", "2.10", "2.2"] * 10, ("2.1", "2.10", "2.2")),
        (["1", "1.0", "2"] * 10, ("1", "2")),
        (["Male"] * 14 + ["male"] + ["Female"] * 15, ("Female", "Male")),
        (["NA", "EU", "AS"] * 10, ("AS", "EU", "NA")),
    ],
)
def test_only_a_rare_spelling_is_a_slip(read, new, cells, names):
    text = joined(with_column("type", cells))
    trained = read(text, label="kind", roles={"type": "category"}).dataset
    assert trained.features[0].categories == read(text, label="type").dataset.class_names == names
    np.testing.assert_array_equal(new(trained, text), trained.values)


@pytest.mark.parametrize("others", [["AA", "AG"], ["red", "blue"]])
def test_na_is_a_gap_among_words_and_genotypes(read, others):
    dataset = read(joined(with_column("type", np.repeat(["NA", *others], 10)))).dataset
    assert np.isnan(dataset.values[:, 0]).tolist() == [True] * 10 + [False] * 20


def test_a_spelling_that_fits_two_categories_is_neither(read, new):
    trained = read(joined(with_column("snp", np.repeat(["AA", "Aa", "BB"], 10)))).dataset
    trained = replace(trained, features=trained.features[:1])
    assert new(trained, "snp,id\naa,1\nbb,2\n").ravel().tolist() == [-1, 2]


def test_a_test_file_in_another_case_has_the_same_classes(read, write):
    test = write(joined([ROWS[0], *([*row[:3], row[3].upper()] for row in BODY)]), "test.csv")
    assert read(joined(), test_source=test).dataset.class_names == ("oak", "red pine", "érable")


def test_a_quoted_cell_keeps_its_spaces(read, write):
    text = 'note,length,mass,shift\n"He said, ""no""",1,2,3\nb, "4",5,6\n'
    rows = read_new_rows(write(text, "new.csv"), read(joined()).dataset)
    assert (rows.cells["note"][0].as_py(), rows.values[1, 0]) == ('He said, "no"', 4)


def test_equal_arrays_are_stored_once():
    axes, members = np.arange(10_000.0), {}
    tree = set_arrays_aside({"a": axes, "b": axes.copy(), "c": axes + 1}, "", members)
    assert (tree, list(members)) == ({"a": "a.npy", "b": "a.npy", "c": "c.npy"}, ["a.npy", "c.npy"])


def test_a_class_column_of_bare_codes_is_compared_with_the_predictions(spss, write, tmp_path):
    fit_file(spss.training, preset="paper").save(tmp_path / "a.lmnn")
    run, out = open_project(tmp_path / "a.lmnn").run(), tmp_path / "out.csv"
    summary = apply_to_file(run, write("pain,site,kind\n5,2,1\n5,2,2\n"), out).summary
    assert "agrees with the column 'kind' in 1 of 2 rows" in summary
