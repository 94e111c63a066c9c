"""Settings to start from."""

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.loading import load_dataset
from lmnn_core.run.result import FitRequest
from lmnn_core.settings import FitSettings, SolverSettings, SplitSettings

PAPER = FitSettings()
ROUGH_GAP = (
    0.25  # of fits that only guide. The bound lags: by then the loss is within a few percent of the least
)
# The fewer training rows each feature has, the more a metric can overfit.
_RIDGE_BY_ROWS_PER_FEATURE = ((20, 0.3), (4, 1.0), (0, 3.0))
_MANY_ROWS_PER_CLASS, _K_IF_MANY = 150, 9  # three voters are noisy, and large classes can spare more
_SHORTEST_EMBEDDING = 200


def recommended(dataset: Dataset, settings: FitSettings = PAPER) -> FitSettings:
    """The window's first settings, with the split of `settings`. Only the table's shape decides."""
    rows = len(dataset.labels) * (1 - settings.split.test_share)
    k = _K_IF_MANY if rows >= _MANY_ROWS_PER_CLASS * len(dataset.class_names) else PAPER.solver.n_neighbors
    return FitSettings(settings.split).changed(
        scale="standard", n_neighbors=k, ridge=suitable_ridge(rows, count_inputs(dataset)), equal_ridge=True
    )


def count_inputs(dataset: Dataset) -> int:
    return sum(len(feature.categories or "1") for feature in dataset.features)


def is_embedding(dataset: Dataset) -> bool:
    """Whether nearly all its features are long vectors: an encoder's, or lists."""
    parts = sum(feature.part_of is not None for feature in dataset.features)
    return parts >= max(_SHORTEST_EMBEDDING, 0.98 * len(dataset.features))


def suitable_ridge(rows: float, features: int) -> float:
    return next(ridge for least, ridge in _RIDGE_BY_ROWS_PER_FEATURE if rows >= least * features)


TRAIN_ROWS, TEST_ROWS = 150, 106


def classroom_request(solver: str = "native", seed: int = 0) -> FitRequest:
    settings = FitSettings(
        split=SplitSettings(seed=seed, train_rows=TRAIN_ROWS, test_rows=TEST_ROWS),
        solver=SolverSettings(n_neighbors=3, mu=0.5, solver=solver),
        classroom=True,
    )
    return FitRequest(load_dataset("sample:balance"), settings)
