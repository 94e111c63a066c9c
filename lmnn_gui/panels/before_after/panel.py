"""The same rows under the Euclidean metric, or another run's, and under the learned one."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QEasingCurve, QVariantAnimation
from PySide6.QtWidgets import QHBoxLayout

from lmnn_core.analysis.margin import Place
from lmnn_core.analysis.projection import Kind, Layout, View
from lmnn_core.analysis.timeline import LAST_FRAME
from lmnn_core.data.dataset import Feature
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.utils.arrays import Bools, Floats
from lmnn_core.utils.wording import counted
from lmnn_gui import theme
from lmnn_gui.panels.before_after import titles
from lmnn_gui.panels.before_after.drawing import Drawing, drawing_of, new_marks_of
from lmnn_gui.panels.before_after.legends import Legends
from lmnn_gui.plots.figure import Key
from lmnn_gui.plots.rows_plot import MOST_ELLIPSES, RowsPlot
from lmnn_gui.state import descriptions
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.look import Basis
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.panel import Panel

_GLIDE_MS = 220
_MOST_LINKS = 60
_HANDLING = (
    "Click or draw around rows to select them, scroll to zoom, drag with the right button to move, and "
    "double-click to see all."
)
_LOOKS = Part.DATA | Part.LOOK | Part.GROUPINGS | Part.HIDDEN
_MARKS = _LOOKS | Part.PROJECTION | Part.CONTRAST | Part.RIVAL | Part.MISTAKES | Part.NEWCOMERS


class BeforeAfter(Panel):
    def __init__(self, scene: Scene) -> None:
        super().__init__(
            scene, "Before and After", "The rows as plain distance and the learned metric see them."
        )
        self.before = RowsPlot(
            "Before", f"The rows as plain distance, or another run, sees them. {_HANDLING}", scene.selection
        )
        self.after = RowsPlot(
            "After", f"The rows as the learned metric sees them. {_HANDLING}", scene.selection
        )
        self.legends = Legends(scene)
        self.after.follows_timeline = True
        self._drawing: Drawing | None = None
        self._shown: tuple[tuple[Feature, ...], View] | None = None
        self._marked_end: int | None = -1  # of the timeline, for which After has its rings
        self._glide_start: Floats | None = None
        self._glide = QVariantAnimation(self)
        self._glide.setStartValue(0.0)
        self._glide.setEndValue(1.0)
        self._glide.setDuration(_GLIDE_MS)
        self._glide.setEasingCurve(QEasingCurve.Type.OutCubic)
        self._glide.valueChanged.connect(self._place_after)

        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        for plot in (self.before, self.after):
            plot.describe_row = partial(descriptions.describe_row, scene)
            self.follow(partial(self._list_runs, plot), Part.RUNS | Part.RESULT)
            layout.addWidget(plot, 1)
        layout.addWidget(self.legends)
        self.follow(self.legends.list_columns, Part.DATA)
        self.follow(self._restyle, _LOOKS)
        self.follow(self.legends.show_note, _LOOKS | Part.WAITING)
        self.follow(self._begin_glide, Part.PROJECTION)
        self.follow(self._show_before, _MARKS | Part.AXES)
        self.follow(self._forget_marks, _MARKS)
        self.follow(self._show_after, _MARKS | Part.AXES | Part.FRAME)
        self.follow(self._show_state, _MARKS | Part.FRAME | Part.WAITING | Part.RUNS)
        self.follow(lambda: self._link(self.before, None if scene.left_run else 0), Part.STUDY | Part.RUNS)
        self.follow(lambda: self._link(self.after, scene.frame), Part.STUDY | Part.FRAME)

    @property
    def is_moving(self) -> bool:
        return self._glide.state() == QVariantAnimation.State.Running

    def _list_runs(self, plot: RowsPlot) -> None:
        scene, is_left = self.scene, plot is self.before
        plot.chooser.setVisible(bool(scene.runs))
        for earlier in plot.menu.actions():  # one of them may be the sender
            plot.menu.removeAction(earlier)
            earlier.deleteLater()
        choose = scene.set_left_run if is_left else scene.run_wanted.emit
        for run, title in [*[(None, "Euclidean")] * is_left, *reversed(list(scene.runs.items()))]:
            action = plot.menu.addAction(theme.menu_text(title))
            action.setCheckable(True)
            action.setChecked(run is (scene.left_run if is_left else scene.result))
            action.triggered.connect(lambda _=False, run=run: choose(run))

    def _restyle(self) -> None:
        look, data = self.scene.look, self.scene.data
        self._drawing = drawing = drawing_of(self.scene)
        self.legends.display(drawing)
        colours = []
        if data and drawing and look.has_ellipses:
            plain = [theme.colours().muted] * len(data.dataset.class_names)
            colours = [marker.colour for marker in drawing.colours.markers] if drawing.is_by_class else plain
        self.before.ellipse_colours = self.after.ellipse_colours = colours

    def _begin_glide(self) -> None:
        if (projection := self.scene.projection) is None:
            self._shown = self._shown if self.scene.data else None
            return
        shown, self._shown = self._shown, (projection.data.dataset.features, projection.view)
        if shown != self._shown:
            self.before.zoom = self.after.zoom = None
        self._glide.stop()
        if shown == self._shown and not self.after.message and projection.after and self.isVisible():
            self._glide_start = self.after.points
            self._glide.start()

    def _show_before(self) -> None:
        scene, projection, rival = self.scene, self.scene.projection, self.scene.rival
        if projection is None or (scene.left_run and rival is None):
            return
        layout, data = (rival.layout, rival.run.data) if rival else (projection.before, projection.data)
        if rival:
            self._mark(self.before, rival.is_test, rival.is_wrong)
        else:
            self._mark(self.before, _is_test(data), self._is_wrong(0))
        self._frame(self.before, layout, data, layout.arrows, [])
        self.before.new_points = layout.new_points
        self.before.set_points(layout.points)
        self.before.set_axis_titles(*titles.axis_titles(projection, layout, is_learned=rival is not None))

    def _forget_marks(self) -> None:
        self._marked_end = -1

    def _show_after(self) -> None:
        scene, projection = self.scene, self.scene.projection
        if projection is None or projection.after is None:
            return
        end = {0: 0, LAST_FRAME: 1}.get(scene.frame)
        if end != self._marked_end:
            self._marked_end = end
            self._mark(self.after, _is_test(projection.data), self._is_wrong(end))
        layout = projection.before if end == 0 else projection.after
        remarks = ["The global metric"] * bool(scene.result and scene.result.settings.rule == "per-class")
        if scene.learned and scene.learned.components is None and projection.view.kind == Kind.FEATURES:
            remarks.append("The learned plane that follows these two best")
        if end is None and projection.view.kind == Kind.TSNE:
            remarks.append("A glide between two maps")
        self._frame(self.after, projection.after, projection.data, projection.arrows_at(scene.frame), remarks)
        self.after.y_scale.has_ticks = not layout.is_line
        self._place_after()
        self.after.set_axis_titles(
            *titles.axis_titles(projection, layout, is_learned=end != 0, has_shares=end is not None)
        )

    def _place_after(self) -> None:
        if (projection := self.scene.projection) is None or projection.after is None:
            return
        points, start = projection.at(self.scene.frame), self._glide_start
        if self.is_moving and start is not None and start.shape == points.shape:
            points = points + (1 - self._glide.currentValue()) * np.nan_to_num(start - points)
        self.after.new_points = projection.new_points_at(self.scene.frame)
        self.after.set_points(points)

    def _frame(
        self, plot: RowsPlot, layout: Layout, data: PreparedData, arrows: Floats | None, remarks: list[str]
    ) -> None:
        """All that a plot has besides its points."""
        scene, look = self.scene, self.scene.look
        assert scene.projection is not None
        plot.set_equal_axes(scene.has_equal_axes and not layout.is_line)
        plot.y_scale.has_ticks = not layout.is_line
        plot.arrows = arrows if look.has_arrows else None
        plot.arrow_names = data.preparation.input_names if look.has_arrows else ()
        if look.has_arrows and arrows is None:
            remarks.append("No arrows: this view is not linear")
        if layout.new_points is not None and scene.projection.view.kind == Kind.TSNE:
            remarks.append("New rows stand among their nearest")
        if len(plot.ellipse_colours) > MOST_ELLIPSES:
            remarks.append(f"Only {MOST_ELLIPSES} ellipses are drawn")
        if (hidden := scene.selection.hidden_classes) and self._drawing and not self._drawing.is_by_class:
            remarks.append(f"{counted(len(hidden), 'class', 'classes')} hidden")
        plot.remark = ". ".join(filter(None, [titles.sampling(scene.projection), *remarks]))

    def _show_state(self) -> None:
        scene, projection = self.scene, self.scene.projection
        message = scene.absence(Part.RIVAL, "that run") if scene.left_run and scene.rival is None else ""
        self.before.set_message(message if projection else scene.absence(Part.PROJECTION, "the rows"))
        self.before.set_heading(titles.before_title(scene))
        has_after = projection is not None and projection.after is not None
        self.after.set_message("" if has_after else scene.absence(Part.PROJECTION, "the learned metric"))
        self.after.set_heading(titles.after_title(scene))

    def _is_wrong(self, end: int | None) -> Bools | None:
        """Rows are ringed only at the two ends, where their neighbours have voted."""
        both = self.scene.mistakes
        return both[end].is_wrong if both and end is not None and both[end].is_judged.any() else None

    def _mark(self, plot: RowsPlot, is_test: Bools, is_wrong: Bools | None) -> None:
        scene, drawing, shades = self.scene, self._drawing, theme.colours()
        assert drawing is not None
        if not drawing.is_by_class and scene.look.colour.basis in (Basis.ERROR, Basis.CONFIDENCE):
            is_test = np.zeros_like(is_test)  # only test rows have a colour, and it shows better filled
        marks = replace(drawing.marks, is_hollow=is_test)
        key = [Key("training", shades.muted, "dot"), Key("test", shades.muted, "hollow")][: 2 * is_test.any()]
        if is_wrong is not None and scene.look.has_rings:
            marks = replace(marks, is_ringed=is_wrong)
            key.append(Key(f"{np.count_nonzero(is_wrong):,} wrong", shades.text, "ring"))
        if is_wrong is not None and scene.look.has_rings and scene.contrast and scene.contrast.rival:
            marks = replace(marks, is_boxed=scene.contrast.has_changed)
            key.append(Key(f"{np.count_nonzero(marks.is_boxed):,} changed", shades.danger, "frame"))
        plot.new_marks = new = new_marks_of(scene)
        if new and (plot is self.after or not scene.rival or scene.rival.layout.new_points is not None):
            key.append(Key(f"{len(new.classes):,} new", shades.text, "diamond"))
            odd = np.count_nonzero(new.is_unfamiliar)
            key += [Key(f"{odd:,} unfamiliar", shades.danger, "diamond")] * bool(odd)
        key += [Key("95% of a class", shades.muted)] * scene.look.has_ellipses
        plot.set_rows(np.arange(len(is_test)), marks, [drawing.colours, *filter(None, [drawing.shapes])])
        plot.set_key(key)

    def _link(self, plot: RowsPlot, frame: int | None) -> None:
        """Lines from the current row to its targets, and to its impostors if they are few."""
        study, shades = self.scene.study, theme.colours()
        plot.links = []
        if frame is not None and study and study.margin and study.row == self.scene.selection.current:
            rows, shown = study.margin.rows, study.margin.at(frame)
            if shown.impostors <= _MOST_LINKS:
                plot.links.append((rows[shown.is_impostor], shades.danger))
            plot.links.append((rows[shown.places == Place.TARGET], shades.good))
        plot.redraw()


def _is_test(data: PreparedData) -> Bools:
    is_test = np.zeros(len(data.dataset.labels), bool)
    is_test[data.test] = True
    return is_test
