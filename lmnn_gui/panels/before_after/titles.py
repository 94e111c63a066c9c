"""The words on the two plots."""

import numpy as np

from lmnn_core.analysis.projection import Kind, Layout, Projection
from lmnn_core.analysis.timeline import LAST_FRAME, TIMES
from lmnn_core.utils import wording
from lmnn_gui.state.scene import Scene

_SCALINGS = {"none": "raw units", "log": "on logarithms", "rank": "on ranks", "l2": "unit length"}


def before_title(scene: Scene) -> str:
    """The headline's rival is standardised, so under another scaling the two counts differ."""
    if scene.left_run:
        return scene.runs.get(scene.left_run, "Another run")
    scale = scene.result.settings.preparation.scale if scene.result else "standard"
    return ", ".join(filter(None, ["Before: Euclidean", _SCALINGS.get(scale)]))


def after_title(scene: Scene) -> str:
    result = scene.result
    if scene.frame != LAST_FRAME:
        return f"On the way: {wording.moment(TIMES[scene.frame])}"
    if result is None:
        return "After: fitting…" if scene.progress or scene.is_fitting else "After: learned metric"
    is_one_of_several = result in scene.runs and (len(scene.runs) > 1 or scene.left_run)
    words = [scene.runs[result]] if is_one_of_several else []
    words += [result.metric.status.label.lower()] * result.metric.status.is_unfinished
    settings = result.settings
    words += [settings.learner_title] * bool(settings.metric or settings.learner != "lmnn")
    return "After: " * (scene.left_run is None) + (", ".join(words) or "learned metric")


def sampling(projection: Projection) -> str:
    if projection.view.kind != Kind.TSNE:
        return ""
    drawn = np.count_nonzero(~np.isnan(projection.before.points[:, 0]))
    rows = len(projection.data.train) + len(projection.data.test)
    return f"A random {drawn:,} of {rows:,} rows" if drawn < rows else ""


def _share(fraction: float) -> str:
    return "<0.1%" if fraction < 0.001 else wording.percent(fraction)


def axis_titles(
    projection: Projection, layout: Layout, *, is_learned: bool = False, has_shares: bool = True
) -> tuple[str, str]:
    kind = projection.view.kind
    if kind == Kind.FEATURES:
        names = projection.data.preparation.feature_names
        x, y = (
            names[min(feature, len(names) - 1)] + ", learned" * is_learned
            for feature in projection.view.features
        )
    elif layout.shares is None:
        x, y = "t-SNE 1", "t-SNE 2"
    else:
        name = "Axis" if kind == Kind.PRINCIPAL else "Class axis"
        x, y = f"{name} 1", f"{name} 2"
        if has_shares:
            x += f" ({_share(layout.shares[0])} of variance)"
            y += f" ({_share(layout.shares[1])})"
    return x, "Random offset (one axis only)" if layout.is_line else y
