"""Reads the pickles of formats 1 and 2, which hold the classes of their day."""

from dataclasses import fields, replace
from pkgutil import resolve_name
from types import SimpleNamespace
from typing import Any, cast

from lmnn_core.choices import RULES
from lmnn_core.data.target import Classes
from lmnn_core.model.metric import Metric
from lmnn_core.model.pipeline import Calibration, Pipeline, Rule
from lmnn_core.preprocessing.preparation import Preparation
from lmnn_core.preprocessing.prepared_data import PreparedData, Training
from lmnn_core.preprocessing.steps import STEPS
from lmnn_core.project.legacy.files import steps_of, with_schema
from lmnn_core.project.legacy.rules import LedSoftVote
from lmnn_core.run.result import FitResult
from lmnn_core.settings import FitSettings
from lmnn_core.utils.arrays import Floats


class StandIn(SimpleNamespace):
    """Keeps the fields of a record that has changed, until what holds it is rebuilt."""


class Model:
    """In format 1, a model was pickled as its run. This turns into today's model as it is loaded."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__class__ = resolve_name("lmnn_core.api.models:Model")
        vars(self).update(state, _run=_run_of(state["_run"]))


def distance(fitted: Any, u: Any, v: Any, squared: bool = False) -> Any:
    return fitted.get_metric()(u, v, squared)


def upgrade_estimator(state: dict[str, Any]) -> dict[str, Any]:
    """Gives an estimator's attributes as they are today."""
    state = dict(state)
    if "status_" in state:
        state["status_"] = str(state["status_"])
    if "components_" in state and "_metric" not in state:
        state["_metric"] = Metric.linear(state["components_"], state["target_neighbors_"])
    if "_rows" in state:  # format 1
        rows, labels, settings = (state.pop(name) for name in ("_rows", "_labels", "_settings"))
        training, rule = (
            Training(rows, Classes.of(labels)),
            _rule(settings, state["class_components_"]),
        )
        state["_pipeline"] = Pipeline(settings, training, state["_metric"], rule)
    elif old := state.get("_pipeline"):
        known = vars(old).get("once_calibrated", old).known
        training = Training(known.training.rows, Classes.of(known.training.labels))
        calibration = (was := known.calibration) and Calibration(was.width)
        is_led = old.class_weights is not None and known.settings.rule != "soft"
        state["_pipeline"] = Pipeline(
            known.settings,
            training,
            known.metric,
            LedSoftVote(old.rule) if is_led else old.rule,
            calibration,
            old.class_weights,
        )
    return state


def _run_of(old: StandIn) -> FitResult:
    was, settings, last = old.data, old.settings, old.passes[-1]
    steps = [
        kind(**{field.name: each[field.name] for field in fields(kind) if field.name in each})
        for each in steps_of(vars(was.preparation), settings.preparation.scale)
        for kind in [cast(Any, STEPS[each["kind"]])]
    ]
    features = tuple(replace(each, limits="missing") for each in was.dataset.features)
    dataset = with_schema(replace(was.dataset, features=features))
    fitted = Preparation(dataset.features, tuple(steps))
    data = PreparedData(dataset, was.train, was.test, fitted, was.features, was.notices)
    metric = Metric.linear(last.components, last.targets, old.passes)
    model = Pipeline(settings, data.training, metric, _rule(settings, old.class_components))
    scores = old.euclidean_scale, old.before, old.after, old.scores
    return FitResult(data, model, *scores, old.notices, old.seconds, old.trials)


def _rule(settings: FitSettings, class_components: Floats | None) -> Rule:
    kind = RULES[settings.rule].load()
    rule: Rule = kind(class_components) if settings.rule == "per-class" else kind()
    return rule
