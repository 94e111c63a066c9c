"""Stacks the data's summary, the notices and the settings, which scroll, over Fit and the runs."""

from PySide6.QtCore import QEvent, QSettings, QSize, Qt, QTimer
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton, QScrollArea, QSlider, QWidget

from lmnn_core.analysis.outcome_view import outcome_view
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.utils.wording import counted, listed
from lmnn_gui import theme
from lmnn_gui.sidebar.controls import Control
from lmnn_gui.sidebar.form import Form
from lmnn_gui.sidebar.notices import Notices
from lmnn_gui.sidebar.runs_list import RunsList
from lmnn_gui.state.controller import Controller
from lmnn_gui.widgets.basic import CARD_MARGINS, Card, ElidedLabel, column_of, heading
from lmnn_gui.widgets.buttons import MainButton, button, flat_button

_MARGIN = 10
_FOLD_KEY = "side_bar/fit"


class _Scroller(QScrollArea):
    """Grows as high as its content, where there is room for that."""

    def sizeHint(self) -> QSize:
        content = self.widget()
        assert content is not None
        return QSize(
            0,
            content.heightForWidth(self.width())
            if content.hasHeightForWidth()
            else content.sizeHint().height(),
        )

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            self.updateGeometry()
        return super().viewportEvent(event)


class SideBar(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self.summary, self.notices = DataSummary(), Notices()
        self.form = Form(controller)
        tip = "Repeat the experiment on other rows, with the next seed."
        self.draw_again = button("Draw again", tip, controller.draw_again)
        self.leave_classroom = button(
            "Leave", "Go back to the usual split and vote.", controller.leave_classroom
        )
        tip = "Solve the same programme again, to compare the losses."
        self.other_solver = button("", tip, lambda: controller.fit_with(self._other_solver()))
        self._classroom = self._classroom_card()
        self.fit_button, self.auto_button = MainButton(), QPushButton("Auto")
        self.runs = RunsList()
        self._lay_out()
        self.form.more.clicked.connect(self._reveal)
        for slider in self.findChildren(QSlider):
            slider.sliderPressed.connect(controller.begin_drag)
        self.runs.chosen.connect(controller.show_run)
        self.runs.removed.connect(controller.remove_run)
        self.runs.renamed.connect(controller.rename_run)
        controller.changed.connect(self._refresh)

    def commit(self) -> None:
        """Take a number that is still being typed, as a shortcut leaves the focus where it is."""
        for control in self.findChildren(Control):
            control.commit()

    def save_layout(self, settings: QSettings) -> None:
        settings.setValue(_FOLD_KEY, self.form.more.is_open)

    def restore_layout(self, settings: QSettings) -> None:
        self.form.more.set_open(bool(settings.value(_FOLD_KEY, False, bool)))

    def _reveal(self) -> None:
        """Scroll to what More has opened, once the layout has made room for it."""

        def scroll() -> None:
            self.scroller.ensureVisible(0, self.form.geometry().bottom(), 0, 0)
            self.scroller.ensureVisible(0, self.form.y(), 0, 0)

        QTimer.singleShot(30, self, scroll)

    def _other_solver(self) -> str:
        return "cvxpy" if self._controller.settings.solver.solver == "native" else "native"

    def _classroom_card(self) -> Card:
        card = Card("accent")
        text = "Classroom experiment: the nearest row alone votes. Errors vary much from draw to draw."
        label = theme.plain_label(text, wrap=True)
        label.setFont(theme.font(0.92))
        buttons = QHBoxLayout()
        buttons.addWidget(self.draw_again)
        buttons.addWidget(self.leave_classroom)
        column = column_of(label, self.other_solver, spacing=4, margins=CARD_MARGINS)
        column.addLayout(buttons)
        card.setLayout(column)
        return card

    def _lay_out(self) -> None:
        settings = QWidget()
        parts = (self.summary, self._classroom, self.notices, self.form)
        column = column_of(*parts, spacing=8, margins=(_MARGIN, 6, _MARGIN, 0))
        settings.setLayout(column)
        self.scroller = _Scroller(widgetResizable=True)
        self.scroller.setFrameShape(QFrame.Shape.NoFrame)
        self.scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.scroller.setWidget(settings)

        buttons = QHBoxLayout()
        for each, stretch in ((self.fit_button, 2), (self.auto_button, 1)):
            each.setMinimumHeight(2 * self.fontMetrics().height())
            buttons.addWidget(each, stretch)
        foot = column_of(heading("Runs"), self.runs, spacing=6, margins=(_MARGIN, 0, _MARGIN, 4))
        foot.insertLayout(0, buttons)
        foot.setStretchFactor(self.runs, 1)

        whole = column_of(spacing=8)
        self.setLayout(whole)
        whole.addWidget(self.scroller)
        whole.addLayout(foot, 1)
        self.setMinimumWidth(self.fontMetrics().horizontalAdvance("Neighbours k") * 3 + 2 * _MARGIN)

    def _refresh(self) -> None:
        controller = self._controller
        if controller.prepared:
            self.summary.display(controller.prepared)
            self.form.display(controller.prepared.dataset)
        self.notices.display(controller.notices)
        self._classroom.setVisible(controller.settings.classroom)
        self.other_solver.setText(f"Same rows, {self._other_solver()} solver")
        self.runs.display(controller.run_titles, controller.result, controller.dataset)
        self.fit_button.is_stop = controller.is_fitting
        if controller.is_fitting:
            text, tooltip = "Stop", "End the fit now, and keep the best metric so far (F5)."
        else:
            text = "Fit again" if controller.is_out_of_date else "Fit"
            tooltip = "Learn the metric from the training rows with these settings (F5)."
        self.fit_button.setText(text)
        self.fit_button.setToolTip(theme.tooltip(tooltip))
        self.auto_button.setEnabled(not controller.is_fitting)
        scope = (
            "then average several metrics" if controller.auto_map == "auto" else "then fit a linear metric"
        )
        tooltip = f"Choose the settings on the training rows, {scope}. Its options are under More."
        self.auto_button.setToolTip(theme.tooltip(tooltip))


class DataSummary(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.columns = flat_button("Columns…", "Choose what to predict, and which columns are features.")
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
        held = f"the classes: {listed(dataset.class_names, 30)}"
        if (values := dataset.outcomes) is not None:
            view = outcome_view(dataset)
            classes, held = "A number", f"values from {view.text(values.min())} to {view.text(values.max())}"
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
                f"The column “{dataset.label_name}” holds {held}.",
            ),
            (self.split, *_split_words(data)),
        ):
            label.setText(text)
            label.setToolTip(theme.tooltip(tooltip))


def _split_words(data: PreparedData) -> tuple[str, str]:
    """Say how the rows are used, in a line and in its tooltip."""
    if not len(data.test):
        tip = "The metric is learned from every row. The verdict judges each by a fit that did not see it."
        return f"{len(data.train):,} to train, cross-validated", tip
    given = "" if data.dataset.is_test is None else ", as given"
    tip = "The metric is learned from the training rows alone, and judged on the test rows."
    return f"{len(data.train):,} to train, {len(data.test):,} to test{given}", tip
