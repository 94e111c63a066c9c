"""Whole jobs, from the empty window to a file."""

import numpy as np
import pandas as pd

from lmnn_core import LMNN


def test_from_launch_to_an_exported_matrix(user, tmp_path):
    user.window.workspace.show()
    user.click(user.window.welcome.sample_tiles["wine"])
    user.settle()
    user.side_bar.form.preset.box.setCurrentText("As in the paper")
    result = user.fit()
    assert result.score.test_error < result.scores["euclidean"].test_error / 2

    user.action("&M…").trigger()
    user.name_the_file(tmp_path / "M.csv")
    assert "M.csv" in user.window.status.label.text()
    exported = pd.read_csv(tmp_path / "M.csv", index_col=0, dtype=object).astype(float)  # every digit
    assert exported.columns[-1] == "proline"
    np.testing.assert_array_equal(exported, result.solution.matrix)

    dataset, train = result.data.dataset, result.data.train
    expected = LMNN().fit(dataset.values[train], dataset.labels[train]).get_mahalanobis_matrix()
    np.testing.assert_allclose(exported, expected, rtol=1e-6)
