"""What was loaded, and the notices about it."""

import re
from itertools import pairwise
from textwrap import wrap

from PySide6.QtCore import QPointF, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QWidget

from lmnn_core.data.prepare.prepared_data import PreparedData
from lmnn_core.notices import Notice, Remedy
from lmnn_core.wording import counted, listed
from lmnn_gui import theme
from lmnn_gui.plots.markers import paint_ring
from lmnn_gui.sidebar.fold import Fold, small_button
from lmnn_gui.widgets.basic import CARD_MARGINS, Card, ElidedLabel, column_of, heading, narrowable

_GRAVE = {"leak", "hidden_groups"}  # notices that void the verdict, and so unfold by themselves


class DataSummary(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.columns = small_button("Columns…", "Choose the class column, and which columns are features.")
        self.name, self.shape, self.classes, self.split = (ElidedLabel() for _ in range(4))
        self.name.setFont(theme.font(1.15, bold=True))
        header = QHBoxLayout()
        header.addWidget(heading("Data"), 1)
        header.addWidget(self.columns)
        column = column_of(self.name, self.shape, self.classes, self.split, spacing=2)
        column.insertLayout(0, header)
        self.setLayout(column)

    def display(self, data: PreparedData) -> None:
        dataset = data.dataset
        features = [feature.name for feature in dataset.features]
        classes = counted(len(dataset.class_names), "class", "classes")
        own_split = ", as given" if dataset.is_test is not None and len(data.test) else ""
        for label, text, tooltip in (
            (self.name, dataset.name, dataset.source or dataset.name),
            (
                self.shape,
                f"{counted(len(dataset.labels), 'row')}, {counted(len(features), 'feature')}",
                f"Features: {listed(features, 30)}.",
            ),
            (
                self.classes,
                f"{classes} in “{dataset.label_name}”",
                f"The column “{dataset.label_name}” holds the classes: {listed(dataset.class_names, 30)}.",
            ),
            (
                self.split,
                f"{len(data.train):,} to train, {len(data.test):,} to test{own_split}",
                "The metric is learned from the training rows alone, and judged on the test rows.",
            ),
        ):
            label.setText(text)
            label.setToolTip(theme.tooltip(tooltip))


def _breakable(text: str) -> str:
    """A label wraps between words only, and would clip a long column name."""
    return re.sub(r"\S{24,}", lambda word: "\N{ZERO WIDTH SPACE}".join(wrap(word[0], 12)), text)


def _is_plain_assumption(notice: Notice) -> bool:
    return notice.code.endswith("_guessed") and notice.remedy is None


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
        """Folded, a warning still shows as a dot."""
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
            button = QPushButton(theme.menu_text(remedy.label))
            button.setToolTip(theme.tooltip(remedy.label))
            button.clicked.connect(lambda: self.remedy_chosen.emit(remedy))
            parts.append(button)
        for part in parts:
            part.setFont(theme.font(0.92))
            narrowable(part)
        card.setLayout(column_of(*parts, spacing=4, margins=CARD_MARGINS))
        return card
