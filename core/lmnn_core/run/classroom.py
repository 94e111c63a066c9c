"""The classroom experiment: a small draw from the balance data, tested with one neighbour."""

from lmnn_core.data.loading import load_dataset
from lmnn_core.run.result import FitRequest
from lmnn_core.settings import FitSettings, SolverSettings, SplitSettings

TRAIN_ROWS, TEST_ROWS = 150, 106


def classroom_request(solver: str = "native", seed: int = 0) -> FitRequest:
    settings = FitSettings(
        split=SplitSettings(seed=seed, train_rows=TRAIN_ROWS, test_rows=TEST_ROWS),
        solver=SolverSettings(n_neighbors=3, mu=0.5, solver=solver),
        classroom=True,
    )
    return FitRequest(load_dataset("sample:balance"), settings)
