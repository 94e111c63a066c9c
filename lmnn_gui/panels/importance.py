"""Shows which columns matter on held-out rows, and how few of them would do."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox, QSizePolicy

from lmnn_core.data.dataset import Role
from lmnn_core.evaluation.assessment.record import Assessment, Importance, Subset
from lmnn_core.utils.notices import Remedy
from lmnn_core.utils.wording import counted, listed
from lmnn_gui import theme
from lmnn_gui.plots.band_curve import BandCurve
from lmnn_gui.plots.bars import Bar, Bars
from lmnn_gui.plots.painting import SMALL
from lmnn_gui.plots.plot import LogScale, Plot
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.basic import tight_grid
from lmnn_gui.widgets.buttons import button
from lmnn_gui.widgets.panel import AssessmentPanel, Lines, choice, toolbar_row

_MOST_BARS = 2000


class ImportancePanel(AssessmentPanel):
    def __init__(self, scene: Scene) -> None:
        explanation = "What held-out rows lose without each column, and how few columns would do."
        super().__init__(scene, "Importance", explanation, "which columns matter", Part.ASSESSMENT)
        self.bars = Bars(
            "Importance of each column",
            "How many points held-out predictions lose when the column is "
            "shuffled, with its 95% interval. It is grey where that includes 0.",
        )
        self.bands = BandCurve()
        self.curve = Plot(
            "Error against columns kept",
            "The cross-validated error and its 95% interval. The columns are chosen afresh in each fold.",
        )
        self.curve.x_scale = _CountScale()
        self.stand_ins, self.chosen_columns = Lines(2, theme.font(SMALL)), Lines(2, theme.font(SMALL))
        self.count = choice(
            "Columns to keep", "At first, the fewest whose error is within luck of the best.", []
        )
        self.count.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.count.currentIndexChanged.connect(self._draw_curve)
        self.keep = button(
            "Keep these", "Ignore the other columns, and fit again. This run stays listed.", self._keep
        )
        self.try_fewer = button(
            "", "Fit again and again with fewer columns, inside each fold.", self._try_or_stop
        )
        for each in (self.count, self.keep, self.try_fewer):
            each.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        layout = tight_grid(self.content)
        layout.addWidget(self.bars, 0, 0)
        layout.addWidget(self.bands, 0, 0)
        layout.addWidget(self.curve, 0, 1)
        layout.addLayout(toolbar_row(self.stand_ins), 1, 0)
        layout.addLayout(toolbar_row(self.chosen_columns, self.count, self.keep, self.try_fewer), 1, 1)
        layout.setRowStretch(0, 1)
        self._layout = layout
        layout.setColumnStretch(1, 11)
        self.follow(self._show, Part.RESULT | Part.ASSESSMENT)
        self.follow(self._show_offer, Part.RESULT | Part.ASSESSMENT | Part.ASSESSING)

    @property
    def has_content(self) -> bool:
        return self._assessment is not None

    @property
    def _assessment(self) -> Assessment | None:
        return self.scene.result.assessment if self.scene.result else None

    @property
    def _subsets(self) -> tuple[Subset, ...]:
        return self._assessment.subsets if self._assessment else ()

    def _show(self) -> None:
        ranked = sorted(self._assessment.importance if self._assessment else (), key=lambda each: -each.mean)
        self.bars.set_message("" if ranked else "The run is not cross-validated.")
        self.bars.set_bars([_bar(each) for each in ranked[:_MOST_BARS]])
        self.stand_ins.set_text(_stand_ins(ranked, self.scene.outcome.words.merit))
        self._show_bands(ranked)
        with QSignalBlocker(self.count):
            self.count.clear()
            self.count.addItems(
                [
                    f"{len(each.columns):,}: {self.scene.outcome.error_phrase(each.error)}"
                    for each in self._subsets
                ]
            )
            self.count.setCurrentIndex(_fewest_that_do(self._subsets))
        self._draw_curve()

    def _show_bands(self, ranked: Sequence[Importance]) -> None:
        """Show a spectrum's importance along its axis, in place of the bars."""
        dataset = self.scene.result.data.dataset if self.scene.result and ranked else None
        if dataset and dataset.spectrum:
            self.bands.set_importance(dataset, ranked)
            bands = {band.name for band in dataset.spectrum.bands()}
            others = [f"{each.column} {100 * each.mean:.1f}" for each in ranked if each.column not in bands]
            text = f"Points of {self.scene.outcome.words.merit} lost when the band is shuffled."
            self.stand_ins.set_text(f"{text} Other columns: {listed(others, 20, str)}." if others else text)
        else:
            self.bands.set_message("The rows are no spectra.")
        self.bands.setVisible(not self.bands.message)
        self.bars.setVisible(bool(self.bands.message))
        self._layout.setColumnStretch(0, 9 if self.bands.message else 24)

    def _show_offer(self) -> None:
        assessing, run = self.scene.assessing, self.scene.result
        for each in (self.count, self.keep):
            each.setVisible(bool(self._subsets))
        is_alone = self._assessment is not None and len(self._assessment.importance) < 2
        self.try_fewer.setVisible(not (self._subsets or is_alone))
        self.try_fewer.setText("Stop" if assessing.is_running else "Try fewer columns")
        if is_alone and not self._subsets:
            self.curve.set_message("There is only one column.")
        elif assessing.is_running and not self._subsets:
            self.curve.set_message(f"{assessing.step.text}… {assessing.step.fraction or 0:.0%}")
        elif not self._subsets:
            offer = "Would fewer measurements do? That takes some dozens of rough fits."
            self.curve.set_message((run and assessing.problems.get(run)) or offer)

    def _draw_curve(self) -> None:
        subsets, plot, shades = self._subsets, self.curve, theme.colours()
        if not subsets:
            self.chosen_columns.set_text("")
            return
        chosen, places = subsets[self.count.currentIndex()], np.log10([len(each.columns) for each in subsets])
        factor = self.scene.outcome.error_factor
        plot.set_axis_titles("Columns kept", self.scene.outcome.error_axis)
        top = 1.08 * factor * max(each.high for each in subsets)
        plot.set_message("")
        plot.clear()
        plot.add_line([places[self.count.currentIndex()]] * 2, [0, top], shades.border)
        for index, each in zip(places, subsets, strict=True):
            plot.add_line([index] * 2, [factor * each.low, factor * each.high], shades.before)
        plot.add_line(places, [factor * each.error for each in subsets], shades.accent, dots=True)
        plot.set_ranges((-0.08, places[-1] + 0.08), (0, top))
        self.chosen_columns.set_text(listed(chosen.columns, 50, show=str))
        self.keep.setEnabled(chosen is not subsets[-1])

    def _try_or_stop(self) -> None:
        self.scene.assessing.start_or_stop(with_subsets=True)

    def _keep(self) -> None:
        if self.scene.data and self._subsets:
            dataset, chosen = self.scene.data.dataset, set(self._subsets[self.count.currentIndex()].columns)
            others = dict.fromkeys(
                (name for name in self._subsets[-1].columns if name not in chosen), Role.IGNORED
            )
            changes = {"roles": {**dataset.options.roles, **others}, "label": dataset.label_name}
            self.scene.remedy_wanted.emit(
                Remedy(f"Keep {counted(len(chosen), 'column')}", "reading", changes)
            )


class _CountScale(LogScale):
    def ticks(self, low: float, high: float, most: float) -> list[float]:
        counts = np.outer(10 ** np.arange(6), (1, 2, 5) if 3 * high <= most else (1,)).ravel()
        return [tick for tick in np.log10(counts).tolist() if tick <= high]


def _bar(each: Importance) -> Bar:
    colour = theme.colours().accent if each.low > 0 else theme.colours().before
    text = f"{round(100 * each.mean, 1) + 0:.1f}"
    name = f"{each.column} ≈ {each.stand_in}" if each.stand_in else each.column
    return Bar(name, 100 * each.mean, text, colour, (100 * each.low, 100 * each.high))


def _stand_ins(ranked: Sequence[Importance], merit: str) -> str:
    meaning = f"Points of {merit} lost when the column is shuffled."
    if any(each.stand_in for each in ranked):
        return f"{meaning} ≈ names a column that says nearly the same, so that each can look needless."
    return meaning


def _fewest_that_do(subsets: Sequence[Subset]) -> int:
    """Return the index of the first subset whose error is within one standard error of the least."""
    if not subsets:
        return -1
    best = min(subsets, key=lambda each: each.error)
    return next(index for index, each in enumerate(subsets) if each.error <= (best.error + best.high) / 2)
