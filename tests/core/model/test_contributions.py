from dataclasses import replace
from itertools import combinations
from math import factorial

import numpy as np
import pytest

from labelled import ONE_CORE, blobs
from lmnn_core.data.dataset import Feature, dataset_from_arrays
from lmnn_core.evaluation.auto.search import fit_roughly
from lmnn_core.geometry.compute.threads import Threads
from lmnn_core.model.contributions import Explainer
from lmnn_core.model.training import with_probabilities
from lmnn_core.utils.monitor import SILENT

SOFT = ONE_CORE.changed(scale="standard", ridge=1.0, rule="soft")


def explained(dataset, row, settings=SOFT):
    """Gives the model, the predicted class or 0, and the contributions."""
    model, alone = with_probabilities(fit_roughly(dataset, settings, SILENT)), Threads(1)
    explainer = Explainer.of(model, dataset, np.arange(len(dataset.labels)), alone)
    predicted = model.predict(row[None])[0]
    return model, 0 if dataset.is_numeric else predicted, explainer.contributions(row, predicted, alone)


def shapley_values(predict, known, row, columns):
    """By the definition: over every coalition, with the other columns from each known row."""
    count = len(columns)
    worth = {
        chosen: predict(
            np.where(np.isin(range(len(row)), [f for c in chosen for f in columns[c]]), row, known)
        ).mean()
        for size in range(count + 1)
        for chosen in combinations(range(count), size)
    }
    found = np.zeros(count)
    for chosen in worth:
        for column in set(range(count)) - set(chosen):
            weight = factorial(len(chosen)) * factorial(count - len(chosen) - 1) / factorial(count)
            found[column] += weight * (worth[tuple(sorted((*chosen, column)))] - worth[chosen])
    return found


@pytest.mark.parametrize(
    "changes",
    [
        {"rule": "mix", "balance": True},
        {"rule": "knn", "pca": 3},
        {"rule": "energy", "scale": "rank"},
        {"rule": "per-class"},
        {"feature_map": "boosted"},
        {"feature_map": "kernel", "rule": "smooth"},
    ],
    ids=str,
)
def test_few_columns_get_their_exact_shapley_values(changes):
    rows, labels = blobs(features=4, apart=0.8)
    rows[:, 1], rows[::7, 0] = np.arange(45) % 4, np.nan
    features = (
        Feature("a"),
        Feature("colour", tuple("rgby")),
        *(Feature(f"v[{i}]", part_of="v") for i in (1, 2)),
    )
    dataset, row = (
        replace(dataset_from_arrays(rows, labels), features=features),
        np.array([0.3, 2, np.nan, -1]),
    )
    model, label, found = explained(dataset, row, SOFT.changed(**changes))
    exact = shapley_values(lambda x: model.predict_proba(x)[:, label], rows, row, [[0], [1], [2, 3]])
    assert np.abs(exact).max() > 0.02
    np.testing.assert_allclose(found, exact, atol=1e-4)


@pytest.mark.parametrize("is_number", [False, True])
def test_sampled_walks_come_near_the_exact_values_and_add_up(is_number):
    rows, labels = blobs(60, features=8, apart=0.7)
    rows[:, 7] = 5
    dataset = (
        numbers(rows, rows[:, 0] * rows[:, 1] + rows[:, 2])
        if is_number
        else dataset_from_arrays(rows, labels)
    )
    row = np.append(np.random.default_rng(1).normal(size=7), 5)
    model, label, found = explained(dataset, row)
    exact = shapley_values(lambda x: model.predict_proba(x)[:, label], rows, row, np.arange(8)[:, None])
    np.testing.assert_allclose(found, exact, atol=0.05 * np.abs(exact).max())
    assert found.sum() == pytest.approx(exact.sum())
    assert found[7] == pytest.approx(0, abs=1e-6)


def numbers(rows, outcomes):
    return dataset_from_arrays(rows, outcomes, is_numeric=True)


@pytest.mark.parametrize(("columns", "pca"), [(12, None), (70, 70)])
def test_the_planted_column_comes_first_for_nine_rows_in_ten(columns, pca):
    random, labels = np.random.default_rng(0), np.arange(220) % 2
    rows = random.normal(size=(220, columns))
    rows[:, 5] += 4 * labels
    dataset, alone = dataset_from_arrays(rows[20:], labels[20:]), Threads(1)
    model = fit_roughly(dataset, SOFT.changed(pca=pca), SILENT)
    explainer, probabilities = (
        Explainer.of(model, dataset, np.arange(200), alone),
        model.predict_proba(rows[:20]),
    )
    predictions = probabilities.argmax(axis=1)
    found = np.array([explainer.contributions(*each, alone) for each in zip(rows, predictions, strict=False)])
    assert np.mean(np.abs(found).argmax(axis=1) == 5) >= 0.9
    average = model.predict_proba(rows[20:]).mean(axis=0)
    np.testing.assert_allclose(found.sum(axis=1), probabilities.max(axis=1) - average[predictions], atol=1e-6)
