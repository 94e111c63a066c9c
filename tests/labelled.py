"""Small made-up data sets for the tests of rules, Auto and comparisons."""

import numpy as np

from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.data.target import Classes
from lmnn_core.preprocessing.prepared_data import Training
from lmnn_core.settings import FitSettings, SolverSettings

ONE_CORE = FitSettings(solver=SolverSettings(n_jobs=1))


def blobs(rows=45, features=3, classes=3, seed=0, apart=1.5):
    random = np.random.default_rng(seed)
    labels = random.permutation(rows) % classes
    centres = apart * random.normal(size=(classes, features))
    return centres[labels] + random.normal(size=(rows, features)), labels


def drowned(rows=90, seed=0):
    """One feature tells the classes apart, and two far larger ones are noise."""
    random = np.random.default_rng(seed)
    labels = np.arange(rows) % 2
    values = random.normal(size=(rows, 3)) * [0.2, 300, 300]
    values[:, 0] += labels
    return dataset_from_arrays(values, labels)


def near_copies(groups=40, copies=4, *, grouped=True):
    """Labels are random for each group, so only a leak can predict them."""
    random = np.random.default_rng(0)
    group = np.repeat(np.arange(groups), copies)
    values = random.normal(size=(groups, 5))[group] + 0.01 * random.normal(size=(len(group), 5))
    labels = (random.permutation(groups) % 2)[group]
    return dataset_from_arrays(values, labels, groups=group if grouped else None)


def training_of(rows, labels):
    return Training(rows, Classes.of(labels))
