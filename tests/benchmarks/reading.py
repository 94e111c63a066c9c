"""Opening a CSV file, beside plain `pandas.read_csv`. Run: python tests/benchmarks/reading.py"""

import multiprocessing
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow.csv
from targets import conclude

from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.data.loading import load_dataset
from lmnn_core.data.new_rows import read_new_rows

REPEATS = {100_000: 7, 1_000_000: 2}


def write_table(path, rows, width):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, width)).round(4)).add_prefix("feature ")
    frame["class"] = random.choice(["oak", "pine", "birch"], rows)
    options = pyarrow.csv.WriteOptions(quoting_style="none")
    pyarrow.csv.write_csv(pyarrow.Table.from_pandas(frame), path, options)
    return path


def read_to_apply(path):
    names = [f"feature {index}" for index in range(16)]
    return read_new_rows(path, dataset_from_arrays(np.ones((2, 16)), [0, 1], feature_names=names))


def seconds(read, path):
    """On the processors, all threads together, which other programs disturb less than the clock."""
    start = time.process_time()
    read(path)
    return time.process_time() - start


def memory(read, path, warm_up):
    """Megabytes before reading, and at the peak. Meant for a process of its own."""
    read(warm_up)
    process = psutil.Process()
    before = peak = process.memory_info().rss
    reader = threading.Thread(target=read, args=[path])
    reader.start()
    while reader.is_alive():
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.001)
    return before / 1e6, peak / 1e6


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool,
    ):
        warm_up = write_table(Path(folder, "warm.csv"), 100, 50)
        figures = []
        for rows, repeats in REPEATS.items():
            path = write_table(Path(folder, "table.csv"), rows, 50)
            runs = [(seconds(load_dataset, path), seconds(pd.read_csv, path)) for _ in range(repeats)]
            ours, theirs = np.min(runs, axis=0)
            before, peak = pool.apply(memory, (load_dataset, path, warm_up))
            figures.append((ours, peak - before, ours / theirs))
            print(f"{rows:,} × 50: {ours:.2f} s, {ours / theirs:.1f} × pandas, {peak - before:.0f} MB")
        time_growth, memory_growth, _ = np.divide(figures[1], figures[0])
        print(f"Ten times the rows: {time_growth:.1f} × the processor time, {memory_growth:.1f} × the memory")
        path = write_table(Path(folder, "table.csv"), 1_000_000, 16)
        peak = pool.apply(memory, (read_to_apply, path, warm_up))[1]
        print(f"1,000,000 × 16 to apply a metric to: {peak:.0f} MB for the whole process")
    if figures[0][2] > 3:
        yield "opening a file against pandas"
    if max(time_growth, memory_growth) > 13:
        yield "ten times the rows cost over 13 times as much"
    if peak >= 1000:
        yield "a million rows take over 1 GB"


if __name__ == "__main__":
    conclude(main())
