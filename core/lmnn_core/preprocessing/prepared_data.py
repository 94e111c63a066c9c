"""A data set, split and prepared for one fit, with what the user should know of that."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.edits.edited_dataset import edits_of
from lmnn_core.data.limits import MAX_FITTED_FEATURES
from lmnn_core.data.target import Target
from lmnn_core.preprocessing.edit_counts import count_edits
from lmnn_core.preprocessing.preparation import Preparation, fit_preparation
from lmnn_core.preprocessing.steps import column_deviations
from lmnn_core.settings import TEST_SHARE, FitSettings, SplitSettings
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import Cancelled, InputError, TooSlow
from lmnn_core.utils.monitor import SILENT, Monitor
from lmnn_core.utils.notices import Notice, Remedy
from lmnn_core.utils.wording import counted, listed, quoted
from lmnn_core.validation.splits import Fold, fitted_gaps, split_rows

_CELLS_AT_ONCE = 2**20
_VERY_DIFFERENT = 100  # ratio of two standard deviations


@dataclass(frozen=True, eq=False)
class Training:
    """All that a model may learn from."""

    features: Floats  # (n, d) prepared
    target: Target
    preparation: Preparation = field(default_factory=Preparation)  # what made the features
    source: tuple[Dataset, Ints] | None = None  # the table, and these rows' places in it

    @property
    def is_of_spectra(self) -> bool:
        return bool(self.preparation.pretreatments)

    def only(self, rows: Ints) -> Self:
        return replace(self, features=self.features[rows], target=self.target.only(rows), source=None)

    def in_fold(self, fold: Fold, settings: FitSettings) -> Self:
        """Gives all its rows on the columns that a calibration fold chose without its held-out rows.

        On the model's own columns those rows would look easy, and its probabilities be too sure.
        """
        if not (by_fold := settings.preparation.fold_features) or not len(fold.validation):
            return self
        assert self.source
        dataset, rows = self.source
        preparation = fit_preparation(dataset, rows, settings.on_features(by_fold[fold.seed]).preparation)
        return replace(self, features=preparation.transform(dataset.values[rows]), preparation=preparation)


@dataclass(frozen=True, eq=False)
class PreparedData:
    dataset: Dataset
    train: Ints  # sorted rows of the dataset; a dropped row is in neither part
    test: Ints  # may be empty
    preparation: Preparation
    features: Floats  # (n, d) every row of the dataset, prepared
    notices: tuple[Notice, ...] = ()  # the dataset's, then those of this split and preparation

    @classmethod
    def of(
        cls, dataset: Dataset, train: Ints, test: Ints, settings: FitSettings, monitor: Monitor = SILENT
    ) -> Self:
        if len(np.unique(dataset.target.values[train])) < 2:
            kinds = dataset.words.distinct
            raise InputError(
                f"The training rows of {dataset.name} hold fewer than two {kinds}; a fit needs two."
            )
        preparation = fit_preparation(dataset, train, settings.preparation, monitor)
        return cls(
            dataset, train, test, preparation, preparation.transform_in_pieces(dataset.values, monitor)
        )

    @cached_property
    def training(self) -> Training:
        everything = Training(self.features, self.dataset.target, self.preparation)
        own = everything if len(self.train) == len(self.features) else everything.only(self.train)
        return replace(own, source=(self.dataset, self.train))

    @cached_property
    def input_deviations(self) -> Floats:
        """Each input's deviation among the training rows. It goes in pieces, since steps copy their rows."""
        inputs = np.empty((len(self.train), len(self.preparation.input_columns)))
        count = 1 + inputs.size // _CELLS_AT_ONCE
        for rows in np.array_split(np.arange(len(inputs)), min(count, len(inputs))):
            inputs[rows] = self.preparation.inputs(self.dataset.values[self.train[rows]])
        return np.concatenate(
            [column_deviations(part) for part in np.array_split(inputs, min(count, inputs.shape[1]), axis=1)]
        )

    @cached_property
    def labels(self) -> Ints:
        """Every row's label as the metric saw it: its class, or its bin among the training rows' numbers."""
        return self.training.target.labels_of(self.dataset.target.values)


def prepare_all(dataset: Dataset, settings: FitSettings, monitor: Monitor) -> Training:
    """Prepares a table that holds only training rows, as a fold's does."""
    everything = np.arange(len(dataset.labels))
    return PreparedData.of(dataset, everything, everything[:0], settings, monitor).training


def prepare(dataset: Dataset, settings: FitSettings, monitor: Monitor = SILENT) -> PreparedData:
    if not dataset.spectrum and (settings.preparation.pretreatments or settings.preparation.range):
        raise InputError(
            f"A pretreatment and a range are for spectra, and {dataset.name} is not read as spectra. Their "
            "points are many neighbouring columns, named by their places, whose values run smoothly."
        )
    train, test = split_rows(dataset, settings.split, settings.preparation)
    data = PreparedData.of(dataset, train, test, settings, monitor)
    notices = (
        *_dataset_notices(data, settings.split),
        *count_edits(dataset, settings, train, test).cautions(is_cross_fitted=False),
        *missing_cells(dataset, settings),
        *(() if dataset.is_numeric else _class_notices(data, settings)),
        *_split_notices(data, settings),
        *_width_notices(data, settings),
        *_scale_notices(data, settings),
    )
    return replace(data, notices=notices)


def prepare_in_time(dataset: Dataset, settings: FitSettings, monitor: Monitor) -> PreparedData:
    """Prepares for a fit, whose time limit also ends a long PCA."""
    try:
        return prepare(dataset, settings, monitor.timed().within(settings.solver.max_time))
    except Cancelled:
        monitor.check()
        raise TooSlow(
            f"The time limit of {settings.solver.max_time:g} s ran out during PCA, before any metric. "
            "Allow more time, or fit fewer rows or columns."
        ) from None


def _dataset_notices(data: PreparedData, split: SplitSettings) -> list[Notice]:
    """A reading says which rows the data gives for testing, but only the split knows what became of them."""
    dataset = data.dataset
    given = 0 if dataset.is_test is None else int(dataset.is_test.sum())
    if not given or given == len(data.test):
        return list(dataset.notices)
    offered = f"the {counted(given, 'row')} given for testing"
    if split.train_rows is None and split.test_share == 0:
        text = f"The test share is 0, so all rows are fitted, including {offered}. There is no test error."
        remedy = Remedy("Hold them out", "split", {"test_share": TEST_SHARE})
        outcome = Notice("own_test_rows_fitted", text, remedy)
    else:
        outcome = Notice("own_test_rows", f"The test rows are {len(data.test):,} of {offered}.")
    return [*(notice for notice in dataset.notices if notice.code != "own_test_rows"), outcome]


def missing_cells(dataset: Dataset, settings: FitSettings) -> Iterator[Notice]:
    is_missing = fitted_gaps(dataset, settings.preparation)
    if not is_missing.any():
        return
    is_incomplete = is_missing.any(axis=1)
    rows = counted(int(is_incomplete.sum()), "row")
    if settings.preparation.missing == "drop":
        remedy = Remedy("Fill them in", "preparation", {"missing": "impute"})
        yield Notice("missing_cells", f"Left out for missing cells: {rows}.", remedy)
        return
    names = listed(dataset.features[column].name for column in np.flatnonzero(is_missing.any(axis=0)))
    is_pretreated = dataset.spectrum and settings.preparation.pretreat != "none"
    bridged = ", but a gap in a spectrum is bridged by a line" if is_pretreated else ""
    can_drop = is_incomplete.mean() < 0.5 and len(np.unique(dataset.labels[~is_incomplete])) > 1
    yield Notice(
        "missing_cells",
        f"{counted(int(is_missing.sum()), 'cell is', 'cells are')} missing, in {rows} of {names}. "
        f"The training rows' median, or their commonest category, stands in{bridged}.",
        Remedy("Drop those rows", "preparation", {"missing": "drop"}) if can_drop else None,
    )


def _class_notices(data: PreparedData, settings: FitSettings) -> Iterator[Notice]:
    dataset, k = data.dataset, settings.solver.n_neighbors
    names = np.array(dataset.class_names, dtype=object)
    sizes = np.bincount(dataset.labels[data.train], minlength=len(names))
    if (is_tiny := (sizes > 0) & (sizes <= k)).any():
        fewer = int(sizes[is_tiny].min()) - 1
        yield Notice(
            "tiny_classes",
            f"{counted(int(is_tiny.sum()), 'class has', 'classes have')} fewer than {k + 1} training rows "
            f"({listed(names[is_tiny])}), so those rows get fewer than k = {k} target neighbours.",
            Remedy(f"Set k to {fewer}", "solver", {"n_neighbors": fewer}) if fewer else None,
        )
    if len(unseen := np.setdiff1d(dataset.labels[data.test], np.flatnonzero(sizes))):
        text = f"No training row is of class {listed(names[unseen])}, so its test rows count as errors."
        yield Notice("class_only_in_test", text)


def _split_notices(data: PreparedData, settings: FitSettings) -> Iterator[Notice]:
    dataset, split = data.dataset, settings.split
    if split.train_rows is not None:
        asked = split.train_rows, len(data.test) if split.test_rows is None else split.test_rows
        if asked != (len(data.train), len(data.test)) and not edits_of(dataset):
            wanted = f"{asked[0]:,} and " + ("the rest" if split.test_rows is None else f"{asked[1]:,}")
            sizes_drawn = f"{len(data.train):,} training and {len(data.test):,} test rows"
            yield Notice("whole_groups", f"Groups are kept whole, so there are {sizes_drawn}, not {wanted}.")
    elif split.test_share != 0 and not len(data.test) and (split.test_share or dataset.is_test is not None):
        cause = "the classes are too small" if dataset.groups is None else "no whole group can be spared"
        if dataset.is_test is not None:
            cause = "none of the given ones can be used"
        if edits_of(dataset):
            cause += ", or the edits leave them all out"
        yield Notice("no_test_rows", f"There are no test rows, and so no test error: {cause}.")
    if dataset.groups is not None and dataset.is_test is not None:
        is_kin = np.isin(dataset.groups, dataset.groups[data.test]) & ~dataset.is_test
        if shared := len(np.unique(dataset.groups[data.train[is_kin[data.train]]])):
            yield Notice(
                "groups_shared",
                f"The given test rows share {counted(shared, 'group')} with training rows that can't be "
                "spared. So the error is for further rows of known groups, and may be higher for new ones.",
            )
        elif is_kin.any():
            rows = counted(int(is_kin.sum()), "row is a copy", "rows are copies")
            text = f"{rows} of a given test row, or in its group, and so not fitted."
            yield Notice("groups_kept_apart", text, Remedy("Fit them all", "reading", {"no_groups": True}))


def _width_notices(data: PreparedData, settings: FitSettings) -> Iterator[Notice]:
    rows, width = len(data.train), data.features.shape[1]
    if (wanted := settings.preparation.pca) is not None and wanted > width:
        text = f"PCA keeps {counted(width, 'component')}, not {wanted:,}: the training rows have no more."
        yield Notice("pca_reduced", text)
    if data.dataset.spectrum and settings.preparation.pretreat != "none":  # which brings its own PCA
        return
    components = max(1, min(rows // 3, 100))
    fewer = Remedy(f"Keep {counted(components, 'principal component')}", "preparation", {"pca": components})
    if wanted is None and (axes := data.preparation.axes) is not None:
        text = (
            f"A fit takes at most {MAX_FITTED_FEATURES:,} features, so the {axes.shape[1]:,} are reduced to "
        )
        yield Notice(
            "pca_applied", f"{text}{counted(width, 'principal component')}. Fewer may do better.", fewer
        )
    elif width >= rows and not (settings.solver.equal_ridge and settings.solver.ridge):
        yield Notice(
            "wide",
            f"There are {'more features than' if width > rows else 'as many features as'} training rows "
            f"({width:,} and {rows:,}), so a metric can fit those rows perfectly and still fail on new ones.",
            fewer,
        )


def _scale_notices(data: PreparedData, settings: FitSettings) -> Iterator[Notice]:
    dataset = data.dataset
    if settings.preparation.scale != "none" or dataset.image_layout is not None:
        return
    spreads = {
        feature.name: spread
        for column, feature in enumerate(dataset.features)
        if feature.categories is None and (spread := _spread(dataset.values[data.train, column])) > 0
    }
    if not spreads:
        return
    widest, narrowest = max(spreads, key=spreads.__getitem__), min(spreads, key=spreads.__getitem__)
    if (ratio := spreads[widest] / spreads[narrowest]) >= _VERY_DIFFERENT:
        yield Notice(
            "scales",
            f"Features are on very different scales: {quoted(widest)} varies {ratio:,.0f} times as much as "
            f"{quoted(narrowest)}, so the large ones decide the first choice of neighbours.",
            Remedy("Standardise", "preparation", {"scale": "standard"}),
        )


def _spread(column: Floats) -> float:
    present = column[~np.isnan(column)]
    return float(column_deviations(present[:, None])[0]) if len(present) and np.ptp(present) > 0 else 0.0
