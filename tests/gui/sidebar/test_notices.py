from PySide6.QtWidgets import QLabel

from lmnn_core.utils.notices import Notice
from lmnn_gui.sidebar.notices import Notices
from lmnn_gui.widgets.basic import Card


def test_what_was_only_done_is_no_warning_and_a_long_name_breaks_at_its_joints(qtbot):
    notices = Notices()
    qtbot.addWidget(notices)
    notices.display((Notice("encoded", "sentence-transformers/all-MiniLM"), Notice("leak", "x" * 30)))
    cards = notices.findChildren(Card)
    assert [card._tone for card in cards] == ["warning", "muted"]
    assert [card.findChild(QLabel).text().split("\N{ZERO WIDTH SPACE}") for card in cards] == [
        ["x" * 14, "x" * 14, "xx"],
        ["sentence-", "transformers/", "all-", "MiniLM"],
    ]
