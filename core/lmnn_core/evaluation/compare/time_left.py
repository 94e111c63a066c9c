"""How long a comparison still needs."""

import time
from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean


class TimeLeft:
    """Methods differ a hundredfold in cost, so each is judged by its own fits."""

    def __init__(self) -> None:
        self._started = time.perf_counter()
        self._seconds: dict[str, list[float]] = defaultdict(list)

    def add(self, method: str, seconds: float) -> None:
        self._seconds[method].append(seconds)

    def estimate(self, unfinished: Iterable[str], budgets: dict[str, float]) -> float | None:
        """None until each method that has no time budget has ended once."""
        usual = budgets | {method: fmean(seconds) for method, seconds in self._seconds.items()}
        methods = list(unfinished)
        if not self._seconds or not set(methods) <= set(usual):
            return None
        worked = sum(map(sum, self._seconds.values()))
        cores = max(worked / (time.perf_counter() - self._started), 1)
        return sum(usual[method] for method in methods) / cores
