"""This L-BFGS tolerates float32 noise in the loss.

SciPy's line search gives up on such noise, and its wrapper costs more than a pass over a small table.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lmnn_core.geometry.compute.kernel import kernel
from lmnn_core.solvers.native import tuning
from lmnn_core.utils.arrays import Floats


class Minimum(NamedTuple):
    point: Floats
    curvature: float  # as met along the way; 1 if the variables were scaled just right
    is_stuck: bool


def minimise(
    function: Callable[[Floats], tuple[float, Floats]],
    loss: float,
    gradient: Floats,
    iterations: int,
    noise: float,
) -> Minimum:
    """Minimise from the origin, whose loss and gradient are given. `noise` is a loss's relative error."""
    point = np.zeros_like(gradient)
    steps, changes = np.empty((2, min(iterations, tuning.LBFGS_MEMORY), len(point)))
    curvatures: list[float] = []
    is_stuck = False
    for _ in range(iterations):
        direction = _direction(gradient, steps, changes, len(curvatures))
        slope = float(gradient @ direction)
        if -slope <= tuning.FLAT_SLOPE * loss:
            break
        found = _line_search(function, point, loss * (1 + noise), slope, direction)
        if found is None:
            is_stuck = True
            break
        length, loss, new_gradient = found
        step, change = length * direction, new_gradient - gradient
        point, gradient = point + step, new_gradient
        if (secant_product := step @ change) > 0:
            slot = len(curvatures) % len(steps)
            steps[slot], changes[slot] = step, change
            curvatures.append(float(change @ change / secant_product))
    return Minimum(point, sorted(curvatures)[len(curvatures) // 2] if curvatures else 1.0, is_stuck)


def _line_search(
    function: Callable[[Floats], tuple[float, Floats]],
    point: Floats,
    ceiling: float,
    slope: float,
    direction: Floats,
) -> tuple[float, float, Floats] | None:
    """Find a step that meets the Wolfe conditions, or the last one that at least doesn't raise the loss."""
    length, low, high, acceptable = 1.0, 0.0, np.inf, None
    for _ in range(tuning.LINE_SEARCH_TRIALS):
        loss, gradient = function(point + length * direction)
        new_slope = float(gradient @ direction)
        is_lower = loss <= ceiling + tuning.SUFFICIENT_DECREASE * length * slope
        if is_lower and new_slope <= -tuning.MOST_OVERSHOOT * slope:
            acceptable, low = (length, loss, gradient), length
            if new_slope >= tuning.SUFFICIENT_FLATTENING * slope:
                break
        else:
            high = length
        if high == np.inf:
            length *= tuning.STEP_GROWTH
        elif low:
            length = (low + high) / 2
        else:
            flat = slope / (slope - new_slope) if new_slope > 0 else 0.0
            length *= float(np.clip(flat, *tuning.STEP_SHRINKAGE))
    return acceptable


@kernel
def _direction(gradient: Floats, steps: Floats, changes: Floats, count: int) -> Floats:
    """Run the two-loop recursion. `steps` and `changes` are rings, into which `count` rows were written."""
    direction, memory = -gradient, len(steps)
    slots = np.arange(max(count - memory, 0), count) % memory
    secant_products, weights = np.empty(memory), np.empty(memory)
    for slot in slots[::-1]:
        secant_products[slot] = steps[slot] @ changes[slot]
        weights[slot] = steps[slot] @ direction / secant_products[slot]
        for entry in range(len(direction)):
            direction[entry] -= weights[slot] * changes[slot, entry]
    if count:
        direction *= secant_products[slots[-1]] / (changes[slots[-1]] @ changes[slots[-1]])
    for slot in slots:
        weight = weights[slot] - changes[slot] @ direction / secant_products[slot]
        for entry in range(len(direction)):
            direction[entry] += weight * steps[slot, entry]
    return direction
