"""A metric under a feature map: each column's typical step, the learned curves, and a blend's parts."""

from PySide6.QtWidgets import QHBoxLayout

from lmnn_core.analysis.metric_view import MOST_CURVES, MappedView
from lmnn_core.run.result import FitResult
from lmnn_core.utils import wording
from lmnn_gui import theme
from lmnn_gui.panels.metric.pixels import show_pixels
from lmnn_gui.plots.bars import Bar, Bars
from lmnn_gui.plots.curve_grid import CurveGrid
from lmnn_gui.plots.figure import Key
from lmnn_gui.plots.heat_map import HeatMap
from lmnn_gui.plots.share_strip import ShareStrip
from lmnn_gui.state import descriptions
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.basic import column_of
from lmnn_gui.widgets.panel import Panel, footnote


class MappedPage(Panel):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene, "Mapped metric", "What a metric under a map makes of each column.")
        self.parts = ShareStrip(
            "Parts of the blend",
            "Each part's share of the mean squared distance between two rows, and its own certificate.",
        )
        self.steps = Bars(
            "Typical steps",
            "How far a row moves when this one cell takes the value of another row. Scroll for more.",
        )
        self.curves = CurveGrid(
            "Learned curves",
            "The distance that a row covers as this column rises over its range, in the column's own units. "
            "The blue number is the whole way. Where a curve is flat, the value makes no difference.",
        )
        self.picture = HeatMap("Step of each pixel", "The pixels that the metric looks at.")
        self.note = footnote()
        figures = QHBoxLayout()
        for figure, stretch in ((self.steps, 9), (self.curves, 17), (self.picture, 7)):
            figures.addWidget(figure, stretch)
        column = column_of(self.parts, self.note, spacing=0)
        column.insertLayout(1, figures, 1)
        self.setLayout(column)
        self.follow(self._show, Part.METRIC | Part.WAITING)

    def _show(self) -> None:
        view, result = self.scene.metric, self.scene.result
        extras = self.parts, self.curves, self.picture
        if isinstance(view, MappedView) and result is not None:
            self._show_steps(view)
            self._show_curves(view)
            self._show_parts(view, result)
            show_pixels(self.picture, view.picture, result.data.dataset)
            self.note.setText(" ".join(_notes(view, result)))
        else:
            for figure in (self.steps, *extras):
                figure.set_message(self.scene.absence(Part.METRIC, "the metric"))
            self.note.clear()
        for extra in extras:
            extra.setVisible(not extra.message)

    def _show_steps(self, view: MappedView) -> None:
        steps, accent = (
            zip(view.ranking.tolist(), view.steps[view.ranking].tolist(), strict=True),
            theme.colours().accent,
        )
        self.steps.set_bars([Bar(view.names[f], step, wording.number(step), accent) for f, step in steps])
        self.steps.set_heading("Typical steps", "how far one changed cell moves a row")
        self.steps.set_message("")

    def _show_curves(self, view: MappedView) -> None:
        self.curves.set_message("" if view.curves else "This metric has no curves.")
        if view.curves:
            title = "Learned curves" if len(view.shares) == 1 else "Learned curves of the curves part"
            self.curves.set_curves(view.curves)
            self.curves.set_heading(title, "distance along each column: steep where a step counts most")

    def _show_parts(self, view: MappedView, result: FitResult) -> None:
        self.parts.set_message("" if result.metric.is_blend else "This metric is no blend.")
        if result.metric.is_blend:
            shades = theme.colours()  # not the classes' colours
            colours = shades.accent, shades.before, shades.text, shades.border
            self.parts.shares = view.shares.tolist()
            self.parts.set_key(
                [
                    Key(
                        f"{descriptions.map_title(part)} {share:.0%}: {descriptions.standing(part)}",
                        colours[place % len(colours)],
                        "box",
                    )
                    for place, (part, share) in enumerate(zip(result.metric.parts, view.shares, strict=True))
                ]
            )


def _notes(view: MappedView, result: FitResult) -> list[str]:
    preparation, columns = result.data.preparation, len(result.data.dataset.features)
    notes = descriptions.metric_caveats(result)
    if not view.curves:
        notes.append("No matrix over your columns gives this distance.")
    elif preparation.axes is not None or preparation.unit_length:
        notes.append("The preparation mixes columns, so each curve holds the others at their medians.")
    notes.append(f"Steps are averaged over {view.pairs:,} pairs of training rows.")
    if len(view.names) < columns:
        notes.append(f"Only the first {len(view.names):,} of {columns:,} columns are measured.")
    if len(view.curves) == MOST_CURVES < columns:
        notes.append(f"The {MOST_CURVES} columns with the longest steps have their curves drawn.")
    return notes
