"""Shows how few columns would do, and keeps any number of them."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QSpinBox

from lmnn_core.data.dataset import source_columns
from lmnn_core.evaluation.assessment.record import Subset
from lmnn_core.utils.notices import Remedy
from lmnn_core.utils.wording import counted, listed
from lmnn_gui import theme
from lmnn_gui.plots.painting import SMALL
from lmnn_gui.plots.plot import LogScale, Plot
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.basic import column_of
from lmnn_gui.widgets.buttons import button
from lmnn_gui.widgets.panel import Lines, Panel, toolbar_row

_OFFER = "Would fewer measurements do? That takes some dozens of rough fits."


class SubsetsPanel(Panel):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene, "Subsets", "How few columns would do, and which.")
        self.curve = Plot(
            "Error against columns kept",
            "The cross-validated error and its 95% interval. The columns are chosen afresh in each fold.",
        )
        self.curve.x_scale = _CountScale()
        self.chosen_columns = Lines(2, theme.font(SMALL))
        self.count = QSpinBox(minimum=1, prefix="Columns: ")
        self.count.setAccessibleName("Columns to keep")
        tip = "Any number. At first, the fewest whose error is within luck of the best."
        self.count.setToolTip(theme.tooltip(tip))
        self.count.valueChanged.connect(self._show)
        tip = "Fit only these. For an honest verdict, each fold chooses its own. This run stays listed."
        self.keep = button("Keep these", tip, self._keep)
        tip = "Fit again and again with fewer columns, inside each fold."
        self.try_fewer = button("", tip, self._try_or_stop)
        layout = column_of(self.curve, spacing=0)
        layout.setStretch(0, 1)
        layout.addLayout(toolbar_row(self.chosen_columns, self.count, self.keep, self.try_fewer))
        self.setLayout(layout)
        self._asked: int | None = None  # the number that is being tried
        self._counted: tuple[Subset, ...] = ()
        self.follow(self._set_count, Part.RESULT | Part.ASSESSMENT)
        self.follow(self._show, Part.RESULT | Part.ASSESSMENT | Part.ASSESSING | Part.WAITING)

    @property
    def _subsets(self) -> tuple[Subset, ...]:
        run = self.scene.result
        return run.assessment.subsets if run and run.assessment else ()

    @property
    def _chosen(self) -> Subset | None:
        return next((each for each in self._subsets if len(each.columns) == self.count.value()), None)

    @property
    def _to_keep(self) -> int | None:
        return None if self._chosen in self._subsets[-1:] else self.count.value()

    def _set_count(self) -> None:
        subsets = self._subsets
        if subsets and subsets is not self._counted:
            is_answered = self._asked in [len(each.columns) for each in subsets]
            with QSignalBlocker(self.count):
                self.count.setMaximum(len(subsets[-1].columns))
                self.count.setValue((is_answered and self._asked) or _fewest_that_do(subsets))
            self._asked = None
        self._counted = subsets

    def _show(self) -> None:
        assessing, run, subsets, chosen = self.scene.assessing, self.scene.result, self._subsets, self._chosen
        is_alone = run is not None and len(source_columns(run.data.dataset.features)) < 2
        progress = (
            f"{assessing.step.text}… {assessing.step.fraction or 0:.0%}" if assessing.is_running else ""
        )
        state = progress or (run and assessing.problems.get(run))
        self.count.setVisible(bool(subsets))
        self.keep.setVisible(chosen is not None)
        self.keep.setEnabled(run is not None and self._to_keep != run.settings.preparation.best_columns)
        self.try_fewer.setVisible(run is not None and not is_alone and (chosen is None or bool(progress)))
        self.try_fewer.setText("Stop" if progress else "Try this many" if subsets else "Try fewer columns")
        self.chosen_columns.set_text(listed(chosen.columns, 50, show=str) if chosen else "")
        if run is None:
            self.curve.set_message(self.scene.placeholder(Part.ASSESSMENT, "how few columns would do"))
        elif not subsets:
            self.curve.set_message("There is only one column." if is_alone else state or _OFFER)
        else:
            self._draw(self.scene.outcome.error_phrase(chosen.error) if chosen else state or "not tried yet")

    def _draw(self, finding: str) -> None:
        subsets, plot, shades, factor = (
            self._subsets,
            self.curve,
            theme.colours(),
            self.scene.outcome.error_factor,
        )
        places, top = (
            np.log10([len(each.columns) for each in subsets]),
            1.08 * factor * max(each.high for each in subsets),
        )
        plot.set_message("")
        plot.clear()
        plot.set_heading(plot.accessibleName(), f"With {counted(self.count.value(), 'column')}: {finding}")
        plot.set_axis_titles("Columns kept", self.scene.outcome.error_axis)
        plot.add_line([np.log10(self.count.value())] * 2, [0, top], shades.border)
        for index, each in zip(places, subsets, strict=True):
            plot.add_line([index] * 2, [factor * each.low, factor * each.high], shades.before)
        plot.add_line(places, [factor * each.error for each in subsets], shades.accent, dots=True)
        plot.set_ranges((-0.08, places[-1] + 0.08), (0, top))

    def _try_or_stop(self) -> None:
        self._asked = self.count.value() if self._subsets else None
        self.scene.assessing.start_or_stop(with_subsets=True, counts=[self._asked] if self._asked else [])

    def _keep(self) -> None:
        self.scene.remedy_wanted.emit(
            Remedy(self.keep.text(), "preparation", {"best_columns": self._to_keep})
        )


class _CountScale(LogScale):
    def ticks(self, low: float, high: float, most: float) -> list[float]:
        counts = np.outer(10 ** np.arange(6), (1, 2, 5) if 3 * high <= most else (1,)).ravel()
        return [tick for tick in np.log10(counts).tolist() if tick <= high]


def _fewest_that_do(subsets: Sequence[Subset]) -> int:
    """Return the fewest columns whose error is within one standard error of the least."""
    best = min(subsets, key=lambda each: each.error)
    return next(len(each.columns) for each in subsets if each.error <= (best.error + best.high) / 2)
