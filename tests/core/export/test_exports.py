import csv
import io
import re
import shutil
import subprocess
import zipfile
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook
from scipy.io import loadmat

from lmnn_core import load_model
from lmnn_core.data.edits.edit import relabel
from lmnn_core.data.edits.edited_dataset import edited, with_new_rows
from lmnn_core.data.rows import key_of
from lmnn_core.evaluation.compare.comparison import run_comparison
from lmnn_core.evaluation.compare.records import CompareRequest
from lmnn_core.export import formats
from lmnn_core.export.formula_guard import spreadsheet_safe
from lmnn_core.export.spreadsheet import Sheet, write_csv
from lmnn_core.project.file import save_project
from lmnn_core.project.project import Project
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.result import FitRequest
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import SILENT
from reports import render_report


def read_csv(path):
    """pandas' own parser may be off in the last digit."""
    numbers = pd.read_csv(path, dtype={"id": str}).select_dtypes(float).columns
    return pd.read_csv(
        path, converters={"id": str} | dict.fromkeys(numbers, lambda cell: float(cell or "nan"))
    )


def read_workbook(path):
    with CalamineWorkbook.from_path(path) as book:
        return {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
            for name in book.sheet_names
        }


def through_csv(*columns):
    stream = io.BytesIO()
    write_csv(stream, Sheet.of("test", [f"c{place}" for place in range(len(columns))], columns), SILENT)
    return list(csv.reader(io.StringIO(stream.getvalue().decode("utf-8-sig"), newline="")))[1:]


@pytest.mark.parametrize(
    "options", [{}, {"scale": "standard"}, {"pca": 4}, {"scale": "standard", "pca": 5, "n_components": 2}]
)
def test_w_x_plus_b_gives_the_coordinates(fit, saved, lmnn, tmp_path, options):
    run = fit("sample:wine", **options)
    path, rows = saved(run), run.data.dataset.values
    lmnn("export", path, tmp_path / "m.npz")
    lmnn("export", path, tmp_path / "m.mat")
    with np.load(tmp_path / "m.npz") as npz:
        files = dict(npz), loadmat(tmp_path / "m.mat", simplify_cells=True)
    for file in files:
        for own in (load_model(path).transform(rows), run.data.features @ run.solution.components.T):
            assert np.abs(rows @ file["W"].T + file["b"] - own).max() < 1e-9
        np.testing.assert_allclose(file["M_raw"], file["W"].T @ file["W"], atol=1e-12)
        np.testing.assert_array_equal(file["M"], run.solution.matrix)
        np.testing.assert_array_equal(file["L"], run.solution.components)
        assert list(file["input_names"]) == [feature.name for feature in run.data.dataset.features]
        assert len(file["feature_names"]) == len(file["M"])
        assert not len(file["first_steps"])


def test_following_the_stated_steps_gives_the_coordinates(fit, awkward_file, saved, lmnn, tmp_path):
    run = fit(awkward_file, label="class", scale="l2")
    assert "Before W: Divide each row" in lmnn("export", saved(run), tmp_path / "m.npz").stderr
    with np.load(tmp_path / "m.npz") as file:
        fill, code, divide = file["first_steps"].tolist()
        assert "0/1 column per category: soil" in code
        assert "Euclidean length" in divide
        table = read_csv(awkward_file).fillna({"=A1": float(re.search(r"=A1 = ([^,]+),", fill)[1])})
        rows = pd.get_dummies(table, columns=["soil"], prefix_sep=" = ")[file["input_names"]].to_numpy(float)
        points = rows / np.linalg.norm(rows, axis=1, keepdims=True) @ file["W"].T + file["b"]
    np.testing.assert_allclose(points, run.data.features @ run.solution.components.T, atol=1e-9)
    formats.export_table(run, "W", tmp_path / "w.csv")
    assert read_csv(tmp_path / "w.csv").columns[0].endswith(f"First: {fill} {code} {divide}")
    formats.export_metric(run, tmp_path / "m.xlsx")
    assert any(divide in line for (line,) in read_workbook(tmp_path / "m.xlsx")["About"])


@pytest.mark.skipif(not shutil.which("octave"), reason="GNU Octave is not installed")
def test_the_manuals_example_in_octave(fit, awkward, tmp_path):
    run = fit("sample:iris", scale="standard")
    formats.export_metric(run, tmp_path / "metric.mat")
    formats.export_metric(awkward, tmp_path / "awkward.mat")
    manual = (Path(__file__).parents[3] / "docs" / "exporting.md").read_text(encoding="utf-8")
    script = re.search(r"```matlab\n(.*?)```", manual, re.DOTALL)[1]
    script += "save('-ascii', '-double', 'z.txt', 'Z'); load('awkward.mat'); printf('%s\\n', input_names{:});"
    command = ["octave", "--no-gui", "--no-init-file", "--no-history", "--quiet", "--eval", script]
    shown = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, encoding="utf-8").stdout
    own = run.data.features[[0, 50]] @ run.solution.components.T
    assert np.abs(np.loadtxt(tmp_path / "z.txt") - own).max() < 1e-9
    assert tuple(shown.splitlines()[-4:]) == awkward.data.preparation.input_names


def test_matrices_in_csv_and_excel(iris, saved, lmnn, tmp_path):
    path, names = saved(iris), list(iris.data.preparation.feature_names)
    lmnn("export", path, tmp_path / "all.xlsx")
    lmnn("export", path, tmp_path / "all.npz")
    sheets = read_workbook(tmp_path / "all.xlsx")
    with np.load(tmp_path / "all.npz") as file:
        matrices = {"M": file["M"], "L": file["L"], "W": np.column_stack([file["W"], file["b"]])}
    for name, matrix in matrices.items():
        lmnn("export", path, tmp_path / "one.csv", *["--table", name] * (name != "M"))
        table = read_csv(tmp_path / "one.csv")
        assert list(table.columns[1:5]) == sheets[name][0][1:5] == names
        np.testing.assert_array_equal(table.iloc[:, 1:], matrix)
        np.testing.assert_allclose([row[1:] for row in sheets[name][1:]], matrix, rtol=1e-15)


def test_per_class_metrics_are_added(fit, tmp_path):
    run = fit("sample:iris", rule="per-class")
    formats.export_metric(run, tmp_path / "m.npz")
    formats.export_metric(run, tmp_path / "m.xlsx")
    last = run.model.class_components[2].T @ run.model.class_components[2]
    with np.load(tmp_path / "m.npz") as file:
        np.testing.assert_allclose(file["M_per_class"][2], last)
        assert "global metric" in file["about"][-1]
    rows = read_workbook(tmp_path / "m.xlsx")["M_per_class"][-4:]
    assert {row[0] for row in rows} == {run.data.dataset.class_names[2]}
    np.testing.assert_allclose([row[2:] for row in rows], last)


@given(st.lists(st.floats(allow_nan=False), min_size=1))
@example([5e-324, 0.1 + 0.2, 1.7976931348623157e308, -1e22, 2.0**53 + 2])
def test_numbers_in_csv_come_back_exactly(numbers):
    assert [float(cell) for (cell,) in through_csv(np.array(numbers))] == numbers


@given(st.lists(st.text(alphabet="=+-@ \t\r\n\",;'.01e%aü"), min_size=1))
def test_csv_and_the_clipboard_treat_text_alike(texts):
    assert [cell for cell, _ in through_csv(texts, texts)] == list(map(spreadsheet_safe, texts))


def test_formulas_are_disarmed_and_other_text_is_untouched():
    formulas = ["=1+1", "+A1", "-1+1", "@SUM(A1)", " =1", "\t=1", "-cmd|x"]
    plain = ["007", "-5", "-1,5", "+1e-3", "-", "+", "--", "-inf", "a=b", "<script>", "+44 20 7946", ""]
    expected = ["'" + text for text in formulas] + plain
    assert [cell for cell, _ in through_csv(formulas + plain, formulas + plain)] == expected
    assert through_csv(*([text] for text in formulas + plain)) == [expected]


def test_excel_holds_text_as_text(tmp_path):
    texts = ["=1+1", "{=1+1}", "007", "<script>", "<r><t>x</t></r>", "http://example.org", "_x0041_"]
    formats.write_sheets([Sheet.of("texts", ["=A1"], [texts])], tmp_path / "t.xlsx", SILENT)
    assert read_workbook(tmp_path / "t.xlsx")["texts"] == [[text] for text in ["=A1", *texts]]
    with zipfile.ZipFile(tmp_path / "t.xlsx") as book:
        assert not re.search(rb"<f[ >]|<hyperlink", book.read("xl/worksheets/sheet1.xml"))


@pytest.mark.parametrize("column", [np.zeros(2**20), ["x" * 40_000]], ids=["rows", "text"])
def test_what_excel_would_cut_off_is_refused(tmp_path, column):
    with pytest.raises(InputError, match="Choose CSV"):
        formats.write_sheets([Sheet.of("large", ["x"], [column])], tmp_path / "t.xlsx", SILENT)


def test_transformed_and_selected_rows(awkward, tmp_path):
    data = awkward.data
    formats.export_table(awkward, "rows", tmp_path / "rows.csv")
    rows = read_csv(tmp_path / "rows.csv")
    assert list(rows.columns) == ["row", "id", "class", "part", "predicted", "z1", "z2", "z3", "z4"]
    assert (rows["id"][7], rows["class"][0]) == ("007", "'=1+1")
    assert np.flatnonzero(rows["part"] == "test").tolist() == data.test.tolist()
    np.testing.assert_allclose(rows.iloc[:, 5:], data.features @ awkward.solution.components.T, atol=1e-12)

    for run, columns in ((awkward, 12), (None, 7)):
        formats.export_selected(data, np.array([4, 7]), run, tmp_path / "some.csv")
        some = read_csv(tmp_path / "some.csv")
        assert (some["id"].tolist(), some.shape) == (["004", "007"], (2, columns))
        np.testing.assert_array_equal(some["'=A1"], [np.nan, data.dataset.values[7, 0]])
        assert set(some["soil"]) <= {"clay", "sand"}


def test_losses_agree_with_plain_loops(fit, tmp_path):
    run = fit("sample:iris", mu=0.3)
    formats.export_table(run, "losses", tmp_path / "losses.csv")
    table = read_csv(tmp_path / "losses.csv").set_index("row")
    assert table["loss_after"].is_monotonic_decreasing
    assert table["loss_after"].sum() == pytest.approx(run.solution.certificate.objective)
    assert table["impostors_before"].sum() == run.before.count

    train, dataset = run.data.train, run.data.dataset
    points, labels = run.data.features[train] @ run.solution.components.T, dataset.labels[train]
    for i, targets in enumerate(run.solution.targets):
        line, distances = table.loc[dataset.row_numbers[train[i]]], ((points - points[i]) ** 2).sum(axis=1)
        strangers = distances[labels != labels[i]]
        push = sum(max(0, 1 + distances[j] - stranger) for j in targets for stranger in strangers)
        assert line["loss_after"] == pytest.approx(0.7 * distances[targets].sum() + 0.3 * push)
        assert line["impostors_after"] == np.sum(strangers < distances[targets].max() + 1 - 1e-6)
        named = distances[dataset.row_numbers[train] == line["nearest_impostor_row"]]
        assert named.tolist() == [strangers.min()] * bool(line["impostors_after"])


def test_the_comparison(iris, saved, lmnn, tmp_path):
    out, dataset = tmp_path / "comparison.csv", iris.data.dataset
    assert "holds no comparison" in lmnn("export", saved(iris), out, "--table", "comparison", status=2).stderr
    comparison = run_comparison(CompareRequest(dataset, iris.settings, ("lda",), splits=2))
    save_project(Project(dataset, iris.settings, (iris,), 0, comparison), tmp_path / "run.lmnn")
    lmnn("export", tmp_path / "run.lmnn", out, "--table", "comparison")
    assert read_csv(out)["error"].tolist() == [outcome.error.mean for outcome in comparison.outcomes]
    lmnn("export", tmp_path / "run.lmnn", tmp_path / "report.html")
    assert comparison.verdict in Page((tmp_path / "report.html").read_text(encoding="utf-8")).text


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.text, self.tags, self.attributes = "", [], set()
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= set(dict(attributes))

    def handle_data(self, text):
        self.text += text


def test_the_report_is_self_contained_and_keeps_text_as_text(awkward, awkward_file):
    html = render_report(awkward, None)
    page = Page(html)
    assert "script" not in page.tags
    assert not page.attributes & {"src", "href"}
    assert str(awkward_file.parent) not in html
    assert "<i>größe" not in html
    assert page.tags.count("figure") == 6
    certificate = awkward.solution.certificate
    for text in (
        *("<script>alert(1)</script>", "=1+1", "<i>größe</i>", np.__version__, "60 rows, 3 features"),
        *(
            f"{certificate.objective:.8g}",
            f"{certificate.lower_bound:.8g}",
            f"{awkward.score.test_error:.1%}",
        ),
    ):
        assert text in page.text


@pytest.mark.parametrize(
    ("options", "says", "omits"),
    [
        ({"n_components": 1}, "no proof under a rank limit", "Lower bound"),
        ({"test_share": 0, "rule": "energy"}, "Untested: no rows were held out", "This is one split"),
        ({"max_time": 1e-6}, "not proven optimal", "of the optimum, proven"),
        ({"rule": "per-class", "passes": 2}, "of the global metric", "Untested"),
    ],
)
def test_the_report_claims_no_more_than_the_run(fit, options, says, omits):
    text = Page(render_report(fit("sample:wine", **options), None)).text
    assert says in text
    assert omits not in text
    assert not re.search(r"\b(nan|None)\b", text)


def test_an_added_row_is_not_taken_for_the_row_with_its_number(iris, tmp_path):
    dataset = with_new_rows(iris.data.dataset, iris.data.dataset.values[:1] + 0.1)
    run = run_fit(FitRequest(edited(dataset, relabel([key_of("new 1")], "setosa")), iris.settings))
    for table in ("rows", "losses"):
        formats.export_table(run, table, tmp_path / "table.csv")
        names = pd.read_csv(tmp_path / "table.csv", dtype=str)["row"]
        assert names.is_unique
        assert "new 1" in set(names)
