"""Sentences and pictures in the window, with stand-ins for the models."""

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QTextDocument
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from lmnn_core.data.dataset import Role
from lmnn_gui import theme
from lmnn_gui.dialogs.import_dialog import ImportDialog
from lmnn_gui.state.descriptions import describe_row
from things import draw, write_pictures, write_sentences


def drop(user, path):
    content = QMimeData()
    content.setUrls([QUrl.fromLocalFile(str(path))])
    user.window.dropEvent(
        QDropEvent(
            QPointF(),
            Qt.DropAction.CopyAction,
            content,
            Qt.MouseButton.LeftButton,
            Qt.KeyboardModifier.NoModifier,
        )
    )
    user.settle()


def middle(icon):
    return icon.pixmap(40).toImage().pixelColor(20, 20)


@pytest.fixture
def workspace(user, stand_in):
    user.window.workspace.show()
    return user.window.workspace


def test_a_download_waits_for_the_user_who_may_choose_another_encoder(user, stand_in, tmp_path):
    stand_in.is_downloaded = False
    user.open(write_sentences(tmp_path / "asked.csv"))
    dialog = user.dialog(ImportDialog)
    assert dialog.reading.preview.roles[0] == Role.TEXT
    name = dialog.encoders.names["text"]
    assert (name.isVisible(), dialog.encoders.names["image"].isVisible()) == (True, False)
    name.setEditText("")
    QTest.keyClicks(name, "some/other")
    QTest.keyClick(name, Qt.Key.Key_Return)
    user.settle()
    assert "some/other will be downloaded" in dialog.reading.download
    assert (dialog.open_button.text(), stand_in.is_downloaded) == ("Download and open", False)
    user.click(dialog.open_button)
    user.settle()
    assert user.controller.dataset.encoders["text"].name == "some/other"


def test_pictures_show_on_hover_among_neighbours_and_when_one_is_dropped(user, workspace, tmp_path):
    drop(user, write_pictures(tmp_path / "spots"))
    user.fit()
    scene, gallery = workspace.scene, workspace.gallery
    scene.selection.select([12])
    user.settle()
    hover = QTextDocument()
    hover.setHtml(theme.tooltip(describe_row(scene, 12)))
    source = QUrl(hover.begin().begin().fragment().charFormat().toImageFormat().name())
    assert hover.resource(QTextDocument.ResourceType.ImageResource, source).size().toTuple() == (64, 48)
    nearest = workspace.one_row.lists[1].records
    assert middle(nearest.data(nearest.index(0, 0), Qt.ItemDataRole.DecorationRole)).blue() < 30

    draw("blue", 30).save(tmp_path / "new.png")
    drop(user, tmp_path / "new.png")
    assert gallery.isVisible()
    assert gallery.summary.text().startswith("Taken for 'blue'")
    assert gallery.tiles.tiles.rows[:4].max() < 8
    (tmp_path / "new.png").write_text("not one")
    drop(user, tmp_path / "new.png")
    assert gallery.summary.text() == "new.png can't be read: it is not a picture."


def test_the_gallery_follows_the_selection_and_finds_a_typed_sentence(user, workspace, tmp_path):
    user.open(write_sentences(tmp_path / "asked.csv"))
    scene, gallery, tiles = workspace.scene, workspace.gallery, workspace.gallery.tiles
    scene.set_tab("Gallery")
    assert len(tiles.tiles.rows) == 36
    scene.selection.select([3, 9, 20])
    user.settle()
    assert tiles.tiles.rows.tolist() == [3, 9, 20]
    tiles.setCurrentIndex(tiles.tiles.index(2))
    assert (scene.selection.rows.tolist(), scene.selection.current) == ([3, 9, 20], 20)
    assert "What about the rain" in theme.tooltip(describe_row(scene, 24))
    assert "&lt;b&gt;" in theme.tooltip(describe_row(scene, 8))

    user.fit()
    QTest.keyClicks(gallery.sentence, "More snow")
    QTest.keyClick(gallery.sentence, Qt.Key.Key_Return)
    user.settle()
    assert gallery.summary.text().startswith("Taken for 'weather'")
    assert tiles.tiles.rows[:12].min() >= 24
    assert (np.diff(tiles.tiles.distances) >= 0).all()
    scene.selection.select([1, 2])
    assert (tiles.tiles.rows.tolist(), tiles.tiles.distances) == ([1, 2], None)


def test_doubtful_and_new_pictures_have_their_thumbnails(user, workspace, tmp_path, monkeypatch):
    draw("red", 20).save(write_pictures(tmp_path / "spots") / "blue/stray.png")
    user.open(tmp_path / "spots")
    user.fit()
    workspace.scene.assessing.start()
    new = str(write_pictures(tmp_path / "new", 1, first=15))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: new)
    for page, name, is_red in (
        ("Doubtful labels", "blue/stray.png", True),
        ("New rows", "blue/15.png", False),
    ):
        workspace.scene.set_tab(page)
        if page == "New rows":
            user.click(workspace.panels[page].add_folder)
        user.settle()
        lines = workspace.panels[page].table.records
        assert lines.data(lines.index(0, 0)).strip().endswith(f" ({name})")
        assert (middle(lines.data(lines.index(0, 0), Qt.ItemDataRole.DecorationRole)).red() > 200) == is_red


def test_a_table_of_numbers_has_no_gallery(user, workspace, tmp_path):
    user.open(write_sentences(tmp_path / "asked.csv"))
    workspace.scene.set_tab("Gallery")
    user.open("sample:iris")
    assert workspace.scene.tab == "Rows"
    assert not workspace.tabs.page_bars["Rows"].isTabVisible(workspace.tabs.names["Rows"].index("Gallery"))


def test_a_folder_opens_from_the_empty_window_and_its_pages_suit_pictures(
    user, workspace, tmp_path, monkeypatch
):
    folder = str(write_pictures(tmp_path / "spots"))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: folder)
    user.click(user.window.welcome.folder_button)
    user.settle()
    user.fit()
    workspace.scene.assessing.start()
    workspace.scene.selection.select([0])
    workspace.scene.set_tab("Importance")
    user.settle()
    assert workspace.one_row.name.text == "Row 1 (blue/0.png), class blue"
    assert workspace.one_row.finding.text.startswith("Taken for")
    assert workspace.one_row.reasons.isHidden()
    assert workspace.one_row.margin.caption.startswith("perimeter")
    assert workspace.panels["Importance"].bars.isVisible()
    workspace.scene.set_tab("Subsets")
    assert not workspace.panels["Subsets"].try_fewer.isVisible()
    workspace.scene.set_tab("Metric")
    assert "mean nothing one by one" in workspace.panels["Metric"].linear.note.text()
