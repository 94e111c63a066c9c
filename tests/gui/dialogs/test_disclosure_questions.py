from pathlib import Path

import pytest
from PySide6.QtWidgets import QMessageBox

RELEASED = Path(__file__).parents[2] / "released" / "format-2"
Button = QMessageBox.StandardButton


@pytest.fixture
def user(user):
    user.open(RELEASED / "lda.lmnn")
    user.wait_until(lambda: user.window.is_settled)
    return user


def test_a_metric_that_holds_rows_is_written_only_after_a_yes(user, tmp_path):
    for answer in (Button.Cancel, Button.Ok):
        user.action("&Metric…").trigger()
        user.name_the_file(tmp_path / "m.npz")
        box = user.dialog(QMessageBox)
        assert "can read training data" in box.text()
        user.click(box.button(answer))
        user.settle()
        assert (tmp_path / "m.npz").exists() == (answer == Button.Ok)


def test_the_report_has_ids_only_if_the_box_is_ticked(user, tmp_path):
    ids = next(iter(user.controller.dataset.notes.values()))
    for is_ticked in (False, True):
        user.action("&Report…").trigger()
        box = user.dialog(QMessageBox)
        if is_ticked:
            box.checkBox().click()
        user.click(box.button(Button.Ok))
        user.name_the_file(path := tmp_path / f"{is_ticked}.html")
        page = path.read_text("utf-8")
        assert any(f">{each}<" in page for each in ids) == is_ticked
