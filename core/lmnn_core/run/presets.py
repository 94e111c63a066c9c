"""Settings to start from."""

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.loading import load_dataset
from lmnn_core.run.result import FitRequest
from lmnn_core.settings import FitSettings, suitable_ridge

PAPER = FitSettings()
_CLASSROOM_TRAIN, _CLASSROOM_TEST = 150, 106
_MANY_ROWS_PER_CLASS, _K_IF_MANY = 150, 9  # three voters are noisy, and large classes can spare more


def recommended(dataset: Dataset, settings: FitSettings = PAPER) -> FitSettings:
    """Gives the window's first settings, with the split of `settings`. Only the table's shape decides."""
    rows = len(dataset.labels) * (1 - settings.split.test_share)
    k = _K_IF_MANY if rows >= _MANY_ROWS_PER_CLASS * len(dataset.class_names) else PAPER.solver.n_neighbors
    return FitSettings(settings.split).changed(
        scale="standard", n_neighbors=k, ridge=suitable_ridge(rows, dataset.input_count), equal_ridge=True
    )


def classroom_request(solver: str = "native", seed: int = 0) -> FitRequest:
    """The classroom experiment is a small draw from the balance data, tested with one neighbour."""
    settings = PAPER.changed(
        seed=seed, train_rows=_CLASSROOM_TRAIN, test_rows=_CLASSROOM_TEST, solver=solver, classroom=True
    )
    return FitRequest(load_dataset("sample:balance"), settings)
