"""Everything right of the side bar."""

from PySide6.QtCore import QByteArray, QSettings, Qt
from PySide6.QtWidgets import QSplitter, QVBoxLayout, QWidget

from lmnn_gui import theme
from lmnn_gui.panels import (
    auto,
    before_after,
    compare,
    confusion,
    convergence,
    errors,
    headline,
    impostors,
    metric,
    one_row,
    rows,
    timeline_bar,
)
from lmnn_gui.plots.figure import Figure
from lmnn_gui.plots.scatter import Scatter
from lmnn_gui.state.scene import Part, Scene
from lmnn_gui.widgets.panel import Panel
from lmnn_gui.widgets.tabs import Tabs

TABS = (
    errors.ErrorsPanel,
    confusion.ConfusionPanel,
    metric.MetricPanel,
    impostors.ImpostorsPanel,
    convergence.ConvergencePanel,
    rows.RowsPanel,
    compare.ComparePanel,
    auto.AutoPanel,
)
_SEAM = 3


class Workspace(QWidget):
    def __init__(self, scene: Scene) -> None:
        super().__init__()
        self.scene = scene
        self.headline = headline.Headline(scene)
        self.plots = before_after.BeforeAfter(scene)
        self.timeline = timeline_bar.TimelineBar(scene)
        self.one_row = one_row.OneRowPanel(scene)
        self.panels = {panel.accessibleName(): panel for panel in (kind(scene) for kind in TABS)}

        self.tabs = Tabs()
        self.tabs.setAccessibleName("Results")
        for name, panel in self.panels.items():
            self.tabs.setTabToolTip(
                self.tabs.addTab(panel, name), theme.tooltip(panel.accessibleDescription())
            )
        self.tabs.currentChanged.connect(self._choose_tab)
        scene.changed.connect(self._show_tab)
        self._choose_tab()
        left = _splitter(Qt.Orientation.Vertical, {_column(self.plots, self.timeline): 310, self.tabs: 310})
        both = _splitter(Qt.Orientation.Horizontal, {left: 730, self.one_row: 280})
        self._splitters = {"workspace/rows": left, "workspace/columns": both}
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(_SEAM)
        layout.addWidget(self.headline)
        layout.addWidget(both, 1)

    @property
    def is_settled(self) -> bool:
        """Nothing is being computed, and no point is still gliding to its place."""
        return self.scene.is_settled and not self.plots.is_moving

    def set_time(self, t: float) -> None:
        self.timeline.pause()
        self.scene.set_time(t)

    def reset_zoom(self) -> None:
        for plot in self.findChildren(Scatter):
            plot.set_zoom(None)

    def figures(self) -> dict[str, Figure]:
        """Every plot that has something to show, on screen or not."""
        for panel in self.findChildren(Panel):
            panel.catch_up()
        pages = [self.plots, self.one_row, *self.panels.values()]
        widgets = [widget for page in pages for widget in page.findChildren(QWidget)]
        return {
            each.accessibleName(): each for each in widgets if isinstance(each, Figure) and not each.message
        }

    def timeline_figures(self) -> dict[str, Figure]:
        """Those of `figures` that move with t, After first."""
        return {name: figure for name, figure in self.figures().items() if figure.follows_timeline}

    def save_layout(self, settings: QSettings) -> None:
        for key, splitter in self._splitters.items():
            settings.setValue(key, splitter.saveState())

    def restore_layout(self, settings: QSettings) -> None:
        for key, splitter in self._splitters.items():
            if isinstance(state := settings.value(key), QByteArray):
                splitter.restoreState(state)

    def _choose_tab(self) -> None:
        self.scene.set_tab(self.tabs.tabText(self.tabs.currentIndex()))

    def _show_tab(self, parts: Part) -> None:
        if Part.TAB in parts and self.scene.tab in self.panels:
            self.tabs.setCurrentWidget(self.panels[self.scene.tab])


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
