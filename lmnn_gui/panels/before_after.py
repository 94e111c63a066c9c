"""The same rows under the Euclidean metric and under the learned one."""

import numpy as np
from PySide6.QtCore import QEasingCurve, QVariantAnimation
from PySide6.QtWidgets import QHBoxLayout

from lmnn_core import wording
from lmnn_core.analysis.margin import Place
from lmnn_core.analysis.projection import Kind, Layout, Projection, View
from lmnn_core.analysis.timeline import LAST_FRAME, TIMES
from lmnn_core.arrays import Floats
from lmnn_core.data.dataset import Dataset
from lmnn_gui import theme
from lmnn_gui.plots.cloud import Marks
from lmnn_gui.plots.figure import Key
from lmnn_gui.plots.legend import Legend
from lmnn_gui.plots.scatter import Scatter
from lmnn_gui.state import descriptions
from lmnn_gui.state.scene import Part, Scene
from lmnn_gui.widgets.panel import Panel

_GLIDE_MS = 220
_MOST_LINKS = 60
_HANDLING = (
    "Click or draw around rows to select them, scroll to zoom, drag with the right button to move, and "
    "double-click to see all."
)


class BeforeAfter(Panel):
    def __init__(self, scene: Scene) -> None:
        super().__init__(
            scene, "Before and After", "The rows as plain distance and the learned metric see them."
        )
        self.before = Scatter("Before", f"The rows as plain distance sees them. {_HANDLING}", scene.selection)
        self.after = Scatter(
            "After", f"The rows as the learned metric sees them. {_HANDLING}", scene.selection
        )
        self.legend = Legend(scene.selection)
        self.after.follows_timeline = True
        self._shown: tuple[Dataset, View] | None = None
        self._marked: tuple[Projection, int | None] | None = None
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
            plot.has_grid = False
            plot.describe_row = lambda row: descriptions.describe_row(scene, row)
            layout.addWidget(plot, 1)
        self.legend.setViewportMargins(0, 6, 0, 0)
        layout.addWidget(self.legend)
        self.follow(self._list_classes, Part.DATA | Part.HIDDEN)
        self.follow(self._show_projection, Part.PROJECTION | Part.AXES)
        self.follow(self._show_frame, Part.PROJECTION | Part.FRAME)
        self.follow(self._show_state, Part.PROJECTION | Part.FRAME | Part.WAITING)
        self.follow(lambda: self._link(self.before, 0), Part.STUDY)
        self.follow(lambda: self._link(self.after, scene.frame), Part.STUDY | Part.FRAME)

    @property
    def is_moving(self) -> bool:
        return self._glide.state() == QVariantAnimation.State.Running

    def _list_classes(self) -> None:
        names = () if self.scene.data is None else self.scene.data.dataset.class_names
        self.before.class_names = self.after.class_names = names
        self.legend.show_classes(names)

    def _show_projection(self) -> None:
        if (projection := self.scene.projection) is None:
            self._marked = None
            self._shown = self._shown if self.scene.data else None
            return
        dataset, self._marked = projection.data.dataset, None
        shown, self._shown = self._shown, (dataset, projection.view)
        if shown != self._shown:
            self.before.zoom = self.after.zoom = None
        for plot, layout in ((self.before, projection.before), (self.after, projection.after)):
            plot.set_equal_axes(self.scene.has_equal_axes and not (layout and layout.is_line))
        self._mark(self.before, projection, 0)
        self.before.set_points(projection.before.points)
        self.before.set_axis_titles(*_axis_titles(projection, projection.before))
        self.before.y_scale.has_ticks = not projection.before.is_line
        self.before.remark = _sampling(projection)
        self._glide.stop()
        if shown == self._shown and not self.after.message and projection.after and self.isVisible():
            self._glide_start = self.after.points
            self._glide.start()

    def _show_frame(self) -> None:
        scene, projection = self.scene, self.scene.projection
        if projection is None or projection.after is None:
            return
        end = {0: 0, LAST_FRAME: 1}.get(scene.frame)
        if self._marked != (projection, end):
            self._marked = projection, end
            self._mark(self.after, projection, end)
        self._place_after()
        layout = projection.before if end == 0 else projection.after
        self.after.set_axis_titles(
            *_axis_titles(projection, layout, is_learned=end != 0, has_shares=end is not None)
        )
        self.after.y_scale.has_ticks = not layout.is_line
        remarks = [_sampling(projection)]
        if scene.result is not None and scene.result.settings.rule == "per-class":
            remarks.append("The global metric")
        is_mapped = scene.learned is not None and scene.learned.components is None
        if is_mapped and projection.view.kind == Kind.FEATURES:
            remarks.append("The learned plane that follows these two best")
        if end is None and projection.view.kind == Kind.TSNE:
            remarks.append("A glide between two maps")
        self.after.remark = ". ".join(filter(None, remarks))

    def _place_after(self) -> None:
        if (projection := self.scene.projection) is None or projection.after is None:
            return
        points, start = projection.at(self.scene.frame), self._glide_start
        if self.is_moving and start is not None and start.shape == points.shape:
            points = points + (1 - self._glide.currentValue()) * np.nan_to_num(start - points)
        self.after.set_points(points)

    def _show_state(self) -> None:
        scene, projection = self.scene, self.scene.projection
        self.before.set_message("" if projection else scene.absence(Part.PROJECTION, "the rows"))
        self.before.set_heading("Before: Euclidean")
        has_after = projection is not None and projection.after is not None
        self.after.set_message("" if has_after else scene.absence(Part.PROJECTION, "the learned metric"))
        state = "learned metric"
        if scene.result is None and (scene.progress or scene.is_fitting):
            state = "fitting…"
        elif scene.result is not None and scene.result.metric.status.is_unfinished:
            state = scene.result.metric.status.label.lower()
        is_at_end = scene.frame == LAST_FRAME
        self.after.set_heading(
            f"After: {state}" if is_at_end else f"On the way: {wording.moment(TIMES[scene.frame])}"
        )

    def _mark(self, plot: Scatter, projection: Projection, end: int | None) -> None:
        """Rows are ringed only at the two ends, where their neighbours have voted."""
        data, mistakes, shades = projection.data, self.scene.mistakes, theme.colours()
        labels = data.dataset.labels
        is_test, is_wrong = np.zeros((2, len(labels)), bool)
        is_test[data.test] = True
        key = [Key("training", shades.muted, "dot"), Key("test", shades.muted, "hollow")][: 1 + is_test.any()]
        if mistakes is not None and end is not None and mistakes[end].is_judged.any():
            is_wrong = mistakes[end].is_wrong
            key.append(Key(f"{np.count_nonzero(is_wrong):,} wrong", shades.text, "ring"))
        plot.set_rows(np.arange(len(labels)), Marks(labels, is_test, is_wrong))
        plot.set_key(key)

    def _link(self, plot: Scatter, frame: int) -> None:
        """Lines from the current row to its targets, and to its impostors if they are few."""
        study, shades = self.scene.study, theme.colours()
        plot.links = []
        if study and study.margin and study.row == self.scene.selection.current:
            rows, shown = study.margin.rows, study.margin.at(frame)
            if shown.impostors <= _MOST_LINKS:
                plot.links.append((rows[shown.is_impostor], shades.danger))
            plot.links.append((rows[shown.places == Place.TARGET], shades.good))
        plot.redraw()


def _sampling(projection: Projection) -> str:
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
            names[min(feature, len(names) - 1)] + ", learned" * is_learned
            for feature in projection.view.features
        )
    elif layout.shares is None:
        x, y = "t-SNE 1", "t-SNE 2"
    else:
        name = "Axis" if kind == Kind.PRINCIPAL else "Class axis"
        x, y = f"{name} 1", f"{name} 2"
        if has_shares:
            x += f" ({_share(layout.shares[0])} of variance)"
            y += f" ({_share(layout.shares[1])})"
    return x, "Random offset (one axis only)" if layout.is_line else y
