"""A fit's result as JSON and as text."""

from dataclasses import asdict

from lmnn_core.evaluation.auto.trial import Trial
from lmnn_core.run.result import FitResult
from lmnn_core.solvers.solution import Status
from lmnn_core.wording import METHOD_NAMES


def _described(trial: Trial) -> dict[str, object]:
    solver = trial.settings.solver
    chosen = {"k": solver.n_neighbors, "ridge": solver.ridge, "passes": solver.passes}
    return {"scale": trial.settings.preparation.scale, **chosen, "error": trial.error}


def summary_json(result: FitResult) -> dict[str, object]:
    solution, certificate = result.solution, result.solution.certificate
    errors = {name: score.test_error for name, score in result.scores.items()}
    return {
        "status": solution.status,
        "objective": certificate.objective,
        "lower_bound": certificate.lower_bound,
        "gap": certificate.gap,
        "ridge": solution.ridge,
        "feature_names": result.data.preparation.feature_names,
        "M": solution.matrix.tolist(),
        "impostors": {"before": result.before.count, "after": result.after.count},
        "violation": {"before": result.before.violation, "after": result.after.violation},
        "errors": errors if len(result.data.test) else None,
        "programme": asdict(solution.size),
        "settings": asdict(result.settings),
        "trials": [_described(trial) for trial in result.trials],
        "seconds": result.seconds,
        "notices": [notice.text for notice in result.notices],
    }


def summary_text(result: FitResult) -> str:
    data, solution, before, after = result.data, result.solution, result.before, result.after
    certificate, size, chosen = solution.certificate, solution.size, result.settings
    proof = f"lower bound {certificate.lower_bound:,.6g}, gap {certificate.gap:.3%}"
    if chosen.solver.n_components and solution.status != Status.OPTIMAL:
        proof = "no certificate under a rank limit"
    held = "triplets" if chosen.solver.solver == "cvxpy" else "pairs"
    lines = {
        "Data": f"{data.dataset.name}: {len(data.train):,} training rows, {len(data.test):,} test rows, "
        f"{data.features.shape[1]:,} features, class {data.dataset.label_name}",
        "Settings": f"scale {chosen.preparation.scale}, k {chosen.solver.n_neighbors}, "
        f"mu {chosen.solver.mu:g}, ridge {solution.ridge:g}, passes {len(result.passes)}",
        "Programme": f"{size.matrix_variables:,} variables in M, {size.triplets:,} triplets; "
        f"{size.working_set:,} {held} were held",
        "Status": f"{solution.status}, in {result.seconds:.2f} s",
        "Objective": f"{certificate.objective:,.6g} ({proof})",
        "Impostors": f"{before.count:,} before, {after.count:,} after",
        "Violation": f"{before.violation:,.1f} before, {after.violation:,.1f} after",
    }
    if after.count > before.count and after.violation < before.violation:
        lines["Impostors"] += " (deep violations were traded for more shallow ones)"
    if len(data.test):
        errors = (f"{METHOD_NAMES[name]} {score.test_error:.2%}" for name, score in result.scores.items())
        lines["Test error"] = "; ".join(errors)
    if result.trials:
        line = "{error:.2%} in cross-validation: scale {scale}, k {k}, ridge {ridge:g}, passes {passes}"
        lines["Auto tried"] = f"\n{'':<12}".join(line.format(**_described(trial)) for trial in result.trials)
    return "\n".join(f"{title:<12}{text}" for title, text in lines.items())
