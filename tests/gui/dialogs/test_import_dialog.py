import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QLabel, QPushButton

from data_tables import BODY, NAMES, ROWS, assert_is_the_table, joined, names_of, with_cell, with_column
from lmnn_core.data.dataset import Pasted
from lmnn_core.data.loading import read_source
from lmnn_gui.dialogs.import_dialog import ImportDialog
from spectra_files import AXIS, as_text, spectrum


@pytest.fixture
def review(qtbot, runner):
    def review(text):
        dialog = ImportDialog(read_source(Pasted(text)), runner)
        qtbot.addWidget(dialog)
        dialog.open()
        return dialog

    return review


@pytest.fixture
def settle(qtbot, runner):
    return lambda: qtbot.waitUntil(lambda: not runner.is_busy(), timeout=20_000)


def choose(box, text):
    box.setCurrentText(text)
    box.activated.emit(box.currentIndex())


def pick_role(dialog, title):
    next(action for action in dialog.table.menu.actions() if action.text() == title).trigger()
    dialog.table.menu.close()


def notices(dialog):
    return " ".join(label.text() for label in dialog.notices.widget().findChildren(QLabel))


def test_click_on_a_heading_changes_a_role(review, settle, qtbot):
    dialog = review(joined())
    header = dialog.table.horizontalHeader()
    qtbot.mouseClick(header.viewport(), Qt.LeftButton, pos=QPoint(header.sectionPosition(1) + 20, 10))
    pick_role(dialog, "Ignored")
    assert not dialog.open_button.isEnabled()
    settle()
    assert dialog.table.model().headerData(1, Qt.Horizontal) == "mass\nIgnored ▾"
    dialog.open_button.click()
    assert dialog.result() == QDialog.Accepted
    assert names_of(dialog.reading.dataset) == ["length", "shift"]


def test_keyboard_changes_several_roles_at_once(review, settle, qtbot):
    dialog = review(joined())
    dialog.table.setCurrentIndex(dialog.table.model().index(0, 0))
    qtbot.keyClick(dialog.table, Qt.Key_Right, Qt.ShiftModifier)
    qtbot.keyClick(dialog.table, Qt.Key_Space)
    pick_role(dialog, "Id or note")
    settle()
    assert list(dialog.reading.dataset.notes) == ["length", "mass"]


def test_remedy_settles_a_doubt(review, settle):
    dialog = review(joined(with_column("<b>dose", range(1, 31))))
    assert "'<b>dose' looks like an id" in notices(dialog)
    dialog.notices.widget().findChild(QPushButton).click()
    settle()
    assert names_of(dialog.reading.dataset) == ["<b>dose", *NAMES]
    assert not dialog.reading.needs_review


def test_problem_blocks_opening_until_it_is_mended(review, settle):
    dialog = review(joined(with_column("class", ["tree"] * 30)))
    assert "only one class" in notices(dialog)
    assert not dialog.open_button.isEnabled()
    choose(dialog.choices.label, "kind")
    settle()
    assert dialog.open_button.isEnabled()
    assert dialog.reading.dataset.label_name == "kind"


def test_separator_and_header_row_void_the_choices_that_named_columns(review, settle):
    dialog = review(
        "x:y:z:w\n" + joined(separator=":").replace("red pine", "red, pine").replace("oak", "o,k")
    )
    choose(dialog.choices.label, dialog.choices.label.itemText(0))
    settle()
    choose(dialog.choices.separator, "Colon")
    settle()
    dialog.choices.header_row.setValue(2)
    settle()
    assert names_of(dialog.reading.dataset) == NAMES


def test_choice_that_gives_no_table_is_undone(review, settle):
    dialog = review(joined())
    dialog.choices.header_row.setValue(99)
    settle()
    assert "Row 99" in notices(dialog)
    assert dialog.choices.header_row.value() == 1
    assert_is_the_table(dialog.reading.dataset)


def test_test_file_is_added_and_removed(review, settle, tmp_path, monkeypatch):
    path = tmp_path / "test.csv"
    path.write_text(joined(), encoding="utf-8")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
    dialog = review(joined())
    dialog.choices.test_file.click()
    settle()
    assert dialog.reading.dataset.is_test.sum() == 30
    dialog.choices.test_file.click()
    settle()
    assert dialog.reading.dataset.is_test is None


def test_cancel_abandons_the_reading_under_way(review, runner):
    dialog = review(joined())
    dialog.choices.header_row.setValue(0)
    assert runner.is_busy()
    dialog.reject()
    assert not runner.is_busy()


BARE = [["id", *NAMES], *([f"t{i}x", *row[:3]] for i, row in enumerate(BODY))]


def test_table_without_a_class_opens_once_it_has_labels(review, settle, tmp_path, monkeypatch):
    path = tmp_path / "labels.csv"
    path.write_text(joined([["id", "kind"], *([f"t{i}x", row[3]] for i, row in enumerate(BODY))]), "utf-8")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
    dialog = review(joined(row[:3] for row in BARE))
    assert "the number to predict?" in notices(dialog)
    assert not dialog.open_button.isEnabled()
    choose(dialog.choices.labels, "Another file…")
    settle()
    assert (dialog.choices.labels.currentText(), dialog.choices.label.currentText()) == ("labels.csv", "kind")
    assert dialog.open_button.isEnabled()
    choose(dialog.choices.labels, "This table")
    settle()
    assert not dialog.open_button.isEnabled()
    buttons = {each.text(): each for each in dialog.notices.widget().findChildren(QPushButton)}
    buttons["Labels from a file…"].click()
    settle()
    assert dialog.reading.dataset.label_name == "kind"


def test_table_of_measurements_opens_once_its_number_is_confirmed(review, settle):
    rows = np.random.default_rng(0).normal(20, 3, (30, 3)).round(2).astype(str).tolist()
    dialog = review(joined([["carbon", "oxygen", "heat"], *rows]))
    assert "Is 'heat' the number to predict?" in notices(dialog)
    assert "class" not in notices(dialog)
    buttons = {each.text(): each for each in dialog.notices.widget().findChildren(QPushButton)}
    assert list(buttons) == ["Predict this number", "Labels from a file…"]
    buttons["Predict this number"].click()
    settle()
    assert dialog.open_button.isEnabled()
    assert dialog.reading.dataset.is_numeric


def test_spectra_without_classes_offer_a_file_of_labels(qtbot, runner, tmp_path):
    for index in range(3):
        (tmp_path / f"{index}.txt").write_text(as_text(AXIS, spectrum("silk", index, AXIS)))
    dialog = ImportDialog(read_source(str(tmp_path)), runner)
    qtbot.addWidget(dialog)
    buttons = dialog.notices.widget().findChildren(QPushButton)
    assert [each.text() for each in buttons] == ["Labels from a file…"]


def test_samples_are_turned_back_and_forth(review, settle):
    dialog = review(joined(zip(*ROWS, strict=True)))
    assert dialog.choices.samples.currentText() == "A column"
    choose(dialog.choices.label, "kind")
    settle()
    choose(dialog.choices.samples, "A row")
    settle()
    assert len(dialog.reading.preview.names) == 31
    choose(dialog.choices.samples, "A column")
    settle()
    assert_is_the_table(dialog.reading.dataset)


def test_typed_missing_codes_are_gaps_and_enter_does_not_open(review, settle, qtbot):
    dialog = review(joined(with_cell(5, 0, "-77")))
    qtbot.keyClicks(dialog.choices.missing_codes, "-77, mass=5")
    qtbot.keyClick(dialog.choices.missing_codes, Qt.Key_Return)
    settle()
    assert dialog.isVisible()
    assert dialog.reading.options.missing_codes == ("-77", "mass=5")
    assert np.isnan(dialog.reading.dataset.values[3, 0])


def test_file_in_another_encoding_is_shown_until_its_letters_are_right(user, tmp_path):
    path = tmp_path / "t.csv"
    path.write_bytes(joined().replace("érable", "楓、").replace("oak", "樫々").encode("cp932"))
    user.window.opener.open(str(path))
    user.settle()
    dialog = user.dialog(ImportDialog)
    assert "encoding" in notices(dialog)
    assert dialog.table.model().index(0, 0).data() == "length,mass,shift,kind"
    choose(dialog.choices.encoding, "Japanese (Shift JIS)")
    user.settle()
    assert dialog.table.model().index(1, 3).data() == "楓、"
    assert dialog.open_button.isEnabled()


LONG = joined(
    [
        ["vial", "kind", "analyte", "level"],
        *([f"v{i}", row[3], name, row[j]] for i, row in enumerate(BODY) for j, name in enumerate(NAMES)),
    ]
)


@pytest.mark.parametrize(
    ("answer", "rows"), [("Make a row for each 'vial'", 30), ("Each row is a sample", 90)]
)
def test_a_long_table_waits_for_an_answer(review, settle, answer, rows):
    dialog = review(LONG)
    assert "a line for each measurement" in notices(dialog)
    assert not dialog.open_button.isEnabled()
    next(each for each in dialog.notices.widget().findChildren(QPushButton) if each.text() == answer).click()
    settle()
    assert dialog.open_button.isEnabled()
    assert len(dialog.reading.dataset.labels) == rows


def test_the_columns_of_a_long_table_can_be_chosen(review, settle):
    dialog = review(LONG)
    choose(dialog.choices.samples, "A row")
    settle()
    assert not dialog.choices.long[0].isVisible()
    choose(dialog.choices.samples, "Several rows")
    for box, name in zip(dialog.choices.long, ["vial", "analyte", "level"], strict=True):
        assert box.isVisible()
        choose(box, name)
    settle()
    assert_is_the_table(dialog.reading.dataset)
