"""What was learned, in the table's own columns: a page for a linear metric, and one for any other."""

from PySide6.QtWidgets import QStackedLayout

from lmnn_gui.panels.metric.linear import LinearPage
from lmnn_gui.panels.metric.mapped import MappedPage
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.panel import Panel


class MetricPanel(Panel):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene, "Metric", "What the metric makes of each feature.")
        self.linear, self.mapped = LinearPage(scene), MappedPage(scene)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.linear)
        self._pages.addWidget(self.mapped)
        self.follow(self._turn_page, Part.RESULT)

    def _turn_page(self) -> None:
        result = self.scene.result
        is_mapped = result is not None and result.metric.components is None
        self._pages.setCurrentWidget(self.mapped if is_mapped else self.linear)
