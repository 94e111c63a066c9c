"""The look that the user has chosen, as a marker for each row and a guide to the markers."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from lmnn_gui import theme
from lmnn_gui.plots.cloud import Marks
from lmnn_gui.plots.new_marks import NewMarks
from lmnn_gui.plots.scatter import Guide
from lmnn_gui.state.descriptions import describe_new_row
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


def new_marks_of(scene: Scene) -> NewMarks | None:
    """In the colour of the class that they are taken for, while colours stand for classes."""
    if scene.data is None or not (rows := scene.data.dataset.unlabelled):
        return None
    plain, describe = theme.colours().surface, partial(describe_new_row, scene)
    if (judged := scene.newcomers) is None:
        none = np.full(len(rows), -1)
        return NewMarks([plain], none, none >= 0, none[:, None], describe)
    groupings = scene.groupings or Groupings()
    markers = scene.look.class_markers(scene.data.dataset, may_shape=groupings.shape is None)
    colours = [plain if groupings.colour else marker.colour for marker in markers]
    return NewMarks([*colours, plain], judged.classes, judged.details.is_unfamiliar, judged.nearest, describe)
