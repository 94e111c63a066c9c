"""The settings of the programme and its solver."""

from lmnn_core.settings import FitSettings
from lmnn_gui.sidebar.controls import Choice, Number, Slider, Switch
from lmnn_gui.sidebar.form import Form

_RIDGES = (0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100)


class FitForm(Form):
    def __init__(self) -> None:
        super().__init__("Fit")
        self.add_setting(
            "solver.n_neighbors",
            "Neighbours k",
            Slider(range(1, 16), 1, 999, decimals=0, step=1),
            "How many near rows of its own class each row is pulled towards, and how many vote on a class.",
        )
        self.add_setting(
            "solver.mu",
            "Push μ",
            Slider([step / 20 for step in range(1, 20)], 0.001, 0.999, decimals=3, step=0.05),
            "Low values care more about pulling a row's own class close, high values about pushing "
            "other classes away.",
        )
        self._add_variants()
        self._add_solver()
        self.auto_seconds = Number(1, 86_400, step=10, suffix=" s")
        self.add_row("Auto's time", self.auto_seconds, "How long Auto may try settings.", rare=True)

    def _add_variants(self) -> None:
        self.add_setting(
            "solver.ridge",
            "Ridge",
            Slider(_RIDGES, 0, 10_000, decimals=6, step=0.1),
            "Keeps the metric modest, which helps where there are many features and few rows.",
            rare=True,
        )
        self.add_setting(
            "solver.passes",
            "Passes",
            Number(1, 99),
            "Each further pass chooses the neighbours again under the learned metric, and refits.",
            rare=True,
        )
        self.add_setting(
            "solver.diagonal",
            "Diagonal",
            Switch("Weights only"),
            "Learn one weight for each feature and never mix features, which is easier to read.",
            rare=True,
        )
        self.add_setting(
            "solver.n_components",
            "Dimensions",
            Number(0, 100_000, unset="All"),
            "Learn a map into this many dimensions, where 2 gives a picture with true distances; "
            "it needs the native solver, rules out a diagonal metric and has no certificate.",
            rare=True,
        )
        self.add_setting(
            "rule",
            "Classify by",
            Choice({"knn": "Vote", "energy": "Least energy", "per-class": "Per-class vote"}),
            "A row takes the class of most of its k neighbours, the class that adds least to the loss, "
            "or the vote under a separate metric for each class.",
            rare=True,
        )

    def _add_solver(self) -> None:
        self.add_setting(
            "solver.solver",
            "Solver",
            Choice({"native": "Native (fast)", "cvxpy": "cvxpy (slow)"}),
            "Both reach the same optimum; cvxpy solves the semidefinite programme as the paper writes it, "
            "and suits a few hundred rows.",
            rare=True,
        )
        self.add_setting(
            "solver.tol",
            "Tolerance",
            Number(0.0001, 50, decimals=4, step=0.05, percent=True),
            "The fit ends once its loss is proved to be this close to the least possible.",
            rare=True,
        )
        self.add_setting(
            "solver.max_time",
            "Time limit",
            Number(0, 86_400, decimals=1, step=10, suffix=" s", unset="None"),
            "End the fit after this long, and keep the best metric so far.",
            rare=True,
        )

    def display(self, settings: FitSettings) -> None:
        super().display(settings)
        solver = settings.solver
        self.controls["n_components"].setEnabled(not solver.diagonal and solver.solver == "native")
        for field in ("diagonal", "solver"):
            self.controls[field].setEnabled(solver.n_components is None)
