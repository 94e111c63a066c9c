"""`lmnn fit` learns a metric, and prints the result as text or JSON."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, replace

import click

from lmnn_core.cli.console import (
    as_options,
    importing_engine,
    open_dataset,
    print_json,
    print_notices,
    progress_bar,
    reading_keys,
)
from lmnn_core.cli.options import edits_option, fit_options, json_option, read_options, warn_of_unused_budget
from lmnn_core.data.dataset import Dataset, ReadOptions
from lmnn_core.evaluation.auto.candidates import Trial
from lmnn_core.evaluation.threshold import RATES, Counts
from lmnn_core.model.loss_comparison import LossComparison
from lmnn_core.model.metric import Part
from lmnn_core.model.pipeline import Threshold
from lmnn_core.project.file import SUFFIX, check_not_window_work, save_run
from lmnn_core.run.presets import FitOptions
from lmnn_core.run.result import FitRequest, FitResult
from lmnn_core.run.verdict import Evidence, Verdict, evidence_of, verdict_of
from lmnn_core.solvers.solution import Solution, Status
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import Monitor
from lmnn_core.utils.safe_writing import check_output
from lmnn_core.utils.wording import error_text


@click.command()
@click.argument("file")
@read_options
@edits_option
@fit_options
@click.option("--out", metavar="RUN.lmnn", help="Save the run, for apply, export and the window.")
@click.option("--force", is_flag=True, help="Let --out replace work that was saved from the window.")
@json_option
def fit(
    file: str,
    reading: ReadOptions,
    edits: str | None,
    options: FitOptions,
    out: str | None,
    force: bool,
    as_json: bool,
) -> None:
    """Learn a metric, prove it, and test it. Ctrl+C keeps the best metric so far."""
    if out is not None:
        check_output(out, [SUFFIX], [file, *reading.other_sources, edits, options.changes.get("metric")])
        if not force:
            check_not_window_work(out)
    with importing_engine():
        from lmnn_core.run.assessing import fit_and_judge

    warn_of_unused_budget(options)
    dataset, printed = open_dataset(file, reading, edits)
    result = None
    try:
        with progress_bar(is_saving=out is not None) as monitor:
            result = fit_and_judge(
                FitRequest(dataset, options.settings_for(dataset)),
                _saving_early(monitor, out, force) if out else monitor,
            )
            if out is not None:
                save_run(result, out, monitor.finishing(), force=force)
    finally:  # the disk may have filled since the check
        if result:
            print_notices(notice for notice in result.notices if notice not in printed)
            if as_json:
                print_json(summary_json(result))
            else:
                click.echo(summary_text(result))


def _saving_early(monitor: Monitor, out: str, force: bool) -> Monitor:
    """Returns a monitor that saves the metric before a long scoring, so that it outlasts a kill."""

    def report(event: object) -> None:
        if isinstance(event, FitResult):
            with suppress(InputError):  # the last saving will tell of it
                save_run(event, out, monitor.finishing(), force=force)
        monitor.report(event)

    return replace(monitor, report=report)


def summary_json(result: FitResult) -> dict[str, object]:
    from lmnn_core.export.metric_files import column_names

    metric, part = result.metric, result.metric.only_part
    errors = {name: score.test_error for name, score in result.scores.items()}
    verdict, evidence = verdict_of(result), evidence_of(result)
    of_classes = {
        "baseline_error": evidence.truth.error(evidence.guess) if evidence else None,
        "errors": errors if evidence else None,
    }
    return {
        **verdict_json(result.data.dataset, verdict, evidence, of_classes),
        **reading_keys(result.data.dataset),
        "threshold": threshold_json(result.data.dataset, evidence, result.model.threshold),
        "status": metric.status,
        **_certificate_json(result.solution),
        **_optimum_json(result.loss_comparison),
        "gap": metric.gap,
        "feature_names": column_names(result),
        "M": part.matrix.tolist() if part else None,
        "parts": [{"name": name, **_part_json(part)} for name, part in result.named_parts],
        "impostors": {"before": result.before.count, "after": result.after.count},
        "violation": {"before": result.before.violation, "after": result.after.violation},
        "edited": asdict(result.edit_counts),
        "settings": asdict(result.settings),
        "trials": [_trial_json(trial) for trial in result.trials],
        "seconds": result.seconds,
        "notices": [notice.text for notice in result.notices],
        "notice_codes": [notice.code for notice in result.notices],
    }


def verdict_json(
    dataset: Dataset, verdict: Verdict, evidence: Evidence | None, of_classes: Mapping[str, object]
) -> dict[str, object]:
    """For a number, the keys about classes are null, with the caller's own `of_classes`."""
    figures = {
        "error": verdict.error and verdict.error[0],
        "error_interval": verdict.error and verdict.error[1:],
        "euclidean_error": verdict.plain_error,
        **of_classes,
    }
    if dataset.is_numeric:
        figures = dict.fromkeys(figures) | {
            **{name: getattr(verdict.numbers, name, None) for name in ("rmse", "mae", "r2", "coverage")},
            "rmse_interval": figures["error_interval"],
            "euclidean_rmse": verdict.plain_error,
            "baseline_rmse": verdict.baseline_error,
        }
    return {
        "outcome": verdict.outcome,
        "verdict": verdict.text,
        "grade": verdict.grade.name.lower(),
        **figures,
        "judged_by": evidence and evidence.judged_by,
    }


def threshold_json(
    dataset: Dataset, evidence: Evidence | None, threshold: Threshold | None
) -> dict[str, object] | None:
    if threshold is None:
        return None
    counts = evidence and evidence.threshold and Counts.of(evidence.truth, evidence.ours, threshold.label)
    return {
        "class": dataset.class_names[threshold.label],
        "probability": threshold.probability,
        **{name: getattr(counts, name, None) for name in (*Counts._fields, *RATES)},
    }


def _certificate_json(solution: Solution | None) -> dict[str, object]:
    return {
        "objective": solution and solution.certificate.objective,
        "lower_bound": solution and solution.certificate.lower_bound,
        "gap": solution and solution.certificate.gap,
        "ridge": solution and solution.ridge,
        "programme": solution and asdict(solution.size),
    }


def _optimum_json(comparison: LossComparison | None) -> dict[str, object]:
    if comparison is None:
        return {"optimum": None}
    best = comparison.optimum
    proof = best and {"objective": best.objective, "lower_bound": best.lower_bound, "gap": best.gap}
    optimum = proof and proof | {"status": comparison.status}
    return {"objective": comparison.loss, "ridge": comparison.ridge, "optimum": optimum}


def _part_json(part: Part) -> dict[str, object]:
    return {
        "map": part.map_name,
        "weight": part.weight,
        "status": part.status,
        **_certificate_json(part.solution),
    }


def _trial_json(trial: Trial) -> dict[str, object]:
    settings, solver = trial.settings, trial.settings.solver
    return {
        "scale": settings.preparation.scale,
        "k": solver.n_neighbors,
        "ridge": solver.ridge,
        "passes": solver.passes,
        "map": settings.feature_map,
        "rule": settings.rule,
        "error": trial.error,
        "balanced_error": trial.balanced_error,
        "brier": trial.brier,
    }


def summary_text(result: FitResult) -> str:
    data, solution, before, after = result.data, result.solution, result.before, result.after
    solver, unit = result.settings.solver, data.dataset.unit
    lines = {
        "Verdict": _verdict_text(result),
        "Data": f"{data.dataset.name}: {len(data.train):,} training rows, {len(data.test):,} test rows, "
        f"{data.features.shape[1]:,} features, {data.dataset.words.noun} {data.dataset.label_name}",
        "Settings": _settings_text(result),
    }
    if solution:
        size, held = solution.size, "triplets" if solver.solver == "cvxpy" else "pairs"
        lines["Programme"] = (
            f"{size.matrix_variables:,} variables in M, {size.triplets:,} triplets; "
            f"{size.working_set:,} {held} were held"
        )
    lines["Status"] = f"{result.metric.status}, in {result.seconds:.2f} s"
    for name, part in result.named_parts:
        if part.solution:
            objective = _objective_text(part.solution, has_rank_limit=bool(solver.n_components))
            if solution and len(result.parts) == 1:
                lines["Objective"] = objective
            else:
                lines[name.title()] = f"weight {part.weight:.3g}, objective {objective}"
        elif len(result.parts) > 1:
            lines[name.title()] = f"weight {part.weight:.3g}, no certificate"
    if result.loss_comparison:
        lines["Objective"] = result.loss_comparison.sentence
    lines["Impostors"] = f"{before.count:,} before, {after.count:,} after"
    lines["Violation"] = f"{before.violation:,.1f} before, {after.violation:,.1f} after"
    if result.is_sampled:
        lines |= {title: f"about {lines[title]}" for title in ("Impostors", "Violation")}
    if after.count > before.count and after.violation < before.violation:
        lines["Impostors"] += " (deep violations were traded for more shallow ones)"
    if evidence := evidence_of(result):
        errors = [
            f"{result.score_title(name)} {_error(score.test_error, unit)}"
            for name, score in result.scores.items()
        ]
        if result.score_name != "lmnn":
            errors.append(f"{result.rival_title} {_error(evidence.truth.error(evidence.plain), unit)}")
        lines["Errors" if evidence.is_cross_validated else "Test error"] = "; ".join(errors)
    if result.trials:
        line = "{} in cross-validation: scale {scale}, k {k}, ridge {ridge:g}, passes {passes}"
        if len({(trial.settings.feature_map, trial.settings.rule) for trial in result.trials}) > 1:
            line += ", map {map}, rule {rule}"
        lines["Auto tried"] = f"\n{'':<12}".join(
            line.format(_error(trial.error, unit), **_trial_json(trial)) for trial in result.trials
        )
    return "\n".join(f"{title:<12}{text}" for title, text in lines.items())


def _error(error: float | None, unit: str | None) -> str:
    return f"{error:.2%}" if unit is None else error_text(error or 0, unit)


def _verdict_text(result: FitResult) -> str:
    verdict = verdict_of(result)
    told = [notice.remedy for notice in result.notices]
    remedies = "".join(as_options(remedy) for remedy in verdict.remedies if remedy not in told)
    advice = "" if verdict.error or verdict.cautions else " Use lmnn assess to find out."
    return verdict.text + remedies + advice


def _settings_text(result: FitResult) -> str:
    settings, solver = result.settings, result.settings.solver
    ridge = (result.solution or result.loss_comparison or solver).ridge
    text = (
        f"scale {settings.preparation.scale}, k {solver.n_neighbors}, mu {solver.mu:g}, "
        f"{'equal ridge' if solver.equal_ridge else 'ridge'} {ridge:g}, "
        f"passes {len(result.passes) or solver.passes}, rule {settings.rule}"
    )
    if settings.preparation.pretreatments:
        text = f"pretreat {settings.preparation.pretreat}, {text}"
    return text if settings.feature_map == "linear" else f"map {settings.feature_map}, {text}"


def _objective_text(solution: Solution, *, has_rank_limit: bool) -> str:
    certificate = solution.certificate
    proof = f"lower bound {certificate.lower_bound:,.6g}, gap {certificate.gap:.3%}"
    proof += " of 1" if certificate.objective < 1 else ""  # where the gap is absolute
    if has_rank_limit and solution.status != Status.OPTIMAL:
        proof = "no certificate under a rank limit"
    return f"{certificate.objective:,.6g} ({proof})"
