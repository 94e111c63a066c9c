"""The data, settings, runs and comparison. Widgets send their intent here and draw what is announced."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from lmnn_core.data.dataset import Dataset
from lmnn_core.evaluation.compare.records import Comparison
from lmnn_core.preprocessing.prepared_data import PreparedData
from lmnn_core.run.result import FitRequest, FitResult
from lmnn_core.settings import AUTO_SECONDS, FitSettings, SplitSettings
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.notices import Notice
from lmnn_gui.state.comparing import Comparing
from lmnn_gui.state.fitting import FIT, PREPARE, Fitting
from lmnn_gui.state.presets import with_preset
from lmnn_gui.state.run_facts import LIVE_FIELDS, chosen_settings, on_dataset, preparation_of
from lmnn_gui.state.worker import Runner

__all__ = ["FIT", "PREPARE", "Controller"]
_EDITS = "edits"  # in place of a slider: a series of edits adds one run, as a drag does


class Controller(Fitting):
    run_replaced = Signal(FitResult, FitResult)  # by itself, with more known of it
    dataset_left = Signal(Dataset)  # for that of a run, and no run holds it

    def __init__(self, runner: Runner, parent: QObject | None = None) -> None:
        super().__init__(runner, parent)
        self.names: dict[FitResult, str] = {}  # of the runs that the user has named
        self.auto_seconds = AUTO_SECONDS
        self.auto_map = "auto"  # or "linear", to which Auto then keeps
        self.comparing = Comparing(runner, self)
        self.changed.connect(self._aim_comparison)

    @property
    def run_titles(self) -> dict[FitResult, str]:
        """A run without a name goes by its place, as it does in the commands."""
        return {run: self.names.get(run) or f"Run {number}" for number, run in enumerate(self.runs, 1)}

    @property
    def notices(self) -> tuple[Notice, ...]:
        if self.result and not self.is_out_of_date:
            return self.result.notices
        return self.prepared.notices if self.prepared else ()

    def adopt(
        self,
        prepared: PreparedData | None,
        settings: FitSettings,
        runs: tuple[FitResult, ...] = (),
        shown: FitResult | None = None,
        comparison: Comparison | None = None,
        names: Sequence[str] = (),
    ) -> None:
        """Replace everything by other data, or by none."""
        self._drop_fit()
        self._drop_preparing()
        self.prepared, self.settings, self.runs, self.result = prepared, settings, runs, shown
        self._dragged = self._fitted_on = None
        self.names = dict(zip(runs, names, strict=False))
        self.dataset_changed.emit()
        self.comparing.adopt(comparison, self.dataset)
        self.clear_problem()
        self._show()

    def revise(self, prepared: PreparedData, settings: FitSettings) -> None:
        """Go on with the same table under other columns or edits. Each run keeps its own."""
        self._drop_fit()
        self._drop_preparing()
        self.prepared, self.settings = prepared, settings
        self.result = self._dragged = None
        self.clear_problem()
        self._show()

    def take_edited(self, prepared: PreparedData, settings: FitSettings) -> None:
        """As `revise`, and a run that was quick is fitted again at once."""
        follows = self._can_follow() or (self._runner.is_busy(FIT) and self._live_field == _EDITS)
        dragged = self._dragged
        self.revise(prepared, settings)
        if follows:
            self._dragged = dragged
            self._submit_fit(settings, _EDITS)

    def take_new_rows(self, dataset: Dataset) -> None:
        """It differs from the one in use only in the rows without a class, so every fit of that holds."""
        assert self.prepared is not None
        earlier, is_preparing = self.prepared.dataset, self._runner.is_busy(PREPARE)
        for run in self.runs:
            if run.data.dataset is earlier:
                self._swap(run, on_dataset(run, dataset))
        self._fitted_on = dataset if self._fitted_on is earlier else self._fitted_on
        self.prepared = replace(self.prepared, dataset=dataset)
        self.comparing.move(earlier, dataset)
        if is_preparing:
            self._prepare()
        self._show()

    def replace_run(self, old: FitResult, new: FitResult) -> None:
        if old in self.runs:
            self._swap(old, new)
            self.changed.emit()

    def choose_matrix(self, path: str) -> None:
        """In place of a learned one. The settings that it can't go with give way."""
        rule = "knn" if self.settings.rule == "per-class" else self.settings.rule
        self.edit(metric=path, learner="lmnn", feature_map="linear", rule=rule)
        self.fit()

    def edit(self, **changes: Any) -> None:
        """By the settings' own names."""
        try:
            settings = self.settings.changed(**changes)
        except InputError as error:
            self.report(error)
            self.changed.emit()
            return
        if settings == self.settings:
            return
        is_live = set(changes) <= set(LIVE_FIELDS) and self._can_follow()
        self.set_settings(settings, moved_field=next(iter(changes)) if is_live else None)

    def set_settings(self, settings: FitSettings, moved_field: str | None = None) -> None:
        earlier, self.settings, self._moved_field = self.settings, settings, moved_field
        self.clear_problem()
        if self._is_live and not moved_field:
            self._drop_fit()
        if preparation_of(settings) != preparation_of(earlier):
            self._runner.discard(PREPARE)
            self._prepare_soon.start()
        if moved_field and not self._runner.is_busy(FIT):
            self._follow_slider()
        self.changed.emit()

    def choose_preset(self, name: str) -> None:
        if self.dataset:
            self.set_settings(with_preset(name, self.dataset, self.settings))

    def set_auto_map(self, feature_map: str) -> None:
        self.auto_map = feature_map
        self.changed.emit()

    def set_auto_seconds(self, seconds: float) -> None:
        self.auto_seconds = seconds
        self.changed.emit()

    def draw_again(self) -> None:
        self.edit(seed=self.settings.split.seed + 1)
        self.fit()

    def fit_with(self, solver: str) -> None:
        self.edit(solver=solver)
        if self.settings.solver.solver == solver:  # else the other settings forbid it, as has been reported
            self.fit()

    def leave_classroom(self) -> None:
        self.edit(classroom=False, **vars(SplitSettings(seed=self.settings.split.seed)))

    def fit(self) -> None:
        self._start_fit(self.settings)

    def auto(self) -> None:
        self._start_fit(self.settings.changed(auto_seconds=self.auto_seconds, feature_map=self.auto_map))

    def begin_drag(self) -> None:
        """Each drag of a slider adds one run. Steps by key or wheel replace the last."""
        self._dragged = None

    def stop(self) -> None:
        self._moved_field = None
        self._runner.stop(FIT)

    def show_run(self, run: FitResult) -> None:
        """Bring a run back with its settings and its columns. A fit that is under way goes on."""
        if self._is_live:
            self._drop_fit()
        self._drop_preparing()
        left = self.dataset
        self.result, self.settings, self.prepared = run, chosen_settings(run), run.data
        self._dragged = self._moved_field = None
        self.clear_problem()
        self._show()
        if left and not any(other.data.dataset is left for other in self.runs):
            self.dataset_left.emit(left)

    def return_to(self, run: FitResult) -> None:
        """As `show_run`, but a fit that is under way ends: it would bring its own edits back."""
        self._drop_fit()
        self.show_run(run)

    def rename_run(self, run: FitResult, name: str) -> None:
        if run in self.runs:
            self.names[run] = " ".join(name.split())
            self._dragged = None  # a named run is worth keeping
            self.changed.emit()

    def remove_run(self, run: FitResult) -> None:
        self.names.pop(run, None)
        self.runs = tuple(other for other in self.runs if other is not run)
        if run is not self.result:
            self.changed.emit()
        elif self.runs:
            self.show_run(self.runs[-1])
        else:
            if self._is_live:
                self._drop_fit()
            self.result = self._dragged = self._moved_field = None
            self._show()

    def _swap(self, old: FitResult, new: FitResult) -> None:
        self.runs = tuple(new if run is old else run for run in self.runs)
        self.names = {new if run is old else run: name for run, name in self.names.items()}
        self.result = new if self.result is old else self.result
        if self._dragged and self._dragged[1] is old:
            self._dragged = self._dragged[0], new
        self.run_replaced.emit(old, new)

    def _aim_comparison(self) -> None:
        settings = replace(self.settings, auto_seconds=self.auto_seconds)
        self.comparing.set_request(FitRequest(self.dataset, settings) if self.dataset else None)
