"""Plots a number's predictions against its measured values, before and after, and the residuals."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter, QPen

from lmnn_core.analysis.errors import outside_intervals
from lmnn_core.analysis.outcome_view import NumberView
from lmnn_core.data.target import REGRESSION
from lmnn_core.evaluation.scores import NumberScores
from lmnn_core.run.result import FitResult, HeldOut, deciding_score
from lmnn_core.utils.wording import counted
from lmnn_gui import theme
from lmnn_gui.plots.cloud import Marks
from lmnn_gui.plots.figure import Key
from lmnn_gui.plots.scatter import Guide, Scatter, extent_of
from lmnn_gui.state import descriptions
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.basic import tight_grid
from lmnn_gui.widgets.panel import Panel, footnote

_AGAINST = "Each point is a held-out row. A perfect prediction lies on the line."
_RESIDUALS = "The measured value less the predicted one. A bend or a funnel shows where the fit is poor."


class _AboutLine(Scatter):
    """Draws rows about the line through the origin on which perfect predictions would lie."""

    def __init__(self, title: str, explanation: str, scene: Scene, slope: float) -> None:
        super().__init__(title, explanation, scene.selection)
        self._slope = slope
        self.describe_row = partial(descriptions.describe_row, scene)
        self.set_equal_axes(False)

    def paint_under(self, painter: QPainter, area: QRectF) -> None:
        painter.setPen(QPen(QColor(theme.colours().muted), 1.2))
        left, right = (self.pixel_of(x, self._slope * x) for x in self.box.viewRange()[0])
        painter.drawLine(left, right)


class PredictionsPanel(Panel):
    task = REGRESSION

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene, "Predictions", "A number's predictions against its measured values.")
        self.before = _AboutLine("Predicted against measured, before", _AGAINST, scene, slope=1)
        self.after = _AboutLine("Predicted against measured, after", _AGAINST, scene, slope=1)
        self.residuals = _AboutLine("Residuals", _RESIDUALS, scene, slope=0)
        self._plots = self.before, self.after, self.residuals
        self._shown: HeldOut | None = None
        self.note = footnote()
        layout = tight_grid(self)
        for column, plot in enumerate(self._plots):
            layout.addWidget(plot, 0, column)
            layout.setColumnStretch(column, 1)
        layout.addWidget(self.note, 1, 0, 1, 3)
        layout.setRowStretch(0, 1)
        self.follow(self._show, Part.RESULT | Part.PROGRESS | Part.MISTAKES | Part.ASSESSING)

    def _show(self) -> None:
        run, view = self.scene.result, self.scene.outcome
        if run and run.held_out and isinstance(view, NumberView):
            self._draw(run, run.held_out, view)
            return
        self._shown = None
        self.note.clear()
        for plot in self._plots:
            plot.set_message(self.scene.placeholder(Part.MISTAKES, "the predictions"))

    def _draw(self, run: FitResult, held_out: HeldOut, view: NumberView) -> None:
        rows, ours, dataset = held_out.rows, held_out.predictions, run.data.dataset
        truth, markers = dataset.target.only(rows), self.scene.style.class_markers(dataset)
        guide = Guide(view.title, view.names, markers, view.codes[rows])
        marks, is_outside = Marks.of(guide.codes, markers), outside_intervals(run)
        for plot in self._plots:
            plot.zoom = plot.zoom if held_out is self._shown else None
            plot.set_message("")
            is_ringed = is_outside if plot is self.residuals else marks.is_ringed
            plot.set_rows(rows, replace(marks, is_ringed=is_ringed), [guide])
        self._shown = held_out

        everything = np.concatenate([truth.values, held_out.plain, ours])
        extent = extent_of(np.column_stack([everything, everything]))
        for plot, end, method, predictions in (
            (self.before, "Before", run.rival_title, held_out.plain),
            (self.after, "After", run.score_title(deciding_score(run.settings)), ours),
        ):
            scores = NumberScores.of(truth, predictions)
            r2 = "" if scores.r2 is None else f", R² {scores.r2:z.2f}"
            plot.set_heading(f"{end}: {view.error_phrase(scores.rmse)}{r2}", method)
            plot.set_axis_titles(view.with_unit("Measured"), view.with_unit("Predicted"))
            plot.set_points(np.column_stack([truth.values, predictions]), extent)
        outside = Key(f"{is_outside.sum():,} outside their 90% interval", theme.colours().text, "ring")
        self.residuals.set_key([] if held_out.intervals is None else [outside])
        self.residuals.set_axis_titles(view.with_unit("Predicted"), view.with_unit("Measured − predicted"))
        self.residuals.set_points(np.column_stack([ours, truth.values - ours]))
        judged = counted(len(rows), "test row" if len(run.data.test) else "cross-validated row")
        self.note.setText(f"{judged}. A perfect prediction lies on the line. Errors are root mean squares.")
