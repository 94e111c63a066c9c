"""One pass of the smoothed hinge over a set of pairs, in float32 or float64. Flows are half a gradient."""

import numpy as np

from lmnn_core.geometry.compute.kernel import kernel
from lmnn_core.geometry.compute.vectors import larger, load4, load8, smaller, store, total, zeros4
from lmnn_core.geometry.flows import add_flow
from lmnn_core.geometry.scan import Partners
from lmnn_core.geometry.tiles import squared_distance
from lmnn_core.geometry.triplets import NO_TARGET
from lmnn_core.utils.arrays import Floats, Ints, Reals

_BATCH = 256  # active pairs listed at a time, to stay in the cache; not in `tuning`, since it is compiled in


@kernel
def measure_margins(
    points: Reals,
    targets: Ints,
    widths: Floats,
    tail: float,
    start: int,
    stop: int,
    margins: Reals,
    limits: Reals,
) -> None:
    """`margins` gets D(i,j) + 1, and has a multiple of 4 columns.

    `limits` gets the distance past which all of a row's hinges are flat, which is `tail` widths past its
    margin, then ε and 1 / ε. Its last column, the row's copies, is left as it is.
    """
    for i in range(start, stop):
        farthest = NO_TARGET
        for slot in range(margins.shape[1]):
            margin = NO_TARGET
            if slot < targets.shape[1] and targets[i, slot] >= 0:
                margin = squared_distance(points, i, points, targets[i, slot]) + 1
            margins[i, slot] = margin
            farthest = max(farthest, margin)
        limits[i, 0], limits[i, 1], limits[i, 2] = farthest + tail * widths[i], widths[i], 1 / widths[i]


@kernel
def push_impostors(
    points: Reals,
    vectors: Reals,
    margins: Reals,
    limits: Reals,
    centres: Reals,
    bias: float,
    start: int,
    offsets: Ints,
    partners: Partners,
    triplet_slopes: Reals,
    slopes: Reals,
    flow: Reals,
) -> tuple[float, float]:
    """Adds to `slopes` (a sum for each target) and `flow`. Gives the smoothed and the true hinge sum.

    `triplet_slopes` is filled unless it is empty.
    """
    slots, stop = margins.shape[1], start + len(offsets) - 1
    firsts, places = np.empty((2, len(points) + _BATCH), np.uint32)
    distances, weights = np.empty((2, len(points) + _BATCH), points.dtype)
    smoothed_sum, unsmoothed_sum, count = 0.0, 0.0, 0
    for i in range(start, stop):
        # Whether a pair is active can't be predicted, so the active ones are listed without a branch.
        for pair in range(np.uint64(offsets[i - start]), np.uint64(offsets[i - start + 1])):
            other, end = partners[pair], np.uint64(count)
            distance = squared_distance(points, i, points, other)
            firsts[end], places[end], distances[end] = i, pair, distance
            count += distance < max(limits[i, 0], limits[other, 0])
        if count < _BATCH and i < stop - 1:
            continue
        smoothed, unsmoothed = zeros4(points), zeros4(points)
        for active in range(count):
            weight, place = zeros4(points), places[active]
            copies = limits[firsts[active], 3] * limits[partners[place], 3]
            for slot in range(0, slots, 4):
                for side in range(2):
                    row = partners[place] if side else firsts[active]
                    triplet, width = (2 * place + side) * slots + slot, limits[row, 1]
                    violation = load4(margins, row * slots + slot) - distances[active]
                    centre = load4(centres, triplet) if len(centres) else zeros4(points) + 0.5
                    depth = larger(violation + bias + centre * width, 0.0)
                    slope = smaller(depth * limits[row, 2], 1.0)
                    pull = slope * copies
                    store(slopes, row * slots + slot, load4(slopes, row * slots + slot) + pull)
                    if len(triplet_slopes):
                        store(triplet_slopes, triplet, slope)
                    weight = weight + pull
                    smoothed = smoothed + pull * (depth - slope * 0.5 * width)
                    unsmoothed = unsmoothed + larger(violation, 0.0) * copies
            weights[active] = total(weight)
        for active in range(count):
            add_flow(vectors, firsts[active], partners[places[active]], -weights[active], flow)
        smoothed_sum += total(smoothed)
        unsmoothed_sum += total(unsmoothed)
        count = 0
    return smoothed_sum, unsmoothed_sum


@kernel
def pull_targets(vectors: Reals, targets: Ints, start: int, stop: int, slopes: Reals, flows: Reals) -> float:
    """Gathers every thread's share into `flows[0]`, with the targets' part. Gives the sum of slopes.

    Targets stay within a class, so threads that take whole classes don't meet.
    """
    width, flow, slope_sum = vectors.shape[1], flows[0], 0.0
    for share in range(1, len(flows)):
        part = flows[share]
        for position in range(start * width, stop * width, 8):
            store(flow, position, load8(flow, position) + load8(part, position))
    for i in range(start, stop):
        for slot in range(targets.shape[1]):
            slope = 0.0
            for share in range(len(slopes)):
                slope += slopes[share, i, slot]
            if slope > 0:
                add_flow(vectors, i, targets[i, slot], slope, flow)
                slope_sum += slope
    return slope_sum
