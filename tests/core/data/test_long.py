import shlex
from itertools import product

import numpy as np
import pandas as pd
import pytest

from data_tables import LABELS, NAMES, VALUES, assert_is_the_table, names_of, notice
from lmnn_core import fit_file
from lmnn_core.data.new_rows import read_new_rows
from lmnn_core.export.as_code import reproduce
from lmnn_core.utils.errors import InputError

WIDE = pd.DataFrame(VALUES, columns=NAMES).assign(vial=[f"v{7 * i}" for i in range(30)], diet=LABELS)
LONG = WIDE.melt(["vial", "diet"], var_name="analyte", value_name="level")
COLUMNS = ("vial", "analyte", "level")
NOISE = np.random.default_rng(0).random((5, 90)).round(3)


def text_of(frame, **options):
    return frame.to_csv(index=False, **options)


@pytest.mark.parametrize(
    ("frame", "columns"),
    [
        (LONG, COLUMNS),
        (LONG.sort_values("vial", key=lambda names: names.str[1:].astype(int), kind="stable"), COLUMNS),
        (LONG.rename(columns={"analyte": "what"}), ("vial", "what", "level")),
        (LONG.assign(unit=LONG.analyte.str[0], run="May"), COLUMNS),
        (
            LONG.rename(columns={"level": "Area, raw"}).assign(**dict(zip("abcde", NOISE, strict=True))),
            ("vial", "analyte", "Area, raw"),
        ),
    ],
    ids=["by feature", "by sample", "no telling name", "units", "an instrument's other numbers"],
)
def test_it_is_asked_about_and_the_answer_gives_the_wide_table(read, frame, columns):
    asked = read(text_of(frame))
    assert not asked.is_usable
    assert asked.question.remedy.changes["long"] == columns
    assert_is_the_table(read(text_of(frame), **asked.question.remedy.changes).dataset)
    assert read(text_of(frame), transpose=False).question is None


def test_the_commands_refuse_with_options_that_work(write, lmnn, fit):
    path = write(text_of(LONG.rename(columns={"level": "level, mM"})))
    refusal = lmnn("fit", path, "--label", "diet", status=2).stderr
    words = shlex.split(refusal.partition("If so, add ")[2].partition(". If not")[0])
    assert "30 rows, 3 features, 3 classes" in lmnn("inspect", path, *words).stdout
    with pytest.raises(InputError, match="--no-transpose"):
        fit_file(path)
    assert shlex.join(words) in reproduce(fit(path, long="1,3,4"), for_windows=False).command


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(product(range(30), ["pre", "mid", "post"]), columns=["subject", "visit"]).assign(
            pulse=NOISE[0], weight=NOISE[1], diagnosis=np.repeat(LABELS, 3)
        ),
        pd.DataFrame(product("abcdef", "uvwxy", "pqr"), columns=["soil", "seed", "light"]).assign(
            height=NOISE[0], outcome=LABELS * 3
        ),
        WIDE.assign(gene=["tp53", "kras"] * 15),
    ],
    ids=["repeated visits", "a factorial design", "a gene as a category"],
)
def test_ordinary_tables_are_not_asked_about(read, frame):
    assert read(text_of(frame)).is_usable


def test_cells_are_read_as_in_a_wide_table_and_a_lacking_line_is_a_gap(read):
    frame = LONG.assign(level=LONG.level.astype(str).str.replace(".", ",")).drop(index=31)
    frame.loc[2, "level"] = "<0,5"
    expected = VALUES.copy()
    expected[2, 0], expected[1, 1] = 0.25, np.nan
    dataset = read(text_of(frame, sep=";"), long=COLUMNS).dataset
    np.testing.assert_array_equal(dataset.values, expected)
    assert dataset.row_numbers.tolist() == list(range(2, 32))


def test_repeated_measurements_are_averaged_and_told(read):
    reading = read(text_of(pd.concat([LONG, LONG[:2].assign(level=VALUES[:2, 0] + 1)])), long=COLUMNS)
    np.testing.assert_allclose(reading.dataset.values[:, 0] - VALUES[:, 0], [0.5] * 2 + [0] * 28, atol=1e-12)
    assert (
        "2 samples have several values of 'length'" in notice(reading.dataset, "repeated_measurements").text
    )


def test_labels_test_rows_and_new_rows(read, write):
    bare, is_test = LONG.drop(columns="diet"), LONG.index % 30 >= 21
    labels = write(text_of(WIDE[["vial", "diet"]][::-1]), "labels.csv")
    assert "--long vial,analyte,level" in read(text_of(bare), labels_source=labels, label="diet").objection
    test = write(text_of(bare[is_test]), "test.csv")
    dataset = read(text_of(bare[~is_test]), long=COLUMNS, labels_source=labels, test_source=test).dataset
    assert_is_the_table(dataset)
    for new in (bare[bare.vial == "v7"][::-1], WIDE[1:2]):
        np.testing.assert_array_equal(
            read_new_rows(write(text_of(new), "new.csv"), dataset).values, VALUES[1:2]
        )


def test_a_number_about_each_sample_is_a_feature(read):
    frame = LONG.assign(weight=np.tile(NOISE[0, :30], 3))
    assert names_of(read(text_of(frame), long=COLUMNS).dataset) == [*NAMES, "weight"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"long": ("vial", "gene", "level")}, "no column 'gene'"),
        ({"long": ("vial", "level")}, "three different columns"),
        ({"long": ("vial", "1", "level")}, "three different columns"),
        ({"long": COLUMNS, "transpose": True}, "not both"),
    ],
)
def test_wrong_columns_are_named(read, options, cause):
    with pytest.raises(InputError, match=cause):
        read(text_of(LONG), **options)


def test_slips_of_spelling_split_no_sample_and_lose_no_class(read):
    frame = LONG.assign(level=LONG.level.map("{:,}".format).str.replace(",", "\N{NO-BREAK SPACE}"))
    frame.loc[30, "diet"], frame.loc[31, "diet"] = "Oak", "e\N{COMBINING ACUTE ACCENT}rable"
    assert_is_the_table(read(text_of(frame), **read(text_of(frame)).question.remedy.changes).dataset)
