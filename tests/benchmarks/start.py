"""`lmnn fit` as a whole process, beside a script that fits scikit-learn's kNN. Usage: start.py [ROUNDS]"""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from sklearn.datasets import load_wine

LMNN = "from lmnn_core.cli import main; main()"
KNN = "from sklearn.neighbors import KNeighborsClassifier\n{}\nKNeighborsClassifier(3).fit(X, y)"
FROM_SAMPLE = "from sklearn.datasets import load_wine\nX, y = load_wine(return_X_y=True)"
FROM_FILE = "import pandas\nX = pandas.read_csv('wine.csv')\ny = X.pop('target')"
PAIRS = {
    "sample:wine": ([LMNN, "fit", "sample:wine"], [KNN.format(FROM_SAMPLE)]),
    "wine.csv": ([LMNN, "fit", "wine.csv", "--label", "target"], [KNN.format(FROM_FILE)]),
}


def seconds(arguments, folder):
    # An installation has its byte code, so a working copy may keep its own.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    started = time.perf_counter()
    subprocess.run(
        [sys.executable, "-c", *arguments], cwd=folder, env=environment, check=True, capture_output=True
    )
    return time.perf_counter() - started


def main(rounds=7):
    print("| Data | lmnn fit | scikit-learn's kNN | Ratio |\n|---|---|---|---|")
    with TemporaryDirectory() as folder:
        load_wine(as_frame=True).frame.to_csv(Path(folder, "wine.csv"), index=False)
        for name, pair in PAIRS.items():
            _, *times = [[seconds(each, folder) for each in pair] for _ in range(rounds + 1)]
            ours, theirs = map(median, zip(*times, strict=True))
            print(f"| {name} | {ours:.2f} s | {theirs:.2f} s | {median(a / b for a, b in times):.2f} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
