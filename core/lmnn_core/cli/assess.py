"""`lmnn assess` cross-fits a table, and prints the assessment as text or JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import click
import numpy as np

from lmnn_core.cli.console import open_dataset, print_json, print_notices, progress_bar
from lmnn_core.cli.options import edits_option, fit_options, json_option, read_options, warn_of_unused_budget
from lmnn_core.data.dataset import Dataset, ReadOptions
from lmnn_core.data.prepare.edit_counts import count_edits
from lmnn_core.data.prepare.prepared_data import missing_cells
from lmnn_core.data.prepare.splits import split_rows
from lmnn_core.data.rows import row_label
from lmnn_core.evaluation.assessment.class_scores import MEASURES, calibration_error, class_scores
from lmnn_core.evaluation.assessment.record import Assessment
from lmnn_core.evaluation.assessment.suspects import find_suspects
from lmnn_core.evaluation.intervals import Interval, row_weights
from lmnn_core.evaluation.verdict import Verdict, judge, never_found
from lmnn_core.export.formats import TABLE_SUFFIXES, export_assessment
from lmnn_core.settings import FitSettings
from lmnn_core.utils.notices import Notice
from lmnn_core.utils.safe_writing import check_output
from lmnn_core.utils.wording import listed, percent


@click.command()
@click.argument("file")
@read_options
@edits_option
@fit_options
@click.option("--subsets", is_flag=True, help="Also measure the error with fewer columns.")
@click.option("--out", metavar="OUT.xlsx", help="Save every table as .xlsx, or each row's scores as .csv.")
@json_option
def assess(
    file: str,
    reading: ReadOptions,
    edits: str | None,
    settings: FitSettings,
    subsets: bool,
    out: str | None,
    as_json: bool,
) -> None:
    """Judge every row by a fit that never saw it: the error, each class, each label and each column."""
    if out is not None:
        check_output(out, TABLE_SUFFIXES, [file, *reading.other_sources, edits, settings.metric])
    from lmnn_core.evaluation.assessment import cross_fitting
    from lmnn_core.evaluation.assessment.subsets import try_subsets

    warn_of_unused_budget(settings)
    dataset, printed = open_dataset(file, reading, edits)
    with progress_bar() as monitor:
        assessment = cross_fitting.assess(dataset, settings, monitor)
        if subsets:
            assessment = replace(assessment, subsets=try_subsets(dataset, settings, monitor))
    summary = AssessmentSummary.of(dataset, settings, assessment)
    try:
        if out is not None:
            export_assessment(dataset, assessment, out)
    finally:  # the disk may have filled since the check
        print_notices(notice for notice in summary.notices if notice not in printed)
        if as_json:
            print_json(summary.as_json())
        else:
            click.echo(summary.as_text())


_SHOWN = 10  # rows and columns, in the text


@dataclass(frozen=True, eq=False)
class AssessmentSummary:
    dataset: Dataset
    assessment: Assessment
    verdict: Verdict
    notices: tuple[Notice, ...]

    @classmethod
    def of(cls, dataset: Dataset, settings: FitSettings, assessment: Assessment) -> Self:
        evidence = assessment.evidence(dataset, settings.balance)
        unsplit = settings.changed(test_share=0, train_rows=None, test_rows=None)
        sides = split_rows(dataset, unsplit.split, unsplit.preparation.missing)
        cautions = never_found(evidence, dataset.class_names)
        cautions += count_edits(dataset, unsplit, *sides).cautions(is_cross_fitted=True)
        read = tuple(notice for notice in dataset.notices if notice.code != "own_test_rows")
        return cls(
            dataset,
            assessment,
            judge(evidence, cautions),
            (*read, *missing_cells(dataset, settings), *cautions),
        )

    def as_json(self) -> dict[str, object]:
        assessment, verdict, names = self.assessment, self.verdict, self.dataset.class_names
        truth = self.dataset.labels[assessment.rows]
        is_wrong = assessment.predictions != truth
        subsets = [
            {"features": each.columns, "error": each.error, "low": each.low, "high": each.high}
            for each in assessment.subsets
        ]
        return {
            "outcome": verdict.outcome,
            "verdict": verdict.text,
            "error": float(is_wrong.mean()),
            "balanced_error": float(is_wrong @ row_weights(truth, is_balanced=True)),
            "baseline_error": float(1 - np.bincount(truth).max() / len(truth)),
            "euclidean_error": float(np.mean(assessment.plain != truth)),
            "calibration_error": calibration_error(assessment.chances, truth),
            "classes": {
                names[each.label]: {"rows": each.rows}
                | {name: (found := getattr(each, name)) and found[0] for name in MEASURES}
                | {"intervals": {name: (ends := getattr(each, name)) and ends[1:] for name in MEASURES}}
                for each in class_scores(self.dataset, assessment)
            },
            "suspects": list(self._suspects()),
            "importance": {(entry := asdict(each)).pop("column"): entry for each in assessment.importance},
            **({"subsets": subsets} if subsets else {}),
            "notices": [notice.text for notice in self.notices],
            "notice_codes": [notice.code for notice in self.notices],
        }

    def as_text(self) -> str:
        assessment, names = self.assessment, self.dataset.class_names
        classes = [
            [names[each.label], f"{each.rows:,}", *(_interval_text(getattr(each, name)) for name in MEASURES)]
            for each in class_scores(self.dataset, assessment)
        ]
        flagged = [each for each in self._suspects() if each["kind"]]
        rows = [
            [str(each["row"]), each["given"], each["suggested"], f"{each['score']:.2f}", each["kind"]]
            for each in flagged
        ]
        columns = [
            [each.column, _interval_text((each.mean, each.low, each.high)), each.stand_in or ""]
            for each in sorted(assessment.importance, key=lambda each: -each.mean)
        ]
        subsets = [
            [
                f"{len(each.columns):,}",
                _interval_text((each.error, each.low, each.high)),
                listed(each.columns),
            ]
            for each in assessment.subsets
        ]
        tables = (
            _table(
                ["Class", "Rows", "Sensitivity", "Specificity", "Precision", "AUC"], classes, len(classes)
            ),
            _table(["Row", "Given", "Suggested", "Score", "Kind"], rows, _SHOWN),
            _table(["Column", "Probability lost without it", "Nearly the same as"], columns, _SHOWN),
            _table(["Columns kept", "Error", "Which"], subsets, len(subsets)),
        )
        return "\n\n".join(filter(None, (self.verdict.text, *tables)))

    def _suspects(self) -> Iterator[dict[str, Any]]:
        found, names = find_suspects(self.dataset, self.assessment), self.dataset.class_names
        columns = (
            self.dataset.row_keys[found.rows].tolist(),
            found.given,
            found.suggested,
            found.scores.tolist(),
        )
        for key, given, suggested, score, kind in zip(*columns, found.kinds, strict=True):
            yield {
                "row": row_label(key),
                "given": names[given],
                "suggested": names[suggested],
                "score": score,
                "kind": kind or None,
            }


def _interval_text(interval: Interval | None) -> str:
    return "{} ({} to {})".format(*map(percent, interval)) if interval else ""


def _table(titles: list[str], rows: Sequence[list[str]], most: int) -> str:
    if not rows:
        return ""
    shown = [titles, *rows[:most]]
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in shown]
    if len(rows) > most:
        lines.append(f"and {len(rows) - most:,} more")
    return "\n".join(lines)
