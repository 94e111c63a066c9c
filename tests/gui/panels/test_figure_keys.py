"""An exported figure names all that it shows, and its ellipses follow its colours."""

import xml.etree.ElementTree as ET
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QSize

from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.preprocessing.prepared_data import prepare
from lmnn_core.settings import FitSettings
from lmnn_gui.plots.figure_files import Picture
from lmnn_gui.plots.marker_key import lay_out_key
from lmnn_gui.plots.painting import line_height
from lmnn_gui.state.plot_style import Variable, VariableKind


@pytest.mark.parametrize("classes", [3, 40])
def test_every_name_is_whole_and_inside_the_figure(workspace, settle, classes):
    names = [f"<i>Streptococcus_pneumoniae</i> serotype 🧫{each} of the spring" for each in range(classes)]
    values = np.random.default_rng(0).normal(size=(4 * classes, 2))
    workspace.scene.show_data(prepare(dataset_from_arrays(values, names * 4), FitSettings()))
    settle()
    plot = workspace.plots.before
    written = "".join(
        "".join(ET.fromstring(Picture([plot], QSize(400, 330)).record().svg()).itertext()).split()
    )
    for name in names:
        assert name.replace(" ", "") in written
    key = lay_out_key(plot.marker_lists(), 330, 140)
    assert key.width <= 140 + 1e-9
    assert key.scale * max(each.corner.y() + len(each.lines) * line_height() for each in key.entries) < 330
    assert (key.scale == 1) == (classes == 3)


def test_each_colour_has_the_ellipse_of_its_own_rows(workspace, settle):
    sites = np.arange(60) // 20
    values = np.random.default_rng(0).normal(size=(60, 2)) + 9 * sites[:, None]
    asides = {"site": np.array(list("xyz"), object)[sites]}
    dataset = replace(dataset_from_arrays(values, np.arange(60) % 2), asides=asides)
    workspace.scene.show_data(prepare(dataset, FitSettings()))
    workspace.scene.restyle(has_ellipses=True, colour=Variable(VariableKind.COLUMN, "site"))
    settle()
    plot = workspace.plots.before
    centres = [plot.points[sites == site].mean(axis=0) for site in range(3)]
    assert plot._ellipses[1].mean(axis=1) == pytest.approx(np.array(centres))
