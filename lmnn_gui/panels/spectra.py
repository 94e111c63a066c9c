"""Shows the rows as spectra, raw or pretreated, in the colours of the two plots."""

from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QResizeEvent

from lmnn_core.analysis.spectra_view import SpectraView
from lmnn_gui import theme
from lmnn_gui.plots.figure import Key, MarkerList
from lmnn_gui.plots.spectra_plot import Colouring, SpectraPlot
from lmnn_gui.state import descriptions
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.basic import column_of
from lmnn_gui.widgets.panel import Panel, choice

_ENLARGE_BUTTON = 30  # pixels in the corner of every plot


class SpectraPanel(Panel):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene, "Spectra", "Each row's spectrum, with the mean of each class.")
        self.plot = SpectraPlot(scene.selection)
        self.plot.describe_row = partial(descriptions.describe_row, scene)
        self.setLayout(column_of(self.plot, spacing=0))
        self.form = choice(
            "Form of the spectra", "As they were measured, or as the model sees them.", ["Raw", "Pretreated"]
        )
        self.form.setParent(self)  # over the plot's heading, which has room to spare
        self.form.currentIndexChanged.connect(lambda index: scene.set_pretreated(index == 1))
        looks = Part.STYLE | Part.GROUPINGS | Part.HIDDEN | Part.SELECTION | Part.NEW_SELECTION
        self.follow(self._show, Part.DATA | Part.SPECTRA | looks)

    @property
    def is_offered(self) -> bool:
        return bool(self.scene.data and self.scene.data.dataset.spectrum)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.form.adjustSize()
        self.plot.title_margin = self.form.width() + _ENLARGE_BUTTON
        self.form.move(self.width() - self.plot.title_margin, 4)

    def _show(self) -> None:
        scene, view, shades = self.scene, self.scene.spectra, theme.colours()
        with QSignalBlocker(self.form):
            self.form.setCurrentIndex(scene.is_pretreated)
        if view is None or scene.data is None or view.data.dataset is not scene.data.dataset:
            self.plot.set_message(scene.analyses.status.get(Part.SPECTRA, "The rows are no spectra."))
            return
        colouring = self._colouring(view)
        self.plot.set_view(view, colouring)
        self.plot.set_heading(self._title(view))
        means = "Mean of each fifth, by the outcome" if scene.is_numeric else "Mean of each class"
        key = [Key(means, shades.muted)] if colouring.means else []
        self.plot.set_key([*key, Key("New row", shades.text)] if len(view.new_rows) else key)

    def _title(self, view: SpectraView) -> str:
        if not view.is_pretreated:
            return "Spectra"
        if steps := [step.title for step in view.data.preparation.pretreatments]:
            return f"Spectra after {', '.join(steps)}"
        return (
            "Spectra, which this fit takes as they are"
            if self.scene.fitted
            else "Spectra, until Fit pretreats them"
        )

    def _colouring(self, view: SpectraView) -> Colouring:
        scene, dataset = self.scene, view.data.dataset
        hidden = scene.selection.hidden_classes
        is_shown, means = ~np.isin(dataset.labels, list(hidden)), []
        if scene.groupings and (grouping := scene.groupings.colour) and len(grouping.codes) == len(is_shown):
            markers, codes = scene.style.colour_markers(scene.groupings), grouping.codes
            title, names = grouping.title, grouping.names
            is_shown &= ~np.isin(codes, list(scene.style.hidden))
        else:
            markers = scene.style.class_markers(dataset, may_shape=False)
            codes, title, names = (
                scene.outcome.codes_of(dataset.target.values),
                dataset.label_name,
                scene.outcome.names,
            )
            for label in np.unique(dataset.labels[is_shown]).tolist():
                means.append((label, markers[int(np.median(codes[dataset.labels == label]))].colour))
        legend = MarkerList(title, tuple((names[code], markers[code]) for code in np.unique(codes[is_shown])))
        return Colouring([marker.colour for marker in markers], codes, is_shown, means, legend)
