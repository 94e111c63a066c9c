"""Holds the controller's comparison: what to compare, the work under way, and the table so far."""

from dataclasses import dataclass, replace
from typing import Any

from PySide6.QtCore import QObject, QSettings, Signal

from lmnn_core.data.dataset import Dataset
from lmnn_core.evaluation.compare.method_table import METHODS, short_list
from lmnn_core.evaluation.compare.records import CompareRequest, Comparison
from lmnn_core.run.result import FitRequest
from lmnn_core.utils.errors import Cancelled
from lmnn_core.utils.monitor import Step
from lmnn_gui.state import engine
from lmnn_gui.state.worker import Runner

COMPARE = "compare"
_SCHEDULER_KEY = "compare/scheduler"


@dataclass(frozen=True)
class CompareOptions:
    """Holds the fields of a `CompareRequest` besides the data and the settings."""

    methods: tuple[str, ...] = ()
    splits: int = CompareRequest.splits
    time_limit: float = CompareRequest.time_limit
    scheduler: str | None = None


class Comparing(QObject):
    changed = Signal()

    def __init__(self, runner: Runner, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.options = CompareOptions(scheduler=str(QSettings().value(_SCHEDULER_KEY, "")) or None)
        self.request: FitRequest | None = None  # the data and settings that the next comparison will use
        self.tables: dict[Dataset, Comparison] = {}  # one for each choice of columns and edits
        self.is_numeric = False  # of the latest request
        self._first_choice: tuple[str, ...] = ()
        self.problem = ""
        self.progress = ""  # the latest step of the work, with the time left
        self._runner = runner
        self._compared: Dataset | None = None  # by the work under way

    @property
    def is_running(self) -> bool:
        return self._runner.is_busy(COMPARE)

    @property
    def is_out_of_date(self) -> bool:
        if self.comparison is None or self.request is None:
            return False
        # Every rule has its row, whichever the side bar names.
        return any(name != "rule" for name in self.comparison.differences(self.request.settings))

    @property
    def comparison(self) -> Comparison | None:
        """Return the comparison of the data as it is now."""
        return self.tables.get(self.request.dataset) if self.request else None

    def adopt(self, comparison: Comparison | None, dataset: Dataset | None) -> None:
        """Replace every table by this one, and drop any work under way."""
        self._runner.discard(COMPARE)
        self._compared = None
        self.tables, self.problem = {dataset: comparison} if dataset and comparison else {}, ""
        self.changed.emit()

    def move(self, earlier: Dataset, dataset: Dataset) -> None:
        """Carry a table over to a dataset with the same labelled rows."""
        self.tables = {dataset if own is earlier else own: table for own, table in self.tables.items()}
        self._compared = dataset if self._compared is earlier else self._compared

    def set_request(self, request: FitRequest | None) -> None:
        if request:  # every method is judged by its likeliest class
            request = replace(request, settings=replace(request.settings, threshold=None, sensitivity=None))
        self.request = request
        if request:
            self._suit_methods(request)
        self.changed.emit()

    def _suit_methods(self, request: FitRequest) -> None:
        """Follow the data and the rule. What the user has ticked or unticked stays, within one task."""
        rule = request.settings.rule
        usual = short_list(request.dataset, "mix" if rule == "ensemble" else rule)
        if usual != self._first_choice:
            is_same_task = request.dataset.is_numeric == self.is_numeric
            chosen, earlier = set(self.options.methods), set(self._first_choice)
            methods = (set(usual) - (earlier - chosen)) | (chosen - earlier) if is_same_task else set(usual)
            self.is_numeric, self._first_choice = request.dataset.is_numeric, usual
            self.options = replace(self.options, methods=tuple(name for name in METHODS if name in methods))

    def edit(self, **changes: Any) -> None:
        self.options = replace(self.options, **changes)
        self.changed.emit()

    def start(self) -> None:
        if self.request is None or self.is_running:
            return
        QSettings().setValue(_SCHEDULER_KEY, self.options.scheduler or "")
        request = CompareRequest(self.request.dataset, self.request.settings, **vars(self.options))
        self.problem = self.progress = ""
        self._compared, take = request.dataset, self._take
        self._runner.submit(COMPARE, lambda monitor: engine.compare(request, monitor), take, self._fail, take)
        self.changed.emit()

    def start_or_stop(self) -> None:
        if self.is_running:
            self._runner.stop(COMPARE)
        else:
            self.start()

    def _take(self, event: object) -> None:
        if isinstance(event, Comparison) and self._compared:
            self.tables[self._compared] = event
        elif isinstance(event, Step):
            self.progress = event.text
        self.changed.emit()

    def _fail(self, error: Exception) -> None:
        self.problem = "" if isinstance(error, Cancelled) else str(error)
        self.changed.emit()
