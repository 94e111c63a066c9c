"""The report's sections on how well a run predicts rows that it has not seen."""

from collections.abc import Callable, Iterator

import numpy as np

from lmnn_core.analysis.confusion import mistakes_of
from lmnn_core.analysis.errors import Tally, rule_errors, vote_errors
from lmnn_core.analysis.outcome_view import outcome_view
from lmnn_core.evaluation.compare import table_text
from lmnn_core.evaluation.compare.records import Comparison, corrected_p_values
from lmnn_core.evaluation.scores import MEASURES, ClassScores
from lmnn_core.evaluation.statistics import Interval
from lmnn_core.evaluation.threshold import Counts, likely_sought
from lmnn_core.export.report import plots
from lmnn_core.export.report.document import (
    Bar,
    Block,
    Cell,
    Charts,
    Heading,
    Table,
    Text,
    figure,
    joined,
    note,
    table,
)
from lmnn_core.export.report.names import Names
from lmnn_core.run.result import FitResult
from lmnn_core.run.verdict import Verdict
from lmnn_core.utils.wording import counted, percent, quoted

MOST_CLASSES = 100
_MOST_CONFUSIONS = 10


def with_interval(found: Interval | None, spell: Callable[[float], str] = percent) -> Cell:
    if found is None or np.isnan(found[0]):
        return figure("")
    return figure(spell(found[0]), f"({spell(found[1])} to {spell(found[2])})")


def held_out_rows(run: FitResult, verdict: Verdict, names: Names) -> Iterator[Block]:
    if verdict.numbers:
        yield from _numbers(run, verdict)
    elif scores := run.class_scores():
        yield from _classes(run, scores, names)


def _numbers(run: FitResult, verdict: Verdict) -> Iterator[Block]:
    view, scores = outcome_view(run.data.dataset), verdict.numbers
    assert scores
    assert run.held_out
    figures = {
        "Root mean square error": with_interval(verdict.error, view.error_text),
        "Mean absolute error": figure(view.error_text(scores.mae)),
        "R²": figure("" if scores.r2 is None else f"{scores.r2:z.3f}"),
        "Inside their 90% intervals": figure("" if scores.coverage is None else percent(scores.coverage)),
    }
    yield Heading("Predictions")
    yield table(list(figures), [list(figures.values())])
    caption = joined(
        "Each point is a row that was held out. A bend or a funnel in the residuals shows where the fit "
        "is poor.",
        len(run.held_out.rows) > plots.MOST_POINTS and f"A random {plots.MOST_POINTS:,} rows are drawn.",
    )
    yield Charts(plots.predictions(run), caption=caption)


def _classes(run: FitResult, scores: list[ClassScores], names: Names) -> Iterator[Block]:
    dataset, is_wider = run.data.dataset, len(run.data.test) and not run.can_move_threshold
    yield Heading("Each class")
    yield Text(
        joined(
            f"Each of these {sum(each.rows for each in scores):,} rows is judged by a fit that never saw it.",
            is_wider and "That is a wider test than the verdict's: a cross-validation of all rows.",
            "Intervals are of 95%.",
            len(scores) > MOST_CLASSES and f"These are the first {MOST_CLASSES} of {len(scores):,} classes.",
        )
    )
    rates = [name for name in MEASURES if name != "auc"]
    yield table(
        ["Class", "Rows", *map(str.capitalize, rates), "AUC"],
        [
            [
                names.outcome(each.label),
                figure(f"{each.rows:,}"),
                *(with_interval(getattr(each, name)) for name in rates),
                with_interval(each.auc, "{:.3f}".format),
            ]
            for each in scores[:MOST_CLASSES]
        ],
    )
    if not run.can_move_threshold:
        yield Charts([plots.roc_curves(dataset, scores)])
        return
    label = likely_sought(dataset, run.settings)
    counts = Counts.of(dataset.target.only(run.judged_rows), run.score.test_predictions, label)
    sought, other = (dataset.class_names[each] for each in (label, 1 - label))
    found, missed, alarms, cleared = (figure(f"{count:,}") for count in counts)
    beside: list[Text | Table] = [
        table(
            ["Class", f"Taken for {sought}", f"Taken for {other}"],
            [[names.outcome(label), found, missed], [names.outcome(1 - label), alarms, cleared]],
        ),
        Text(f"{counts.sentence(sought)} They hold where {quoted(sought)} is as common as here."),
    ]
    yield Charts([plots.threshold_curve(dataset, scores[label])], beside=beside)


def permutation_test(run: FitResult) -> Iterator[Block]:
    yield Heading("Could it be luck?")
    if (test := run.suited_test) is None:
        yield note("No permutation test was run. Fit ▸ Permutation test adds one, as does --permutations.")
        return
    view = outcome_view(run.data.dataset)
    spell = (lambda error: f"{1 - error:.3f}") if test.is_of_areas else view.error_text
    caption = joined(
        f"The {view.words.label}s were shuffled, and the whole analysis was cross-validated again.",
        f"As they are given, the {'AUC' if test.is_of_areas else 'error'} is {spell(test.error)};",
        f"shuffled, its median is {spell(float(np.median(test.errors)))}. {test.sentence}",
        "It tests whether there is anything to learn, not whether the learned metric helps.",
    )
    yield Charts([plots.permutations(view, test)], beside=[Text(caption)])


def errors(run: FitResult, names: Names) -> Iterator[Block]:
    view, is_numeric, rules = outcome_view(run.data.dataset), run.data.dataset.is_numeric, rule_errors(run)
    methods = [*vote_errors(run), *rules]
    worst = max((each.held_out.error for each in methods if each.held_out), default=0) or 1

    def error(tally: Tally | None) -> Cell:
        if tally is None:
            return figure("–")
        return figure(view.error_text(tally.error), "" if is_numeric else f"({tally.wrong:,})")

    yield Heading("Errors")
    listing = table(
        ["Method", "Training", "Test" if len(run.data.test) else "Cross-validated", ""],
        [
            [
                Cell(each.title, is_strong=each is methods[-1] and bool(run.held_out)),
                error(each.training),
                error(each.held_out),
                Bar(each.held_out.error / worst if each.held_out else 0, each.is_learned),
            ]
            for each in methods
        ],
    )
    voters = counted(run.settings.voters, "nearest neighbour decides", "nearest neighbours vote")
    meaning = note(
        f"The {view.words.error}{', in the average class' if run.settings.balance else ''}"
        f"{'' if is_numeric else ' (and their number)'}. In the first three, {voters}.",
        run.held_out
        and f"The verdict is of the line in bold, against {'the one above it' if rules else 'the first'}.",
        "A training row never votes for itself, but the metric has seen it, so that column flatters.",
        len(run.data.test) and "This is one split: another would give other figures.",
    )
    yield Charts([plots.error_by_k(run)], beside=[listing, meaning])
    if run.held_out and not is_numeric and (rows := _confusions(run, names)):
        yield Heading("The commonest mistakes that remain", 3)
        yield table(["Class", "Taken for", "Before", "After"], rows)


def _confusions(run: FitResult, names: Names) -> list[list[Cell]]:
    before, after = mistakes_of(run)
    pairs = np.stack([after.labels, after.predictions], axis=1)[after.is_wrong]
    pairs, counts = np.unique(pairs, axis=0, return_counts=True)
    rows = []
    for place in np.argsort(-counts, kind="stable")[:_MOST_CONFUSIONS]:
        true, predicted = pairs[place].tolist()
        was = np.sum(before.is_wrong & (before.labels == true) & (before.predictions == predicted))
        rows.append(
            [*map(names.outcome, (true, predicted)), figure(f"{was:,}"), figure(f"{counts[place]:,}")]
        )
    return rows


def comparison(run: FitResult, compared: Comparison) -> Iterator[Block]:
    view, outcomes = outcome_view(run.data.dataset), compared.outcomes
    columns: dict[str, list[Cell]] = {
        "Method": [Cell(table_text.method_text(each)) for each in outcomes],
        "Error": [_estimate(table_text.error_text(each.error)) for each in outcomes],
        "Balanced error": [
            figure(percent(each.balanced_error.mean) if each.balanced_error else "") for each in outcomes
        ],
        "Against Euclidean": [_estimate(table_text.difference_text(each.difference)) for each in outcomes],
        "Corrected p": [figure(table_text.p_text(each)) for each in corrected_p_values(outcomes)],
        "Remark": [Cell(table_text.remark(each, compared.splits)) for each in outcomes],
    }
    if run.data.dataset.is_numeric:
        del columns["Balanced error"]
    differences = compared.differences(run.refit_settings)
    yield Heading("A wider test, against other methods")
    yield Text(compared.verdict)
    yield table(list(columns), list(zip(*columns.values(), strict=True)))
    yield note(
        compared.design,
        table_text.READING_NOTE,
        f"The error of {view.words.guessing} is {view.error_text(compared.guessing_error)}.",
        not compared.is_complete and "The comparison was not finished.",
        differences and f"It had other settings than this run: {', '.join(differences)}.",
    )


def _estimate(text: str) -> Cell:
    mean, _, ends = text.partition(" ")
    return figure(mean, ends)
