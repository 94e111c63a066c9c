"""`lmnn compare` tests LMNN and its rivals, and prints the table as text or JSON."""

from dataclasses import replace

import click

from lmnn_core.cli.console import open_dataset, print_json, print_notices, progress_bar
from lmnn_core.cli.options import edits_option, fit_options, json_option, read_options
from lmnn_core.data.dataset import ReadOptions
from lmnn_core.data.edits.edited_dataset import effect_of
from lmnn_core.evaluation.compare import table_text
from lmnn_core.evaluation.compare.method_table import CLASS_METHODS, METHODS
from lmnn_core.evaluation.compare.records import CompareRequest, Comparison, corrected_p_values
from lmnn_core.evaluation.statistics import Estimate
from lmnn_core.preprocessing.prepared_data import missing_cells
from lmnn_core.run.presets import PAPER, FitOptions
from lmnn_core.settings import FitSettings
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.notices import Notice
from lmnn_core.utils.wording import counted, listed


@click.command()
@click.argument("file")
@click.option(
    "--splits", default=CompareRequest.splits, show_default=True, help="How often to split the rows."
)
@click.option(
    "--methods", metavar="A,B", help=f"Some of {', '.join(METHODS)}. Euclidean always runs.  [default: all]"
)
@click.option(
    "--time-limit",
    default=CompareRequest.time_limit,
    show_default=True,
    help="Seconds for one method on one split, after which it is marked as too slow.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Send the fits to this Dask scheduler.")
@read_options
@edits_option
@fit_options
@json_option
def compare(
    file: str,
    splits: int,
    methods: str | None,
    time_limit: float,
    scheduler: str | None,
    reading: ReadOptions,
    edits: str | None,
    options: FitOptions,
    as_json: bool,
) -> None:
    """Test LMNN and its rivals on the same repeated splits. Ctrl+C keeps the results so far."""
    from lmnn_core.evaluation.compare.comparison import run_comparison

    # The preset's rule has a row of its own, but only one that the user names is added to a list of methods.
    chosen = _chosen_methods(methods, options.applied_to(PAPER))
    dataset, printed = open_dataset(file, reading, edits)
    if methods and dataset.is_numeric and (unfit := [name for name in chosen if name in CLASS_METHODS]):
        raise InputError(
            f"The outcome is a number, and classes are needed for {listed(unfit)}. Try ridge or pls."
        )
    if "auto" in chosen:  # whose row is what `lmnn fit --auto` does, whether or not --auto is given
        budget = click.get_current_context().params["auto_seconds"]
        options = replace(options, changes={**options.changes, "auto_seconds": budget})
    settings = options.settings_for(dataset)
    with progress_bar() as monitor:
        comparison = run_comparison(
            CompareRequest(dataset, settings, chosen, splits, time_limit, scheduler), monitor
        )
    notices = [*printed, *missing_cells(dataset, settings)]
    notices += [
        Notice("method", f"{each.title}: {each.problem}") for each in comparison.outcomes if each.problem
    ]
    if rows := int(effect_of(dataset).is_edited.sum()):
        text = f"Edited: {counted(rows, 'row')}. Editing rows that are tested can flatter every error."
        notices.append(Notice("edited", text))
    if not comparison.is_complete:
        notices.append(Notice("stopped", "Stopped early: these are the results so far."))
    print_notices(notices[len(printed) :])
    if as_json:
        print_json({**_comparison_json(comparison), "notices": [notice.text for notice in notices]})
    else:
        click.echo(_comparison_text(comparison))


def _chosen_methods(methods: str | None, settings: FitSettings) -> tuple[str, ...]:
    """Lists the table's rows. The flag of a rule, a learner, Auto or a metric asks for its row too."""
    if methods is None:
        chosen = list(METHODS)
    else:
        chosen = methods.lower().replace(",", " ").split()
        if settings.rule in METHODS:
            chosen.append(settings.rule)
        if settings.learner != "lmnn":
            chosen.append(settings.learner)
        if settings.auto_budget:
            chosen.append("auto")
    if settings.metric:
        chosen.append("imported")
    return tuple(chosen)


def _comparison_json(comparison: Comparison) -> dict[str, object]:
    outcomes = comparison.outcomes
    return {
        "errors": {each.method: _ends(each.error) for each in outcomes if each.error},
        "balanced_errors": {
            each.method: _ends(each.balanced_error) for each in outcomes if each.balanced_error
        },
        "differences": {
            each.method: {
                **_ends(each.difference),
                "p": each.p_value,
                "corrected_p": corrected,
                "clear": each.is_clear,
            }
            for each, corrected in zip(outcomes, corrected_p_values(outcomes), strict=True)
            if each.difference
        },
        "split_errors": {each.method: each.errors for each in outcomes},
        "tuned": [each.method for each in outcomes if each.is_tuned],
        "problems": {each.method: each.problem for each in outcomes if each.problem},
        "verdict": comparison.verdict,
        "complete": comparison.is_complete,
    }


def _ends(estimate: Estimate) -> dict[str, float]:
    return {"mean": estimate.mean, "low": estimate.low, "high": estimate.high}


def _comparison_text(comparison: Comparison) -> str:
    lines: list[tuple[str, ...]] = [
        ("Method", "Test error", "Balanced error", "Difference", "Corrected p", "")
    ]
    lines += [
        (
            table_text.method_text(each),
            table_text.error_text(each.error),
            table_text.error_text(each.balanced_error),
            table_text.difference_text(each.difference),
            table_text.p_text(corrected),
            table_text.remark(each, comparison.splits),
        )
        for each, corrected in zip(comparison.outcomes, corrected_p_values(comparison.outcomes), strict=True)
    ]
    if not any(each.balanced_error for each in comparison.outcomes):
        lines = [(*line[:2], *line[3:]) for line in lines]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    table = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), remark]).rstrip()
        for name, *figures, remark in lines
    ]
    return "\n".join(
        [
            comparison.design,
            "",
            *table,
            "",
            click.wrap_text(table_text.READING_NOTE, 100),
            "",
            comparison.verdict,
        ]
    )
