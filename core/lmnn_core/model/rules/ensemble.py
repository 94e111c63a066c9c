"""Auto's rule: the model's own metric beside others on feature maps, with their predictions averaged."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.model.metric import Metric, Part
from lmnn_core.model.pipeline import Calibration, Pipeline, Rule, RuleFit
from lmnn_core.model.probabilities import PRIOR_ROWS, stacking_weights
from lmnn_core.model.rules.smoother import SPECTRAL_GRID, Smoother, SmootherAndVote
from lmnn_core.model.spectral_parts import SPECTRAL_PARTS
from lmnn_core.model.temperature import FoldPoints
from lmnn_core.model.training import fit_pipeline
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import Cancelled
from lmnn_core.utils.monitor import Monitor, Step
from lmnn_core.utils.notices import Notice
from lmnn_core.validation.cross_validation import FoldResult, OutOfFold
from lmnn_core.validation.splits import Fold

_MAPS = ("boosted", "curves")  # sharp rules between features, and thresholds within one
_FEW_CLASSES = 10  # more are too many for one tree to part, and the kernel map joins in
_PRIOR_ROWS_OF_SPECTRA = 30.0  # few rows, and parts that are about as good
CUT_SHORT = Notice(
    "auto_unfinished",
    "Auto was stopped, or ran out of time, before all its parts were fitted. It averages the others.",
)


@dataclass(frozen=True, eq=False)
class Member:
    """A model of its own on the same training rows, of which only what it has learned is kept."""

    metric: Metric
    rule: SmootherAndVote
    temperature: float
    weight: float
    name: str = ""  # if not its map's

    def on(self, model: Pipeline) -> Pipeline:
        if self not in _pipelines:  # which keeps its points
            _pipelines[self] = Pipeline(
                model.settings, model.training, self.metric, self.rule, Calibration(self.temperature)
            )
        return _pipelines[self]


_pipelines = WeakKeyDictionary[Member, Pipeline]()


@dataclass(frozen=True, eq=False)
class Ensemble(Rule):
    needs_folds = True

    own: SmootherAndVote  # on the model's own metric
    members: tuple[Member, ...] = ()

    @classmethod
    def fit(cls, model: Pipeline, folds: OutOfFold[FoldPoints] | None, monitor: Monitor) -> RuleFit:
        own = SmootherAndVote.fit(model, folds, monitor)
        assert isinstance(own.rule, SmootherAndVote)
        maps = _MAPS if model.target.count <= _FEW_CLASSES else ("kernel", *_MAPS)
        if not folds or not folds.is_complete:
            return RuleFit(cls(own.rule), out_of_fold=own.out_of_fold)
        if model.training.is_of_spectra:
            fitted, planned = _spectral_members(model, folds, monitor), len(SPECTRAL_PARTS)
        else:
            fitted, planned = _fit_members(model, maps, monitor), len(maps)
        prior_rows = _PRIOR_ROWS_OF_SPECTRA if model.training.is_of_spectra else PRIOR_ROWS
        probabilities = np.array([own.out_of_fold, *(each for _, each in fitted)])
        weights = stacking_weights(probabilities, folds.truth, prior_rows)
        members = (
            replace(member, weight=weight)
            for (member, _), weight in zip(fitted, weights[1:].tolist(), strict=True)
        )
        rule = cls(own.rule, tuple(member for member in members if member.weight))
        notices = () if len(fitted) == planned else (CUT_SHORT,)
        return RuleFit(rule, notices, np.tensordot(weights, probabilities, 1))

    def weighted_metrics(self, model: Pipeline) -> list[tuple[Metric, float]]:
        others = [(member.metric, member.weight) for member in self.members]
        return [(model.metric, max(1 - sum(weight for _, weight in others), 0.0)), *others]

    def part_names(self, model: Pipeline) -> list[str]:
        others = (member.name or part.map_name for member in self.members for part in member.metric.parts)
        return [*(part.map_name for part in model.metric.parts), *others]

    def predict_proba(self, model: Pipeline, features: Floats, threads: Threads) -> Floats:
        total = np.zeros((len(features), model.target.count))
        for rule, part, weight in self._parts(model):
            total += weight * rule.predict_proba(part, features, threads)
        return total

    def heaviest_rows(self, model: Pipeline, features: Floats, count: int, threads: Threads) -> Ints:
        rule, part, _ = max(self._parts(model), key=lambda entry: entry[2])
        return rule.heaviest_rows(part, features, count, threads)

    def _parts(self, model: Pipeline) -> list[tuple[Rule, Pipeline, float]]:
        own = self.own, model, self.weighted_metrics(model)[0][1]
        return [own, *((member.rule, member.on(model), member.weight) for member in self.members)]


def _spectral_members(
    model: Pipeline, folds: OutOfFold[FoldPoints], monitor: Monitor
) -> list[tuple[Member, Floats]]:
    """Gives a smoother on each metric that needs no labels, as far as there is time."""
    features, extras, fitted = model.training.features, monitor.for_extras().quiet(), []

    def fit(name: str, make: Callable[[Floats], Part]) -> tuple[Member, Floats]:
        def embed(fold: Fold, _: FoldResult[FoldPoints]) -> FoldResult[FoldPoints]:
            own = model.training.in_fold(fold, model.settings).features
            return FoldResult(FoldPoints.of(Metric((make(own),), model.metric.targets), own, fold))

        metric = Metric((make(features),), model.metric.targets)
        smooth = Smoother.on_grid(
            replace(model, metric=metric), folds.map(embed), SPECTRAL_GRID, extras, True
        )
        assert isinstance(smooth.rule, Smoother)
        assert smooth.out_of_fold is not None
        return Member(metric, SmootherAndVote(smooth.rule, 1.0), 1.0, 0.0, name), smooth.out_of_fold

    with suppress(Cancelled):
        for name, make in SPECTRAL_PARTS.items():
            extras.check()
            fitted.append(fit(name, make))
    return fitted


def _fit_members(model: Pipeline, maps: Sequence[str], monitor: Monitor) -> list[tuple[Member, Floats]]:
    """Gives the members that there was time for, with their probabilities on the model's own folds."""
    extras, fitted = monitor.for_extras().quiet(), {}
    monitor.report(Step("Auto: fitting the parts on feature maps"))
    with suppress(Cancelled), model.threads(extras) as threads:
        cores = max(threads.count // len(maps), 1)
        settings = model.settings.rough().changed(
            rule="mix", balance=False, metric=None, passes=1, n_jobs=cores
        )

        def fit(name: str) -> None:
            member, learned = fit_pipeline(model.training, settings.changed(feature_map=name), extras)
            extras.check()
            if (
                member.calibration
                and learned.out_of_fold is not None
                and learned.folds
                and learned.folds.is_complete
            ):
                assert isinstance(member.rule, SmootherAndVote)
                fitted[name] = (
                    Member(member.metric, member.rule, member.calibration.temperature, 0.0),
                    learned.out_of_fold,
                )

        threads.map(fit, maps)
    return [fitted[name] for name in maps if name in fitted]
