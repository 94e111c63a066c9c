"""The ways in which data reaches the window."""

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QGuiApplication
from PySide6.QtWidgets import QFileDialog, QPushButton

from gui.driving import Answer
from lmnn_gui.dialogs.import_dialog import ImportDialog

ROWS = [(1 + row % 7 / 4 + row % 2, 2 + row % 5 / 3, "ab"[row % 2]) for row in range(30)]


def cells(separator, header=("width", "height", "class")):
    return "\n".join(separator.join(map(str, row)) for row in [header, *ROWS])


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "a&b [x].csv"
    path.write_text(cells(","))
    return path


def drop(user, *paths):
    content = QMimeData()
    content.setUrls([QUrl.fromLocalFile(path) for path in paths])
    action = Qt.DropAction.MoveAction
    event = QDropEvent(
        QPointF(),
        action | Qt.DropAction.CopyAction,
        content,
        Qt.MouseButton.NoButton,
        Qt.KeyboardModifier.ShiftModifier,
    )
    user.window.dropEvent(event)
    assert event.dropAction() == Qt.DropAction.CopyAction
    user.settle()


def remedy(user, words):
    user.side_bar.notices.fold.set_open(True)
    buttons = user.side_bar.notices.findChildren(QPushButton)
    user.wait_until(lambda: any(button.isVisible() and button.height() for button in buttons))
    return next(button for button in buttons if words in button.text() and button.isVisible())


def test_a_dropped_file_opens_and_joins_the_recent_files_of_the_next_window(open_window, table):
    user = open_window()
    drop(user, table)
    assert user.side_bar.summary.shape.text() == "30 rows, 2 features"
    assert user.window.menus.recent.actions()[0].text() == "a&&b [x].csv"
    later = open_window()
    later.click(later.window.welcome.recent_tiles[0])
    later.settle()
    assert later.controller.dataset.name == table.name


def test_two_dropped_files_are_refused(user, table):
    drop(user, table, table.with_name("other.csv"))
    assert "one at a time" in user.problem


def test_pasted_cells_open_and_count_as_unsaved(user):
    QGuiApplication.clipboard().clear()
    user.window.menus.paste.trigger()
    assert "no cells" in user.problem
    QGuiApplication.clipboard().setText(cells("\t"))
    user.press(Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)
    user.settle()
    assert user.controller.dataset.class_names == ("a", "b")
    assert user.window.isWindowModified()
    assert not user.problem


@pytest.mark.parametrize("name", ["empty.csv", "empty.lmnn", "absent.xlsx"])
def test_a_bad_file_is_named_and_the_work_stays(user, tmp_path, name):
    if name.startswith("empty"):
        (tmp_path / name).touch()
    user.open("sample:iris")
    result = user.fit()
    user.open(tmp_path / name)
    user.answer(Answer.Discard)
    user.settle()
    assert name in user.problem
    assert user.window.scene.result is result
    assert user.window.document.is_unsaved


def test_a_doubtful_reading_opens_the_dialog_first(user, tmp_path):
    path = tmp_path / "one class.csv"
    path.write_text("x,y,class\n" + "".join(f"{row}.5,{row * row}.25,a\n" for row in range(9)))
    user.open(path)
    user.dialog(ImportDialog).reject()
    user.settle()
    assert user.controller.dataset is None


def test_the_columns_can_be_reviewed_and_the_runs_stay(user, table):
    user.open(table)
    result = user.fit()
    user.click(user.side_bar.summary.columns)
    user.dialog(ImportDialog).accept()
    user.settle()
    assert user.controller.runs == (result,)

    user.click(user.side_bar.summary.columns)
    dialog = user.dialog(ImportDialog)
    dialog.table.role_chosen.emit(["height"], "ignored")
    user.settle()
    dialog.accept()
    user.settle()
    assert [feature.name for feature in user.controller.dataset.features] == ["width"]
    assert user.controller.runs == (result,)


def test_a_remedy_changes_a_setting_and_its_notice_goes(user):
    user.open("sample:wine")
    user.controller.choose_preset("paper")
    user.settle()
    user.click(remedy(user, "Standardise"))
    user.settle()
    assert user.controls["scale"].box.currentData() == "standard"
    assert not user.side_bar.notices.isVisible()
    assert user.window.scene.data.features.std(axis=0).max() < 2


def test_a_remedy_reads_the_file_again_and_keeps_the_settings(user, table):
    table.write_text(cells(",") + ("\n" + cells(",").splitlines()[1]) * 3)
    user.open(table)
    user.controls["n_neighbors"].box.setValue(2)
    user.click(remedy(user, ""))
    user.settle()
    assert len(user.controller.dataset.labels) == 30
    assert user.controller.settings.solver.n_neighbors == 2


def test_closing_the_data_goes_back_to_the_empty_window(user):
    user.open("sample:iris")
    user.window.menus.close_data.trigger()
    assert user.window.welcome.isVisible()
    assert user.window.scene.data is None
    assert not user.window.menus.fit.isEnabled()


def test_data_with_its_own_test_rows_offers_no_share(user, tmp_path):
    rows = (f"{row % 7}.5,{row % 5}.25,{'test' if row < 8 else 'train'},{'ab'[row % 2]}" for row in range(40))
    (tmp_path / "given.csv").write_text("x,y,split,class\n" + "\n".join(rows))
    share, given = user.controls["test_share"], user.side_bar.form.given_rows
    user.open(tmp_path / "given.csv")
    user.click(user.side_bar.form.more)
    assert (share.isVisible(), given.isVisible()) == (False, True)
    for test_rows in (0, 8):
        given.box.click()
        user.settle()
        assert len(user.controller.prepared.test) == test_rows
    user.open("sample:iris")
    assert (share.isVisible(), given.isVisible()) == (True, False)


def test_looking_at_the_columns_of_saved_work_keeps_its_runs(user, tmp_path):
    user.open("sample:iris")
    user.fit()
    user.window.document.save_to(tmp_path / "iris.lmnn")
    user.settle()
    user.open(tmp_path / "iris.lmnn")
    user.click(user.side_bar.summary.columns)
    user.settle()
    user.dialog(ImportDialog).accept()
    user.settle()
    assert len(user.controller.runs) == 1
    assert user.window.document.path == tmp_path / "iris.lmnn"


def test_tab_leads_from_the_notices_to_their_remedy(user):
    user.open("sample:wine")
    user.controller.choose_preset("paper")
    user.settle()
    user.side_bar.notices.fold.setFocus()
    user.press(Qt.Key.Key_Space)
    user.press(Qt.Key.Key_Tab)
    assert user.window.focusWidget().text() == "Standardise"


@pytest.mark.parametrize("route", ["dialog", "remedy", "saved work"])
def test_adding_a_test_file_switches_its_rows_on(user, table, tmp_path, monkeypatch, route):
    def split_text():
        user.settle()
        return user.side_bar.summary.split.text()

    test_file = tmp_path / "held out.csv"
    test_file.write_text("width,height,class\n" + "".join(f"{r}.1,{r}.7,{'ab'[r % 2]}\n" for r in range(6)))
    user.open(table)
    user.controls["test_share"].box.setValue(0)
    assert split_text() == "30 to train, cross-validated"
    if route == "saved work":
        user.window.document.save_to(tmp_path / "work.lmnn")
        user.settle()
        user.open(tmp_path / "work.lmnn")
    if route == "remedy":
        user.window.opener.read_again({"test_source": str(test_file)})
    else:
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(test_file), ""))
        user.click(user.side_bar.summary.columns)
        user.settle()
        user.dialog(ImportDialog).choices.test_file.click()
        user.settle()
        user.dialog(ImportDialog).accept()
    assert split_text() == "30 to train, 6 to test, as given"

    user.side_bar.form.given_rows.box.click()
    assert split_text() == "36 to train, cross-validated"
    user.window.opener.read_again({"drop_duplicates": True})
    assert split_text() == "36 to train, cross-validated"
