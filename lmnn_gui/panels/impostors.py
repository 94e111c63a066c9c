"""Plots impostors along the timeline, from true distances."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen

from lmnn_core.analysis.timeline import LAST_FRAME, TIMES, ImpostorChanges, Timeline
from lmnn_core.utils import wording
from lmnn_core.utils.wording import counted
from lmnn_gui import theme
from lmnn_gui.plots.cloud import Marks
from lmnn_gui.plots.figure import PADDING, Key
from lmnn_gui.plots.heat_map import HeatMap, Matrix
from lmnn_gui.plots.painting import LEFT, RIGHT, SMALL, line_height, paint_text
from lmnn_gui.plots.plot import LogScale, Plot, Scale
from lmnn_gui.plots.scatter import Guide, Scatter
from lmnn_gui.state import descriptions
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.basic import tight_grid
from lmnn_gui.widgets.panel import Lines, Panel, choice, footnote

_LEAST_DISTANCE = 0.2  # a log axis has no 0
_MEANING = (
    "An impostor is an unlike row inside a row's margin: the perimeter around its nearest like rows, plus a "
    "band. The violation sums how deep impostors lie."
)
_TABLES = {
    "present": "Impostors now",
    "left": "That left",
    "stayed": "That stayed",
    "entered": "Newly entered",
}


class _Counts(Plot):
    """Plots the impostor counts, with a cursor at the current frame that can be dragged."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(
            "Impostor counts",
            "Impostors nearer than a target neighbour, those in the margin just beyond, and how deep "
            "all of them lie.",
        )
        self._scene = scene
        self.set_axis_titles("t, from plain to learned", "Impostors")
        self.y_scale.is_whole = True
        self.right_scale = Scale("Violation")

    def show_timeline(self, timeline: Timeline) -> None:
        shades, counts = theme.colours(), timeline.inside_perimeter + timeline.in_band
        top = 1.05 * max(counts.max(), 1)
        self.right_factor = 1.05 * max(timeline.violation.max(), 1) / top
        self.clear()
        self.add_area(TIMES, counts, shades.band)
        self.add_area(TIMES, timeline.inside_perimeter, shades.perimeter)
        self.add_line(TIMES, timeline.violation / self.right_factor, shades.text)
        self.set_ranges((0, 1.01), (0, top))
        self.set_key(
            [
                Key("inside perimeter", shades.perimeter, "box"),
                Key("in band", shades.band, "box"),
                Key("violation", shades.text),
            ]
        )

    def paint_over(self, painter: QPainter, area: QRectF) -> None:
        x = self.pixel_of(TIMES[self._scene.frame], 0).x()
        painter.setPen(QPen(QColor(theme.colours().accent), 2))
        painter.drawLine(QPointF(x, 0), QPointF(x, area.height()))

    def describe(self, point: QPointF) -> str | None:
        timeline, frame = self._scene.timeline, self._frame_at(point)
        return None if timeline is None or frame is None else _sentence(timeline, frame)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self.message and (frame := self._frame_at(event.position())) is not None:
            self._scene.set_frame(frame)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self.mousePressEvent(event)
        super().mouseMoveEvent(event)

    def _frame_at(self, point: QPointF) -> int | None:
        value = self.value_at(point)
        return None if value is None else min(round(value.x() * LAST_FRAME), LAST_FRAME)


class _Clearances(Scatter):
    def paint_over(self, painter: QPainter, area: QRectF) -> None:
        shades = theme.colours()
        low, high = np.min(self.box.viewRange()), np.max(self.box.viewRange())
        first, last = self.pixel_of(low, low), self.pixel_of(high, high)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.faded(shades.perimeter, 0.1))
        painter.drawPolygon([first, last, self.pixel_of(high, low)])
        painter.setPen(QPen(QColor(shades.muted), 1))
        painter.drawLine(first, last)
        super().paint_over(painter, area)
        if self.zoom is None:
            box = QRectF(4, 0, area.width() - 8, line_height())
            paint_text(painter, box, "free", shades.good, theme.font(SMALL), LEFT)
            box.moveBottom(area.height() - 2 - (2 * line_height() if self.note else 0))
            paint_text(painter, box, "invaded", shades.danger, theme.font(SMALL), RIGHT)


class ImpostorsPanel(Panel):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene, "Impostors", "Unlike rows that lie inside a row's margin, by true distance.")
        self.counts = _Counts(scene)
        self.clearances = _Clearances(
            "Rows and their margins",
            "Each point is a training row. It crosses the diagonal when its last impostor leaves its margin. "
            f"Both axes are logarithmic, and a distance under {_LEAST_DISTANCE} is drawn at the bottom edge.",
            scene.selection,
        )
        self.clearances.x_scale, self.clearances.y_scale = LogScale(), LogScale()
        self.clearances.set_equal_axes(False)
        self.clearances.has_grid = False
        self.clearances.describe_row = partial(descriptions.describe_row, scene)
        self.table = HeatMap(
            "Who invades whom", "Whose margins hold which impostors. Click a line to select its invaded rows."
        )
        self.table.cell_chosen.connect(self._select_invaded)
        self.tally = choice(
            "Impostors in the table",
            "Which impostors to count, against plain distance.",
            list(_TABLES.values()),
        )
        self.tally.currentIndexChanged.connect(self._show_table)
        self.summary = Lines(3, theme.font(SMALL))
        self.summary.setContentsMargins(PADDING, 0, 0, 0)

        layout = tight_grid(self, right=PADDING // 2)
        shares: dict[Plot | HeatMap, int] = {self.counts: 11, self.clearances: 9, self.table: 10}
        for column, (figure, stretch) in enumerate(shares.items()):
            figure.follows_timeline = True
            layout.addWidget(figure, 1, column)
            layout.setColumnStretch(column, stretch)
        layout.addWidget(footnote(_MEANING), 0, 0, 1, 3)
        layout.addWidget(self.summary, 2, 0, 1, 2)
        layout.addWidget(self.tally, 2, 2, Qt.AlignmentFlag.AlignCenter)
        layout.setRowStretch(1, 1)
        self.follow(self._show_state, Part.TIMELINE | Part.WAITING)
        self.follow(self._show_timeline, Part.TIMELINE)
        self.follow(self._show_frame, Part.TIMELINE | Part.FRAME)

    def _show_state(self) -> None:
        is_absent = self.scene.timeline is None
        for figure in (self.counts, self.clearances, self.table):
            figure.set_message(self.scene.placeholder(Part.TIMELINE, "the impostors") if is_absent else "")
        self.tally.setEnabled(not is_absent)
        if is_absent:
            self.summary.set_text("")

    def _show_timeline(self) -> None:
        timeline, data = self.scene.timeline, self.scene.data
        if timeline is None or data is None:
            self.clearances.zoom = None
            return
        self.counts.show_timeline(timeline)
        view, markers = self.scene.outcome, self.scene.style.class_markers(data.dataset)
        guide = Guide(view.title, view.names, markers, view.codes[data.train])
        self.clearances.set_axis_titles("Margin radius", f"Nearest other {view.words.kind}")
        self.clearances.set_rows(data.train, Marks.of(guide.codes, markers), [guide])

    def _show_frame(self) -> None:
        timeline, result, frame = self.scene.timeline, self.scene.fitted, self.scene.frame
        if timeline is None or result is None:
            return
        self.counts.redraw()
        self.clearances.moment = self.table.moment = f"at {wording.moment(TIMES[frame])}"
        points, ranges = (
            np.log10(distances.clip(min=_LEAST_DISTANCE))
            for distances in (timeline.clearances(frame), timeline.clearance_ranges)
        )
        ranges[1, 0] = min(ranges[1, 0], 0)  # keeps the diagonal in view
        ranges += np.maximum(np.ptp(ranges, axis=1), 0.3)[:, None] * (-0.08, 0.1)
        self.clearances.set_points(points, (tuple(ranges[0]), tuple(ranges[1])))
        invaded = np.count_nonzero(timeline.has_impostor[frame])
        self.clearances.set_heading(
            "Rows and their margins", f"{invaded:,} of {len(result.data.train):,} invaded"
        )
        self._show_table()
        rise = descriptions.explain_rise(timeline.impostors(0), timeline.impostors(frame))
        proof = descriptions.proof_text(result, self.scene.is_rank_limited)
        sentences = [_sentence(timeline, frame), rise, *descriptions.plot_caveats(result), proof]
        self.summary.set_text(" ".join(filter(None, sentences)))

    def _show_table(self) -> None:
        timeline, data = self.scene.timeline, self.scene.data
        if timeline is None or data is None:
            return
        invasions, names = (
            timeline.impostor_changes(self.scene.frame),
            timeline.lines.names(data.dataset.class_names),
        )
        values = getattr(invasions, list(_TABLES)[self.tally.currentIndex()])
        left, stayed, entered = (wording.compact(int(table.sum())) for table in invasions)
        self.table.set_heading("Who invades whom", f"{left} gone, {stayed} stayed, {entered} new")
        describe = partial(_describe_cell, invasions, names)
        limit, colour = max(timeline.largest_cell, 1), theme.colours().danger
        self.table.set_matrix(
            Matrix(
                values.astype(float),
                names,
                names,
                describe,
                limit,
                colour,
                row_title="Invaded",
                column_title=f"Impostor's {self.scene.outcome.words.kind}",
            )
        )

    def _select_invaded(self, line: int) -> None:
        scene = self.scene
        if scene.timeline is not None and scene.data is not None:
            scene.selection.select(scene.data.train[scene.timeline.rows_with_impostors(scene.frame, line)])


def _sentence(timeline: Timeline, frame: int) -> str:
    now = timeline.impostors(frame)
    if not now.count:
        return f"At {wording.moment(TIMES[frame])} there are no impostors."
    return (
        f"At {wording.moment(TIMES[frame])}: {counted(now.count, 'impostor')}, {now.inside_perimeter:,} "
        "inside the target "
        f"perimeter and {now.in_band:,} in the margin band. Violation {wording.number(now.violation)}."
    )


def _describe_cell(invasions: ImpostorChanges, names: list[str], owner: int, invader: int) -> str:
    left, stayed, entered = (int(table[owner, invader]) for table in invasions)
    return (
        f"{names[invader]} in the margins of {names[owner]}\n"
        f"{left + stayed:,} before, {stayed + entered:,} now\n"
        f"{left:,} gone, {stayed:,} stayed, {entered:,} newly entered"
    )
