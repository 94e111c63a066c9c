"""The works that a methods paragraph may cite."""

_WORKS = {
    "lmnn": (
        "Weinberger and Saul, 2009",
        "Weinberger KQ, Saul LK (2009). Distance metric learning for large margin nearest neighbor "
        "classification. Journal of Machine Learning Research 10.",
    ),
    "nca": (
        "Goldberger et al., 2005",
        "Goldberger J, Hinton G, Roweis S, Salakhutdinov R (2005). Neighbourhood components analysis. "
        "Advances in Neural Information Processing Systems 17, 513–520.",
    ),
    "filter": (
        "Savitzky and Golay, 1964",
        "Savitzky A, Golay MJE (1964). Smoothing and differentiation of data by simplified least squares "
        "procedures. Analytical Chemistry 36, 1627–1639.",
    ),
    "snv": (
        "Barnes et al., 1989",
        "Barnes RJ, Dhanoa MS, Lister SJ (1989). Standard normal variate transformation and de-trending of "
        "near-infrared diffuse reflectance spectra. Applied Spectroscopy 43, 772–777.",
    ),
    "permutations": (
        "Ojala and Garriga, 2010",
        "Ojala M, Garriga GC (2010). Permutation tests for studying classifier performance. Journal of "
        "Machine Learning Research 11.",
    ),
    "overlap": (
        "Nadeau and Bengio, 2003",
        "Nadeau C, Bengio Y (2003). Inference for the generalization error. Machine Learning 52, 239–281.",
    ),
    "holm": (
        "Holm, 1979",
        "Holm S (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of "
        "Statistics 6, 65–70.",
    ),
}
DOME = (
    "Walsh I, Fishman D, Garcia-Gasulla D, et al. (2021). DOME: recommendations for supervised machine "
    "learning validation in biology. Nature Methods 18, 1122–1127."
)


class References:
    def __init__(self) -> None:
        self.cited: set[str] = set()

    def cite(self, work: str) -> str:
        short, whole = _WORKS[work]
        self.cited.add(whole)
        return short
