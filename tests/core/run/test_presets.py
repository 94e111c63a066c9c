import click
import numpy as np
import pytest

from labelled import blobs
from lmnn_core import LMNN, LMNNClassifier, fit_file
from lmnn_core.cli.options import fit_options
from lmnn_core.data.dataset import dataset_from_arrays
from lmnn_core.run.options import from_keywords, keywords_to_repeat, option_words
from lmnn_core.run.presets import PRESET_SETTINGS, PRESETS, FitOptions, recommended
from lmnn_core.settings import SETTINGS, SplitSettings
from lmnn_core.utils.errors import InputError
from lmnn_core.validation.splits import split_rows

TABLE = dataset_from_arrays(*blobs(90))


def test_more_rows_get_more_voters_and_less_ridge():
    few, many = (recommended(dataset_from_arrays(*blobs(rows, features=20))).solver for rows in (60, 900))
    assert (few.n_neighbors, few.ridge, many.n_neighbors, many.ridge) == (3, 3, 9, 0.3)


def settings_of(preset="recommended", **changes):
    return FitOptions(preset, changes).settings_for(TABLE)


def test_the_papers_preset_is_the_former_default_and_the_estimators():
    paper = settings_of("paper")
    assert [paper.value(name) for name in PRESET_SETTINGS] == [0.3, "none", 3, 0, False, "knn", "none", False]
    for estimator in (LMNN(), LMNNClassifier()):
        named = {name: value for name, value in estimator.get_params().items() if name in SETTINGS}
        assert paper.changed(**named) == paper


def test_an_option_changes_only_its_own_setting():
    usual = settings_of()
    assert [usual.value(name) for name in PRESET_SETTINGS] == [
        None,
        "standard",
        3,
        0.3,
        True,
        "mix",
        "none",
        False,
    ]
    for change in ({"n_neighbors": 5}, {"scale": "none"}, {"equal_ridge": False}, {"rule": "knn"}):
        assert settings_of(**change) == usual.changed(**change)


def test_a_matrix_acts_on_unscaled_features_unless_a_scaling_is_named():
    assert settings_of(metric="M.csv").preparation.scale == "none"
    assert settings_of(metric="M.csv", scale="standard").preparation.scale == "standard"


def test_auto_chooses_the_map_and_the_rule_unless_either_is_named():
    named = {}, {"feature_map": "linear"}, {"rule": "energy"}
    assert [settings_of(auto_seconds=9, **each).feature_map for each in named] == ["auto", "linear", "linear"]


@pytest.mark.parametrize(
    ("rows", "groups", "share", "tested"),
    [(1999, None, None, 0), (2000, None, None, 600), (4000, 100, None, 0), (100, None, 0.3, 30)],
)
def test_only_a_table_of_many_rows_or_groups_is_split_unasked(rows, groups, share, tested):
    dataset = dataset_from_arrays(*blobs(rows), groups=groups and np.arange(rows) % groups)
    train, test = split_rows(dataset, SplitSettings(share))
    assert (len(train), len(test)) == (rows - tested, tested)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"test_share": 0, "equal_ridge": False},
        {"metric": "M.csv"},
        {"metric": "M.csv", "scale": "standard"},
        {"auto_seconds": 60.0},
        {"auto_seconds": 5.0, "feature_map": "linear"},
        {"auto_seconds": 5.0, "feature_map": "auto", "rule": "knn"},
    ],
    ids=str,
)
def test_the_keywords_and_the_options_of_copy_as_code_give_the_settings_again(preset, changes):
    settings = settings_of(preset, **changes)
    keywords = keywords_to_repeat(TABLE, settings)
    assert from_keywords(keywords)[1].settings_for(TABLE) == settings
    found, words = [], [word for each in keywords.items() for word in option_words(*each)]
    click.command()(fit_options(lambda options: found.append(options)))(words, standalone_mode=False)
    assert found[0].settings_for(TABLE) == settings


def test_an_unknown_preset_is_named():
    with pytest.raises(InputError, match="recommended, paper, not 'best'"):
        fit_file("sample:iris", preset="best")
