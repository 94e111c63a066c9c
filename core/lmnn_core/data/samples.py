"""Data sets that work offline."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import numpy as np

from lmnn_core.data.dataset import Dataset, dataset_from_arrays
from lmnn_core.data.spectrum import Spectrum
from lmnn_core.utils.arrays import Floats
from lmnn_core.utils.errors import InputError

PREFIX = "sample:"


@dataclass(frozen=True)
class Sample:
    name: str
    title: str
    description: str
    build: Callable[[], Dataset]

    @property
    def source(self) -> str:
        return PREFIX + self.name


def _balance() -> Dataset:
    rows = np.array(list(product(range(1, 6), repeat=4)))
    torque = rows[:, 0] * rows[:, 1] - rows[:, 2] * rows[:, 3]
    tips = np.array(["balanced", "left", "right"])[np.sign(torque)]
    names = ["left weight", "left distance", "right weight", "right distance"]
    return dataset_from_arrays(rows, tips, feature_names=names, label_name="tips")


def _path(file: str) -> Path:
    """Finds scikit-learn's own file, since importing that library takes far longer than a fit."""
    spec = find_spec("sklearn")
    assert spec is not None
    return Path(str(spec.origin)).parent / "datasets" / "data" / file


def _bundled(file: str, features: Sequence[str], label_name: str, classes: Sequence[str]) -> Dataset:
    table = np.loadtxt(_path(file), delimiter=",", skiprows=int(file.endswith(".csv")))  # a line has its size
    labels = np.array(classes)[table[:, -1].astype(np.int64)]
    return dataset_from_arrays(table[:, :-1], labels, feature_names=list(features), label_name=label_name)


def _iris() -> Dataset:
    features = [f"{leaf} {side} (cm)" for leaf in ("sepal", "petal") for side in ("length", "width")]
    return _bundled("iris.csv", features, "species", ["setosa", "versicolor", "virginica"])


def _wine() -> Dataset:
    features = (
        *("alcohol", "malic acid", "ash", "alcalinity of ash", "magnesium", "total phenols", "flavanoids"),
        *("nonflavanoid phenols", "proanthocyanins", "color intensity", "hue"),
        *("od280/od315 of diluted wines", "proline"),
    )
    return _bundled("wine_data.csv", features, "cultivar", ["barolo", "grignolino", "barbera"])


def _breast_cancer() -> Dataset:
    measures = (
        *("radius", "texture", "perimeter", "area", "smoothness", "compactness", "concavity"),
        *("concave points", "symmetry", "fractal dimension"),
    )
    features = [form.format(each) for form in ("mean {}", "{} error", "worst {}") for each in measures]
    return _bundled("breast_cancer.csv", features, "diagnosis", ["malignant", "benign"])


def _digits() -> Dataset:
    pixels = [f"pixel {row} {column}" for row, column in product(range(8), repeat=2)]
    digits = _bundled("digits.csv.gz", pixels, "digit", list("0123456789"))
    return replace(digits, image_layout=np.arange(64).reshape(8, 8))


def _diabetes() -> Dataset:
    features = [
        *("age", "sex", "body mass index", "blood pressure", "total cholesterol", "LDL", "HDL"),
        *("total cholesterol / HDL", "log triglycerides", "blood sugar"),
    ]
    rows, outcomes = (np.loadtxt(_path(f"diabetes_{part}.csv.gz")) for part in ("data_raw", "target"))
    return dataset_from_arrays(
        rows, outcomes, feature_names=features, label_name="progression", is_numeric=True
    )


def _stripes() -> Dataset:
    random = np.random.default_rng(0)
    stripe = np.repeat([0, 1, 2], 40)
    along, across = random.uniform(-12, 12, stripe.size), random.normal(0.6 * (stripe - 1), 0.09)
    cos, sin = np.cos(np.pi / 6), np.sin(np.pi / 6)
    rows = np.column_stack([cos * along - sin * across, sin * along + cos * across]).round(3)
    names = np.array(["lower", "middle", "upper"])[stripe]
    return dataset_from_arrays(rows, names, feature_names=["x", "y"], label_name="stripe")


def _spectra() -> Dataset:
    """All powders share broad bands. An additive adds two small ones, far below scatter and baseline."""
    random = np.random.default_rng(0)
    axis, additive = np.arange(1100.0, 2500.0, 5), np.repeat([0, 1, 2], 40)

    def bands(centres: Sequence[float], width: float) -> Floats:
        return np.asarray(np.exp(-0.5 * ((axis - np.array(centres)[:, None]) / width) ** 2))

    amounts = random.normal([0.2, 0.5, 0.2, 0.7, 0.5, 0.4], 0.02, (additive.size, 6))
    rows = 0.3 + amounts @ bands([1200, 1450, 1780, 1940, 2110, 2330], 55)
    own = np.array([0 * axis, bands([1680, 2210], 12).sum(axis=0), bands([1530, 2270], 12).sum(axis=0)])
    rows += random.uniform(0.004, 0.012, (additive.size, 1)) * own[additive]
    along = np.linspace(-1, 1, axis.size)
    baseline = random.normal(0, [0.1, 0.05, 0.02], (additive.size, 3)) @ np.array([along**0, along, along**2])
    rows = (
        random.lognormal(0, 0.15, (additive.size, 1)) * rows + baseline + random.normal(0, 0.001, rows.shape)
    )
    dataset = dataset_from_arrays(
        rows.round(5),
        np.array(["pure", "with starch", "with urea"])[additive],
        feature_names=[f"{point:g} nm" for point in axis],
        label_name="powder",
    )
    return replace(dataset, spectrum=Spectrum(np.arange(axis.size), axis, "nm", "absorbance"))


SAMPLES = (
    Sample(
        "balance",
        "Balance scale",
        "All 625 ways to hang two weights on a scale, which tips left, tips right or balances.",
        _balance,
    ),
    Sample(
        "iris",
        "Iris",
        "Four measurements of 150 flowers of three species.",
        _iris,
    ),
    Sample(
        "wine",
        "Wine",
        "Thirteen chemical measurements, on very different scales, of 178 wines of three cultivars.",
        _wine,
    ),
    Sample(
        "breast_cancer",
        "Breast cancer",
        "Thirty measurements of cell nuclei from 569 benign or malignant tumours.",
        _breast_cancer,
    ),
    Sample("digits", "Digits", "1,797 handwritten digits, as pictures of 8 × 8 pixels.", _digits),
    Sample(
        "stripes",
        "Stripes",
        "Three long, thin classes in two dimensions, where the learned stretch is plain to see.",
        _stripes,
    ),
    Sample(
        "diabetes",
        "Diabetes",
        "Ten measurements of 442 patients, to predict a number: how far the disease has gone a year later.",
        _diabetes,
    ),
    Sample(
        "spectra",
        "Spectra",
        "120 made-up infrared spectra of a powder, where scatter hides the small bands of two additives.",
        _spectra,
    ),
)


def load_sample(source: str) -> Dataset:
    for sample in SAMPLES:
        if sample.source == source:
            return replace(sample.build(), name=sample.title, source=source)
    raise InputError(f"There is no {source}. The samples are {', '.join(s.source for s in SAMPLES)}.")
