"""Shows the verdict's errors first, then those of the plain vote, held out, in training and against k."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QWidget

from lmnn_core.analysis.errors import MethodError, Tally, rule_errors, vote_errors
from lmnn_core.analysis.outcome_view import OutcomeView
from lmnn_core.run.result import FitResult
from lmnn_core.run.verdict import evidence_of
from lmnn_core.utils import wording
from lmnn_gui import theme
from lmnn_gui.plots.bars import Bar, Bars
from lmnn_gui.plots.figure import Key
from lmnn_gui.plots.permutations import PermutationPlot
from lmnn_gui.plots.plot import Plot
from lmnn_gui.state import descriptions
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.basic import column_of, tight_grid
from lmnn_gui.widgets.panel import Panel, footnote

_VOTES = "The error of the nearest rows alone on held-out rows, under each distance."
_RULE = "The verdict's figures: guessing, and the run's own rule under plain distance and the learned metric."
_TRAINING = (
    "Each training row is predicted by the others (leave-one-out). The metric has seen them all, so this "
    "flatters it."
)
_PAIR = "Plain distance", "Learned metric"
_NOT_MEASURED = "Not measured: scoring was cut short."


class ErrorsPanel(Panel):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene, "Errors", "How far wrong each method's predictions are.")
        self.votes, self.rule = Bars("Held-out error", _VOTES), Bars("The verdict's errors", _RULE)
        self.training = Bars("Training error", _TRAINING)
        self.by_k = Plot(
            "Error against k", "The plain vote's error with other numbers of neighbours, and the same metric."
        )
        self.by_k.x_scale.is_whole = True
        self.permutations = PermutationPlot()
        self.note = footnote()
        for bars in (self.votes, self.training):
            bars.setMinimumHeight(4 * self.fontMetrics().height() + 14)
        self._grid = layout = tight_grid(self, left=4)
        stacked = QWidget()
        stacked.setLayout(column_of(self.votes, self.training, spacing=0))
        layout.addWidget(self.rule, 0, 0)
        layout.addWidget(stacked, 0, 1)
        layout.addWidget(self.by_k, 0, 2)
        layout.addWidget(self.permutations, 0, 3)
        layout.addWidget(self.note, 1, 0, 1, 4)
        layout.setRowStretch(0, 1)
        for column, stretch in enumerate((7, 7, 6)):
            layout.setColumnStretch(column, stretch)
        self.follow(self._show, Part.RESULT | Part.PROGRESS | Part.MISTAKES)
        self.follow(self._show_waiting, Part.ASSESSING)
        self.follow(self._show_permutations, Part.RESULT | Part.ASSESSMENT)

    def _show_permutations(self) -> None:
        test = self.scene.result.suited_test if self.scene.result else None
        self.permutations.display(test, self.scene.outcome)
        self._grid.setColumnStretch(3, 7 if test else 0)

    def _show_waiting(self) -> None:
        if self.scene.mistakes is None:
            for bars in (self.rule, self.votes):
                bars.set_message(self.scene.placeholder(Part.MISTAKES, "the errors"))

    def _show(self) -> None:
        result = self.scene.result
        self.note.setText("" if result is None else _note(result))
        waiting = self.scene.placeholder(Part.MISTAKES, "the errors")
        if result is None:
            for figure in (self.votes, self.rule, self.training, self.by_k):
                figure.set_message(waiting)
            return
        votes, view = vote_errors(result), self.scene.outcome
        held_out, training = [each.held_out for each in votes], [each.training for each in votes]
        worst = max((tally.error for tally in (*held_out, *training) if tally), default=0)
        for bars, rows, tallies, absence in (
            (self.votes, "held-out", held_out, waiting),
            (self.training, "training", training, _NOT_MEASURED),
        ):
            bars.set_message("" if any(tallies) else absence)
            if any(tallies):
                bars.set_heading(f"Plain {view.words.vote}, on {rows} rows")
                bars.set_bars(_bars(view, votes, tallies), worst)
        self._show_verdict(result, rule_errors(result) or votes[::2])
        self._show_curves(result)

    def _show_verdict(self, result: FitResult, pair: Sequence[MethodError]) -> None:
        verdict, view = self.scene.verdict, self.scene.outcome
        if verdict is None or (guessing := verdict.baseline_error) is None:
            self.rule.set_message(self.scene.placeholder(Part.MISTAKES, "the errors"))
            return
        bars = _bars(view, pair, [each.held_out for each in pair])
        named = [replace(bar, name=name) for bar, name in zip(bars, _PAIR, strict=True)]
        guess = "The mean" if self.scene.is_numeric else "Guessing"
        if (evidence := evidence_of(result)) and evidence.threshold:  # which may err more than this guess
            guess = f"Always {wording.quoted(view.text(int(evidence.guess)), 16)}"
        basis = "On the test rows" if len(result.data.test) else "Cross-validated"
        rule = descriptions.rule_name(result) + (", balanced" if result.settings.balance else "")
        self.rule.set_message("")
        self.rule.set_heading("The verdict's errors", f"{basis}, by the {rule}")
        self.rule.set_bars([Bar(guess, guessing, view.error_text(guessing), theme.colours().border), *named])

    def _show_curves(self, result: FitResult) -> None:
        plot, shades, view = self.by_k, theme.colours(), self.scene.outcome
        plot.set_message("")
        plot.clear()
        most_k, highest = 1, 0.0
        for method, colour in (("euclidean", shades.before), ("lmnn", shades.accent)):
            score = result.scores[method]
            for errors, is_test in ((score.train_error_by_k, False), (score.test_error_by_k, True)):
                if len(errors) and np.isfinite(errors).all():
                    plot.add_line(
                        np.arange(len(errors)) + 1,
                        view.error_factor * errors,
                        colour,
                        dashed=not is_test,
                        dots=is_test,
                    )
                    most_k, highest = max(most_k, len(errors)), max(highest, errors.max())
        top = 1.08 * (view.error_factor * highest or 1)
        plot.add_line([result.settings.voters] * 2, [0, top], shades.border)
        key = [
            Key("Euclidean", shades.before, "box"),
            Key(result.settings.learner_title, shades.accent, "box"),
        ]
        if len(result.judged_rows):
            key.append(Key("held out", shades.text))
        key.append(Key("training", shades.text, "dashes"))
        plot.set_key(key)
        plot.set_axis_titles(
            f"Neighbours that vote (now {result.settings.voters})",
            "Error of all rows (%)" if result.settings.balance else view.error_axis,
        )
        plot.set_ranges((0.5, most_k + 0.5), (0, top))


def _bars(view: OutcomeView, methods: Sequence[MethodError], tallies: Sequence[Tally | None]) -> list[Bar]:
    shades = theme.colours()
    return [
        Bar(
            method.title.partition(", ")[0],
            tally.error,
            view.tally_text(tally),
            shades.accent if method.is_learned else shades.before,
        )
        for method, tally in zip(methods, tallies, strict=True)
        if tally
    ]


def _note(result: FitResult) -> str:
    if result.settings.classroom:
        return (
            "One neighbour votes. PCA that keeps every component is a rotation: only ties part it from "
            "Euclidean."
        )
    voters = result.settings.voters
    note = (
        f"In the plain vote, only the {voters} nearest rows have a say."
        if voters > 1
        else "The nearest neighbour decides."
    )
    if result.data.dataset.is_numeric:
        nearest = wording.counted(voters, "nearest row")
        note = f"Errors are root mean squares. The plain mean is of the {nearest}."
    if result.is_sampled:
        note += " Scoring was cut short, so only a sample of the rows was judged."
    if result.settings.balance:
        note += " The bars give the error in the average class, and the brackets count rows."
    return f"{note} PCA keeps 95% of the variance."
