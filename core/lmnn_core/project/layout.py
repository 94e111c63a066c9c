"""A project as the tree of project.json, in which runs share their splits, and splits their data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from lmnn_core.data.dataset import Dataset
from lmnn_core.data.edits.edit import Edit
from lmnn_core.data.edits.edited_dataset import as_read, edits_of, with_edits
from lmnn_core.evaluation.compare.records import Comparison
from lmnn_core.preprocessing.preparation import Preparation
from lmnn_core.preprocessing.prepared_data import PreparedData, Training
from lmnn_core.preprocessing.steps import PCA
from lmnn_core.project.archive import Damaged
from lmnn_core.project.consistency import check_comparison, check_dataset, check_run, check_split, require
from lmnn_core.project.legacy.files import upgrade_tree, with_schema
from lmnn_core.project.project import Project, absolute_source
from lmnn_core.project.serialisation import from_tree, set_arrays_aside, to_tree
from lmnn_core.run.result import FitResult
from lmnn_core.settings import FitSettings
from lmnn_core.utils.arrays import Floats, Ints
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.notices import Notice


@dataclass(frozen=True)
class StoredSplit:
    """A `PreparedData` without the features, which follow from the rest."""

    train: Ints
    test: Ints
    preparation: Preparation
    notices: tuple[Notice, ...]
    earlier_dataset: int | None = None  # an index, where the split is not of the project's dataset
    edits: tuple[Edit, ...] = ()  # laid over that dataset; `train` and `test` are rows of the outcome
    pca_weights: Floats | None = None  # in place of a last step of PCA, whose axes are these sums of rows


@dataclass(frozen=True)
class StoredVersion:
    """The table under other edits or columns than the present ones."""

    earlier_dataset: int | None
    edits: tuple[Edit, ...]
    comparison: Comparison | None = None


@dataclass(frozen=True)
class StoredProject:
    dataset: Dataset  # as read
    settings: FitSettings
    splits: tuple[StoredSplit, ...]
    runs: tuple[FitResult, ...]  # each with its model's keys among its own, and `split`, an index, for `data`
    shown: int | None = None
    comparison: Comparison | None = None
    view: Mapping[str, Any] = field(default_factory=dict)
    run_names: tuple[str, ...] = ()
    earlier_datasets: tuple[Dataset, ...] = ()  # other readings of the table, which some runs were fitted on
    edits: tuple[Edit, ...] = ()
    set_aside: tuple[StoredVersion, ...] = ()
    other_comparisons: tuple[StoredVersion, ...] = ()


def lay_out(project: Project) -> tuple[dict[str, Any], dict[str, Any]]:
    """Gives the tree, and the members that it names."""
    splits = list(dict.fromkeys(run.data for run in project.runs))
    current, *earlier = dict.fromkeys(map(as_read, project.datasets))
    places = {dataset: place for place, dataset in enumerate(earlier)}

    def version(dataset: Dataset, comparison: Comparison | None = None) -> StoredVersion:
        return StoredVersion(places.get(as_read(dataset)), edits_of(dataset), comparison)

    stored = StoredProject(
        dataset=_portable(current),
        settings=project.settings,
        runs=project.runs,
        shown=project.shown,
        comparison=project.comparison,
        view=project.view,
        run_names=project.run_names,
        set_aside=tuple(map(version, project.set_aside)),
        other_comparisons=tuple(version(*each) for each in project.other_comparisons.items()),
        edits=edits_of(project.dataset),
        splits=tuple(_stored(data, places.get(as_read(data.dataset))) for data in splits),
        earlier_datasets=tuple(map(_portable, earlier)),
    )
    tree = to_tree(stored, {PreparedData: splits.index, Training: lambda _: None})
    for run in tree["runs"]:
        run |= run.pop("model") | {"split": run.pop("data")}
        del run["training"], run["class_weights"]  # which follow from the split and the settings
    for split in tree["splits"]:
        del split["preparation"]["columns"]  # which are its dataset's features
    members: dict[str, Any] = {}
    tree = set_arrays_aside(tree, "", members)
    for run, fitted in zip(tree["runs"], project.runs, strict=True):
        run["passes"] = run["metric"]["parts"][0]["passes"] if fitted.passes else []
    return tree, members


def assemble(tree: dict[str, Any], members: dict[str, Any]) -> Project:
    try:
        upgrade_tree(tree, members)
        for run in tree["runs"]:
            run |= {"data": run["split"], "model": run | {"training": run["split"]}}
    except (KeyError, IndexError, TypeError) as error:
        raise Damaged("its runs are not a list of whole runs") from error
    stored = from_tree(tree | {"runs": []}, StoredProject, members, {})
    for dataset in (stored.dataset, *stored.earlier_datasets):
        check_dataset(dataset)
    if tree["version"] < 3:
        current, *earlier = map(with_schema, (stored.dataset, *stored.earlier_datasets))
        stored = replace(stored, dataset=current, earlier_datasets=tuple(earlier))

    @cache  # so that runs on the same edits share one dataset, as they did before they were saved
    def dataset_of(place: int | None, edits: tuple[Edit, ...]) -> Dataset:
        require(place is None or 0 <= place < len(stored.earlier_datasets), "the splits")
        try:
            return with_edits(stored.dataset if place is None else stored.earlier_datasets[place], edits)
        except InputError as error:
            raise Damaged("the edits do not fit the rest") from error

    splits = [_prepared(split, dataset_of(split.earlier_dataset, split.edits)) for split in stored.splits]
    require(all(run["split"] in range(len(splits)) for run in tree["runs"]), "the splits")
    shared: dict[type, Callable[[int], Any]] = {
        PreparedData: splits.__getitem__,
        Training: lambda place: splits[place].training,
    }
    runs = tuple(map(_with_class_weights, from_tree(tree, _Runs, members, shared).runs))
    for run in runs:
        check_run(run)
    require(stored.shown is None or 0 <= stored.shown < len(runs), "the runs")
    others = {
        dataset_of(each.earlier_dataset, each.edits): each.comparison
        for each in stored.other_comparisons
        if each.comparison
    }
    for comparison in filter(None, (stored.comparison, *others.values())):
        check_comparison(comparison)
    return Project(
        dataset_of(None, stored.edits),
        stored.settings,
        runs,
        stored.shown,
        stored.comparison,
        stored.view,
        stored.run_names,
        tuple(dataset_of(each.earlier_dataset, each.edits) for each in stored.set_aside),
        others,
    )


@dataclass(frozen=True)
class _Runs:
    runs: tuple[FitResult, ...]


def _with_class_weights(run: FitResult) -> FitResult:
    weights = run.model.target.balancing_weights() if run.settings.balance else None
    return replace(run, model=replace(run.model, class_weights=weights))


def _stored(data: PreparedData, place: int | None) -> StoredSplit:
    """The principal axes of a wide table are as large as it is, and their weights on its rows are small."""
    preparation, weights = data.preparation, None
    if (axes := preparation.axes) is not None and axes.shape[1] > 2 * len(data.train):
        scores, before = data.features[data.train], replace(preparation, steps=preparation.steps[:-1])
        found = (scores / np.maximum(np.square(scores).sum(axis=0), 1e-300)).T
        if np.allclose(found @ before.transform(data.dataset.values[data.train]), axes, rtol=0, atol=1e-12):
            preparation, weights = before, found
    edits = edits_of(data.dataset)
    return StoredSplit(
        data.train, data.test, replace(preparation, columns=()), data.notices, place, edits, weights
    )


def _prepared(split: StoredSplit, dataset: Dataset) -> PreparedData:
    preparation = replace(split.preparation, columns=dataset.features)
    check_split(dataset, split.train, split.test, preparation)
    features = preparation.transform(dataset.values)
    if (weights := split.pca_weights) is not None:
        is_sound = weights.ndim == 2 and weights.shape[1] == len(split.train) >= len(weights) > 0
        require(is_sound and np.isfinite(weights).all(), "the steps of a preparation")
        step = PCA(weights @ features[split.train])
        preparation, features = (
            replace(preparation, steps=(*preparation.steps, step)),
            step.transform(features),
        )
    return PreparedData(dataset, split.train, split.test, preparation, features, split.notices)


def _portable(dataset: Dataset) -> Dataset:
    test, labels = (source and absolute_source(source) for source in dataset.options.other_sources)
    options = replace(dataset.options, test_source=test, labels_source=labels)
    return replace(dataset, source=absolute_source(dataset.source), options=options)
