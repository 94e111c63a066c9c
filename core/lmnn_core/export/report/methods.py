"""Says what was done: a paragraph for a paper, and the answers to the DOME checklist."""

import platform
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import PureWindowsPath

import numpy as np

from lmnn_core.analysis.outcome_view import outcome_view
from lmnn_core.data.dataset import COPIES, Role
from lmnn_core.data.edits.edited_dataset import as_read
from lmnn_core.data.rows import NEW, origins_of
from lmnn_core.encoders.encoder import NOUNS
from lmnn_core.evaluation.compare.records import Comparison
from lmnn_core.evaluation.permutation import mixed_units
from lmnn_core.evaluation.threshold import likely_sought
from lmnn_core.export.report.document import Block, Heading, Items, Text, joined, note, table
from lmnn_core.export.report.model import has_bound
from lmnn_core.export.report.names import Names
from lmnn_core.export.report.references import DOME, References
from lmnn_core.preprocessing.columns import fitted_columns
from lmnn_core.preprocessing.steps import PCA, Standardise
from lmnn_core.run.result import THRESHOLD, FitResult
from lmnn_core.run.verdict import Verdict
from lmnn_core.settings import class_and_share
from lmnn_core.solvers.solution import Status
from lmnn_core.utils.wording import counted, listed, number, percent, percent_at_most, quoted
from lmnn_core.validation.splits import folds_of
from lmnn_core.version import __version__

_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn")
_MOST_NAMED = 10
_CITED_STEPS = {"smooth": "filter", "d1": "filter", "d2": "filter", "snv": "snv", "detrend": "snv"}
# The notices that tell of rows, columns or cells that the reading left out.
_EXCLUSIONS = (
    *("duplicates_dropped", "rows_skipped", "columns_left_out", "missing_code_used"),
    *("unreadable_spectra", "unreadable_pictures"),
)
_SMOOTHER = "kernel ridge regression"
_RULES = {
    "knn": "the {vote} of the {k} nearest training rows",
    "soft": "a distance-weighted {vote} of the training rows",
    "smooth": _SMOOTHER,
    "mix": f"a weighted average of {_SMOOTHER} and a distance-weighted {{vote}}",
    "energy": "LMNN's energy rule",
    "per-class": "the vote of the {k} nearest training rows, with a further metric for each class",
}
_MAPS = {
    "linear": "",
    "curves": " on a learned curve of each feature",
    "kernel": " on a kernel map of the features",
    "forest": " on the leaves of a random forest",
    "boosted": " on the scores of boosted trees",
    "blend": " on each of several nonlinear maps, and these were added up with cross-validated weights,",
}


def part_weights(run: FitResult) -> str:
    return ", ".join(f"{name} {part.weight:.0%}" for name, part in run.named_parts)


def _all_of(phrases: Sequence[object]) -> str:
    return listed(filter(None, phrases), len(phrases), str)


class Methods:
    """Each method gives the sentences on one subject. The paragraph and the checklist share them."""

    def __init__(self, run: FitResult, verdict: Verdict, comparison: Comparison | None) -> None:
        self._run, self._verdict, self._comparison = run, verdict, comparison
        self._dataset, self._settings, self._view = (
            run.data.dataset,
            run.settings,
            outcome_view(run.data.dataset),
        )
        self._references = References()
        self._cite = self._references.cite

    def paragraph(self, names: Names) -> Iterator[Block]:
        sentences = [
            self._data(),
            self._exclusions(names),
            self._edits(),
            self._preparation(),
            self._metric(),
        ]
        sentences += [
            self._rule(),
            self._threshold(),
            self._tuning(),
            self._validation(),
            self._groups(),
            self._result(),
        ]
        sentences += [self._permutations(), self._rivals(), _software()]
        yield Heading("Methods")
        yield Text(joined(*sentences))
        yield note(
            "Quote the verdict's cautions with this. The checklist at the end says what only you can add."
        )
        if self._references.cited:
            yield Heading("References", 3)
            yield Items(sorted(self._references.cited))

    def checklist(self) -> Iterator[Block]:
        run, dataset = self._run, self._dataset
        file = next((each for each in dataset.input_files if each.sha256), None)
        digest = file and f"{PureWindowsPath(file.path).name} has the SHA-256 digest {file.sha256}."
        parameters = sum(each.components.size for each in run.parts)
        seen, held_out = run.scores["lmnn"].train_error, run.scores["lmnn"].test_error
        lines = {
            "Data: provenance": (joined(self._data(), digest), "How the rows were collected and labelled."),
            "Data: splits": (self._validation(), "Any test on rows from another site or time."),
            "Data: independence": (
                self._groups() or "Rows were taken as independent.",
                "Whether rows share a subject or batch that no column names.",
            ),
            "Data: availability": ("", "Where the data can be had, and its licence."),
            "Optimisation: algorithm": (joined(self._metric(), self._rule()), ""),
            "Optimisation: encoding": (
                self._preparation(),
                "Any preparation or choice of columns before the file was read.",
            ),
            "Optimisation: parameters": (
                joined(
                    f"The learned matrices have {parameters:,} entries, for "
                    f"{counted(len(run.data.train), 'training row')}.",
                    self._tuning(),
                ),
                "Other settings that you tried: choosing among runs by their verdicts flatters the best.",
            ),
            "Optimisation: fitting": (
                joined(
                    seen is not None
                    and held_out is not None
                    and f"The plain {dataset.words.vote}'s error is {self._view.error_text(seen)} on the "
                    "training "
                    f"rows, and {self._view.error_text(held_out)} on held-out ones."
                ),
                "",
            ),
            "Model: interpretation": ("This report ranks the columns and shows the metric.", ""),
            "Model: availability": (
                f"The fit took {number(run.seconds)} s. {_software()}",
                "The saved run, or File ▸ Copy as code, which repeats it.",
            ),
            "Evaluation: performance": (joined(self._result(), self._permutations()), ""),
            "Evaluation: comparison": (
                self._rivals() or "No other kind of model was tried.",
                "" if self._comparison else "Compare adds the usual rivals.",
            ),
        }
        yield Heading("Checklist")
        yield note(f"The subjects follow {DOME}")
        yield table(
            ["Subject", "From this run", "For you to add"],
            [[subject, *texts] for subject, texts in lines.items()],
        )

    def _data(self) -> str:
        dataset, spectrum = self._dataset, self._dataset.spectrum
        kinds = []
        if spectrum:
            span = spectrum.span(float(spectrum.axis.min()), float(spectrum.axis.max()))
            kinds.append(f"a spectrum of {len(spectrum.axis):,} points over {span}")
        if categorical := sum(each.categories is not None for each in dataset.features):
            kinds.append(f"{categorical:,} categorical")
        for column, encoder in (dataset.encoders or {}).items():
            kinds.append(f"the {NOUNS[encoder.kind]}s of {quoted(column)} as encoded by {encoder.title}")
        text = f"The data ({dataset.name}) comprised {counted(len(dataset.labels), 'row')} of "
        text += counted(len(dataset.features), "feature") + (f" ({'; '.join(kinds)})" if kinds else "")
        if dataset.outcomes is not None:
            low, high = (self._view.text(end) for end in (dataset.outcomes.min(), dataset.outcomes.max()))
            return f"{text}. The outcome, {quoted(dataset.label_name)}, ranged from {low} to {high}."
        sizes = dataset.target.sizes
        each = ", ".join(
            f"{size:,} {quoted(name)}" for name, size in zip(dataset.class_names, sizes, strict=True)
        )
        each = each if len(sizes) <= _MOST_NAMED else f"{sizes.min():,} to {sizes.max():,} rows each"
        return f"{text}, in {len(sizes):,} classes of {quoted(dataset.label_name)} ({each})."

    def _exclusions(self, names: Names) -> str:
        run, dataset, unlabelled = self._run, self._dataset, as_read(self._dataset).unlabelled
        used = {*dataset.leaks, dataset.group_name, *(dataset.encoders or ())}
        ignored = (name for name, role in dataset.options.roles.items() if role == Role.IGNORED)
        unused = [
            name
            for name in dict.fromkeys((*dataset.notes, *(dataset.asides or ()), *ignored))
            if name not in used
        ]
        lacking = int(np.sum(origins_of(unlabelled.row_keys) != NEW)) if unlabelled else 0
        is_dropping = self._settings.preparation.missing == "drop"
        incomplete = int(np.isnan(dataset.values).any(axis=1).sum()) if is_dropping else 0
        undrawn = len(dataset.labels) - incomplete - len(run.data.train) - len(run.data.test)
        return joined(
            lacking
            and f"A further {counted(lacking, 'row was', 'rows were')} set aside for lacking the "
            f"{dataset.words.noun}.",
            incomplete
            and f"{counted(incomplete, 'row with missing cells was', 'rows with missing cells were')} "
            "excluded.",
            undrawn and f"{counted(undrawn, 'row was', 'rows were')} drawn for neither training nor testing.",
            *(names.notice(each) for each in dataset.notices if each.code in _EXCLUSIONS),
            dataset.leaks
            and f"{_columns_were(dataset.leaks)} excluded for restating the {dataset.words.noun}.",
            unused and f"{_columns_were(unused)} not used as input.",
        )

    def _edits(self) -> str:
        return self._run.edit_counts.sentence.replace(
            "Edited:", "After reading, the table was edited by hand:", 1
        )

    def _preparation(self) -> str:
        return joined(self._range(), self._best_columns(), self._steps())

    def _range(self) -> str:
        asked, spectrum = self._settings.preparation, self._dataset.spectrum
        if not (spectrum and asked.range):
            return ""
        kept = spectrum.axis[spectrum.is_within(asked.limits)]
        span = spectrum.span(kept.min(), kept.max())
        return f"Of the spectrum, the {len(kept):,} points over {span} were kept."

    def _best_columns(self) -> str:
        if self._settings.preparation.chosen_features is None:
            return ""
        names = list(fitted_columns(self._dataset, self._settings.preparation))
        return (
            f"{_columns_were(names)} selected by backward elimination on permutation importance, which saw "
            "only training rows and was repeated within any validation fold."
        )

    def _steps(self) -> str:
        preparation = self._run.data.preparation
        if not preparation.titles:
            return "The features were used as given."
        remarks = {PCA.title: f" to {counted(self._run.data.features.shape[1], 'component')}"}
        if preparation.pretreatments:
            remarks[Standardise.title] = " (the whole spectrum by one factor)"
        for step in preparation.steps:
            if step.kind in _CITED_STEPS:
                remarks[step.title] = f" ({self._cite(_CITED_STEPS[step.kind])})"
        steps = (title + remarks.get(title.partition(" (")[0], "") for title in preparation.titles)
        text = ", then ".join(steps).replace(") (", "; ")
        return f"The features were prepared by {text}, with every step fitted on training rows alone."

    def _metric(self) -> str:
        run, settings, solver = self._run, self._settings, self._settings.solver
        if settings.metric:
            return f"The metric was not learned here, but read from {PureWindowsPath(settings.metric).name}."
        where = _MAPS[settings.feature_map]
        if self._dataset.is_numeric:
            where += (
                f", with {len(np.unique(run.data.labels[run.data.train]))} ranges of the outcome as labels"
            )
        if settings.learner == "lda":
            return f"A metric was learned by linear discriminant analysis{where}."
        if settings.learner == "nca":
            return f"A metric was learned by neighbourhood components analysis ({self._cite('nca')}){where}."
        ridge = run.solution.ridge if run.solution else solver.ridge
        details = [
            f"k = {solver.n_neighbors} target neighbours",
            f"a push weight μ = {solver.mu:g}",
            f"{'an equal' if solver.equal_ridge else 'a'} ridge penalty of {ridge:.3g}"
            if ridge
            else "no penalty",
            solver.passes > 1 and f"{solver.passes} passes",
            solver.n_components and f"a rank of at most {solver.n_components}",
        ]
        status, gap = run.metric.status, run.metric.gap
        is_proven = status == Status.OPTIMAL and gap is not None and has_bound(run)
        proof = f"within {percent_at_most(gap or 0)} of the optimum" if is_proven else "not proven optimal"
        return (
            f"A {'diagonal ' if solver.diagonal else ''}Mahalanobis metric was learned by the large margin "
            f"nearest neighbour method (LMNN; {self._cite('lmnn')}){where.rstrip(',')}. "
            f"It had {_all_of(details)}, and its loss was {proof}."
        )

    def _rule(self) -> str:
        run, settings = self._run, self._settings
        rule = _RULES["mix" if settings.rule == "ensemble" else settings.rule]
        rule = rule.format(vote=self._dataset.words.vote, k=settings.voters)
        return joined(
            f"Predictions were made in that metric by {rule}"
            + (", with every class weighted equally" if settings.balance else "")
            + (
                "."
                if run.own_share is None
                else f", and averaged with those of further models (weights: {part_weights(run)})."
            ),
            self._dataset.is_numeric and "Their 90% intervals were conformal, from out-of-fold errors.",
        )

    def _threshold(self) -> str:
        if (threshold := self._run.model.threshold) is None:
            return ""
        name = quoted(self._dataset.class_names[threshold.label])
        text = f"A row was called {name} from a probability of {threshold.probability:.4g}"
        if not self._settings.sensitivity:
            return f"{text}, which was given."
        return (
            f"{text}, chosen on held-out rows for a sensitivity of "
            f"{100 * class_and_share(self._settings.sensitivity)[1]:g}%; each of those was judged by a "
            "threshold "
            "chosen without it."
        )

    def _tuning(self) -> str:
        run, asked = self._run, self._run.asked_settings
        chosen = [
            asked.preparation.pretreat == "auto"
            and self._settings.preparation.pretreatments
            and "the pretreatment",
            asked.preparation.range != self._settings.preparation.range and "the range of the axis",
            asked.auto_ridge and self._settings.learner == "lmnn" and not asked.metric and "the ridge",
            run.trials and f"the model's settings (among {len(run.trials):,} candidates)",
            self._settings.has_graded_rule and "the widths and weights of the prediction rule",
        ]
        return joined(any(chosen) and f"Cross-validation within the training rows chose {_all_of(chosen)}.")

    def _groups(self) -> str:
        dataset, is_given = self._dataset, self._dataset.is_test is not None and len(self._run.data.test)
        if dataset.groups is None or is_given:
            return ""
        if dataset.group_name == COPIES:
            return "Identical rows were never parted by a split."
        groups = counted(dataset.target.unit_count, "group")
        return f"Rows with the same {quoted(dataset.group_name)} ({groups}) were never parted by a split."

    def _validation(self) -> str:
        run, seed = self._run, self._settings.split.seed
        if run.held_out is None:
            return "No rows were held out, so the error on new rows is unknown."
        rows = len(run.held_out.rows)
        if not len(run.data.test):
            return (
                f"Performance was estimated on {rows:,} rows by stratified "
                f"{len(folds_of(self._dataset, self._settings))}-fold cross-validation (seed {seed}), "
                "with the "
                "preparation, the tuning and the fit repeated in each fold; the final model was fitted "
                "to all rows."
            )
        how = f"drawn at random (seed {seed})" if self._dataset.is_test is None else "given with the data"
        return (
            f"The model was fitted to {len(run.data.train):,} rows, and judged on {rows:,} test rows {how}."
        )

    def _result(self) -> str:
        run, verdict, spell = self._run, self._verdict, self._view.error_text
        if verdict.error is None or verdict.plain_error is None or verdict.baseline_error is None:
            return ""
        error, low, high = map(spell, verdict.error)
        measure = (
            "root mean square error"
            if verdict.numbers
            else "balanced error"
            if self._settings.balance
            else "error"
        )
        alike = ", naming each class as often" if run.score_name == THRESHOLD else ""
        rival = (
            "the standardised vote"
            if run.has_standardised_rival
            else "Euclidean distance with the same preparation and rule"
        )
        text = (
            f"The {measure} was {error} (95% CI {low} to {high}), against "
            f"{spell(verdict.plain_error)} for {rival}{alike}, and {spell(verdict.baseline_error)} for "
            f"{self._dataset.words.guessing}."
        )
        if verdict.numbers and verdict.numbers.r2 is not None:
            text += f" R² was {verdict.numbers.r2:z.3f}."
        if run.can_move_threshold:
            scores = run.class_scores()[likely_sought(self._dataset, self._settings)]
            text += (
                f" For {quoted(self._dataset.class_names[scores.label])}, sensitivity was "
                f"{percent(scores.sensitivity[0])}, specificity {percent(scores.specificity[0])} and the "
                "area "
                f"under the ROC curve (AUC) {scores.auc[0]:.3f}."
            )
        return text

    def _permutations(self) -> str:
        if (test := self._run.suited_test) is None:
            return ""
        target, label, how = self._dataset.target, self._dataset.words.label, ""
        if target.groups is not None:
            is_mixed = mixed_units(target)
            ways = [
                not is_mixed.all() and f"between groups of one {label}",
                is_mixed.any() and "within mixed groups",
            ]
            how = f" {_all_of(ways)}"
        return (
            f"The whole analysis was cross-validated again on {counted(len(test.errors), 'permutation')} "
            "of the "
            f"{label}s{how} ({self._cite('permutations')}), of which {test.as_good or 'none'} had as "
            f"{'high an AUC' if test.is_of_areas else 'low an error'} ({test.p_text})."
        )

    def _rivals(self) -> str:
        if (comparison := self._comparison) is None:
            return ""
        tried = [each for each in comparison.outcomes if each.error]
        return (
            f"{counted(len(tried), 'method was', 'methods were')} compared on "
            f"{counted(max((each.splits_done for each in tried), default=0), 'split')} by paired t-tests, "
            f"corrected for the splits' overlap ({self._cite('overlap')}) and for multiple comparisons "
            f"({self._cite('holm')})."
        )


def _columns_were(names: Sequence[str]) -> str:
    return (
        f"The column {listed(names)} was"
        if len(names) == 1
        else f"The columns {listed(names, _MOST_NAMED)} were"
    )


def _software() -> str:
    libraries = ", ".join(f"{library} {version(library)}" for library in _LIBRARIES)
    return f"The software was LMNN Explorer {__version__} (Python {platform.python_version()}, {libraries})."
