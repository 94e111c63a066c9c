"""t-SNE in a child process: scikit-learn's can't be interrupted, and holds the GIL for much of its run."""

import numpy as np

from lmnn_core.analysis.planes import principal_axes
from lmnn_core.geometry.compute.child_process import ChildDied, child_process
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor

MOST_ROWS = 3000


def rows_to_embed(rows: Ints) -> Ints:
    return np.sort(np.random.default_rng(0).permutation(rows)[:MOST_ROWS])


def embed(points: Floats, monitor: Monitor, like: Floats | None = None) -> Floats:
    """(n, 2), centred. Starting from the map `like` keeps clusters where they were in it."""
    try:
        with child_process(f"{__name__}:_embed", monitor) as embed_in_child:
            embedded: Floats = embed_in_child(points, like)
    except ChildDied:
        raise InputError("t-SNE ended without a result. Choose another view.") from None
    return embedded


def _embed(points: Floats, like: Floats | None) -> Floats:
    from sklearn.manifold import TSNE
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)  # on busy cores its threads wait for each other, and take 10 times as long

    centred = points - points.mean(axis=0)
    centred /= np.abs(centred).max() or 1
    # scikit-learn's own start needs two features that vary.
    start = np.random.default_rng(0).normal(0, 1e-3, (len(points), 2))
    scores = centred @ principal_axes(centred) if like is None else like
    start[:, : scores.shape[1]] += scores / (scores.std() if scores.size else 1)
    perplexity = min(30, max((len(points) - 1) / 3, 0.5))
    tsne = TSNE(perplexity=perplexity, init=start * 1e-4, max_iter=500, angle=0.7, random_state=0)
    embedded: Floats = tsne.fit_transform(centred).astype(np.float64)
    embedded -= embedded.mean(axis=0)
    return embedded
