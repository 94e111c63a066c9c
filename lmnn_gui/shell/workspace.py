"""Everything right of the side bar."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from PySide6.QtCore import QByteArray, QSettings, Qt
from PySide6.QtWidgets import QSplitter, QVBoxLayout, QWidget

from lmnn_core.analysis.projection import Kind, View
from lmnn_core.analysis.timeline import LAST_FRAME, TIMES
from lmnn_core.data.prepare.prepared_data import PreparedData
from lmnn_core.run.result import FitResult
from lmnn_core.solvers.solution import SolverProgress
from lmnn_gui import theme
from lmnn_gui.panels.before_after import BeforeAfter
from lmnn_gui.panels.confusion import ConfusionPanel
from lmnn_gui.panels.convergence import ConvergencePanel
from lmnn_gui.panels.errors import ErrorsPanel
from lmnn_gui.panels.headline import Headline
from lmnn_gui.panels.impostors import ImpostorsPanel
from lmnn_gui.panels.metric import MetricPanel
from lmnn_gui.panels.one_row import OneRowPanel
from lmnn_gui.panels.rows import RowsPanel
from lmnn_gui.panels.timeline_bar import TimelineBar
from lmnn_gui.plots.figure import Figure
from lmnn_gui.plots.scatter import Scatter
from lmnn_gui.state.scene import Scene
from lmnn_gui.state.worker import Runner
from lmnn_gui.widgets.panel import Panel
from lmnn_gui.widgets.tabs import Tabs

_SEAM = 3


class Workspace(QWidget):
    def __init__(self, runner: Runner) -> None:
        super().__init__()
        scene = self.scene = Scene(runner, self)
        self.selection = scene.selection
        self.headline = Headline(scene)
        self.plots = BeforeAfter(scene)
        self.timeline = TimelineBar(scene)
        self.one_row = OneRowPanel(scene)
        self.impostors = ImpostorsPanel(scene)
        self.errors = ErrorsPanel(scene)
        self.confusion = ConfusionPanel(scene)
        self.learned = MetricPanel(scene)
        self.convergence = ConvergencePanel(scene)
        self.rows = RowsPanel(scene)
        self.timeline.equal_axes.toggled.connect(self.plots.set_equal_axes)

        self.tabs = Tabs()
        self.tabs.setAccessibleName("Results")
        for panel in (self.errors, self.confusion, self.learned, self.impostors, self.convergence, self.rows):
            self.add_tab(panel, panel.accessibleName())
        left = _splitter(Qt.Orientation.Vertical, {_column(self.plots, self.timeline): 310, self.tabs: 310})
        both = _splitter(Qt.Orientation.Horizontal, {left: 730, self.one_row: 280})
        self._splitters = {"workspace/rows": left, "workspace/columns": both}
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(_SEAM)
        layout.addWidget(self.headline)
        layout.addWidget(both, 1)

    @property
    def data(self) -> PreparedData | None:
        return self.scene.data

    @property
    def result(self) -> FitResult | None:
        return self.scene.result

    @property
    def time(self) -> float:
        return float(TIMES[self.scene.frame])

    @property
    def is_settled(self) -> bool:
        """Nothing is being computed, and no point is still gliding to its place."""
        return self.scene.is_settled and not self.plots.is_moving

    def clear(self) -> None:
        """Show nothing, and let go of the data."""
        self.scene.clear()
        self._catch_up()

    def show_data(self, data: PreparedData) -> None:
        self.scene.show(data, None)

    def show_progress(self, progress: SolverProgress) -> None:
        self.scene.show_progress(progress)

    def show_result(self, result: FitResult) -> None:
        if result is not self.result:
            self.scene.show(result.data, result)

    def set_out_of_date(self, is_out_of_date: bool) -> None:
        self.headline.set_out_of_date(is_out_of_date)

    def set_fitting(self, is_fitting: bool, is_rank_limited: bool = False) -> None:
        self.scene.set_fitting(is_fitting, is_rank_limited)

    def add_tab(self, widget: QWidget, title: str) -> None:
        self.tabs.setTabToolTip(
            self.tabs.addTab(widget, title), theme.tooltip(widget.accessibleDescription() or title)
        )

    def set_time(self, t: float) -> None:
        """To the nearest frame: 0 is the Euclidean metric and 1 the learned one."""
        self.timeline.pause()
        if self.result is not None:
            self.scene.set_frame(round(min(max(t, 0), 1) * LAST_FRAME))

    def toggle_play(self) -> None:
        self.timeline.toggle_play()

    def reset_zoom(self) -> None:
        for plot in self.findChildren(Scatter):
            plot.set_zoom(None)

    def figures(self) -> dict[str, Figure]:
        """Every plot that has something to show, on screen or not."""
        self._catch_up()
        pages = [self.plots, self.one_row, *map(self.tabs.widget, range(self.tabs.count()))]
        widgets = [widget for page in pages if page for widget in page.findChildren(QWidget)]
        return {
            each.accessibleName(): each for each in widgets if isinstance(each, Figure) and not each.message
        }

    def timeline_figures(self) -> dict[str, Figure]:
        """Those of `figures` that move with t, After first."""
        impostors = self.impostors
        moving = (
            self.plots.after,
            self.one_row.margin,
            impostors.counts,
            impostors.clearances,
            impostors.table,
        )
        return {name: figure for name, figure in self.figures().items() if figure in moving}

    def view_state(self) -> dict[str, Any]:
        scene = self.scene
        return {
            "view": scene.view.kind.value,
            "features": list(scene.view.features),
            "equal_axes": self.timeline.equal_axes.isChecked(),
            "time": self.time,
            "tab": self.tabs.tabText(self.tabs.currentIndex()),
            "per_deviation": scene.per_deviation,
            "selected": self.selection.rows.tolist(),
            "current": self.selection.current,
            "hidden_classes": sorted(self.selection.hidden_classes),
        }

    def restore_view_state(self, state: Mapping[str, Any]) -> None:
        """Call it once the data is shown. An entry that doesn't suit the data is passed over."""
        if (data := self.data) is None:
            return
        features = _indices(state.get("features"), data.features.shape[1])
        if state.get("view") in list(Kind):
            pair = (features[0], features[1]) if len(features) == 2 else View().features
            self.scene.set_view(View(Kind(state["view"]), pair))
        if isinstance(t := state.get("time"), int | float) and np.isfinite(t):
            self.set_time(t)
        self.timeline.equal_axes.setChecked(state.get("equal_axes") is not False)
        self.scene.set_per_deviation(state.get("per_deviation") is not False)
        self._open_tab(state.get("tab"))
        rows = len(data.dataset.labels)
        self.selection.select(_indices(state.get("selected"), rows), *_indices([state.get("current")], rows))
        self.selection.hide_classes(
            frozenset(_indices(state.get("hidden_classes"), len(data.dataset.class_names)))
        )

    def save_layout(self, settings: QSettings) -> None:
        for key, splitter in self._splitters.items():
            settings.setValue(key, splitter.saveState())

    def restore_layout(self, settings: QSettings) -> None:
        for key, splitter in self._splitters.items():
            if isinstance(state := settings.value(key), QByteArray):
                splitter.restoreState(state)

    def _catch_up(self) -> None:
        for panel in self.findChildren(Panel):
            panel.catch_up()

    def _open_tab(self, title: object) -> None:
        for index in range(self.tabs.count()):
            if self.tabs.tabText(index) == title:
                self.tabs.setCurrentIndex(index)


def _indices(values: object, size: int) -> list[int]:
    return (
        [value for value in values if type(value) is int and 0 <= value < size]
        if isinstance(values, list)
        else []
    )


def _column(first: QWidget, second: QWidget) -> QWidget:
    column = QWidget()
    layout = QVBoxLayout(column)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(0)
    layout.addWidget(first, 1)
    layout.addWidget(second)
    return column


def _splitter(orientation: Qt.Orientation, sizes: dict[QWidget, int]) -> QSplitter:
    splitter = QSplitter(orientation, handleWidth=_SEAM)
    for widget in sizes:
        splitter.addWidget(widget)
    splitter.setSizes([4 * size for size in sizes.values()])  # more than there is: shared in proportion
    return splitter
