"""When two distances count as equal. A linear map leaves equal distances apart by its rounding."""

import numpy as np

from lmnn_core.geometry.compute.kernel import inlined
from lmnn_core.utils.arrays import Floats

_RELATIVE = 1e-9  # far above rounding, and far below the precision of a measurement
_ROUNDING = 2.0**-47  # 32 units in the last place of a coordinate


def rounding_slacks(queries: Floats, points: Floats) -> Floats:
    """(queries,) how far rounding may move a plain distance. It decides at 0, and far from the origin."""
    varies = (points != points[:1]).any(axis=0)  # a constant column, however large, moves all distances alike
    slacks: Floats = _ROUNDING * np.abs(queries).max(axis=1, where=varies, initial=0.0)
    return slacks


@inlined
def farthest_tie(distance: float, slack: float) -> float:
    """The largest squared distance that is tied with this one."""
    return float((np.sqrt(distance) * (1 + _RELATIVE) + slack) ** 2)


@inlined
def nearest_tie(distance: float, slack: float) -> float:
    """The smallest squared distance that is tied with this one."""
    return float(max(np.sqrt(distance) * (1 - _RELATIVE) - slack, 0.0) ** 2)
