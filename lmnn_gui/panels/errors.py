"""Shows each method's error, as bars, in counts and against k."""

import numpy as np

from lmnn_core.run.result import FitResult, deciding_score
from lmnn_core.utils import wording
from lmnn_gui import theme
from lmnn_gui.plots.bars import Bar, Bars
from lmnn_gui.plots.figure import Key
from lmnn_gui.plots.plot import Plot
from lmnn_gui.state import descriptions
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.basic import tight_grid
from lmnn_gui.widgets.panel import Panel, footnote
from lmnn_gui.widgets.table import Column, TableView

_TEST = "The share of the rows held back from fitting that each method puts in the wrong class."
_CROSS_FITTED = "Each row is classed by a fit that did not see it. Here Euclidean is always standardised."
_NO_TEST_ROWS, _NOT_MEASURED = "There are no test rows.", "Not measured: scoring was cut short."
_TRAINING = (
    "Each training row is classed by the others (leave-one-out). The metric has seen them all, so this "
    "flatters it."
)


class ErrorsPanel(Panel):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene, "Errors", "How often each method puts a row in the wrong class.")
        self.test = Bars("Test error", _TEST)
        self.training = Bars("Training error", _TRAINING)
        self.by_k = Plot(
            "Error against k", "The error if another number of neighbours voted, with the same metric."
        )
        self.by_k.x_scale.is_whole = True
        self.table = TableView("Errors of each method", sortable=False)
        self.note = footnote()
        layout = tight_grid(self, left=4)
        for column, bars in enumerate((self.test, self.training)):
            bars.setMinimumHeight(90)
            layout.addWidget(bars, 0, column)
        layout.addWidget(self.table, 1, 0, 1, 2)
        layout.addWidget(self.note, 2, 0, 1, 2)
        layout.addWidget(self.by_k, 0, 2, 3, 1)
        layout.setRowStretch(0, 1)
        for column, stretch in enumerate((3, 3, 4)):
            layout.setColumnStretch(column, stretch)
        self.follow(self._show, Part.RESULT | Part.PROGRESS | Part.MISTAKES)

    def _show(self) -> None:
        result = self.scene.result
        self.table.setVisible(result is not None)
        self.note.setText("" if result is None else _note(result))
        if result is None:
            self.table.set_columns([])
            for figure in (self.test, self.training, self.by_k):
                figure.set_message(self.scene.placeholder(Part.RESULT, "the errors"))
            return
        scores, shades = result.scores, theme.colours()
        names = [_name(method, result) for method in scores]
        colours = [shades.before if method in ("euclidean", "pca") else shades.accent for method in scores]
        worst = max(max(score.test_error or 0, score.train_error or 0) for score in scores.values())
        test_errors, test_count = [score.test_error for score in scores.values()], result.score.test_rows
        both = self.scene.mistakes
        if is_cross_fitted := bool(both and both[1].is_cross_fitted):
            assert both is not None
            test_count, methods = int(both[1].is_judged.sum()), ("euclidean", deciding_score(result.settings))
            found = {
                method: each.is_wrong.sum() / test_count for method, each in zip(methods, both, strict=True)
            }
            test_errors, worst = [found.get(method) for method in scores], max(worst, *found.values())
        self.test.explanation = _CROSS_FITTED if is_cross_fitted else _TEST
        columns = [Column("Rows wrong", np.array(names, object))]
        for bars, part, rows, errors in (
            (self.test, "Cross-fitted" if is_cross_fitted else "Test", test_count, test_errors),
            (
                self.training,
                "Training",
                scores["lmnn"].train_rows,
                [score.train_error for score in scores.values()],
            ),
        ):
            bars.set_bars(list(map(_bar, names, errors, colours)), worst)
            bars.set_message("" if rows else _NO_TEST_ROWS if bars is self.test else _NOT_MEASURED)
            if rows:
                bars.set_heading(f"{part} error")
                columns.append(_error_column(part, rows, errors, bars.explanation))
        self.table.set_columns(columns)
        self.table.fit_height()
        self._show_curves(result)

    def _show_curves(self, result: FitResult) -> None:
        plot, shades = self.by_k, theme.colours()
        plot.set_message("")
        plot.clear()
        most_k, highest = 1, 0.01
        for method, colour in (("euclidean", shades.before), ("lmnn", shades.accent)):
            score = result.scores[method]
            for errors, is_test in ((score.train_error_by_k, False), (score.test_error_by_k, True)):
                if len(errors) and np.isfinite(errors).all():
                    plot.add_line(
                        np.arange(len(errors)) + 1, 100 * errors, colour, dashed=not is_test, dots=is_test
                    )
                    most_k, highest = max(most_k, len(errors)), max(highest, errors.max())
        plot.add_line([result.settings.voters] * 2, [0, 110 * highest], shades.border)
        key = [Key("Euclidean", shades.before, "box"), Key(_name("lmnn", result), shades.accent, "box")]
        if len(result.data.test):
            key.append(Key("test", shades.text))
        key.append(Key("training", shades.text, "dashes"))
        plot.set_key(key)
        plot.set_axis_titles(f"Neighbours that vote (now {result.settings.voters})", "Error (%)")
        plot.set_ranges((0.5, most_k + 0.5), (0, 108 * highest))


def _name(method: str, result: FitResult) -> str:
    learner = result.settings.learner_title
    if method == "lmnn":
        return learner
    return (
        f"{learner}, {descriptions.rule_name(result)}"
        if method == result.settings.rule
        else result.score_title(method)
    )


def _bar(name: str, error: float | None, colour: str) -> Bar:
    name = name.partition(", ")[2].capitalize() or name
    return (
        Bar(name, 0, "–", theme.colours().surface)
        if error is None
        else Bar(name, error, wording.percent(error), colour)
    )


def _error_column(part: str, rows: int, errors: list[float | None], explanation: str) -> Column:
    def text(error: float) -> str:
        return f"{round(error * rows):,} ({wording.percent(error)})"

    return Column(f"Of {rows:,} {part.lower()}", np.array(errors, float), text, explanation)


def _note(result: FitResult) -> str:
    if result.settings.classroom:
        return (
            "One neighbour votes. PCA that keeps every component is a rotation: only ties part it from "
            "Euclidean."
        )
    voters = result.settings.voters
    note = f"{voters} neighbours vote." if voters > 1 else "The nearest neighbour decides."
    if result.is_sampled:
        note += " Scoring was cut short, so only a sample of the rows was judged."
    elif result.score.train_error is None:
        note += " Only that vote has a training error."
    if result.assessment and not len(result.data.test) and result.settings.preparation.scale != "standard":
        note += " Cross-fitted, Euclidean is standardised."
    return f"{note} PCA keeps 95% of the variance."
