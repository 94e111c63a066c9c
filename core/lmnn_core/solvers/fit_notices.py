"""What a user should know about a fit, in plain words."""

from lmnn_core.settings import SolverSettings
from lmnn_core.solvers.solution import Solution, Status
from lmnn_core.utils.notices import Notice, Remedy


def fit_notices(solution: Solution, settings: SolverSettings) -> tuple[Notice, ...]:
    notices = []
    if solution.ridge > settings.ridge:
        text = (
            "In some direction no row differs from its target neighbours, so the metric could stretch it for "
            "free. This happens with more features than rows, or with a feature that is fixed within a "
            f"class. A ridge of {solution.ridge:g} was applied, and the certificate includes it. "
            "A larger ridge or PCA may predict better."
        )
        notices.append(Notice("singular", text, Remedy("Use a ridge of 1", "solver", {"ridge": 1.0})))
    if solution.status.is_unfinished:
        gap = solution.certificate.gap
        if gap <= settings.tol:
            detail = "Not every pass was made; this is the metric of the last one that was."
        elif settings.n_components:
            detail = "This is the best metric so far."
        else:
            detail = f"This is the best metric so far: its gap is {gap:.2%}, not {100 * settings.tol:g}%."
        remedy = Remedy("Remove the time limit", "solver", {"max_time": None})
        text = f"{solution.status.explanation} {detail}"
        notices.append(Notice("unfinished", text, remedy if solution.status == Status.TIME_LIMIT else None))
    if not solution.components.any():
        text = (
            "The metric is 0: no distance that was found has less loss than putting all rows in one point. "
            "The features may say nothing about the class."
        )
        notices.append(Notice("collapsed", text))
    return tuple(notices)
