"""`lmnn assess` cross-validates a table, and prints the assessment as text or JSON."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import click

from lmnn_core.analysis.outcome_view import outcome_view
from lmnn_core.cli.console import open_dataset, print_json, print_notices, progress_bar, reading_keys
from lmnn_core.cli.fit import threshold_json, verdict_json
from lmnn_core.cli.options import (
    edits_option,
    fit_options,
    json_option,
    permutations_option,
    read_options,
    warn_of_unused_budget,
)
from lmnn_core.data.dataset import Dataset, ReadOptions
from lmnn_core.data.rows import row_label
from lmnn_core.evaluation.assessment.record import Assessment, find_suspects
from lmnn_core.evaluation.permutation import PermutationTest, permutation_test
from lmnn_core.evaluation.scores import MEASURES, calibration_error
from lmnn_core.evaluation.statistics import Interval
from lmnn_core.evaluation.threshold import sought_class
from lmnn_core.export.formats import TABLE_SUFFIXES, export_assessment
from lmnn_core.preprocessing.edit_counts import count_edits
from lmnn_core.preprocessing.prepared_data import missing_cells
from lmnn_core.run.presets import FitOptions
from lmnn_core.run.threshold import with_decisions
from lmnn_core.run.verdict import Evidence, Verdict, assessment_evidence, judge, with_permutation_test
from lmnn_core.settings import FitSettings
from lmnn_core.utils.notices import Notice
from lmnn_core.utils.safe_writing import check_output
from lmnn_core.utils.wording import error_text, listed
from lmnn_core.validation.splits import split_rows


@click.command()
@click.argument("file")
@read_options
@edits_option
@fit_options
@click.option("--subsets", is_flag=True, help="Also measure the error with fewer columns.")
@permutations_option
@click.option("--keep", type=int, multiple=True, metavar="N", help="As --subsets, and with N columns too.")
@click.option("--out", metavar="OUT.xlsx", help="Save every table as .xlsx, or each row's scores as .csv.")
@json_option
def assess(
    file: str,
    reading: ReadOptions,
    edits: str | None,
    options: FitOptions,
    subsets: bool,
    permutations: int | None,
    keep: tuple[int, ...],
    out: str | None,
    as_json: bool,
) -> None:
    """Judge every row by a fit that never saw it: the error, each class, each label and each column."""
    if out is not None:
        check_output(
            out, TABLE_SUFFIXES, [file, *reading.other_sources, edits, options.changes.get("metric")]
        )
    from lmnn_core.evaluation.assessment import cross_fitting
    from lmnn_core.evaluation.assessment.subsets import try_subsets
    from lmnn_core.run.assessing import other_errors

    warn_of_unused_budget(options)
    dataset, printed = open_dataset(file, reading, edits)
    settings = options.settings_for(dataset)
    sought_class(dataset, settings)  # refuses early
    with progress_bar() as monitor:
        assessment = with_decisions(cross_fitting.assess(dataset, settings, monitor), dataset, settings)
        if subsets or keep:
            assessment = replace(assessment, subsets=try_subsets(dataset, settings, monitor, keep))
        others = other_errors(dataset, settings.changed(test_share=0, train_rows=None), monitor)
        test = permutation_test(dataset, settings, permutations, monitor) if permutations else None
    summary = AssessmentSummary.of(dataset, settings, assessment, others, test and test.suited_to(settings))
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
    evidence: Evidence
    verdict: Verdict
    notices: tuple[Notice, ...]
    test: PermutationTest | None

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        settings: FitSettings,
        assessment: Assessment,
        others: Mapping[str, float],
        test: PermutationTest | None,
    ) -> Self:
        evidence = assessment_evidence(dataset, assessment, settings)
        verdict = judge(evidence, dataset, others)
        unsplit = settings.changed(test_share=0, train_rows=None, test_rows=None)
        sides = split_rows(dataset, unsplit.split, unsplit.preparation)
        edited = count_edits(dataset, unsplit, *sides).cautions(is_cross_fitted=True)
        verdict = replace(verdict, cautions=verdict.cautions + edited)
        if len(split_rows(dataset, settings.split, settings.preparation)[1]):
            verdict = replace(verdict, basis=f"This is a wider test than that of lmnn fit. {verdict.basis}")
        read = (notice for notice in dataset.notices if notice.code != "own_test_rows")
        notices = (*read, *missing_cells(dataset, settings), *filter(None, [verdict.missed]), *edited)
        return cls(dataset, assessment, evidence, with_permutation_test(verdict, test), notices, test)

    def as_json(self) -> dict[str, object]:
        assessment, verdict = self.assessment, self.verdict
        subsets = [
            {"features": each.columns, "error": each.error, "low": each.low, "high": each.high}
            for each in assessment.subsets
        ]
        return {
            **verdict_json(self.dataset, verdict, self.evidence, self._of_classes()),
            **reading_keys(self.dataset),
            "threshold": threshold_json(self.dataset, self.evidence, assessment.threshold),
            "permutation_p": self.test and self.test.p_value,
            "suspects": list(self._suspects()),
            "importance": {(entry := asdict(each)).pop("column"): entry for each in assessment.importance},
            **({"subsets": subsets} if subsets else {}),
            "notices": [notice.text for notice in self.notices],
            "notice_codes": [notice.code for notice in self.notices],
        }

    def _of_classes(self) -> dict[str, object]:
        if self.dataset.is_numeric:
            return dict.fromkeys(("balanced_error", "baseline_error", "calibration_error", "classes"))
        assessment, truth, names = self.assessment, self.evidence.truth, self.dataset.class_names
        return {
            "balanced_error": truth.error(assessment.predictions, is_balanced=True),
            "baseline_error": truth.error(truth.baseline),
            "calibration_error": calibration_error(assessment.probabilities, truth.labels),
            "classes": {
                names[each.label]: {"rows": each.rows}
                | {name: (found := getattr(each, name)) and found[0] for name in MEASURES}
                | {"intervals": {name: (ends := getattr(each, name)) and ends[1:] for name in MEASURES}}
                for each in assessment.class_scores(self.dataset)
            },
        }

    def as_text(self) -> str:
        assessment, names, unit = self.assessment, self.dataset.class_names, self.dataset.unit
        lost, spell = ("Probability", str) if unit is None else ("R²", "{:.5g}".format)
        classes = [
            [names[each.label], f"{each.rows:,}", *(_interval_text(getattr(each, name)) for name in MEASURES)]
            for each in assessment.class_scores(self.dataset)
        ]
        flagged = [each for each in self._suspects() if each["kind"]]
        rows = [
            [
                str(each["row"]),
                spell(each["given"]),
                spell(each["suggested"]),
                f"{each['score']:.2f}",
                each["kind"],
            ]
            for each in flagged
        ]
        columns = [
            [each.column, _interval_text((each.mean, each.low, each.high)), each.stand_in or ""]
            for each in sorted(assessment.importance, key=lambda each: -each.mean)
        ]
        subsets = [
            [
                f"{len(each.columns):,}",
                _interval_text((each.error, each.low, each.high), unit),
                listed(each.columns),
            ]
            for each in assessment.subsets
        ]
        tables = (
            _table(
                ["Class", "Rows", "Sensitivity", "Specificity", "Precision", "AUC"], classes, len(classes)
            ),
            _table(["Row", "Given", "Suggested", "Score", "Kind"], rows, _SHOWN),
            _table(["Column", f"{lost} lost without it", "Nearly the same as"], columns, _SHOWN),
            _table(["Columns kept", "Error", "Which"], subsets, len(subsets)),
        )
        return "\n\n".join(filter(None, (self.verdict.text, *tables)))

    def _suspects(self) -> Iterator[dict[str, Any]]:
        found, view = find_suspects(self.dataset, self.assessment), outcome_view(self.dataset)
        columns = (
            self.dataset.row_keys[found.rows].tolist(),
            *(view.cells(each).tolist() for each in (found.given, found.suggested)),
            found.scores.tolist(),
        )
        for key, given, suggested, score, kind in zip(*columns, found.kinds, strict=True):
            yield {
                "row": row_label(key),
                "given": given,
                "suggested": suggested,
                "score": score,
                "kind": kind or None,
            }


def _interval_text(interval: Interval | None, unit: str | None = None) -> str:
    return "{} ({} to {})".format(*(error_text(each, unit) for each in interval)) if interval else ""


def _table(titles: list[str], rows: Sequence[list[str]], most: int) -> str:
    if not rows:
        return ""
    shown = [titles, *rows[:most]]
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in shown]
    if len(rows) > most:
        lines.append(f"and {len(rows) - most:,} more")
    return "\n".join(lines)
