"""Shows what was learned, in the table's own columns: a page for a linear metric, and one for any other."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QHBoxLayout, QStackedLayout, QStackedWidget

from lmnn_core.analysis.metric_view import MOST_CURVES, RANK_SHARE, MappedView, MetricView
from lmnn_core.data.dataset import Dataset
from lmnn_core.preprocessing.steps import Log, Rank, UnitLength
from lmnn_core.run.result import FitResult
from lmnn_core.utils import wording
from lmnn_core.utils.arrays import Floats
from lmnn_gui import theme
from lmnn_gui.plots.bars import ShareStrip
from lmnn_gui.plots.curve_grid import CurveGrid
from lmnn_gui.plots.figure import PADDING, Key
from lmnn_gui.plots.heat_map import HeatMap, Matrix, signed_matrix
from lmnn_gui.plots.plot import Plot
from lmnn_gui.state import descriptions
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.basic import column_of, tight_grid
from lmnn_gui.widgets.panel import Panel, choice, footnote, show_parts

_UNITS = ["Per standard deviation", "In the data's units"]
_MEANING = "M weighs each column, and each pair of them. It is no ranking: Importance is."
_FEWEST_EIGENVALUES = 20


class MetricPanel(Panel):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene, "Metric", "What the metric makes of each feature.")
        self.linear, self.mapped = LinearPage(scene), MappedPage(scene)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.linear)
        self._pages.addWidget(self.mapped)
        self.follow(self._turn_page, Part.RESULT)

    def _turn_page(self) -> None:
        result = self.scene.fitted
        is_mapped = result is not None and result.metric.components is None
        self._pages.setCurrentWidget(self.mapped if is_mapped else self.linear)


class _Eigenvalues(Plot):
    def __init__(self, title: str) -> None:
        super().__init__(
            title,
            "How much the metric stretches each of its directions. Few large ones mean that few "
            "directions matter.",
        )
        self.x_scale.is_whole = True

    def set_view(self, view: MetricView | MappedView, caption: str) -> None:
        shades, rank = theme.colours(), view.effective_rank
        values = view.eigenvalues[: max(3 * rank, _FEWEST_EIGENVALUES)]
        is_cut = len(values) < len(view.eigenvalues)
        self.set_axis_titles(f"First {len(values)}" if is_cut else "Direction", "Eigenvalue")
        places = np.arange(len(values)) + 1
        self.clear()
        for part, colour in ((slice(rank), shades.accent), (slice(rank, None), shades.before)):
            if len(values[part]):
                self.add_columns(places[part], values[part], colour)
        self.set_ranges((0.4, len(values) + 0.6), (0, 1.05 * values[0] or 1))
        self.set_heading(self.accessibleName(), caption)
        self.set_key([Key(f"{RANK_SHARE:.0%} of their sum", shades.accent, "box")])
        self.set_message("")


class LinearPage(Panel):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene, "Linear metric", "What a linear metric makes of each feature.")
        self.matrix = HeatMap(
            "Matrix M", "The diagonal weighs each feature; the other cells say how pairs of them combine."
        )
        self.components = HeatMap(
            "Matrix L", "Each line is a new axis, made of the features in these amounts."
        )
        self.picture = HeatMap("Weight of each pixel", "The pixels that the metric looks at.")
        self.eigenvalues = _Eigenvalues("Eigenvalues")
        self.shown = choice(
            "Matrix",
            "M measures distances; L maps rows to where plain distance does the same.",
            ["Matrix M", "Matrix L"],
        )
        self.units = choice(
            "Units", "Per standard deviation, features of different units can be compared.", _UNITS
        )
        self.note = footnote()
        self._stack = QStackedWidget()
        for heat_map in (self.matrix, self.components, self.picture):
            self._stack.addWidget(heat_map)
        self.shown.currentIndexChanged.connect(self._stack.setCurrentIndex)
        self.units.currentIndexChanged.connect(lambda index: scene.set_per_deviation(index == 0))

        controls = QHBoxLayout()
        controls.setContentsMargins(PADDING, 2, 0, 4)
        controls.setSpacing(6)
        controls.addWidget(self.shown)
        controls.addWidget(self.units)
        controls.addStretch()
        layout = tight_grid(self)
        layout.addWidget(self._stack, 0, 0, 2, 1)
        layout.addWidget(self.eigenvalues, 0, 1)
        layout.addLayout(controls, 1, 1)
        layout.addWidget(self.note, 2, 0, 1, 2)
        layout.setRowStretch(0, 1)
        layout.setColumnStretch(0, 3)
        layout.setColumnStretch(1, 2)
        self.follow(self._show, Part.METRIC)
        self.follow(self._show_state, Part.METRIC | Part.WAITING)

    def _show_state(self) -> None:
        with QSignalBlocker(self.units):
            self.units.setCurrentIndex(0 if self.scene.per_deviation else 1)
        if not isinstance(self.scene.metric, MetricView):
            for figure in (self.matrix, self.components, self.picture, self.eigenvalues):
                figure.set_message(self.scene.placeholder(Part.METRIC, "the metric"))
            self.shown.removeItem(2)
            self.units.setItemText(1, _UNITS[1])
            self.note.clear()
            self.note.hide()

    def _show(self) -> None:
        metric, result = self.scene.metric, self.scene.fitted
        if not isinstance(metric, MetricView) or result is None:
            return
        transform = _transform_name(result)
        self.units.setItemText(1, f"Per unit of {transform}" if transform else _UNITS[1])
        units = self.units.itemText(not self.scene.per_deviation).lower()
        names = [metric.names[feature] for feature in metric.mapped]
        axes = [f"z{axis + 1}" for axis in range(len(metric.components))]
        self.matrix.set_heading(f"M, {units}")
        self.components.set_heading(f"L, {units}")
        matrix, components = (
            signed_matrix(metric.matrix, names, names),
            signed_matrix(metric.components, axes, names),
        )
        if (spectrum := result.data.dataset.spectrum) and len(metric.axis):
            matrix = replace(
                matrix, row_axis=metric.axis, column_axis=metric.axis, column_title=spectrum.title
            )
            components = replace(components, column_axis=metric.axis, column_title=spectrum.title)
        self.matrix.set_matrix(matrix)
        self.components.set_matrix(components)
        _show_pixels(self.picture, metric.picture, result.data.dataset)
        if metric.picture is None:
            self.shown.removeItem(2)
        elif self.shown.count() == 2:
            self.shown.addItem("Pixels")
        self.eigenvalues.set_view(metric, f"effective rank {metric.effective_rank} of {len(metric.names)}")
        self.note.setText(" ".join([_MEANING, _proof(self.scene, result), *_linear_notes(result, metric)]))
        self.note.show()


def _proof(scene: Scene, result: FitResult) -> str:
    return descriptions.proof_text(result, scene.is_rank_limited)


def _transform_name(result: FitResult) -> str:
    """Name what the matrices act on, where that is not the feature itself."""
    preparation = result.data.preparation
    if preparation.find(Rank):
        return "rank"
    return "logarithm" if preparation.find(Log) else ""


def _linear_notes(result: FitResult, metric: MetricView) -> list[str]:
    preparation, notes = result.data.preparation, descriptions.metric_caveats(result)
    if result.data.dataset.encoders:
        notes.append("An encoder's features mean nothing one by one: Rows ▸ Gallery shows what is now near.")
    if transform := _transform_name(result):
        notes.append(f"It applies to each feature's {transform}.")
    if preparation.axes is not None:
        notes.append("PCA is folded in, so these are the table's own columns.")
    if preparation.find(UnitLength):
        notes.append("It applies after each row is scaled to length 1.")
    if preparation.pretreatments:
        notes.append("It applies to the pretreated spectrum.")
    if len(metric.axis) and len(metric.mapped) < len(metric.names):
        notes.append(f"It is shown at {len(metric.axis):,} evenly spaced points.")
    elif len(metric.mapped) < len(metric.names):
        notes.append(f"Of {len(metric.names):,} features, the {len(metric.mapped):,} largest in M are shown.")
    return notes


class MappedPage(Panel):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene, "Mapped metric", "What a metric under a map makes of each column.")
        self.parts = ShareStrip(
            "Parts of the blend",
            "Each part's share of the mean squared distance between two rows, and its own certificate.",
        )
        self.eigenvalues = _Eigenvalues("Eigenvalues on the map")
        self.curves = CurveGrid(
            "Learned curves",
            "The distance that a row covers as this column rises over its range, in the column's own units. "
            "The blue number is the whole way. Where a curve is flat, the value makes no difference.",
        )
        self.picture = HeatMap("Step of each pixel", "The pixels that the metric looks at.")
        self.note = footnote()
        figures = QHBoxLayout()
        for figure, stretch in ((self.curves, 17), (self.picture, 7), (self.eigenvalues, 8)):
            figures.addWidget(figure, stretch)
        column = column_of(self.parts, self.note, spacing=0)
        column.insertLayout(1, figures, 1)
        self.setLayout(column)
        self.follow(self._show, Part.METRIC | Part.WAITING)

    def _show(self) -> None:
        view, result = self.scene.metric, self.scene.fitted
        extras = self.parts, self.curves, self.picture
        if isinstance(view, MappedView) and result is not None:
            self.eigenvalues.set_view(view, f"effective rank {view.effective_rank}")
            self._show_curves(view)
            self._show_parts(view, result)
            _show_pixels(self.picture, view.picture, result.data.dataset)
            self.note.setText(" ".join([_proof(self.scene, result), *_mapped_notes(view, result)]))
        else:
            for figure in (self.eigenvalues, *extras):
                figure.set_message(self.scene.placeholder(Part.METRIC, "the metric"))
            self.note.clear()
        for extra in extras:
            extra.setVisible(not extra.message)

    def _show_curves(self, view: MappedView) -> None:
        self.curves.set_message("" if view.curves else "This metric has no curves.")
        if view.curves:
            title = "Learned curves" if len(view.shares) == 1 else "Learned curves of the curves part"
            self.curves.set_curves(view.curves)
            self.curves.set_heading(title, "distance along each column: steep where a step counts most")

    def _show_parts(self, view: MappedView, result: FitResult) -> None:
        self.parts.set_message("" if result.metric.is_blend else "This metric is no blend.")
        if result.metric.is_blend:
            show_parts(self.parts, result.named_parts[: len(result.metric.parts)], view.shares.tolist())


def _mapped_notes(view: MappedView, result: FitResult) -> list[str]:
    preparation, columns = result.data.preparation, len(result.data.dataset.features)
    notes = descriptions.metric_caveats(result)
    if not view.curves:
        notes.append("No matrix over your columns gives this distance.")
    elif preparation.axes is not None or preparation.mixes_inputs:
        notes.append("The preparation mixes columns, so each curve holds the others at their medians.")
    if len(view.curves) == MOST_CURVES < columns:
        notes.append(f"The {MOST_CURVES} columns that move a row most have their curves drawn.")
    return notes


def _show_pixels(heat_map: HeatMap, picture: Floats | None, dataset: Dataset) -> None:
    layout = dataset.image_layout
    if picture is None or layout is None:
        heat_map.set_message("The rows are not pictures.")
        return
    rows, columns = ([""] * size for size in picture.shape)

    def describe(row: int, column: int) -> str:
        return f"{dataset.features[layout[row, column]].name}\n{wording.number(picture[row, column])}"

    heat_map.set_matrix(Matrix(picture, rows, columns, describe, picture.max(), theme.colours().accent))
