"""The look that the user has chosen, as a marker for each row and a guide to the markers."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lmnn_gui import theme
from lmnn_gui.plots.cloud import Marks
from lmnn_gui.plots.scatter import Guide
from lmnn_gui.state.look import SHAPES, Groupings, Marker
from lmnn_gui.state.scene import Scene


class Drawing(NamedTuple):
    marks: Marks
    colours: Guide
    shapes: Guide | None
    is_by_class: bool


def drawing_of(scene: Scene) -> Drawing | None:
    if scene.data is None:
        return None
    dataset, look, groupings = scene.data.dataset, scene.look, scene.groupings or Groupings()
    if (by_colour := groupings.colour) is None:
        markers = look.class_markers(dataset, may_shape=groupings.shape is None)
        colours = Guide(dataset.label_name, dataset.class_names, markers, dataset.labels)
    else:
        colours = Guide(by_colour.title, by_colour.names, look.colour_markers(groupings), by_colour.codes)
    marks, shapes = Marks.of(dataset.labels, colours.markers, colours.codes), None
    if (by_shape := groupings.shape) is not None:
        outlines = [*range(by_shape.proper), SHAPES - 1, SHAPES - 2][: len(by_shape.names)]
        plain = [Marker(theme.colours().muted, outline) for outline in outlines]
        shapes = Guide(by_shape.title, by_shape.names, plain, by_shape.codes)
        both = [Marker(each.colour, outline) for each in marks.markers for outline in outlines]
        marks = Marks.of(dataset.labels, both, marks.styles * len(outlines) + by_shape.codes)
    if by_colour is not None and look.hidden:
        marks = replace(marks, is_hidden=np.isin(colours.codes, list(look.hidden)))
    return Drawing(marks, colours, shapes, by_colour is None)
