from labelled import blobs
from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.run.presets import recommended


def test_more_rows_get_more_voters_and_less_ridge():
    few, many = (recommended(dataset_from_arrays(*blobs(rows, features=20))).solver for rows in (60, 900))
    assert (few.n_neighbors, few.ridge, many.n_neighbors, many.ridge) == (3, 3, 9, 0.3)
