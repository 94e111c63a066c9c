"""Computes the exact timeline and each row's loss, from a scan for impostors at both ends.

Every squared distance is linear in t. So a pair that is an impostor at some t is one at an end, and a row
that is nearest at some t is, at one end, no farther than any other. Pairs are tallied block by block and
never kept: memory does not grow with their number.
"""

import threading
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lmnn_core.analysis.confusion import ClassLines
from lmnn_core.analysis.timeline import TIMES, Timeline
from lmnn_core.geometry import MARGIN_TOLERANCE
from lmnn_core.geometry.compute.kernel import kernel
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.distances import padded, squared_distance
from lmnn_core.geometry.impostors import Pairs, Scan, impostor_candidates
from lmnn_core.geometry.neighbours import nearest
from lmnn_core.geometry.triplets import Triplets
from lmnn_core.run.result import FitResult
from lmnn_core.utils.arrays import Bools, Floats, Ints, Singles
from lmnn_core.utils.monitor import SILENT, Monitor

_MOST_CANDIDATES = 4000
_BLOCK_CELLS = 2**21


class _Rows(NamedTuple):
    """The training rows, in order of class. An axis of length 2 runs over the timeline's ends."""

    start: Floats  # (n, d) the rows at t = 0
    end: Floats  # (n, r) and at t = 1
    target_distances: Floats  # (2, n, k)
    margins: Floats  # (2, n)
    bounds: Floats  # (2, n) the distance to one near row of another class
    lines: Ints  # (n,) in the class tables


class _Tally(NamedTuple):
    inside: Ints  # (frames,)
    violation: Floats  # (frames,)
    nearest: Singles  # (n, frames)
    has_impostor: Bools  # (n, frames)
    row_impostors: Ints  # (2, n)
    row_violation: Floats  # (2, n)
    tables: Ints  # (stayed or entered, lines, lines, frames)


def compute_timeline(result: FitResult, monitor: Monitor = SILENT) -> Timeline:
    data, metric, settings = result.data, result.metric, result.settings.solver
    with Threads(settings.n_jobs, monitor) as threads:
        features, labels = data.features[data.train], data.labels[data.train]
        start, end = features * np.sqrt(result.euclidean_scale), metric.transform(features)
        return scan_timeline(start, end, labels, metric.targets, settings.mu, threads)


def scan_timeline(
    start: Floats, end: Floats, labels: Ints, targets: Ints, mu: float, threads: Threads
) -> Timeline:
    """Tallies the impostors between `start` and `end`, the training rows under sI and under M."""
    triplets = Triplets.of(labels, targets)
    order, n, frames = triplets.order, len(labels), len(TIMES)
    lines = ClassLines.of(labels)
    start, end, labels = padded(start[order]), padded(end[order]), labels[order]
    distances = np.stack([triplets.target_distances(start), triplets.target_distances(end)])
    bounds = _distance_bounds(start, end, labels, threads)
    rows = _Rows(start, end, distances, distances.max(axis=2) + 1, bounds, lines.of_row[order])
    tally = _Tally(
        inside=np.zeros(frames, np.int64),
        violation=np.zeros(frames),
        nearest=bounds.T.astype(np.float32) @ np.stack([1 - TIMES, TIMES]).astype(np.float32),
        has_impostor=np.zeros((n, frames), bool),
        row_impostors=np.zeros((2, n), np.int64),
        row_violation=np.zeros((2, n)),
        tables=np.zeros((2, lines.count, lines.count, frames), np.int64),
    )
    reach = np.maximum(rows.margins, bounds)
    first, last = Scan(start, triplets, reach[0]), Scan(end, triplets, reach[1])
    lock = threading.Lock()  # one tally for all threads, since it is the size of the result

    def add_block(block: tuple[int, int]) -> None:
        found = first.pairs(block), last.pairs(block)
        with lock:
            threads.monitor.check()
            _add_pairs(rows, found, TIMES, tally)
            threads.monitor.report(1 - (1 - block[1] / n) ** 2)

    threads.map(add_block, first.blocks, first.cost)
    position = np.argsort(order)
    stayed, entered = np.ascontiguousarray(np.moveaxis(tally.tables, 3, 1))
    return Timeline(
        inside_perimeter=tally.inside,
        in_band=tally.tables.sum(axis=(0, 1, 2)) - tally.inside,
        violation=tally.violation,
        nearest_other_class=np.take(tally.nearest.T, position, axis=1),
        has_impostor=np.take(tally.has_impostor.T, position, axis=1),
        target_distances=np.take(distances.transpose(0, 2, 1), position, axis=2),
        row_impostors=tally.row_impostors[:, position],
        row_loss=((1 - mu) * distances.clip(min=0).sum(axis=2) + mu * tally.row_violation)[:, position],
        lines=lines,
        stayed=stayed,
        entered=entered,
    )


def _distance_bounds(start: Floats, end: Floats, labels: Ints, threads: Threads) -> Floats:
    """Bounds each row's distance to another class, at both ends.

    Any row of another class would do. One that is near at t = ½ leaves the scans few pairs to check.
    """
    halfway = np.hstack([start, end])
    picked = np.empty(len(labels), np.int64)
    for label in np.unique(labels):
        own, others = labels == label, np.flatnonzero(labels != label)
        others = others[:: len(others) // _MOST_CANDIDATES + 1]
        picked[own] = others[nearest(halfway[others], 1, threads, halfway[own])[0][:, 0]]
    return np.stack([np.square(points - points[picked]).sum(axis=1) for points in (start, end)])


@kernel
def _add_pairs(rows: _Rows, found: tuple[Pairs, Pairs], times: Floats, tally: _Tally) -> None:
    start, end, target_distances, margins, bounds, lines = rows
    inside, violation, nearest, has_impostor, row_impostors, row_violation, tables = tally
    frames = len(times)
    last_paired_with = np.full(len(start), -1)
    depth = np.empty(frames)  # how far inside the perimeter
    for offset in range(len(found[0].offsets) - 1):
        i = found[0].start + offset
        for pairs in found:
            for pair in range(pairs.offsets[offset], pairs.offsets[offset + 1]):
                other: int = np.int64(pairs.partners[pair])  # type: ignore[assignment]
                if last_paired_with[other] == i:
                    continue
                last_paired_with[other] = i
                before = squared_distance(start, i, start, other)
                after = squared_distance(end, i, end, other)
                for row, impostor in ((i, other), (other, i)):
                    if before < bounds[0, row] or after < bounds[1, row]:
                        for f in range(frames):
                            distance = np.float32((1 - times[f]) * before + times[f] * after)
                            nearest[row, f] = min(nearest[row, f], distance)
                    if before >= margins[0, row] and after >= margins[1, row]:
                        continue

                    depth[:] = -np.inf
                    for slot in range(target_distances.shape[2]):
                        first = target_distances[0, row, slot] - before
                        last = target_distances[1, row, slot] - after
                        row_violation[0, row] += max(1 + first, 0.0)
                        row_violation[1, row] += max(1 + last, 0.0)
                        for f in range(frames):
                            excess = (1 - times[f]) * first + times[f] * last
                            violation[f] += max(1 + excess, 0.0)
                            depth[f] = max(depth[f], excess)
                    was_impostor = depth[0] + 1 > MARGIN_TOLERANCE
                    row_impostors[0, row] += was_impostor
                    row_impostors[1, row] += depth[-1] + 1 > MARGIN_TOLERANCE
                    table, own_line, impostor_line = 1 - was_impostor, lines[row], lines[impostor]
                    for f in range(frames):
                        inside[f] += depth[f] > MARGIN_TOLERANCE
                        tables[table, own_line, impostor_line, f] += depth[f] + 1 > MARGIN_TOLERANCE
                    for f in range(frames):
                        has_impostor[row, f] |= depth[f] + 1 > MARGIN_TOLERANCE


@dataclass(frozen=True, eq=False)
class RowLosses:
    """The training rows, with the most remaining loss first. An axis of length 2 is before and after."""

    rows: Ints  # (n,) of the dataset
    loss: Floats  # (2, n) the row's own pull and push
    impostors: Ints  # (2, n)
    nearest_impostor: Ints  # (n,) a row of the dataset, under the learned metric; -1 where there is none


def row_losses(run: FitResult, timeline: Timeline, monitor: Monitor) -> RowLosses:
    train, loss, impostors = run.data.train, timeline.row_loss, timeline.row_impostors
    points = run.metric.transform(run.data.features[train])
    margins = timeline.target_distances[1].max(axis=0) + 1
    found = _nearest_impostors(points, run.data.labels[train], margins, monitor)
    nearest = np.where(impostors[1] > 0, train[found], -1)
    order = np.argsort(-loss[1], kind="stable")
    return RowLosses(train[order], loss[:, order], impostors[:, order], nearest[order])


def _nearest_impostors(points: Floats, labels: Ints, margins: Floats, monitor: Monitor) -> Ints:
    """Finds each row's nearest impostor. The answer means nothing for a row that has none."""
    least, nearest = np.full(len(points), np.inf), np.zeros(len(points), np.int64)
    for first, second in impostor_candidates(points, labels, margins):
        monitor.check()
        distances = _squared_distances(points, first, second)
        for own, other in ((first, second), (second, first)):
            np.minimum.at(least, own, distances)
            is_least = distances == least[own]
            nearest[own[is_least]] = other[is_least]
    return nearest


def _squared_distances(points: Floats, first: Ints, second: Ints) -> Floats:
    distances, step = np.empty(len(first)), max(_BLOCK_CELLS // points.shape[1], 1)
    for start in range(0, len(first), step):
        block = slice(start, start + step)
        distances[block] = np.square(points[first[block]] - points[second[block]]).sum(axis=1)
    return distances
