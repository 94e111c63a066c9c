"""Arranges everything right of the side bar."""

from collections.abc import Callable

from PySide6.QtCore import QByteArray, QSettings, Qt
from PySide6.QtWidgets import QSizePolicy, QSplitter, QWidget

from lmnn_gui.panels import (
    auto,
    before_after,
    classes,
    compare,
    confusion,
    convergence,
    doubts,
    edits,
    errors,
    gallery,
    headline,
    importance,
    impostors,
    metric,
    new_rows,
    one_row,
    predictions,
    rows,
    spectra,
    subsets,
    timeline_bar,
    two_runs,
)
from lmnn_gui.plots.figure import Figure
from lmnn_gui.plots.scatter import Scatter
from lmnn_gui.plots.spectra_plot import SpectraPlot
from lmnn_gui.shell.spotlight import Spotlight
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.basic import column_of
from lmnn_gui.widgets.panel import Panel
from lmnn_gui.widgets.tabs import Tabs

# A tab for each of the user's questions, with its pages.
TABS: dict[str, tuple[Callable[[Scene], Panel], ...]] = {
    "Results": (
        errors.ErrorsPanel,
        confusion.ConfusionPanel,
        classes.ClassesPanel,
        predictions.PredictionsPanel,
    ),
    "Metric": (
        metric.MetricPanel,
        importance.ImportancePanel,
        subsets.SubsetsPanel,
        convergence.ConvergencePanel,
    ),
    "Impostors": (impostors.ImpostorsPanel,),
    "Rows": (
        rows.RowsPanel,
        spectra.SpectraPanel,
        gallery.GalleryPanel,
        doubts.DoubtsPanel,
        doubts.DoubtfulValuesPanel,
        edits.EditsPanel,
    ),
    "New rows": (new_rows.NewRowsPanel,),
    "Compare": (compare.ComparePanel, two_runs.TwoRunsPanel, auto.AutoPanel),
}
_SEAM = 3
_TABS_SHARE, _SHARE_KEY, _COLUMNS_KEY = 0.48, "workspace/tabs_share", "workspace/columns"


class Workspace(QWidget):
    """Shows the headline and the two plots. A tab opens below them, and a chosen row beside them."""

    def __init__(self, scene: Scene) -> None:
        super().__init__()
        self.scene = scene
        self.headline = headline.HeadlinePanel(scene)
        self.plots = before_after.BeforeAfter(scene)
        self.timeline = timeline_bar.TimelineBar(scene)
        self.one_row = one_row.OneRowPanel(scene)
        tabs = {tab: [page(scene) for page in pages] for tab, pages in TABS.items()}
        self.tabs = Tabs(tabs)
        self.panels = {page.accessibleName(): page for pages in tabs.values() for page in pages}
        self.gallery: gallery.GalleryPanel = self.tabs.findChildren(gallery.GalleryPanel)[0]
        self.new_rows: new_rows.NewRowsPanel = self.tabs.findChildren(new_rows.NewRowsPanel)[0]
        self._tab, self._tabs_share = "", _TABS_SHARE
        upper, column = QWidget(), column_of(self.plots, self.timeline, spacing=0)
        column.setStretch(0, 1)
        upper.setLayout(column)
        self._rows = _splitter(Qt.Orientation.Vertical, {upper: 1, self.tabs: 1})
        self._columns = _splitter(Qt.Orientation.Horizontal, {self._rows: 730, self.one_row: 280})
        self.one_row.hide()
        self.setLayout(column_of(self.headline, self._columns, spacing=0))
        self._columns.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.spotlight = Spotlight(self)
        others = [each for each in self.findChildren(QWidget) if isinstance(each, Figure)]
        self.spotlight.watch([self.plots.after, *others])
        self.spotlight.ended.connect(self._arrange)
        self.tabs.chosen.connect(scene.set_tab)
        self._rows.splitterMoved.connect(self._note_share)
        scene.changed.connect(self._follow)
        self._arrange()

    @property
    def is_settled(self) -> bool:
        """Tell whether nothing is being computed, and no point is still gliding to its place."""
        return self.scene.is_settled and not self.plots.is_moving

    def set_time(self, t: float) -> None:
        self.timeline.pause()
        self.scene.set_time(t)

    def reset_zoom(self) -> None:
        for plot in (*self.findChildren(Scatter), *self.findChildren(SpectraPlot)):
            plot.set_zoom(None)

    def figures(self) -> dict[str, Figure]:
        """Return every plot that has something to show, on screen or not."""
        for panel in self.findChildren(Panel):
            panel.catch_up()
        pages = [self.plots, self.one_row, *self.panels.values()]
        widgets = [widget for page in pages for widget in page.findChildren(QWidget)]
        return {
            each.accessibleName(): each for each in widgets if isinstance(each, Figure) and not each.message
        }

    def timeline_figures(self) -> dict[str, Figure]:
        """Return the figures that move with the timeline, After first."""
        return {name: figure for name, figure in self.figures().items() if figure.follows_timeline}

    def open_tab(self, tab: str) -> None:
        self.scene.set_tab(self.tabs.last_page_of(tab))

    def save_layout(self, settings: QSettings) -> None:
        settings.setValue(_SHARE_KEY, self._tabs_share)
        settings.setValue(_COLUMNS_KEY, self._columns.saveState())

    def restore_layout(self, settings: QSettings) -> None:
        if isinstance(share := settings.value(_SHARE_KEY, _TABS_SHARE, float), float) and 0 < share < 1:
            self._tabs_share = share
        if isinstance(state := settings.value(_COLUMNS_KEY), QByteArray):
            self._columns.restoreState(state)

    def _follow(self, parts: Part) -> None:
        if Part.RESULT in parts:
            for name, page in self.panels.items():
                self.tabs.offer(name, page.is_offered)
        # Another result may hide the plot that fills the window, unless that is Before or After.
        is_lasting = self.spotlight.figure in (self.plots.before, self.plots.after)
        is_deserted = self.spotlight.figure is self.one_row.margin and self.scene.selection.chosen is None
        if self.scene.tab != self._tab or is_deserted or (Part.RESULT in parts and not is_lasting):
            self.spotlight.end()
        if (
            parts & (Part.TAB | Part.SELECTION | Part.NEW_SELECTION | Part.DATA)
            and self.spotlight.figure is None
        ):
            self._arrange()

    def _arrange(self) -> None:
        self.one_row.setVisible(self.scene.selection.chosen is not None)
        was_open, self._tab = bool(self.tabs.page), self.scene.tab
        self.tabs.show_page(self._tab)
        self._rows.handle(1).setEnabled(bool(self.tabs.page))
        if not (was_open and self.tabs.page):
            self._rows.setSizes([round(1e4 * share) for share in (1 - self._tabs_share, self._tabs_share)])

    def _note_share(self) -> None:
        self._tabs_share = self.tabs.height() / self._rows.height()


def _splitter(orientation: Qt.Orientation, sizes: dict[QWidget, int]) -> QSplitter:
    splitter = QSplitter(orientation, handleWidth=_SEAM, childrenCollapsible=False)
    for widget in sizes:
        splitter.addWidget(widget)
    splitter.setSizes([4 * size for size in sizes.values()])  # more than there is: shared in proportion
    return splitter
