"""Time and memory at the usual size and at ten times that, and how soon Stop answers on a large table.

Usage: scale.py [WORK ...], from the names in WORKS and "stop". Each figure is from a process of its own,
after a small run that loads the kernels. Memory is the peak above what the process held by then.
"""

import multiprocessing
import sys
import tempfile
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from lmnn_core.data.dataset import GUESS, dataset_from_arrays
from lmnn_core.evaluation.assessment.cross_fitting import assess
from lmnn_core.export.predictions import apply_to_file
from lmnn_core.model.training import calibrated
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.presets import recommended
from lmnn_core.run.result import FitRequest
from lmnn_core.solvers.solution import SolverProgress
from lmnn_core.utils.monitor import Monitor, Step
from lmnn_core.warm_up import warm_up_the_rest

FEATURES, CLASSES = 10, 3
SMALL_ROWS, USUAL_ROWS, STOPPED_ROWS = 200, 1000, 200_000
NEW_ROWS_PER_ROW, KNOWN_ROWS = 10, 2000


def table(rows, seed=0):
    """Four columns tell the classes apart, with some overlap, and the others are noise."""
    random = np.random.default_rng(seed)
    labels, values = random.integers(CLASSES, size=rows), random.normal(size=(rows, FEATURES))
    values[:, :CLASSES] += 3 * np.eye(CLASSES)[labels]
    values[:, CLASSES] += labels
    return dataset_from_arrays(values, labels)


def request_for(rows, **changes):
    """The window's first settings for the usual size, so that only the rows differ."""
    return FitRequest(table(rows), recommended(table(USUAL_ROWS)).changed(**changes))


def fitting(feature_map, rows, folder):
    return partial(run_fit, request_for(rows, feature_map=feature_map))


def assessing(rows, folder):
    request = request_for(rows)
    return partial(assess, request.dataset, request.settings)


def applying(rows, folder):
    run, new = calibrated(run_fit(request_for(KNOWN_ROWS))), table(NEW_ROWS_PER_ROW * rows, seed=1)
    frame = pd.DataFrame(new.values.round(4), columns=[feature.name for feature in new.features])
    frame.to_csv(source := Path(folder, "new.csv"), index=False)
    return partial(apply_to_file, run, str(source), Path(folder, "out.csv"), GUESS, with_details=True)


WORKS = {
    name: partial(fitting, name) for name in ("linear", "curves", "kernel", "forest", "boosted", "blend")
}
WORKS |= {"assess": assessing, "apply": applying}


def measure(name, rows):
    """Seconds, and megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        warm_up_the_rest()
        WORKS[name](SMALL_ROWS, folder)()
        work, process, done = WORKS[name](rows, folder), psutil.Process(), threading.Event()
        sizes = [process.memory_info().rss]

        def watch():
            while not done.wait(0.005):
                sizes.append(process.memory_info().rss)

        threading.Thread(target=watch, daemon=True).start()
        started = time.perf_counter()
        work()
        seconds = time.perf_counter() - started
        done.set()
    return seconds, (max(sizes) - sizes[0]) / 1e6


def measure_stop(is_cue):
    """Seconds from Stop, which comes half a second after the cue, to the result."""
    warm_up_the_rest()
    run_fit(request_for(SMALL_ROWS))
    pressed = []

    def listen(event):
        if is_cue(event) and not pressed:
            pressed.append(time.perf_counter() + 0.5)

    monitor = Monitor(listen, lambda: bool(pressed) and time.perf_counter() > pressed[0])
    run = run_fit(request_for(STOPPED_ROWS, n_neighbors=3, tol=0.3), monitor)
    assert run.is_sampled
    return time.perf_counter() - pressed[0]


def is_solving(event):
    return isinstance(event, SolverProgress)


def is_scoring(event):
    return isinstance(event, Step) and event.text == "Measuring the errors"


def apart(function, *arguments):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


def main(names):
    print(f"| Work | {USUAL_ROWS:,} rows | {10 * USUAL_ROWS:,} rows | Time | Memory |\n|---|---|---|---|---|")
    for name in filter(WORKS.__contains__, names):
        usual, large = (apart(measure, name, rows) for rows in (USUAL_ROWS, 10 * USUAL_ROWS))
        cells = [f"{seconds:.2f} s, {megabytes:.0f} MB" for seconds, megabytes in (usual, large)]
        cells += [f"× {large[0] / usual[0]:.1f}", f"× {large[1] / max(usual[1], 1):.1f}"]
        print(
            "|", " | ".join([name + f" ({NEW_ROWS_PER_ROW} times the rows)" * (name == "apply"), *cells]), "|"
        )
    if "stop" in names:
        for when, is_cue in (("solving", is_solving), ("scoring", is_scoring)):
            seconds = apart(measure_stop, is_cue)
            print(f"Stop while {when}, on {STOPPED_ROWS:,} × {FEATURES}: {seconds:.2f} s")


if __name__ == "__main__":
    main(sys.argv[1:] or [*WORKS, "stop"])
