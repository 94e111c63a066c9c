"""Plots the rows under plain distance, or another run's metric, and under the learned one, with legends."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEasingCurve, QVariantAnimation
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QWidget

from lmnn_core.analysis.margin import Place
from lmnn_core.analysis.outcome_view import NumberView
from lmnn_core.analysis.projection import Kind, Layout, Projection, View
from lmnn_core.analysis.timeline import LAST_FRAME, TIMES
from lmnn_core.data.dataset import Feature
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.utils import wording
from lmnn_core.utils.arrays import Bools, Floats
from lmnn_core.utils.wording import counted
from lmnn_gui import theme
from lmnn_gui.plots.cloud import Marks, NewMarks
from lmnn_gui.plots.colour_bar import ColourBar
from lmnn_gui.plots.figure import PADDING, Key
from lmnn_gui.plots.legend import Legend
from lmnn_gui.plots.painting import SMALL, text_width
from lmnn_gui.plots.rows_plot import MOST_ELLIPSES, RowsPlot
from lmnn_gui.plots.scatter import Guide
from lmnn_gui.state import descriptions
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.descriptions import describe_new_row
from lmnn_gui.state.plot_style import SHAPES, Groupings, Marker, VariableKind
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.basic import column_of, heading
from lmnn_gui.widgets.buttons import clear_menu
from lmnn_gui.widgets.panel import Panel
from lmnn_gui.widgets.style_choice import VariableChoice, choose_colour

_GLIDE_MS = 220
_MOST_LINKS = 60
_HANDLING = (
    "Click or draw around rows to select them, scroll to zoom, drag with the right button to move, and "
    "double-click to see all."
)
_STYLE = Part.DATA | Part.STYLE | Part.GROUPINGS | Part.HIDDEN
_MARKS = _STYLE | Part.PROJECTION | Part.CONTRAST | Part.RIVAL | Part.MISTAKES | Part.NEW_PREDICTIONS
_AFTER = Part.FRAME | Part.HELD_OUT
_WIDTH = 10.3  # in heights of a line
_COLOUR_USE = (
    "Click to hide or show these rows, and double-click to see them alone. The right button offers more."
)
_SHAPE_USE = "Click to select these rows."
_ROOMY = 22  # heights of a line
_GLOSSES = _PLAIN, _RAW, _FITTED, _HELD_OUT, _BETWEEN, _UNFITTED = (
    "Plain (Euclidean) distance counts every column alike.",
    "Plain (Euclidean) distance takes the values as they are.",
    "A distance fitted to these very rows, to draw like ones together.",
    "Each row is placed by a distance that was learned without it.",
    "A blend of plain distance and the learned one.",
    "A distance that weighs the columns to draw like rows together.",
)
_SCALINGS = {"none": "raw units", "log": "on logarithms", "rank": "on ranks", "l2": "unit length"}


class Drawing(NamedTuple):
    marks: Marks
    colours: Guide
    shapes: Guide | None
    is_by_class: bool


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
        self.follow(self._restyle, _STYLE)
        self.follow(self.legends.show_note, _STYLE | Part.WAITING)
        self.follow(self._begin_glide, Part.PROJECTION | Part.HELD_OUT)
        self.follow(self._show_before, _MARKS | Part.AXES)
        self.follow(self._forget_marks, _MARKS)
        self.follow(self._show_after, _MARKS | _AFTER | Part.AXES)
        self.follow(self._show_state, _MARKS | _AFTER | Part.WAITING | Part.RUNS)
        self.follow(lambda: self._link(self.before, None if scene.left_run else 0), Part.STUDY | Part.RUNS)
        self.follow(
            lambda: self._link(self.after, scene.frame if scene.held_out_points is None else None),
            Part.STUDY | _AFTER,
        )

    @property
    def is_moving(self) -> bool:
        return self._glide.state() == QVariantAnimation.State.Running

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._show_titles()

    def _list_runs(self, plot: RowsPlot) -> None:
        scene, is_left = self.scene, plot is self.before
        plot.chooser.setVisible(bool(scene.left_run or scene.runs.keys() - {scene.result}))
        clear_menu(plot.menu)
        choose = scene.set_left_run if is_left else scene.run_wanted.emit
        euclidean = [(None, "Plain distance")] if is_left else []
        for run, title in [*euclidean, *reversed(list(scene.runs.items()))]:
            action = plot.menu.addAction(theme.menu_text(title))
            action.setCheckable(True)
            action.setChecked(run is (scene.left_run if is_left else scene.result))
            action.triggered.connect(lambda _=False, run=run: choose(run))

    def _restyle(self) -> None:
        self._drawing = drawing = drawing_of(self.scene)
        self.legends.display(drawing)
        self.before.has_ellipses = self.after.has_ellipses = self.scene.style.has_ellipses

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
        self._decorate(self.before, layout, data, layout.arrows, [])
        self.before.new_points = layout.new_points
        self.before.set_points(layout.points)
        self.before.set_axis_titles(*_axis_titles(projection, layout, is_learned=rival is not None))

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
        remarks, is_held_out = [], scene.held_out_points is not None
        if scene.result and scene.result.settings.rule == "per-class":
            remarks.append("The global metric")
        if scene.learned and scene.learned.components is None and projection.view.kind == Kind.FEATURES:
            remarks.append("The learned plane that follows these two best")
        if end is None and projection.view.kind == Kind.TSNE:
            remarks.append("A glide between two maps")
        self._decorate(
            self.after, projection.after, projection.data, projection.arrows_at(scene.frame), remarks
        )
        self.after.y_scale.has_ticks = not layout.is_line
        self._place_after()
        self.after.set_axis_titles(
            *_axis_titles(
                projection, layout, is_learned=end != 0, has_shares=end is not None and not is_held_out
            )
        )

    def _place_after(self) -> None:
        if (projection := self.scene.projection) is None or projection.after is None:
            return
        points, start = self.scene.held_out_points, self._glide_start
        if points is None:
            points = projection.at(self.scene.frame)
        if self.is_moving and start is not None and start.shape == points.shape:
            points = points + (1 - self._glide.currentValue()) * np.nan_to_num(start - points)
        self.after.new_points = projection.new_points_at(self.scene.frame)
        self.after.set_points(points)

    def _decorate(
        self, plot: RowsPlot, layout: Layout, data: PreparedData, arrows: Floats | None, remarks: list[str]
    ) -> None:
        """Set all that a plot has besides its points."""
        scene, style = self.scene, self.scene.style
        assert scene.projection is not None
        plot.set_equal_axes(scene.has_equal_axes and not layout.is_line)
        plot.y_scale.has_ticks = not layout.is_line
        plot.arrows = arrows if style.has_arrows else None
        plot.arrow_names = data.preparation.input_names if style.has_arrows else ()
        if style.has_arrows and arrows is None:
            remarks.append("No arrows: this view is not linear")
        if layout.new_points is not None and scene.projection.view.kind == Kind.TSNE:
            remarks.append("New rows stand among their nearest")
        if plot.has_ellipses and self._drawing and len(self._drawing.colours.names) > MOST_ELLIPSES:
            remarks.append(f"Only {MOST_ELLIPSES} ellipses are drawn")
        if (hidden := scene.selection.hidden_classes) and self._drawing and not self._drawing.is_by_class:
            remarks.append(f"{counted(len(hidden), 'class', 'classes')} hidden")
        plot.remark = ". ".join(filter(None, [_sampling_remark(scene.projection), *remarks]))

    def _show_state(self) -> None:
        scene, projection = self.scene, self.scene.projection
        message = scene.placeholder(Part.RIVAL, "that run") if scene.left_run and scene.rival is None else ""
        self.before.set_message(message if projection else scene.placeholder(Part.PROJECTION, "the rows"))
        has_after = projection is not None and projection.after is not None
        self.after.set_message("" if has_after else scene.placeholder(Part.PROJECTION, "the learned metric"))
        self._show_titles()

    def _show_titles(self) -> None:
        """Title both plots. Each has a sentence that explains it, while there is room for both."""
        scene, room = self.scene, self.before.width() - 2 * PADDING
        glosses = _before_gloss(scene), _after_gloss(scene)
        if self.height() < _ROOMY * self.fontMetrics().height() or max(map(text_width, _GLOSSES)) > room:
            glosses = "", ""
        self.before.set_heading(_before_title(scene), glosses[0])
        self.after.set_heading(_after_title(scene), glosses[1])

    def _is_wrong(self, end: int | None) -> Bools | None:
        """Return the rows to ring.

        Only the timeline's two ends have any, since only there have neighbours voted.
        """
        both = self.scene.mistakes
        return both[end].is_wrong if both and end is not None and both[end].is_judged.any() else None

    def _mark(self, plot: RowsPlot, is_test: Bools, is_wrong: Bools | None) -> None:
        scene, drawing, shades = self.scene, self._drawing, theme.colours()
        assert drawing is not None
        if scene.is_numeric:  # which is neither right nor wrong
            is_wrong = None
        if not drawing.is_by_class and scene.style.colour.kind in (
            VariableKind.ERROR,
            VariableKind.CONFIDENCE,
        ):
            is_test = np.zeros_like(is_test)  # only test rows have a colour, and it shows better filled
        marks = replace(drawing.marks, is_hollow=is_test)
        key = []
        if is_test.any():
            key += [Key("training", shades.muted, "dot"), Key("test", shades.muted, "hollow")]
        if is_wrong is not None and scene.style.has_rings:
            marks = replace(marks, is_ringed=is_wrong)
            key.append(Key(f"{np.count_nonzero(is_wrong):,} wrong", shades.text, "ring"))
        if is_wrong is not None and scene.style.has_rings and scene.contrast and scene.contrast.rival:
            marks = replace(marks, is_boxed=scene.contrast.has_changed)
            key.append(Key(f"{np.count_nonzero(marks.is_boxed):,} changed", shades.danger, "frame"))
        plot.new_marks = new = new_marks_of(scene)
        if new and (plot is self.after or not scene.rival or scene.rival.layout.new_points is not None):
            key.append(Key(f"{len(new.classes):,} new", shades.text, "diamond"))
            if unfamiliar := np.count_nonzero(new.is_unfamiliar):
                key.append(Key(f"{unfamiliar:,} unfamiliar", shades.danger, "diamond"))
        if scene.style.has_ellipses:
            key.append(Key(f"95% of a {'class' if drawing.is_by_class else 'colour'}", shades.muted))
        plot.set_rows(np.arange(len(is_test)), marks, [drawing.colours, *filter(None, [drawing.shapes])])
        plot.set_key(key)

    def _link(self, plot: RowsPlot, frame: int | None) -> None:
        """Draw lines from the current row to its targets, and to its impostors if they are few."""
        study, shades = self.scene.study, theme.colours()
        plot.links = []
        if frame is not None and study and study.margin and study.row == self.scene.selection.chosen:
            rows, shown = study.margin.rows, study.margin.at(frame)
            if shown.impostors <= _MOST_LINKS:
                plot.links.append((rows[shown.is_impostor], shades.danger))
            plot.links.append((rows[shown.places == Place.TARGET], shades.good))
        plot.redraw()


def _is_test(data: PreparedData) -> Bools:
    is_test = np.zeros(len(data.dataset.labels), bool)
    is_test[data.test] = True
    return is_test


def drawing_of(scene: Scene) -> Drawing | None:
    if scene.data is None:
        return None
    dataset, style, groupings = scene.data.dataset, scene.style, scene.groupings or Groupings()
    if (by_colour := groupings.colour) is None:
        markers = style.class_markers(dataset, may_shape=groupings.shape is None)
        colours = Guide(scene.outcome.title, scene.outcome.names, markers, scene.outcome.codes)
    else:
        colours = Guide(by_colour.title, by_colour.names, style.colour_markers(groupings), by_colour.codes)
    marks, shapes = Marks.of(dataset.labels, colours.markers, colours.codes), None
    if (by_shape := groupings.shape) is not None:
        outlines = [*range(by_shape.proper), SHAPES - 1, SHAPES - 2][: len(by_shape.names)]
        plain = [Marker(theme.colours().muted, outline) for outline in outlines]
        shapes = Guide(by_shape.title, by_shape.names, plain, by_shape.codes)
        both = [Marker(each.colour, outline) for each in marks.markers for outline in outlines]
        marks = Marks.of(dataset.labels, both, marks.styles * len(outlines) + by_shape.codes)
    if by_colour is not None and style.hidden:
        marks = replace(marks, is_hidden=np.isin(colours.codes, list(style.hidden)))
    return Drawing(marks, colours, shapes, by_colour is None)


def new_marks_of(scene: Scene) -> NewMarks | None:
    """Mark each new row in the colour of its predicted class, while colours stand for classes."""
    if scene.data is None or not (rows := scene.data.dataset.unlabelled):
        return None
    plain, describe = theme.colours().surface, partial(describe_new_row, scene)
    if (predicted := scene.new_predictions) is None:
        none = np.full(len(rows), -1)
        return NewMarks([plain], none, none >= 0, none[:, None], describe)
    groupings = scene.groupings or Groupings()
    markers = scene.style.class_markers(scene.data.dataset, may_shape=groupings.shape is None)
    colours = [plain if groupings.colour else marker.colour for marker in markers]
    codes = scene.outcome.codes_of(predicted.details.predictions) if scene.is_numeric else predicted.classes
    return NewMarks([*colours, plain], codes, predicted.details.is_unfamiliar, predicted.nearest, describe)


class Legends(QWidget):
    def __init__(self, scene: Scene) -> None:
        super().__init__()
        self._scene = scene
        self._drawing: Drawing | None = None
        width = round(_WIDTH * self.fontMetrics().height())
        self.colour_by = VariableChoice(
            "Colour", "What the colours stand for: what is predicted, how the run fared, or a column."
        )
        self.shape_by = VariableChoice("Shape", "What the shapes stand for.", nothing="Nothing")
        self.colours, self.shapes = Legend("Colours", _COLOUR_USE, width), Legend("Shapes", _SHAPE_USE, width)
        self.bar = ColourBar()
        self.note = theme.plain_label(muted=True, wrap=True)
        for part in (self.colour_by, self.shape_by, self.note):
            part.setFont(theme.font(SMALL))
        self._shape_heading = heading("Shape")
        self._shape_heading.setContentsMargins(0, 6, 0, 0)
        parts = (
            heading("Colour"),
            self.colour_by,
            self.colours,
            self.bar,
            self._shape_heading,
            self.shape_by,
            self.shapes,
            self.note,
        )
        column = column_of(*parts, spacing=3, margins=(0, 6, PADDING, 2))
        for legend in (self.colours, self.bar, self.shapes):
            column.setStretchFactor(legend, 1000)
        column.addStretch(1)
        self.setLayout(column)
        self.setFixedWidth(width + PADDING)

        self.colour_by.chosen.connect(lambda variable: scene.restyle(colour=variable))
        self.shape_by.chosen.connect(lambda variable: scene.restyle(shape=variable))
        self.colours.hiding_asked.connect(self._hide)
        self.shapes.hiding_asked.connect(lambda: self._select(self.shapes))
        for text, act in (
            ("Select these rows", partial(self._select, self.colours)),
            ("Choose a colour…", self._choose_colour),
            ("Use the usual colours", lambda: scene.restyle(own_colours={})),
            ("Show all", self._show_all),
        ):
            self.colours.addAction(text).triggered.connect(lambda _=False, act=act: act())

    def list_columns(self) -> None:
        for box in (self.colour_by, self.shape_by):
            box.list_columns(self._scene.data.dataset if self._scene.data else None)

    def display(self, drawing: Drawing | None) -> None:
        scene, style, self._drawing = self._scene, self._scene.style, drawing
        self.colour_by.display(style.colour)
        self.shape_by.display(style.shape)
        for part in (self._shape_heading, self.shape_by):
            part.setVisible(style.shape is not None)
        hidden = scene.selection.hidden_classes if drawing and drawing.is_by_class else style.hidden
        _fill(self.colours, drawing.colours if drawing else None, hidden)
        self.bar.hide()
        if drawing and drawing.is_by_class and isinstance(view := scene.outcome, NumberView):
            self.bar.display(view, drawing.colours.markers)
            self.colours.hide()
            self.bar.show()
        _fill(self.shapes, drawing.shapes if drawing else None, frozenset())

    def show_note(self) -> None:
        """Say why the plots are not drawn as the choices say."""
        scene, style, drawing = self._scene, self._scene.style, self._drawing
        lacking = [style.colour] if drawing and drawing.is_by_class else []
        lacking += [style.shape] if drawing and style.shape and drawing.shapes is None else []
        if not {variable.kind for variable in lacking} & {
            VariableKind.ERROR,
            VariableKind.LOSS,
            VariableKind.CONFIDENCE,
        }:
            self.note.clear()
        elif scene.result is None:
            self.note.setText("Those values come with a fit.")
        else:
            self.note.setText(scene.placeholder(Part.TIMELINE if scene.groupings else Part.GROUPINGS, "them"))

    def _hide(self, hidden: frozenset[int]) -> None:
        if self._drawing and self._drawing.is_by_class:
            self._scene.selection.hide_classes(hidden)
        else:
            self._scene.restyle(hidden=hidden)

    def _show_all(self) -> None:
        self._scene.selection.hide_classes(frozenset())
        self._scene.restyle(hidden=frozenset())

    def _select(self, legend: Legend) -> None:
        if self._drawing and legend.currentRow() >= 0:
            guide = self._drawing.colours if legend is self.colours else self._drawing.shapes
            assert guide is not None
            self._scene.selection.select(np.flatnonzero(guide.codes == legend.currentRow()))

    def _choose_colour(self) -> None:
        if self._drawing and (index := self.colours.currentRow()) >= 0:
            guide = self._drawing.colours
            choose_colour(self, self._scene, guide.title, guide.names[index], guide.markers[index].colour)


def _fill(legend: Legend, guide: Guide | None, hidden: frozenset[int]) -> None:
    legend.display(guide.names if guide else (), guide.markers if guide else (), hidden)
    legend.setVisible(guide is not None)


def _before_title(scene: Scene) -> str:
    if scene.left_run:
        title = scene.runs.get(scene.left_run, "Another run")
        return f"{title}, as fitted"
    scale = scene.fitted.settings.preparation.scale if scene.fitted else "standard"
    return ", ".join(filter(None, ["Before: plain distance", _SCALINGS.get(scale)]))


def _after_title(scene: Scene) -> str:
    result = scene.fitted
    if scene.frame != LAST_FRAME:
        return f"On the way: {wording.moment(TIMES[scene.frame])}"
    if result is None:
        return "After: fitting…" if scene.progress or scene.is_fitting else "After: learned metric"
    is_one_of_several = result in scene.runs and (len(scene.runs) > 1 or scene.left_run)
    words = [scene.runs[result]] if is_one_of_several else []
    if result.metric.status.is_unfinished:
        words.append(result.metric.status.label.lower())
    settings = result.settings
    if settings.metric or settings.learner != "lmnn":
        words.append(settings.learner_title)
    title = ", ".join(words) or "learned metric"
    title += ", as fitted" if scene.held_out_points is None else ", as held out"
    return title if scene.left_run else f"After: {title}"


def _before_gloss(scene: Scene) -> str:
    if scene.left_run:
        return _FITTED
    return _RAW if scene.fitted and scene.fitted.settings.preparation.scale in ("none", "l2") else _PLAIN


def _after_gloss(scene: Scene) -> str:
    if scene.frame != LAST_FRAME:
        return _BETWEEN
    if scene.fitted is None or scene.fitted.settings.metric:
        return _UNFITTED
    return _FITTED if scene.held_out_points is None else _HELD_OUT


def _sampling_remark(projection: Projection) -> str:
    if projection.view.kind != Kind.TSNE:
        return ""
    drawn = np.count_nonzero(~np.isnan(projection.before.points[:, 0]))
    rows = len(projection.data.train) + len(projection.data.test)
    return f"A random {drawn:,} of {rows:,} rows" if drawn < rows else ""


def _share(fraction: float) -> str:
    return "<0.1%" if fraction < 0.001 else wording.percent(fraction)


def _axis_titles(
    projection: Projection, layout: Layout, *, is_learned: bool = False, has_shares: bool = True
) -> tuple[str, str]:
    kind = projection.view.kind
    if kind == Kind.FEATURES:
        names = projection.data.preparation.feature_names
        x, y = (
            names[min(feature, len(names) - 1)] + (", learned" if is_learned else "")
            for feature in projection.view.features
        )
    elif layout.shares is None:
        x, y = "t-SNE 1", "t-SNE 2"
    else:
        name = "Axis" if kind == Kind.PRINCIPAL else f"{projection.data.dataset.words.noun.capitalize()} axis"
        x, y = f"{name} 1", f"{name} 2"
        if has_shares:
            x += f" ({_share(layout.shares[0])} of variance)"
            y += f" ({_share(layout.shares[1])})"
    return x, "Random offset (one axis only)" if layout.is_line else y
