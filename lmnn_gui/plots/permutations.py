"""Draws a permutation test: the errors with shuffled labels, and the one with the true labels."""

from lmnn_core.analysis.outcome_view import OutcomeView
from lmnn_core.evaluation.permutation import PermutationTest
from lmnn_gui import theme
from lmnn_gui.plots.figure import Key
from lmnn_gui.plots.plot import Plot


class PermutationPlot(Plot):
    def __init__(self) -> None:
        super().__init__(
            "Permutation test",
            "The cross-validated error of the whole analysis, repeated with the labels shuffled. "
            "p is how often such luck does as well as the true labels.",
        )
        self.y_scale.is_whole = True

    def display(self, test: PermutationTest | None, view: OutcomeView) -> None:
        self.setVisible(test is not None)
        self.set_message("" if test else "The run has no permutation test.")
        if test is None:
            return
        shades, (errors, counts) = theme.colours(), test.histogram()
        errors, own, top = view.error_factor * errors, view.error_factor * test.error, 1.05 * counts.max()
        self.clear()
        self.add_area(errors, counts, shades.before)
        self.add_line([own, own], [0, top], shades.accent)
        self.set_heading(f"Permutation test: {test.p_text}")
        self.set_key([Key("true labels", shades.accent), Key("shuffled", shades.before, "box")])
        self.set_axis_titles("1 − AUC (%)" if test.is_of_areas else view.error_axis, "Shuffles")
        low, high = (view.error_factor * end for end in test.extent)
        self.set_ranges((low, high), (0, top))
