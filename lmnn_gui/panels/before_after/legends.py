"""The column beside the plots: what colours and shapes stand for, chosen and explained."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from lmnn_gui import theme
from lmnn_gui.dialogs.own_colour import choose_colour
from lmnn_gui.panels.before_after.drawing import Drawing
from lmnn_gui.plots.figure import PADDING
from lmnn_gui.plots.legend import Legend
from lmnn_gui.plots.scatter import Guide
from lmnn_gui.plots.text import SMALL
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.look import Basis
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.basic import column_of, heading
from lmnn_gui.widgets.by_choice import ByChoice

_WIDTH = 10.3  # in heights of a line
_COLOUR_USE = (
    "Click to hide or show these rows, and double-click to see them alone. The right button offers more."
)
_SHAPE_USE = "Click to select these rows."


class Legends(QWidget):
    def __init__(self, scene: Scene) -> None:
        super().__init__()
        self._scene = scene
        self._drawing: Drawing | None = None
        width = round(_WIDTH * self.fontMetrics().height())
        self.colour_by = ByChoice(
            "Colour", "What the colours stand for: the class, the run's outcome, or a column."
        )
        self.shape_by = ByChoice("Shape", "What the shapes stand for.", nothing="Nothing")
        self.colours, self.shapes = Legend("Colours", _COLOUR_USE, width), Legend("Shapes", _SHAPE_USE, width)
        self.note = theme.plain_label(muted=True, wrap=True)
        for part in (self.colour_by, self.shape_by, self.note):
            part.setFont(theme.font(SMALL))
        shape_heading = heading("Shape")
        shape_heading.setContentsMargins(0, 6, 0, 0)
        parts = (
            heading("Colour"),
            self.colour_by,
            self.colours,
            shape_heading,
            self.shape_by,
            self.shapes,
            self.note,
        )
        column = column_of(*parts, spacing=3, margins=(0, 6, PADDING, 2))
        for legend in (self.colours, self.shapes):
            column.setStretchFactor(legend, 1000)
        column.addStretch(1)
        self.setLayout(column)
        self.setFixedWidth(width + PADDING)

        self.colour_by.chosen.connect(lambda by: scene.restyle(colour=by))
        self.shape_by.chosen.connect(lambda by: scene.restyle(shape=by))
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
        scene, look, self._drawing = self._scene, self._scene.look, drawing
        self.colour_by.display(look.colour)
        self.shape_by.display(look.shape)
        hidden = scene.selection.hidden_classes if drawing and drawing.is_by_class else look.hidden
        _fill(self.colours, drawing.colours if drawing else None, hidden)
        _fill(self.shapes, drawing.shapes if drawing else None, frozenset())

    def show_note(self) -> None:
        """Why the plots are not drawn as the choices say."""
        scene, look, drawing = self._scene, self._scene.look, self._drawing
        lacking = [look.colour] if drawing and drawing.is_by_class else []
        lacking += [look.shape] if drawing and look.shape and drawing.shapes is None else []
        if not {by.basis for by in lacking} & {Basis.ERROR, Basis.LOSS, Basis.CONFIDENCE}:
            self.note.clear()
        elif scene.result is None:
            self.note.setText("Those values come with a fit.")
        else:
            self.note.setText(scene.absence(Part.TIMELINE if scene.groupings else Part.GROUPINGS, "them"))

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
        if self._drawing and (place := self.colours.currentRow()) >= 0:
            guide = self._drawing.colours
            choose_colour(self, self._scene, guide.title, guide.names[place], guide.markers[place].colour)


def _fill(legend: Legend, guide: Guide | None, hidden: frozenset[int]) -> None:
    legend.display(guide.names if guide else (), guide.markers if guide else (), hidden)
    legend.setVisible(guide is not None)
