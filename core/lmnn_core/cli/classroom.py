"""`lmnn classroom` repeats the textbook experiment on the balance data."""

import click
import numpy as np

from lmnn_core.cli.console import print_json, print_notices, progress_bar
from lmnn_core.cli.fit import summary_json, summary_text
from lmnn_core.cli.options import json_option, option_for
from lmnn_core.evaluation.compare.method_table import METHODS
from lmnn_core.run.classroom import classroom_request
from lmnn_core.solvers.solution import Status


@click.command()
@option_for("solver")
@option_for("seed")
@click.option(
    "--draws", type=click.IntRange(min=1), default=1, help="Repeat with the next seeds, and average."
)
@json_option
def classroom(solver: str, seed: int, draws: int, as_json: bool) -> None:
    """Fit 150 rows of balance with k = 3, and test 106 with 1-NN."""
    from lmnn_core.run.experiment import run_fit

    results = []
    with progress_bar() as monitor:
        for draw in range(draws):
            monitor.step(f"Draw {draw + 1} of {draws}", draw / draws)
            results.append(run_fit(classroom_request(solver, seed + draw), monitor.quiet()))
    first = results[0]
    errors = {name: np.array([result.scores[name].test_error for result in results]) for name in first.scores}
    optimal = sum(result.metric.status == Status.OPTIMAL for result in results)
    print_notices(first.notices)
    if as_json:
        means = {name: values.mean() for name, values in errors.items()}
        deviations = {name: values.std() for name, values in errors.items()}
        overall = {"draws": draws, "optimal": optimal, "errors": means, "deviations": deviations}
        print_json((summary_json(first) if draws == 1 else {}) | overall)
    elif draws == 1:
        click.echo(summary_text(first))
    else:
        click.echo(f"Test error over {draws} draws, of which {optimal} ended optimal")
        for name, values in errors.items():
            click.echo(f"{METHODS[name].title:<12}{values.mean():.1%} (deviation {values.std():.1%})")
