"""Ranks the columns by what held-out rows lose without each, and shows the chosen one's values."""

from collections.abc import Sequence
from functools import partial

from lmnn_core.evaluation.assessment.record import Importance
from lmnn_gui import theme
from lmnn_gui.plots.band_curve import BandCurve
from lmnn_gui.plots.bars import Bar, Bars
from lmnn_gui.plots.column_plot import ColumnPlot
from lmnn_gui.plots.painting import SMALL
from lmnn_gui.plots.scatter import Guide
from lmnn_gui.state import descriptions
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.basic import column_of, tight_grid
from lmnn_gui.widgets.panel import AssessmentPanel, Lines, toolbar_row

_MOST_BARS = 2000


class ImportancePanel(AssessmentPanel):
    def __init__(self, scene: Scene) -> None:
        explanation = "What held-out rows lose without each column, and the values of the one you choose."
        super().__init__(scene, "Importance", explanation, "which columns matter", Part.ASSESSMENT)
        self.bars = Bars(
            "Importance of each column",
            "How many points held-out predictions lose when the column is shuffled, with its 95% interval. "
            "It is grey where that includes 0. Click a column to see its values.",
        )
        self.bars.set_choosable()
        self.bars.chosen.connect(lambda place: scene.choose_column(self._ranked[place].column))
        self.bands = BandCurve()
        self.bands.chosen.connect(scene.choose_column)
        self.values = ColumnPlot(scene.selection)
        self.values.describe_row = partial(descriptions.describe_row, scene)
        self.stand_ins = Lines(2, theme.font(SMALL))
        self._ranked: list[Importance] = []
        layout = tight_grid(self.content)
        layout.addLayout(column_of(self.bands, self.bars, spacing=0), 0, 0)
        layout.addLayout(toolbar_row(self.stand_ins), 1, 0)
        layout.addWidget(self.values, 0, 1, 2, 1)
        layout.setRowStretch(0, 1)
        layout.setColumnStretch(0, 1)
        layout.setColumnStretch(1, 1)
        scene.column_chosen.connect(lambda: scene.set_tab(self.accessibleName()))
        self.follow(self._show, Part.RESULT | Part.ASSESSMENT)
        self.follow(self._show_column, Part.RESULT | Part.ASSESSMENT | Part.COLUMN)

    @property
    def has_content(self) -> bool:
        return self.scene.result is not None and self.scene.result.assessment is not None

    def _show(self) -> None:
        assessment = self.scene.result.assessment if self.scene.result else None
        ranked = sorted(assessment.importance if assessment else (), key=lambda each: -each.mean)
        dataset = self.scene.result.data.dataset if self.scene.result and ranked else None
        if dataset and dataset.spectrum:
            self.bands.set_importance(dataset, ranked)
        else:
            self.bands.set_message("The rows are no spectra.")
        bands = {band.name for band, _ in self.bands.bands}  # which the curve shows, in place of bars
        self._ranked = [each for each in ranked if each.column not in bands][:_MOST_BARS]
        self.bands.setVisible(bool(bands))
        self.bars.setVisible(bool(self._ranked))
        self.bars.set_message("" if self._ranked else "There is no column to rank.")
        self.bars.set_bars(list(map(_bar, self._ranked)))
        self.stand_ins.set_text(
            _stand_ins(self._ranked, self.scene.outcome.words.merit, "band" if bands else "column")
        )

    def _show_column(self) -> None:
        scene, view, names = self.scene, self.scene.column_view, [each.column for each in self._ranked]
        self.bars.mark(names.index(view.name) if view and view.name in names else None)
        self.bands.mark(view.name if view else None)
        if view is None or scene.data is None or len(view.points) != len(scene.outcome.codes):
            self.values.set_message(scene.placeholder(Part.COLUMN, "a column's values"))
        else:
            outcome, markers = scene.outcome, scene.style.class_markers(scene.data.dataset)
            self.values.show_view(view, Guide(outcome.title, outcome.names, markers, outcome.codes))


def _bar(each: Importance) -> Bar:
    colour = theme.colours().accent if each.low > 0 else theme.colours().before
    text = f"{round(100 * each.mean, 1) + 0:.1f}"
    name = f"{each.column} ≈ {each.stand_in}" if each.stand_in else each.column
    return Bar(name, 100 * each.mean, text, colour, (100 * each.low, 100 * each.high))


def _stand_ins(ranked: Sequence[Importance], merit: str, noun: str) -> str:
    meaning = f"Points of {merit} lost when the {noun} is shuffled."
    if any(each.stand_in for each in ranked):
        return f"{meaning} ≈ names a column that says nearly the same, so that each can look needless."
    return f"{meaning} Click one to see its values."
