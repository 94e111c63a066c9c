import dataclasses

import numpy as np
import pytest

from lmnn_core.model.maps.curves import Curves
from lmnn_core.model.maps.kernel import Kernel
from lmnn_core.model.maps.trees import Boosted, Forest
from lmnn_core.utils.errors import Cancelled
from lmnn_core.utils.monitor import SILENT, Monitor
from tests import plain

pytestmark = pytest.mark.parametrize("kind", [Curves, Kernel, Forest, Boosted])


def test_the_numpy_recipe_gives_the_columns_from_plain_fields(kind):
    X, y = plain.blobs(0, n=90, d=4)
    fitted = kind.fit(X[:60], y[:60], 0, SILENT)
    fields = dataclasses.asdict(fitted)
    assert all(np.asarray(value).dtype in (np.int64, np.float64) for value in fields.values())
    names = {"np": np}
    exec(kind.numpy_recipe, names)
    columns = fitted.transform(X)
    np.testing.assert_allclose(names["mapped"](X, fields), columns, atol=1e-9)
    assert len(set(fitted.column_names("abcd"))) == columns.shape[1] > 1


def test_stop_ends_the_fit(kind):
    with pytest.raises(Cancelled):
        kind.fit(*plain.blobs(0), 0, Monitor(should_stop=lambda: True))
