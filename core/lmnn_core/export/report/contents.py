"""What a report holds, in its order: the verdict, its evidence, the methods, and then the model."""

from collections.abc import Iterator
from datetime import date

from lmnn_core.analysis.confusion import mistakes_of
from lmnn_core.analysis.outcome_view import NumberView, outcome_view
from lmnn_core.evaluation.compare.records import Comparison
from lmnn_core.export.report import evidence, methods, model, plots, settings
from lmnn_core.export.report.charts import BLUE, GREEN, outcome_markers
from lmnn_core.export.report.document import Block, Callout, Cell, Charts, ColourBar, Document, joined, note
from lmnn_core.export.report.names import Names
from lmnn_core.run.result import FitResult
from lmnn_core.run.verdict import Grade, Verdict, verdict_of
from lmnn_core.utils.monitor import SILENT, Monitor

_COLOURS = {Grade.GOOD: GREEN, Grade.FAIR: "#9a5b00", Grade.POOR: "#b3261e", Grade.UNTESTED: BLUE}
# The notices that bear on whether the verdict's error can be believed.
_CAUTIONS = (
    *("groups_across_split", "repeated_measurements", "duplicates", "leak_kept"),
    *("own_test_rows_fitted", "class_only_in_test", "auto_unfinished", "soft_untuned", "collapsed"),
)


def report_of(
    run: FitResult,
    comparison: Comparison | None = None,
    monitor: Monitor = SILENT,
    why_unassessed: str = "",
    *,
    with_names: bool = False,
) -> Document:
    """Rows go by their numbers. `with_names` adds their ids, notes, sentences and pictures."""
    dataset, verdict = run.data.dataset, verdict_of(run, comparison)
    names, account = Names(dataset, with_names), methods.Methods(run, verdict, comparison)
    blocks = [
        note(f"{dataset.summary}. Written by LMNN Explorer on {date.today()}."),
        _verdict(run, verdict, names),
        *_before_and_after(run, monitor),
        *evidence.held_out_rows(run, verdict, names),
        *evidence.permutation_test(run),
        *account.paragraph(names),
        *evidence.errors(run, names),
        *(evidence.comparison(run, comparison) if comparison else ()),
        *model.spectra(run),
        *(model.assessment(run, run.assessment, names) if run.assessment else ()),
        *([note(f"This run could not be cross-validated. {why_unassessed}")] if why_unassessed else ()),
        *model.metric(run, monitor),
        *model.impostors(run, names, monitor),
        *model.certificate(run),
        *settings.data_and_settings(run, names),
        *account.checklist(),
    ]
    return Document(f"{dataset.name}: a learned metric", blocks)


def _verdict(run: FitResult, verdict: Verdict, names: Names) -> Callout:
    cautions = [each.text for each in verdict.cautions]
    untold = set(_CAUTIONS) - {each.code for each in verdict.cautions}
    cautions += [names.notice(each) for each in run.notices if each.code in untold]
    if run.metric.status.is_unfinished:
        cautions.append(f"{run.metric.status.explanation} The metric is not proven optimal.")
    sentence = joined(verdict.finding, verdict.on_metric)
    return Callout(_COLOURS[verdict.grade], f"{verdict.grade}:", sentence, verdict.basis, cautions)


def _before_and_after(run: FitResult, monitor: Monitor) -> Iterator[Block]:
    data, view = run.data, outcome_view(run.data.dataset)
    charts, shows_held_out = plots.scatters(run, *mistakes_of(run), monitor)
    markers = outcome_markers(data.dataset)
    caption = joined(
        "The rows on their two principal axes.",
        len(data.test) and "Training rows are filled, and test rows hollow.",
        run.held_out
        and not data.dataset.is_numeric
        and "A ring marks a row that got the wrong class when it was held out.",
        shows_held_out
        and "The rows that the metric was fitted on look much better parted than new ones would, so After "
        "shows each row where it fell when held out.",
        len(data.train) + len(data.test) > plots.MOST_POINTS
        and f"A random {plots.MOST_POINTS:,} rows are drawn.",
    )
    if isinstance(view, NumberView):
        every = 1 if max(map(len, view.end_texts)) < 6 else 3
        ends = ["" if place % every else text for place, text in enumerate(view.end_texts)]
        bar = ColourBar(view.title, [marker.colour for marker in markers], ends)
        yield Charts(charts, colour_bar=bar, caption=caption)
    else:
        key = [Cell(name, marker=marker) for name, marker in zip(view.names, markers, strict=True)]
        if (rest := len(key) - evidence.MOST_CLASSES) > 0:
            key[evidence.MOST_CLASSES :] = [Cell(f"and {rest:,} more, whose markers repeat these")]
        yield Charts(charts, key, caption=caption)
    if run.settings.rule == "per-class":
        yield note(
            "Predictions use one metric for each class.",
            "The plots, the impostors and the certificate are of the global metric.",
        )
    elif run.own_share is not None:
        yield note(
            f"Predictions average several parts: {methods.part_weights(run)}. The plots, the metric, the "
            f"impostors and the certificate are of the {run.settings.feature_map} part."
        )
