"""The report as a PDF, and its methods paragraph."""

import unicodedata
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

from lmnn_core import fit_file, load_model
from lmnn_core.evaluation.compare.records import Comparison
from lmnn_core.export.report import pdf_text
from lmnn_core.export.report.charts import Axis, Chart, class_marker
from lmnn_core.export.report.contents import report_of
from lmnn_core.export.report.document import (
    Callout,
    Cell,
    Charts,
    Document,
    Heading,
    Items,
    Matrix,
    Text,
    table,
)
from lmnn_core.export.report.page import as_html
from lmnn_core.export.report.pdf import as_pdf
from lmnn_core.run.verdict import verdict_of
from spectra_files import fill_folder

QUICK = {"n_jobs": 1, "rule": "soft", "tol": 0.25}


def text_of(pdf):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(pdf).pages).split())


def methods_of(run):
    blocks = report_of(run).blocks
    return blocks[blocks.index(Heading("Methods")) + 1].text


def everywhere(text):
    chart = Chart(text, Axis(text, 0, 1), Axis(text, 0, 1))
    chart.add_line(text, np.arange(2.0), np.arange(2.0), "#000000")
    cell = Cell(text, text, class_marker(12))
    listing = table([text, "b"], [[cell, "c"]])
    blocks = [Heading(text), Text(text), Items([text]), Callout("#000000", text, text, text, [text]), listing]
    charts = Charts([chart], [cell], caption=text, beside=[listing])
    return Document(text, [*blocks, charts, Matrix([text], [[("#ffffff", "0")]])])


@pytest.mark.parametrize(
    "text",
    ["<b>a</b>&amp;", '<img src="x"/>', "</font><para>", "(a\\b)", "Größe Łódź ở", "β-λ Жук", "白血病 がん"],
)
def test_users_text_stays_text_in_every_place(text):
    assert text_of(BytesIO(as_pdf(everywhere(text)))).count(text) == 22
    assert "<img" not in (page := as_html(everywhere(text)))
    assert "<b>a" not in page


def test_right_to_left_words_are_joined_and_turned_and_a_letter_without_a_font_is_named():
    pdf_text.register_own_fonts()
    ((_, drawn),) = pdf_text.runs("1 سليم (2)")
    assert unicodedata.normalize("NFKC", drawn) == f"1 {'سليم'[::-1]} (2)"
    assert "س" not in drawn
    assert "".join(run for _, run in pdf_text.runs("a\U0010fffd\x00")) == "a[U+10FFFD] "


def test_a_name_longer_than_a_page_is_wrapped_whole():
    assert text_of(BytesIO(as_pdf(everywhere("‱" * 1200)))).count("‱") == 22 * 1200


@pytest.fixture(scope="module")
def patients(tmp_path_factory):
    random, subjects = np.random.default_rng(0), np.arange(63) // 3
    values = random.normal(size=(63, 3)) + (subjects % 2)[:, None]
    kinds = np.where(subjects == 20, "", np.where(subjects % 2, "<ill>", "здоров"))
    frame = pd.DataFrame(values, columns=list("abc")).assign(subject=subjects, kind=kinds, bed=7)
    frame.loc[4, "a"] = np.nan
    frame.to_csv(path := tmp_path_factory.mktemp("patients") / "patients.csv", index=False)
    (edits := path.with_name("edits.csv")).write_text("row,class\n2,<ill>\n")
    options = {"label": "kind", "group": "subject", "roles": {"bed": "ignored"}, "missing": "drop"}
    model = fit_file(path, edits=edits, sensitivity="<ill>=0.8", n_neighbors=2, **options, **QUICK)
    model.save(saved := path.with_name("run.lmnn"))
    return saved


def test_the_pdf_begins_with_the_verdict_and_its_cautions_and_says_what_was_done(lmnn, patients, tmp_path):
    lmnn("export", patients, tmp_path / "report.pdf", "--permutations", 2)
    text, verdict = text_of(tmp_path / "report.pdf"), verdict_of(load_model(patients)._run)
    head = text.partition("Before: plain distance")[0]
    assert verdict.cautions
    for part in (verdict.headline, verdict.basis, *(f"Caution: {each.text}" for each in verdict.cautions)):
        assert part in head
    methods = text.partition(" Methods ")[2].partition(" References ")[0]
    for part in (
        "60 rows of 3 features, in 2 classes of 'kind' (31 '<ill>', 29 'здоров')",
        *("3 rows were set aside", "1 row with missing cells was excluded", "'bed' was not used"),
        *("1 training row relabelled", "by standardising", "k = 2 ", "for a sensitivity of 80%"),
        *("59 rows by stratified 5-fold", "'subject' (20 groups)", f"error was {verdict.error[0]:.1%}"),
        *("2 permutations of the labels between groups of one label and within mixed groups", np.__version__),
    ):
        assert part in methods
    assert "Permutation tests for studying" in text
    assert "Scaling Standardise" in text
    assert "Savitzky" not in text
    assert str(patients.parent) not in text


def test_the_methods_claim_only_what_the_run_did(iris):
    assert "45 test rows drawn at random" in methods_of(iris)
    for absent in ("fold", "permutation", "edited", "excluded", "chose"):
        assert absent not in methods_of(iris)
    other = fit_file("sample:iris", learner="lda", test_share=0, **QUICK)._run
    assert "No rows were held out" in methods_of(other)
    assert "Weinberger" not in methods_of(other)


def test_a_spectrum_is_drawn_and_its_pretreatment_cited():
    run = fit_file("sample:spectra", pretreat="snv,d1:7", ridge=1, test_share=0.3, **QUICK)._run
    assert "spectrum (Barnes et al., 1989), then a Savitzky–Golay first derivative" in methods_of(run)
    assert "(window = 7 points, order = 2; Savitzky and Golay, 1964)" in methods_of(run)
    assert "Pretreated, less their average" in text_of(BytesIO(as_pdf(report_of(run))))


def test_chosen_files_are_not_named_and_a_chosen_pretreatment_is_no_other_setting(tmp_path):
    fill_folder(tmp_path)
    files = [path.name for path in tmp_path.iterdir()][1:]
    run = fit_file(tmp_path, files=files, test_share=0.3, rule="knn", n_jobs=1)._run
    before_the_fit = run.asked_settings.changed(ridge=0.123, auto_ridge=True)
    pages = [
        as_html(report_of(run, Comparison(settings, 2, (), "", "", 0.5, True)))
        for settings in (before_the_fit, before_the_fit.changed(mu=0.2))
    ]
    assert "11 chosen from the folder" in pages[0]
    assert not any(name in pages[0] for name in files)
    assert "other settings than" not in pages[0]
    assert "other settings than this run: mu." in pages[1]


def test_the_methods_name_the_range_that_was_kept():
    run = fit_file("sample:spectra", pretreat="none", range="1500:1700", test_share=0.5, **QUICK)._run
    assert "the 41 points over 1500–1700 nm were kept" in methods_of(run)
    assert "by one factor" not in methods_of(run)
