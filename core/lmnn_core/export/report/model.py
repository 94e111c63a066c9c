"""The report's sections on what a run has learned, and on the rows that trouble it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lmnn_core.analysis.confusion import predictions_by_row
from lmnn_core.analysis.metric_view import view_mapped_metric, view_metric
from lmnn_core.analysis.outcome_view import outcome_view
from lmnn_core.analysis.palette import on_ramp
from lmnn_core.analysis.timeline_scan import compute_timeline, row_losses
from lmnn_core.choices import MAP_CHOICES
from lmnn_core.data.target import is_known
from lmnn_core.evaluation.assessment.record import Assessment, find_suspects
from lmnn_core.export.report import plots
from lmnn_core.export.report.charts import BLUE
from lmnn_core.export.report.document import (
    Bar,
    Block,
    Cell,
    Charts,
    Heading,
    Matrix,
    Text,
    figure,
    joined,
    note,
    table,
)
from lmnn_core.export.report.evidence import with_interval
from lmnn_core.export.report.names import Names, shortened
from lmnn_core.run.result import FitResult
from lmnn_core.solvers.solution import Status
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.wording import number, percent, percent_at_most

_MOST_ROWS, _MOST_FEATURES, _MOST_CURVES = 15, 20, 12
_SIGNED = ("#d55e00", "#ffffff", BLUE)


def has_bound(run: FitResult) -> bool:
    return run.settings.solver.n_components is None or run.metric.status == Status.OPTIMAL


def spectra(run: FitResult) -> Iterator[Block]:
    dataset = run.data.dataset
    if dataset.spectrum and (charts := plots.mean_spectra(run)):
        yield Heading("The spectra")
        caption = joined(
            f"The mean of the training rows in each {dataset.words.kind}.",
            len(charts[0].key) < len(dataset.class_names) and "Only the largest are drawn.",
        )
        yield Charts(charts, caption=caption)


def assessment(run: FitResult, found: Assessment, names: Names) -> Iterator[Block]:
    yield from _columns(run, found)
    yield from _doubts(run, found, names)


def _columns(run: FitResult, found: Assessment) -> Iterator[Block]:
    dataset, view = run.data.dataset, outcome_view(run.data.dataset)
    ranked, merit = sorted(found.importance, key=lambda each: -each.mean), view.words.merit.capitalize()
    shown = ranked[: _MOST_FEATURES // 2 if dataset.spectrum else _MOST_FEATURES]
    spell = "{:z.3f}".format if dataset.is_numeric else percent
    falls = "R²" if dataset.is_numeric else "the probability of a row's own class"
    yield Heading("Which columns matter")
    yield Text(
        joined(
            f"How much {falls} falls when the column is shuffled, in a cross-validation of "
            f"{len(found.rows):,} rows.",
            "A column whose 95% interval reaches 0 may not matter, or may have a stand-in.",
            len(shown) < len(ranked) and f"These are the first {len(shown)} of {len(ranked):,}.",
        )
    )
    listing = table(
        ["Column", f"{merit} lost", "", "Nearly the same as" if any(each.stand_in for each in shown) else ""],
        [
            [
                each.column,
                with_interval((each.mean, each.low, each.high), spell),
                Bar(max(each.mean, 0) / (abs(shown[0].mean) or 1), each.low > 0),
                each.stand_in or "",
            ]
            for each in shown
        ],
    )
    if dataset.spectrum:
        yield Charts([plots.band_importance(dataset.spectrum, ranked, merit)], beside=[listing])
    else:
        yield listing
    if found.subsets:
        yield Heading("With fewer columns", 3)
        yield Charts([plots.error_by_columns(view, found.subsets)])
        yield table(
            ["Kept", "Error", "As chosen on the training rows"],
            [
                [
                    figure(f"{len(each.columns):,}"),
                    with_interval((each.error, each.low, each.high), view.error_text),
                    shortened(", ".join(each.columns)),
                ]
                for each in found.subsets
            ],
        )


def _doubts(run: FitResult, found: Assessment, names: Names) -> Iterator[Block]:
    dataset, words = run.data.dataset, run.data.dataset.words
    suspects = find_suspects(dataset, found)
    flagged, kinds = np.flatnonzero(suspects.is_doubtful | suspects.is_outlier), suspects.kinds
    yield Heading(f"Doubtful {words.label}s")
    if not len(flagged):
        yield Text(f"No {words.label} is doubtful, and no row is an outlier.")
        return
    sign = "value lies far from its prediction" if dataset.is_numeric else "neighbours suggest another class"
    yield Text(
        joined(
            f"Rows whose {sign}, and outliers, which are far from all other rows.",
            f"A hard row and a wrong {words.label} look alike, so check them at the source.",
            len(flagged) > _MOST_ROWS and f"These are the first {_MOST_ROWS} of {len(flagged):,}.",
        )
    )
    rows: list[list[str | Cell]] = []
    for place in flagged[:_MOST_ROWS].tolist():
        row, given, suggested = suspects.rows[place], suspects.given[place], suspects.suggested[place]
        other = "" if suggested == given else names.outcome(suggested, is_given=False)
        score = figure(f"{suspects.scores[place]:.2f}")
        rows.append([names.row(row), *names.notes(row), names.outcome(given), other, score, kinds[place]])
    suggestion = "Predicted" if dataset.is_numeric else "Suggested"
    yield table(["Row", *names.note_titles, words.noun.capitalize(), suggestion, "Score", "Kind"], rows)


def metric(run: FitResult, monitor: Monitor) -> Iterator[Block]:
    yield Heading("What the metric learned")
    if run.metric.components is None:
        yield from _mapped_metric(run, monitor)
        return
    view = view_metric(run.data, run.metric.components, per_deviation=True, most=_MOST_FEATURES)
    which = "points at even steps" if run.data.dataset.spectrum else "those with the largest diagonal"
    largest = float(np.abs(view.matrix).max())
    yield Text(
        joined(
            "This is M, per standard deviation of each feature: blue where two features add up, orange where",
            f"one offsets the other, and deepest at {number(largest)}. The effective rank is "
            f"{view.effective_rank}.",
            len(view.mapped) < len(view.names)
            and f"These are {len(view.mapped)} of {len(view.names):,} features: {which}.",
        )
    )
    yield Matrix(
        [view.names[feature] for feature in view.mapped],
        [
            [(on_ramp(_SIGNED, (1 + entry / (largest or 1)) / 2), number(entry)) for entry in row]
            for row in view.matrix.tolist()
        ],
    )


def _mapped_metric(run: FitResult, monitor: Monitor) -> Iterator[Block]:
    view, name = view_mapped_metric(run.data, run.metric, monitor, _MOST_CURVES), run.settings.feature_map
    yield Text(f"Map: {name}. {MAP_CHOICES[name].note} No matrix over the features describes this distance.")
    if run.metric.is_blend:
        shares = zip(run.metric.parts, view.shares.tolist(), strict=True)
        listed = ", ".join(f"{part.map_name} {percent(share)}" for part, share in shares)
        yield Text(f"Shares of the mean squared distance between two training rows: {listed}.")
    if view.curves:
        caption = joined(
            "The distance that a row covers as one column rises over its range, in the column's own units,",
            "with the others at their medians. Where a curve is flat, the value makes no difference.",
            len(view.curves) == _MOST_CURVES < len(run.data.dataset.features)
            and f"These are the {_MOST_CURVES} columns that move a row most.",
        )
        yield Heading("Learned curves of the curves part" if run.metric.is_blend else "Learned curves", 3)
        yield Charts(plots.learned_curves(view.curves), caption=caption, across=3)


def impostors(run: FitResult, names: Names, monitor: Monitor) -> Iterator[Block]:
    dataset, before, after = run.data.dataset, run.before, run.after
    timeline, words, values = compute_timeline(run, monitor), dataset.words, dataset.target.values
    yield Heading("Impostors")
    yield Text(
        joined(
            f"An impostor is a row of another {words.kind} that lies nearer to a training row than its",
            "farthest target neighbour plus a margin.",
            dataset.is_numeric and "The ranges divide the training rows about equally by their outcome.",
            f"Their {'estimated ' if run.is_sampled else ''}number went from {before.count:,} to "
            f"{after.count:,},",
            "and the violation, which adds up how deep they lie, from "
            f"{_change(before.violation, after.violation, ' to ')}.",
            after.count > before.count
            and after.violation < before.violation
            and "So deep impostors were traded for shallow ones.",
        )
    )
    yield Charts(plots.along_timeline(timeline))
    losses, predictions = row_losses(run, timeline, monitor), predictions_by_row(run)[1]
    rows: list[list[str | Cell]] = []
    for place, row in enumerate(losses.rows[:_MOST_ROWS].tolist()):
        is_other, nearest = is_known(predictions)[row] and predictions[row] != values[row], Cell()
        if (other := int(losses.nearest_impostor[place])) >= 0:
            named, outcome = names.row(other), names.outcome(values[other])
            nearest = replace(
                named, text=f"row {named.text}, {outcome.text}", marker=outcome.marker, is_number=False
            )
        rows.append(
            [
                names.row(row),
                *names.notes(row),
                names.outcome(values[row]),
                names.outcome(predictions[row], is_given=False) if is_other else "",
                figure(_change(*losses.loss[:, place].tolist())),
                figure("{:,} → {:,}".format(*losses.impostors[:, place].tolist())),
                nearest,
            ]
        )
    yield Heading("The training rows with the most remaining loss", 3)
    titles = [words.noun.capitalize(), words.predicted, "Loss", "Impostors", "Nearest impostor"]
    yield table(["Row", *names.note_titles, *titles], rows)


def _change(before: float, after: float, word: str = " → ") -> str:
    return word.join(number(round(each, 2)) for each in (before, after))


def certificate(run: FitResult) -> Iterator[Block]:
    status, solution = run.metric.status, run.solution
    yield Heading("Certificate")
    if status == Status.UNCERTIFIED:
        yield Text(
            joined(
                status.explanation,
                run.loss_comparison and f"Its LMNN loss is {run.loss_comparison.sentence}.",
            )
        )
        return
    if solution is None:
        yield from _certificates_of_parts(run)
        return
    found = solution.certificate
    lines = {
        "Status": status.label,
        "Objective": f"{found.objective:.8g}",
        "Pull and push": f"{found.pull:.6g} and {found.push:.6g}",
        "Lower bound": f"{found.lower_bound:.8g}",
        "Gap": f"at most {percent_at_most(found.gap)}",
        "Triplets": f"{solution.size.triplets:,}",
        "Variables in M": f"{solution.size.matrix_variables:,}",
        "Time": f"{number(run.seconds)} s",
    }
    meaning = (
        f"With these target neighbours, no {'diagonal ' if run.settings.solver.diagonal else ''}metric has a "
        "loss below the bound on the training rows. That proves the fit, not that it helps on new rows."
    )
    if not has_bound(run):
        del lines["Lower bound"], lines["Gap"]
        meaning = "The problem is not convex, so there is no proof under a rank limit."
    caption = joined(
        meaning, len(run.passes) > 1 and f"These figures are of pass {len(run.passes)}, the last."
    )
    yield Charts(
        [plots.convergence(solution, has_bound(run))], beside=[table([], list(lines.items())), note(caption)]
    )


def _certificates_of_parts(run: FitResult) -> Iterator[Block]:
    rows: list[list[str | Cell]] = []
    for part in run.metric.parts:
        assert part.solution
        own = part.solution.certificate
        figures = (
            number(part.weight),
            f"{own.objective:.8g}",
            f"{own.lower_bound:.8g}",
            percent_at_most(own.gap),
        )
        rows.append([part.map_name, part.status.label, *map(figure, figures)])
    yield table(["Part", "Status", "Weight", "Objective", "Lower bound", "Gap at most"], rows)
    yield note(
        "Each part is proven on its own map and target neighbours.",
        "The weights were chosen by cross-validation, and have no proof.",
    )
