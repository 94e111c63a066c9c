"""Settings to start from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.loading import load_dataset
from lmnn_core.run.result import FitRequest
from lmnn_core.settings import FitSettings, suitable_ridge
from lmnn_core.utils.declarations import Choice
from lmnn_core.utils.errors import InputError

PRESETS = {
    "recommended": Choice(
        "Recommended",
        "Standardised, with a ridge and a k that suit the table, read by the smoother and the vote.",
    ),
    "paper": Choice(
        "As in the paper",
        "The raw features, no ridge, the plain vote and a 30% test share, as the paper has them.",
    ),
}
PAPER = FitSettings()
# The settings in which the presets differ.
PRESET_SETTINGS = (
    "test_share",
    "scale",
    "n_neighbors",
    "ridge",
    "equal_ridge",
    "rule",
    "pretreat",
    "auto_ridge",
)
_CLASSROOM_TRAIN, _CLASSROOM_TEST = 150, 106
_MANY_ROWS_PER_CLASS, _K_IF_MANY = 150, 9  # three voters are noisy, and large classes can spare more
_MANY_NUMBERS = 100  # rows


@dataclass(frozen=True)
class FitOptions:
    """A preset, and the settings that the user has changed. The table's shape completes them."""

    preset: str = "recommended"
    changes: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.preset not in PRESETS:
            raise InputError(f"preset must be one of {', '.join(PRESETS)}, not {self.preset!r}.")
        self.applied_to(PAPER)  # so that a bad value is refused before a file is read

    def settings_for(self, dataset: Dataset) -> FitSettings:
        return self.applied_to(recommended(dataset) if self.preset == "recommended" else PAPER)

    def applied_to(self, preset: FitSettings) -> FitSettings:
        implied: dict[str, Any] = {}
        if self.changes.get("metric"):  # a matrix from elsewhere is of the features as they stand
            implied |= {"scale": "none", "pretreat": "none", "auto_ridge": False}
        elif self.changes.get("auto_seconds") and "rule" not in self.changes:
            implied["feature_map"] = "auto"
        if self.changes.get("pretreat") == "none" and preset.auto_ridge:  # as any other wide table
            implied["auto_ridge"] = False
        if self.changes.get("classroom"):
            implied["rule"] = "knn"
        return preset.changed(**implied | dict(self.changes))


def recommended(dataset: Dataset) -> FitSettings:
    """Gives the settings that the window, the commands and `fit_file` start from, by the table's shape."""
    rows = len(dataset.labels)
    k = _K_IF_MANY if rows >= _MANY_ROWS_PER_CLASS * len(dataset.class_names) else PAPER.solver.n_neighbors
    ridge = suitable_ridge(rows, dataset.input_count)
    settings = PAPER.changed(test_share=None, scale="standard", ridge=ridge, equal_ridge=True)
    if dataset.spectrum:
        settings = settings.changed(pretreat="auto", auto_ridge=True)
    if dataset.is_numeric:
        k = _K_IF_MANY if rows >= _MANY_NUMBERS else PAPER.solver.n_neighbors
        return settings.changed(n_neighbors=k, rule="smooth")
    return settings.changed(n_neighbors=k, rule="mix")


def classroom_request(solver: str = "native", seed: int = 0) -> FitRequest:
    """The classroom experiment is a small draw from the balance data, tested with one neighbour."""
    settings = PAPER.changed(
        seed=seed, train_rows=_CLASSROOM_TRAIN, test_rows=_CLASSROOM_TEST, solver=solver, classroom=True
    )
    return FitRequest(load_dataset("sample:balance"), settings)
