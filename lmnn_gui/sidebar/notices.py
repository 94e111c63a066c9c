"""Shows what is worth knowing about the data and the fit, with any remedies."""

import re
from functools import partial
from itertools import pairwise

from PySide6.QtCore import QPointF, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QPushButton, QWidget

from lmnn_core.utils.notices import Notice, Remedy
from lmnn_core.utils.wording import counted
from lmnn_gui import theme
from lmnn_gui.plots.painting import paint_ring
from lmnn_gui.widgets.basic import CARD_MARGINS, Card, column_of, narrowable
from lmnn_gui.widgets.buttons import Fold, button

_PIECE = r"[^-_/.]{1,14}[-_/.]?|."  # of a long word, ending at its own joints where it has any
_PLAIN = {"encoded", "labels_by_id"}  # they only say what was done
_GRAVE = {
    "leak_kept",
    "beyond_judging",
    "groups_shared",
}  # notices that void the verdict, and so unfold by themselves


def _breakable(text: str) -> str:
    """Let long words break, since a label wraps between words only and would clip a long column name."""
    return re.sub(r"\S{24,}", lambda word: "\N{ZERO WIDTH SPACE}".join(re.findall(_PIECE, word[0])), text)


def _is_plain_assumption(notice: Notice) -> bool:
    return (notice.code.endswith("_guessed") or notice.code in _PLAIN) and notice.remedy is None


class Notices(QWidget):
    remedy_chosen = Signal(Remedy)

    def __init__(self) -> None:
        super().__init__()
        self.shown: tuple[Notice, ...] = ()
        self._cards = QWidget()
        self._card_column = column_of(spacing=4)
        self._cards.setLayout(self._card_column)
        self.fold = Fold(
            "Notices", "Things worth knowing about this data and fit; none of them stops you.", self._cards
        )
        self.fold.setFont(theme.font(bold=True))
        self.setLayout(column_of(self.fold, self._cards, spacing=2))
        self.hide()

    def display(self, notices: tuple[Notice, ...]) -> None:
        if notices == self.shown:
            return
        is_first = not _GRAVE & {notice.code for notice in self.shown}
        if is_first and _GRAVE & {notice.code for notice in notices}:
            self.fold.set_open(True)
        self.shown = notices
        for card in self._cards.findChildren(Card):
            card.hide()
            card.deleteLater()
        for notice in sorted(notices, key=_is_plain_assumption):
            self._card_column.addWidget(self._card(notice))
        for earlier, later in pairwise([self.fold, *self._cards.findChildren(QPushButton)]):
            QWidget.setTabOrder(earlier, later)
        self.fold.setText(counted(len(notices), "notice"))
        self.setVisible(bool(notices))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint a dot for a warning, which shows even while the notices are folded."""
        if not all(map(_is_plain_assumption, self.shown)):
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                beside = self.fold.geometry().toRectF()
                centre = QPointF(beside.right() + 6, beside.center().y())
                paint_ring(painter, centre, 2, theme.colours().warning, 4)

    def _card(self, notice: Notice) -> Card:
        card = Card("muted" if _is_plain_assumption(notice) else "warning")
        parts: list[QWidget] = [theme.plain_label(_breakable(notice.text), wrap=True)]
        if remedy := notice.remedy:
            act = partial(self.remedy_chosen.emit, remedy)
            parts.append(button(theme.menu_text(remedy.label), remedy.label, act))
        for part in parts:
            part.setFont(theme.font(0.92))
            narrowable(part)
        card.setLayout(column_of(*parts, spacing=4, margins=CARD_MARGINS))
        return card
