"""Time and memory at the usual size and at ten times that, and how soon Stop answers on a large table.

Usage: scale.py [WORK ...], from the names in WORKS, "stop" and "fit". Each figure is from a process of its
own, after a small run that loads the kernels. Memory is the peak above what the process held by then,
but under "fit", the recommended Fit, it is the whole process's.
"""

import multiprocessing
import resource
import sys
import tempfile
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from bench_sets import load

from lmnn_core.data.dataset import GUESS, dataset_from_arrays
from lmnn_core.evaluation.assessment.cross_fitting import assess
from lmnn_core.export.predictions import apply_to_file
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.presets import recommended
from lmnn_core.run.result import FitRequest
from lmnn_core.solvers.solution import SolverProgress
from lmnn_core.utils.monitor import Monitor, Step
from lmnn_core.warm_up import warm_up_the_rest

FEATURES, CLASSES = 10, 3
SMALL_ROWS, USUAL_ROWS, STOPPED_ROWS = 200, 1000, 200_000
NEW_ROWS_PER_ROW, KNOWN_ROWS = 10, 2000


def table(rows, seed=0, features=FEATURES):
    """Four columns tell the classes apart, with some overlap, and the others are noise."""
    random = np.random.default_rng(seed)
    labels, values = random.integers(CLASSES, size=rows), random.normal(size=(rows, features))
    values[:, :CLASSES] += 3 * np.eye(CLASSES)[labels]
    values[:, CLASSES] += labels
    return dataset_from_arrays(values, labels)


def request_for(rows, **changes):
    """The window's first settings for the usual size, so that only the rows differ."""
    return FitRequest(table(rows), recommended(table(USUAL_ROWS)).changed(test_share=0.3, **changes))


def fitting(feature_map, rows, folder):
    return partial(run_fit, request_for(rows, feature_map=feature_map))


def assessing(rows, folder):
    request = request_for(rows)
    return partial(assess, request.dataset, request.settings)


def applying(rows, folder):
    run, new = run_fit(request_for(KNOWN_ROWS)), table(NEW_ROWS_PER_ROW * rows, seed=1)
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
    """Seconds from Stop, which comes half a second after the cue, to the result, and processor seconds."""
    warm_up_the_rest()
    run_fit(request_for(SMALL_ROWS))
    pressed, spent = [], []

    def listen(event):
        if is_cue(event) and not pressed:
            pressed.append(time.perf_counter() + 0.5)

    def should_stop():
        if pressed and not spent and time.perf_counter() > pressed[0]:
            spent.append(time.process_time())
        return bool(spent)

    run = run_fit(request_for(STOPPED_ROWS, n_neighbors=3, tol=0.3), Monitor(listen, should_stop))
    assert run.is_sampled
    return time.perf_counter() - pressed[0], time.process_time() - spent[0]


def measure_fit(rows):
    """Processor seconds without the verdict's cross-validation, and the process's peak in megabytes."""
    run_fit(request_for(USUAL_ROWS * 2))
    if rows:
        dataset = table(rows, features=30)
    else:
        X, y, X_test, y_test = load("fashion60k")
        is_test = np.arange(len(y) + len(y_test)) >= len(y)
        dataset = dataset_from_arrays(np.vstack([X, X_test]), np.append(y, y_test), is_test=is_test)
    started = time.process_time()
    run_fit(FitRequest(dataset, recommended(dataset).changed(test_share=0.3)))
    return time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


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
    if "fit" in names:
        small, large, fashion = (apart(measure_fit, rows) for rows in (1500, 15_000, None))
        for title, (seconds, megabytes) in (
            ("1,500 × 30", small),
            ("15,000 × 30", large),
            ("Fashion-MNIST", fashion),
        ):
            print(f"Fit on {title}: {seconds:.1f} s, {megabytes:.0f} MB")
        if large[0] > 15 * small[0] or large[1] > 600 or fashion[1] > 1000:
            sys.exit("Fit grows too fast")
    if "stop" in names:
        for when, is_cue in (("solving", is_solving), ("scoring", is_scoring)):
            seconds, spent = apart(measure_stop, is_cue)
            print(f"Stop while {when}, on {STOPPED_ROWS:,} × {FEATURES}: {seconds:.2f} s, {spent:.2f} s busy")


if __name__ == "__main__":
    main(sys.argv[1:] or [*WORKS, "stop", "fit"])
