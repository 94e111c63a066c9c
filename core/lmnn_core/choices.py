"""The tables that Fit, Compare, the commands, the form and the .lmnn file share.

A key is the word that users type and files store. Code is named, not imported, so that the window can list
the choices before scikit-learn and numba load.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from lmnn_core.utils.declarations import Choice


@dataclass(frozen=True)
class Scaling(Choice):
    steps: tuple[str, ...] = ()  # kinds of `preprocessing.steps`


def name_of(instance: object, table: Mapping[str, Choice]) -> str:
    home = f"{type(instance).__module__.removeprefix('lmnn_core.')}:{type(instance).__name__}"
    return next(name for name, choice in table.items() if choice.home == home)


MAPS = {
    "linear": Choice(
        "Linear", "Stretches and turns the features as they are.", "model.maps.feature_map:Linear"
    ),
    "curves": Choice(
        "Curves",
        "Learns a curve for each feature, for thresholds and long tails.",
        "model.maps.curves:Curves",
    ),
    "kernel": Choice(
        "Kernel",
        "Likeness to landmarks, for smooth boundaries and many classes.",
        "model.maps.kernel:Kernel",
    ),
    "forest": Choice(
        "Forest", "The leaves of a random forest, for features that act together.", "model.maps.trees:Forest"
    ),
    "boosted": Choice(
        "Boosted", "Boosted trees' score for each class, for sharp rules.", "model.maps.trees:Boosted"
    ),
}
BLEND_PARTS = ("kernel", "curves", "forest", "boosted")  # the slowest first, since they share the cores
MAP_CHOICES = MAPS | {
    "blend": Choice("Blend", "Adds up the metrics of several maps, with learned weights."),
    "auto": Choice("Auto", "Lets Auto choose the map, and the rule."),
}
LEARNERS = {
    "lmnn": Choice("LMNN", "Large margin nearest neighbour, with a certificate.", "model.learners:lmnn"),
    "nca": Choice("NCA", "Neighbourhood components analysis.", "model.learners:nca"),
    "lda": Choice("LDA", "The axes of linear discriminant analysis.", "model.learners:lda"),
}
RULES = {
    "knn": Choice("Vote", "The class of most of the k nearest rows.", "model.rules.knn:MajorityVote"),
    "soft": Choice(
        "Soft vote", "Many rows vote, and the nearer count more.", "model.rules.soft_vote:SoftVote"
    ),
    "smooth": Choice(
        "Smoother", "Follows the trend of the whole neighbourhood.", "model.rules.smoother:Smoother"
    ),
    "mix": Choice(
        "Smoother and vote",
        "Averages the smoother and the soft vote, as far as each predicts held-out rows.",
        "model.rules.smoother:SmootherAndVote",
    ),
    "ensemble": Choice(
        "Ensemble",
        "Also averages in metrics on boosted trees and on curves, as Auto does.",
        "model.rules.ensemble:Ensemble",
    ),
    "energy": Choice(
        "Energy rule", "The class that adds least to the loss.", "model.rules.energy:LeastEnergy"
    ),
    "per-class": Choice(
        "Per-class vote", "The vote, with a metric for each class.", "model.rules.per_class:PerClassVote"
    ),
}
CLASS_RULES = ("energy", "per-class")  # which have no meaning for a number
# For a number, one class serves all the other rules.
NUMBER_RULES = {"regression": Choice("Regression", "A weighted mean.", "model.rules.regression:Regression")}
SCALES = {
    "none": Scaling("None", "The values as they stand."),
    "standard": Scaling(
        "Standardise",
        "Each feature to deviation 1, for measurements in different units.",
        steps=("standardise",),
    ),
    "log": Scaling(
        "Log", "Logarithms, then standardised, for skewed measurements.", steps=("log", "standardise")
    ),
    "rank": Scaling(
        "Rank",
        "Places among the training rows, then standardised, against outliers.",
        steps=("rank", "standardise"),
    ),
    "l2": Scaling("Unit length", "Each row to length 1, as suits word counts.", steps=("unit_length",)),
}
PRETREATMENTS = {  # by their kinds in `preprocessing.spectra`
    "absorbance": Choice("absorbance", "From transmittance or reflectance."),
    "snv": Choice("SNV", "Each spectrum to mean 0 and deviation 1, against scatter."),
    "msc": Choice("MSC", "Each spectrum is shifted and scaled to match the mean one, against scatter."),
    "detrend": Choice("detrending", "Takes a parabola from each spectrum, against a curved baseline."),
    "smooth": Choice("smoothing", "Savitzky–Golay, against noise."),
    "d1": Choice("1st derivative", "Savitzky–Golay, against an offset."),
    "d2": Choice("2nd derivative", "Savitzky–Golay, against a sloping baseline."),
}
FILTERS = ("smooth", "d1", "d2")  # which may name their window, as in d1:25
MISSING = {
    "impute": Choice("Fill in", "With the training rows' median, or their commonest category."),
    "drop": Choice("Drop their rows", "Rows with an empty cell are left out."),
}
SOLVERS = {
    "native": Choice("Native (fast)", "Made for this programme."),
    "cvxpy": Choice(
        "cvxpy (slow)", "The semidefinite programme as the paper writes it, for a few hundred rows."
    ),
}
