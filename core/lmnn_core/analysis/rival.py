"""Another run in the left plot. It may have other columns, other rows and another split."""

from dataclasses import dataclass, replace

import numpy as np

from lmnn_core.analysis.mistakes import mistakes_of
from lmnn_core.analysis.projection import Kind, Layout, Projection, View, lay_out_learned
from lmnn_core.analysis.two_runs import places_in
from lmnn_core.run.result import FitResult
from lmnn_core.utils.arrays import Bools, Floats, Ints
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.utils.wording import quoted


@dataclass(frozen=True, eq=False)
class Rival:
    """Over the n rows of the data on show."""

    run: FitResult
    beside: Layout  # the Before that it is turned to match
    layout: Layout
    is_test: Bools  # in its own split
    is_wrong: Bools


def place_rival(run: FitResult, projection: Projection, monitor: Monitor = SILENT) -> Rival:
    own, shown = run.data.dataset, projection.data.dataset
    places = places_in(own, shown)
    if (places < 0).all():
        raise InputError("That run shares no rows with the data on show.")
    like = replace(projection.before, points=_moved(projection.before.points, places_in(shown, own)))
    layout = lay_out_learned(run.data, _own_view(run, projection), run.metric, like, monitor)
    is_wrong = np.append(mistakes_of(run)[1].is_wrong, False)
    layout = replace(layout, points=_moved(layout.points, places))
    if own.unlabelled is not shown.unlabelled:
        layout = replace(layout, new_points=None)
    return Rival(run, projection.before, layout, np.isin(places, run.data.test), is_wrong[places])


def _moved(points: Floats, places: Ints) -> Floats:
    return np.asfortranarray(np.vstack([points, [np.nan, np.nan]])[places])


def _own_view(run: FitResult, projection: Projection) -> View:
    if projection.view.kind != Kind.FEATURES:
        return projection.view
    names, own = projection.data.preparation.feature_names, run.data.preparation.feature_names
    across, up = (names[min(feature, len(names) - 1)] for feature in projection.view.features)
    for name in (across, up):
        if name not in own:
            raise InputError(f"That run has no feature {quoted(name)}.")
    return View(Kind.FEATURES, (own.index(across), own.index(up)))
