"""Shows the Help menu's dialogs: "What is LMNN?", with a picture from a real fit, and About."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFrame,
    QGridLayout,
    QMessageBox,
    QTextBrowser,
    QVBoxLayout,
    QWidget,
)

from lmnn_core.analysis.margin import ChosenRow, RowStudy, study_row
from lmnn_core.analysis.timeline import LAST_FRAME
from lmnn_core.data.samples import load_sample
from lmnn_core.run.result import FitRequest
from lmnn_core.settings import FitSettings
from lmnn_core.utils.monitor import Monitor
from lmnn_core.version import __version__
from lmnn_gui import theme
from lmnn_gui.dialogs.error_report import log_path
from lmnn_gui.plots.margin_plot import MarginPlot
from lmnn_gui.state import engine, folders
from lmnn_gui.state.plot_style import PlotStyle
from lmnn_gui.state.selection import Selection
from lmnn_gui.state.worker import Runner
from lmnn_gui.widgets.basic import heading

CHANNEL = "explanation"
_LEGIBLE_IMPOSTORS = 10
_TEXT = """
<p>A nearest-neighbour classifier gives a new row the class of the rows closest to it, so it is only as good
as its idea of <i>close</i>. <b>Large Margin Nearest Neighbour</b> (LMNN) learns that idea from your data.</p>
<p>Each row has <i>k</i> <b>target neighbours</b>, its nearest rows of the same class. Beyond the farthest of
them lies a safety <b>margin</b>. A row of another class that is nearer than the margin's outer edge is an
<b>impostor</b>. LMNN stretches, shrinks and turns the space so as to <b>pull</b> the targets in and
<b>push</b> the impostors out. The setting μ weighs the push against the pull.</p>
<p><b>The programme.</b> The squared distance between two rows is
D(a, b) = (a − b)<sup>T</sup> M (a − b). Among all positive semidefinite matrices M, a fit minimises</p>
<p align="center">(1 − μ) Σ D(row, target) &nbsp;+&nbsp;
μ Σ max(0, 1 + D(row, target) − D(row, row of another class))</p>
<p><b>The certificate.</b> This loss has no false minima. Each fit also proves a lower bound that no M can
beat, so “within 0.1% of optimal” is a guarantee about the loss. Whether the metric <i>helps</i> is another
question, which the test error and Compare answer.</p>
"""


def example_row(monitor: Monitor) -> RowStudy:
    """Find a row of the Stripes sample whose targets close in and whose few impostors leave."""
    result = engine.fit(FitRequest(load_sample("sample:stripes"), FitSettings()), monitor)

    def illegibility(study: RowStudy) -> tuple[int, bool, float]:
        assert study.margin is not None
        before, after = study.margin.at(0), study.margin.at(LAST_FRAME)
        return (
            after.impostors,
            not 0 < before.impostors <= _LEGIBLE_IMPOSTORS,
            after.perimeter - before.perimeter,
        )

    return min(
        (study_row(result.data, ChosenRow(row), result) for row in result.data.train), key=illegibility
    )


class ExplanationDialog(QDialog):
    def __init__(self, runner: Runner, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("What is LMNN?")
        line = self.fontMetrics().height()
        self._selection = Selection(self)
        self.before, self.after = MarginPlot(self._selection), MarginPlot(self._selection)
        pictures = QGridLayout()
        for column, (plot, title) in enumerate(
            ((self.before, "Before: plain distance"), (self.after, "After: the learned metric"))
        ):
            plot.set_message("Fitting the Stripes sample…")
            pictures.addWidget(heading(title), 0, column)
            pictures.setColumnStretch(column, 1)
            pictures.addWidget(plot, 1, column)
        caption = "One row of the Stripes sample, fitted just now. Colours are classes."
        text = QTextBrowser()
        text.setFrameShape(QFrame.Shape.NoFrame)
        text.setAccessibleName("Explanation")
        text.viewport().setAutoFillBackground(False)
        text.setHtml(_TEXT)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        whole = QVBoxLayout(self)
        pictures.setRowStretch(1, 1)
        whole.addLayout(pictures, 3)
        whole.addWidget(theme.plain_label(caption, muted=True), alignment=Qt.AlignmentFlag.AlignHCenter)
        whole.addWidget(text, 2)
        whole.addWidget(buttons)
        self.resize(QSize(58 * line, 44 * line).boundedTo(self.screen().availableSize()))
        runner.submit(CHANNEL, example_row, self._draw)

    def _draw(self, study: RowStudy) -> None:
        for plot, frame in ((self.before, 0), (self.after, LAST_FRAME)):
            plot.set_message("")
            plot.show_study(study, frame, PlotStyle().class_markers(study.data.dataset))


def show_about(window: QWidget) -> None:
    box = QMessageBox(window)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setWindowTitle(f"About {folders.PRODUCT}")
    box.setIconPixmap(window.windowIcon().pixmap(64))
    box.setText(
        f"<h3>{folders.PRODUCT} {__version__}</h3>"
        "<p>Learns a Large Margin Nearest Neighbour metric, proves how near the optimum it is, "
        "and shows what it does. MIT licence.</p>"
        "<p>The method is Weinberger and Saul's: <i>Distance Metric Learning for Large Margin Nearest "
        "Neighbor Classification</i>, JMLR 10, 2009. Iris, Wine, Breast cancer and Digits come from the "
        "UCI Machine Learning Repository, through scikit-learn.</p>"
        f"<p>Faults are logged in {theme.escape(str(log_path()))}.</p>"
    )
    box.open()
