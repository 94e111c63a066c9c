"""The colours of the classes, on a light and on a dark ground.

They are Okabe and Ito's colour-blind-safe set, its yellow darkened on white and its black turned grey, with
Paul Tol's indigo and wine.
"""

from collections.abc import Sequence

import numpy as np

ON_LIGHT = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9"),
    *("#d55e00", "#332288", "#bdb020", "#882255", "#777777"),
)
ON_DARK = (
    *("#2f8fd8", "#e69f00", "#12b586", "#dd8fba", "#8fd3f7"),
    *("#e8681a", "#8f7ff0", "#f0e442", "#c2457e", "#aaaaaa"),
)
RAMP_ON_LIGHT = ("#e3c932", "#5ec160", "#21918c", "#3b528b", "#440154")  # for numbers, from low to high


def on_ramp(ramp: Sequence[str], share: float) -> str:
    """Blends the colour that lies a share of the way along a ramp."""
    stops = np.array([list(bytes.fromhex(stop[1:])) for stop in ramp])
    return "#" + bytes(round(np.interp(share, np.linspace(0, 1, len(ramp)), band)) for band in stops.T).hex()
