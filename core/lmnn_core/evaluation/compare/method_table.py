"""The methods of a comparison, in the order of its rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from lmnn_core.choices import CLASS_RULES, MAP_CHOICES, RULES
from lmnn_core.data.dataset import Dataset
from lmnn_core.utils.declarations import Choice


class Family(Enum):
    VOTE = auto()  # of the nearest rows, without LMNN
    CLASSIFIER = auto()  # of another kind
    LMNN = auto()


@dataclass(frozen=True)
class Method(Choice):
    """`home` names what predicts the test rows. `changes` are made to the user's settings first."""

    family: Family = Family.LMNN
    changes: Mapping[str, Any] = field(default_factory=dict)
    at_least: Mapping[str, float] = field(default_factory=dict)  # settings that are raised to these
    subject: str = ""  # in a sentence, if not the title
    is_tuned: bool = False


def _vote(title: str, note: str, function: str, subject: str = "", **changes: Any) -> Method:
    return Method(
        title, note, f"evaluation.compare.methods:{function}", Family.VOTE, changes, subject=subject
    )


def _classifier(title: str, note: str, function: str, subject: str, *, is_tuned: bool = False) -> Method:
    home, changes = f"evaluation.compare.classifiers:{function}", {"scale": "standard"}
    return Method(title, note, home, Family.CLASSIFIER, changes, subject=subject, is_tuned=is_tuned)


def _lmnn(title: str, note: str, subject: str = "", **rest: Any) -> Method:
    return Method(title, note, "evaluation.compare.methods:by_pipeline", subject=subject, **rest)


def _ruled(name: str) -> Method:
    rule = RULES[name]
    title = rule.title.lower()
    return _lmnn(
        f"LMNN, {title}", f"LMNN's metric. {rule.note}", f"LMNN with the {title}", changes={"rule": name}
    )


def _mapped(name: str) -> Method:
    """A map has hundreds of columns: it overfits without a ridge, and a closer fit changes few votes."""
    return _lmnn(
        f"LMNN, {name}",
        f"{MAP_CHOICES[name].note} With the soft vote.",
        "LMNN with a blend of maps" if name == "blend" else f"LMNN on the {name} map",
        changes={
            "feature_map": name,
            "rule": "soft",
            "scale": "standard",
            "solver": "native",
            "equal_ridge": True,
        },
        at_least={"n_neighbors": 9, "ridge": 0.3, "tol": 0.03},
    )


_PASSES = 10
METHODS = {
    "euclidean": _vote(
        "Euclidean",
        "The nearest neighbours vote, by plain distance on the prepared features.",
        "by_plain_distance",
        "Euclidean distance",
    ),
    "standardised": _vote(
        "Standardised",
        "The same vote, with every feature scaled to a deviation of 1.",
        "by_plain_distance",
        "standardising the features",
        scale="standard",
    ),
    "pca": _vote(
        "PCA", "The same vote, on the principal components that hold 95% of the variance.", "by_pca"
    ),
    "lda": _vote(
        "LDA", "The same vote, on the axes of linear discriminant analysis.", "by_learner", learner="lda"
    ),
    "nca": _vote(
        "NCA",
        "The same vote, after neighbourhood components analysis of the standardised features.",
        "by_learner",
        learner="nca",
        scale="standard",
    ),
    "logistic": _classifier(
        "Logistic", "Logistic regression on the standardised features.", "logistic", "logistic regression"
    ),
    "ridge": _classifier(
        "Ridge",
        "Ridge regression, with its penalty tuned on the training rows.",
        "ridge",
        "ridge regression",
        is_tuned=True,
    ),
    "pls": _classifier(
        "PLS",
        "Partial least squares (PLS-DA for classes). The training rows choose its components, and its "
        "pretreatment of spectra.",
        "pls",
        "PLS",
        is_tuned=True,
    ),
    "svm": _classifier(
        "SVM",
        "A support vector machine on the standardised features, tuned on the training rows.",
        "svm",
        "SVM",
        is_tuned=True,
    ),
    "random-forest": _classifier(
        "Random forest", "A forest of 300 trees.", "random_forest", "a random forest"
    ),
    "boosting": _classifier(
        "Boosting", "Gradient-boosted trees, at their usual settings.", "boosting", "gradient boosting"
    ),
    "lmnn": _lmnn("LMNN", "The same vote, under the metric that a fit with these settings learns."),
    "multipass": _lmnn(
        "Multi-pass",
        f"LMNN with its target neighbours chosen again, for at least {_PASSES} passes.",
        "LMNN with several passes",
        at_least={"passes": _PASSES},
    ),
    **{name: _ruled(name) for name in RULES if name not in ("knn", "ensemble")},
    **{name: _mapped(name) for name in MAP_CHOICES if name not in ("linear", "auto")},
    "auto": _lmnn(
        "Auto", "LMNN with its settings tuned on the training rows.", "LMNN with Auto", is_tuned=True
    ),
}
_IMPORTED = _vote(
    "Imported", "The same vote, under the matrix from a file.", "by_pipeline", "the imported matrix"
)
EVERY_METHOD = METHODS | {"imported": _IMPORTED}  # which only settings that name a file can ask for
BASELINE = "euclidean"
CLASS_METHODS = ("logistic", *CLASS_RULES)  # which have no meaning for a number


def short_list(dataset: Dataset, rule: str) -> tuple[str, ...]:
    """Gives the window's first choice: LMNN with the user's rule, and its rivals.

    PLS is the usual one for spectra and wide tables.
    """
    own = "lmnn" if rule == "knn" else rule
    if dataset.is_numeric:
        return BASELINE, "ridge", "pls", "random-forest", "boosting", own
    is_wide = dataset.spectrum is not None or dataset.input_count >= len(dataset.labels)
    rivals = ("pls", "random-forest") if is_wide else ("random-forest", "boosting")
    return tuple(dict.fromkeys((BASELINE, "logistic", *rivals, "lmnn", own)))
