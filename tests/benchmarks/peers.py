"""LMNN Explorer beside pylmnn, metric-learn, mlpack and NCA, in one run. Prints a Markdown table."""

import subprocess
import sys
import tempfile
from pathlib import Path

import click
import numpy as np
from bench_sets import fit_apart, load

from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.geometry.impostors import count_impostors
from lmnn_core.geometry.neighbours import find_targets
from lmnn_core.model.rules.knn import vote_nearest

SETS = (
    "balance,generated2,generated5,wine,breast_cancer,vehicle,digits,satellite,letters,fashion6k,dna,shuttle"
)
PEERS = ("pylmnn", "metric_learn", "mlpack")
REQUIREMENTS = "metric-learn pylmnn mlpack pandas six scikit-learn==1.3.2 scipy==1.10.1 numpy<2"


def set_up(environment, python):
    """The peers fail on current scikit-learn, so they have an environment of their own."""
    interpreter = environment / "bin" / "python"
    if not interpreter.exists():
        subprocess.run([python, "-m", "venv", environment], check=True)
        subprocess.run([interpreter, "-m", "pip", "install", "--quiet", *REQUIREMENTS.split()], check=True)
    return interpreter


def judge(L, X, y, X_test, y_test):
    with Threads() as threads:
        counts = count_impostors(X @ L.T, y, find_targets(X, y, 3, threads), threads)
        predicted = vote_nearest(X_test @ L.T, X @ L.T, y, 3, threads)
    return 0.5 * (counts.pull.sum() + counts.violation.sum()), np.mean(predicted != y_test)


@click.command(help=__doc__)
@click.option("--sets", default=SETS, show_default=True)
@click.option("--environment", type=Path, default=Path(__file__).parents[2] / ".venv-peers")
@click.option("--python", default="python3.11", help="Makes the peers' environment.")
@click.option("--cap", default=300, help="Seconds for a method while no peer has finished.")
@click.option("--later-cap", default=25, help="Seconds after that, or the fastest peer's time if it is more.")
def main(sets, environment, python, cap, later_cap):
    interpreter = set_up(environment, python)
    print(
        "| Set | Ours | pylmnn | metric-learn | mlpack | NCA | Fastest LMNN peer ÷ ours |\n"
        + "|---" * 7
        + "|"
    )
    for name in sets.split(","):
        X, y, X_test, y_test = load(name)
        cells, fastest = [], np.inf
        with tempfile.TemporaryDirectory() as folder:
            for method in ("ours", *PEERS, "nca"):
                seconds = cap if fastest == np.inf else max(later_cap, fastest + 3)
                report = fit_apart(
                    sys.executable if method == "ours" else interpreter, method, X, y, Path(folder), seconds
                )
                if isinstance(report, str):
                    cells.append(report)
                    continue
                objective, error = judge(np.array(report["L"]), X, y, X_test, y_test)
                if method == "ours":
                    assert report["status"] == "optimal", report["status"]
                    ours = report
                elif method in PEERS:
                    fastest = min(fastest, report["seconds"])
                loss = "" if method == "nca" else f"loss {objective / ours['bound']:.4g}, "
                cells.append(
                    f"**{report['seconds']:.3g} s**, {report['megabytes']:.0f} MB<br>{loss}error {error:.1%}"
                )
        print(
            f"| {name} {len(X):,} × {X.shape[1]} | {' | '.join(cells)} | {fastest / ours['seconds']:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
