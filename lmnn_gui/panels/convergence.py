"""Plots the solver's rounds: the loss and its lower bound closing in on each other."""

import math
from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QHBoxLayout

from lmnn_core.model import metric
from lmnn_core.run.result import FitResult
from lmnn_core.solvers.solution import Certificate, Round
from lmnn_gui import theme
from lmnn_gui.plots.figure import PADDING, Key
from lmnn_gui.plots.plot import LogScale, Plot
from lmnn_gui.state import descriptions
from lmnn_gui.state.analyses import Part
from lmnn_gui.state.scene import Scene
from lmnn_gui.widgets.basic import tight_grid
from lmnn_gui.widgets.panel import Panel, choice, footnote

_LEAST_GAP = 1e-9
_HEADROOM = 3  # times the last loss: a wild first round would flatten all the others


class ConvergencePanel(Panel):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene, "Convergence", "How near the best possible metric the fit has come.")
        self.loss = Plot("Loss and its bound", "The best possible loss lies between these two lines.")
        self.gap = Plot("Gap", "The distance between the loss and its bound, as a share of the loss.")
        self.forces = Plot(
            "Pull and push", "The two parts of the loss: drawing targets in, and driving impostors out."
        )
        self.gap.y_scale = LogScale()
        self.summary = footnote()
        self.part = choice("Part", "Each part of a blend is a programme of its own.", [])
        self.part.setSizeAdjustPolicy(self.part.SizeAdjustPolicy.AdjustToContents)
        self.part.currentIndexChanged.connect(self._show)
        self._histories: list[tuple[Round, ...]] = []  # one for each pass
        foot = QHBoxLayout()
        foot.setContentsMargins(0, 0, PADDING // 2, 0)
        foot.addWidget(self.summary, 1)
        foot.addWidget(self.part)
        layout = tight_grid(self)
        for column, (plot, title) in enumerate(
            ((self.loss, "Loss"), (self.gap, "Gap (%, log scale)"), (self.forces, "Loss"))
        ):
            plot.set_axis_titles("Round", title)
            plot.x_scale.is_whole = True
            layout.addWidget(plot, 0, column)
            layout.setColumnStretch(column, 1)
        layout.addLayout(foot, 1, 0, 1, 3)
        layout.setRowStretch(0, 1)
        self.follow(self._list_parts, Part.RESULT)
        self.follow(self._show, Part.RESULT | Part.PROGRESS)

    def _list_parts(self) -> None:
        result = self.scene.fitted
        parts = result.metric.parts if result and result.metric.is_blend else ()
        with QSignalBlocker(self.part):
            self.part.clear()
            self.part.addItems([f"{descriptions.map_title(part)} part" for part in parts])
        self.part.setVisible(bool(parts))

    def _show(self) -> None:
        scene, result, shades = self.scene, self.scene.fitted, theme.colours()
        self._histories, placeholder = (
            list(scene.histories.values()),
            scene.placeholder(Part.RESULT, "the solver at work"),
        )
        self.summary.clear()
        if result is not None:
            part = result.metric.parts[max(self.part.currentIndex(), 0)]
            self._histories = [each.history for each in part.passes]
            self.summary.setText(_summary(result, part, scene.is_rank_limited))
            placeholder = f"{result.settings.learner_title} has no rounds to show, and no bound."
        certificates = [each.certificate for history in self._histories for each in history]
        for plot in (self.loss, self.gap, self.forces):
            plot.clear()
            plot.set_message("" if certificates else placeholder)
        if not certificates:
            return
        rounds = (0.7, max(len(certificates), 2) + 0.3)
        ends = max(history[-1].certificate.objective for history in self._histories if history)
        top = 1.06 * min(max(each.objective for each in certificates), _HEADROOM * ends) or 1

        self._draw(self.forces, lambda each: each.pull, shades.good)
        self._draw(self.forces, lambda each: each.push, shades.danger)
        self.forces.set_key([Key("pull", shades.good), Key("push", shades.danger)])
        self.forces.set_ranges(
            rounds, (0, min(top, 1.06 * max(max(c.pull, c.push) for c in certificates)) or 1)
        )
        self._draw(self.loss, lambda each: each.objective, shades.accent)
        self.loss.set_ranges(rounds, (0, top))
        if scene.is_rank_limited:
            self.loss.set_heading("Loss")
            self.loss.set_key([Key("loss", shades.accent)])
            self.gap.set_message("Under a rank limit the problem is not convex, so there is no gap to show.")
            return

        self._draw(self.loss, lambda each: each.lower_bound, shades.before)
        self.loss.set_heading("Loss and its bound")
        self.loss.set_key([Key("loss", shades.accent), Key("lower bound", shades.before)])
        self._draw(self.gap, _log_gap, shades.accent)
        key, lowest = [Key("gap", shades.accent)], min(map(_log_gap, certificates))
        if scene.fitted is not None:
            goal = math.log10(100 * scene.fitted.settings.solver.tol)
            self.gap.add_line(rounds, [goal, goal], shades.before, dashed=True)
            key, lowest = [*key, Key("tolerance", shades.before, "dashes")], min(lowest, goal)
        self.gap.set_key(key)
        self.gap.set_ranges(rounds, (min(lowest, 1) - 0.3, 2.2))

    def _draw(self, plot: Plot, measure: Callable[[Certificate], float], colour: str) -> None:
        """Draw a line for each pass, since each has its own targets and so its own loss."""
        first = 1
        for history in filter(None, self._histories):
            values = [measure(each.certificate) for each in history]
            plot.add_line(first + np.arange(len(values)), values, colour, dots=len(values) < 40)
            first += len(values)


def _log_gap(certificate: Certificate) -> float:
    return math.log10(100 * max(certificate.gap, _LEAST_GAP))


def _summary(result: FitResult, part: metric.Part, is_rank_limited: bool) -> str:
    if (solution := part.solution) is None:
        measured = f" Its LMNN loss is {result.loss_comparison.sentence}." if result.loss_comparison else ""
        return part.status.explanation + measured
    size = solution.size
    loss = f"{solution.certificate.objective:,.6g}"
    sentences = []
    if solution.status.is_unfinished:
        sentences.append(f"{solution.status.label}, short of the tolerance.")
    if is_rank_limited:
        sentences.append(f"The loss is {loss}; another metric of this rank may do better.")
    else:
        kind = "diagonal metric" if result.settings.solver.diagonal else "metric"
        if result.metric.components is None:
            kind += f" on this {part.map_name} map"
        sentences.append(
            f"The loss is {loss}, and no {kind} gets below {solution.certificate.lower_bound:,.6g}."
        )
    if solution.ridge:
        sentences.append(f"The loss and the pull include a ridge of {solution.ridge:.2g}.")
    if len(part.passes) > 1:
        sentences.append(
            f"Each of the {len(part.passes)} passes has its own targets and line; figures are the last one's."
        )
    if result.settings.rule == "per-class":
        sentences.append("This holds for the global metric only.")
    if result.metric.is_blend:
        sentences.append("The weights of the parts are outside the proof.")
    unit = "triplets" if result.settings.solver.solver == "cvxpy" else "pairs of rows"
    sentences.append(
        f"The programme has {size.matrix_variables:,} matrix variables and {size.triplets:,} "
        "triplets; the solver "
        f"held at most {size.working_set:,} {unit}."
    )
    return " ".join(sentences)
