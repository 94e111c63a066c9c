"""Works out where the rows stand in the two plots: before, after, as held out, and under the left run."""

from dataclasses import replace
from functools import partial
from typing import Protocol

import numpy as np

from lmnn_core.analysis.held_out import HeldOutPlot, place_held_out
from lmnn_core.analysis.projection import Kind, Projection, View, project
from lmnn_core.analysis.two_runs import Rival, place_rival
from lmnn_core.model.metric import Metric
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.run.result import FitResult
from lmnn_core.utils.arrays import Floats
from lmnn_core.utils.monitor import Monitor
from lmnn_gui.state.analyses import Analyses, Analysis, Part


class _Shown(Protocol):
    """Names what `Placing` reads of the scene."""

    analyses: Analyses
    data: PreparedData | None
    result: FitResult | None
    left_run: FitResult | None

    @property
    def fitted(self) -> FitResult | None: ...

    @property
    def learned(self) -> Metric | None: ...


class Placing:
    """Starts the projection of the rows, and the two placements that are aligned with it."""

    _projection = Analysis[Projection](Part.PROJECTION)
    _held_out = Analysis[HeldOutPlot](Part.HELD_OUT)
    _rival = Analysis[Rival](Part.RIVAL)

    def __init__(self, shown: _Shown) -> None:
        self.analyses, self._shown = shown.analyses, shown
        self.view = View()
        self.wants_held_out: bool | None = None  # None leaves it to `HeldOutPlot.differs_much`
        self._tsne: Projection | None = None  # cached while another view is shown: it takes seconds
        self._is_behind = False  # the fit has moved on since the projection in the making began

    @property
    def held_out_points(self) -> Floats | None:
        plot, after = self._held_out, self._projection and self._projection.after
        if plot is None or plot.fitted is not after:
            return None
        is_wanted = plot.differs_much if self.wants_held_out is None else self.wants_held_out
        return plot.points if is_wanted else None

    def set_view(self, view: View) -> None:
        self.view = view
        self._project()

    def forget(self) -> None:
        """Drop what holds only for the present table."""
        self._tsne = self.wants_held_out = None
        self.view = View(Kind.PRINCIPAL if self.view.kind == Kind.TSNE else self.view.kind)

    def follow_metric(self, *, is_comparable: bool) -> None:
        """Place the rows under another metric. If it is comparable, the last After stays meanwhile."""
        if self._projection and not is_comparable:
            self.analyses.store(Part.PROJECTION, replace(self._projection, after=None))
        self._tsne = replace(self._tsne, after=None) if self._tsne else None
        self.wants_held_out = self.wants_held_out or None  # another metric may flatter more
        self.analyses.stop(Part.HELD_OUT)
        self._project()

    def follow_fit(self) -> None:
        """Catch up with the fit under way, one projection at a time."""
        self._is_behind = self.view.kind != Kind.TSNE
        if self._is_behind and not self.analyses.is_busy(Part.PROJECTION):
            self._project(is_update=True)

    def follow_projection(self) -> None:
        self._keep_tsne()
        self.place_rival()
        self.place_held_out()
        if self._is_behind:
            self._project(is_update=True)

    def _project(self, *, is_update: bool = False) -> None:
        data, view, earlier, result = self._shown.data, self.view, self._projection, self._shown.fitted
        if data is None:
            return
        is_tsne = view.kind == Kind.TSNE
        if is_tsne:
            view, earlier = View(Kind.TSNE), self._tsne
        learned = None if is_tsne and result is None else self._shown.learned
        scale = 1.0 if result is None else result.euclidean_scale

        def work(monitor: Monitor) -> Projection:
            is_relabelled = is_tsne and earlier and _differ_in_labels_only(earlier.data, data)
            start = replace(earlier, data=data) if earlier and is_relabelled else earlier
            before = project(data, view, earlier=start, monitor=monitor)
            if is_tsne and earlier and earlier.after:
                return earlier
            if is_tsne:
                monitor.report(before)
            return project(data, view, learned, scale, before, monitor)

        self._is_behind = False
        self.analyses.submit(
            Part.PROJECTION, work, self._show_before, expires=not is_update, stand_in=self._before_alone
        )
        if is_tsne:
            self.analyses.status[Part.PROJECTION] = "Running t-SNE… Choose another view to stop it."

    def place_held_out(self) -> None:
        run, after = self._shown.result, self._projection and self._projection.after
        if run and after and len(run.judged_rows) and not self.analyses.is_busy(Part.PROJECTION):
            self.analyses.submit(Part.HELD_OUT, lambda _: place_held_out(run, after), expires=False)
        else:
            self.analyses.discard(Part.HELD_OUT)

    def place_rival(self) -> None:
        run, projection, rival = self._shown.left_run, self._projection, self._rival
        if run is None or projection is None:
            self.analyses.discard(Part.RIVAL)
        elif not (rival and rival.run is run and rival.beside is projection.before):
            self.analyses.submit(Part.RIVAL, partial(place_rival, run, projection))

    def _before_alone(self) -> Projection | None:
        """Return the Before plot on show, if it still holds."""
        shown = self._projection
        holds = shown and (shown.data, shown.view) == (self._shown.data, self.view)
        return replace(shown, after=None) if shown and holds else None

    def _show_before(self, projection: Projection) -> None:
        self.analyses.store(Part.PROJECTION, projection)
        self._keep_tsne()
        self.analyses.changed.emit(Part.PROJECTION)

    def _keep_tsne(self) -> None:
        if self._projection and self._projection.view.kind == Kind.TSNE:
            self._tsne = self._projection


def _differ_in_labels_only(first: PreparedData, second: PreparedData) -> bool:
    """Tell whether only the labels differ. t-SNE never sees them, so its map still holds."""
    has_new_rows = first.dataset.unlabelled or second.dataset.unlabelled
    pairs = (first.train, second.train), (first.test, second.test), (first.features, second.features)
    return not has_new_rows and all(np.array_equal(*pair) for pair in pairs)
