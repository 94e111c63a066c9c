"""Draws one row at the centre, its neighbours at their true distances, and its two circles."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from lmnn_core.analysis.margin import ChosenRow, MarginFrame, Place, RowStudy
from lmnn_core.analysis.outcome_view import outcome_view
from lmnn_core.analysis.row_display import name_of_row
from lmnn_core.analysis.timeline import TIMES
from lmnn_core.utils import wording
from lmnn_core.utils.wording import counted
from lmnn_gui import theme
from lmnn_gui.plots.cloud import DIAMOND, Marks
from lmnn_gui.plots.figure import Key
from lmnn_gui.plots.scatter import Guide, Scatter
from lmnn_gui.state.plot_style import Marker
from lmnn_gui.state.selection import Selection

_SHORT_NAME = 8  # letters; a longer one would crowd out the radii
_EXPLANATION = (
    "Every distance from the centre is true; only the angles come from a projection. The inner circle runs "
    "through the farthest target neighbour, and an unlike row inside the outer one is an impostor."
)


class MarginPlot(Scatter):
    def __init__(self, selection: Selection) -> None:
        super().__init__("One row's margin", _EXPLANATION, selection)
        self.has_axes = self.may_leave_out = False
        self.follows_timeline = True
        self.shown: MarginFrame | None = None
        self._centre: ChosenRow | None = None

    def show_study(self, study: RowStudy, frame: int, markers: Sequence[Marker]) -> None:
        assert study.margin is not None
        margin, dataset, shades = study.margin, study.data.dataset, theme.colours()
        self.zoom, self._centre = self.zoom if self._centre == study.row else None, study.row
        shown = self.shown = margin.at(frame)
        rows = margin.rows if study.row.is_new else np.append(margin.rows, study.row.place)
        is_outside = study.row.is_new or study.row.place not in study.data.train
        is_hollow = (rows == study.row.known) & is_outside
        self.moment = f"at {wording.moment(TIMES[frame])}"
        view = outcome_view(dataset)
        guide = Guide(view.title, view.names, markers, view.codes[rows])
        self.set_rows(rows, replace(Marks.of(guide.codes, markers), is_hollow=is_hollow), [guide])
        reach = margin.reach(frame)
        self.set_points(np.vstack([shown.points, [0, 0]])[: len(rows)], ((-reach, reach), (-reach, reach)))
        self.set_key(
            [
                Key("target", shades.good),
                Key("impostor", shades.danger),
                Key("perimeter", shades.muted),
                Key("margin", shades.muted, "dashes"),
            ]
        )
        drawn = np.count_nonzero(shown.is_impostor)
        self.remark = f"The nearest {drawn:,} impostors are drawn" if drawn < shown.impostors else ""
        if not margin.target_count:
            self.set_heading("No margin", f"No other training row has its {view.words.kind}.")
            return
        radii = f"perimeter {shown.perimeter:,.2f} · margin {shown.margin:,.2f}"
        title = counted(shown.impostors, "impostor") if shown.impostors else "No impostors"
        at_first = margin.at(0).impostors
        change = f" (was {at_first:,})" if at_first != shown.impostors else ""
        title += " if it were in training" if is_outside else f"{change}, loss {shown.loss:,.2f}"
        name = "" if study.row.is_new else name_of_row(dataset, study.row.place)
        self.set_heading(title, f"Row {name}: {radii}" if 0 < len(name) <= _SHORT_NAME else radii)

    def marked_row(self) -> int | None:
        return self._centre.known if self._centre else None

    def paint_over(self, painter: QPainter, area: QRectF) -> None:
        if (shown := self.shown) is None:
            return
        shades, centre = theme.colours(), self.pixel_of(0, 0)
        for radius, fill, style in (
            (shown.margin, theme.faded(shades.band, 0.25), Qt.PenStyle.DashLine),
            (shown.perimeter, QColor(shades.surface), Qt.PenStyle.NoPen),
            (shown.perimeter, theme.faded(shades.perimeter, 0.1), Qt.PenStyle.SolidLine),
        ):
            corner = self.pixel_of(radius, -radius) - centre
            painter.setPen(QPen(QColor(shades.muted), 1, style))
            painter.setBrush(fill)
            painter.drawEllipse(centre, corner.x(), corner.y())
        ends = self.to_pixels(shown.points)
        is_impostor = shown.is_impostor
        opacity = min(0.6, 3 / np.sqrt(is_impostor.sum() + 1))
        for chosen, pen in (
            (is_impostor, QPen(theme.faded(shades.danger, opacity), 1)),
            (shown.places == Place.TARGET, QPen(QColor(shades.good), 1.8)),
        ):
            painter.setPen(pen)
            for x, y in ends[chosen].tolist():
                painter.drawLine(centre, QPointF(x, y))
        super().paint_over(painter, area)
        if self._centre and self._centre.is_new:
            painter.setPen(QPen(QColor(shades.accent), 2))
            painter.setBrush(QColor(shades.surface))
            painter.drawPolygon(DIAMOND.translated(centre))
