from dataclasses import replace

import numpy as np
import pytest

from lmnn_core.data.dataset import ReadOptions
from lmnn_core.data.edits.edited_dataset import with_new_rows
from lmnn_core.data.loading import load_dataset
from lmnn_core.data.rows import key_of, row_name
from lmnn_core.project.file import open_project, save_project
from lmnn_core.project.project import Project
from lmnn_core.settings import FitSettings


@pytest.fixture
def table(tmp_path):
    lines = [f"s{i},{i % 2 * 9 + i / 50},{i % 7},{'' if i in (3, 8) else 'ab'[i % 2]}" for i in range(30)]
    (tmp_path / "t.csv").write_text("\n".join(["id,x,y,class", *lines]))
    return tmp_path / "t.csv"


def test_rows_without_a_class_are_kept_stored_and_classified(table, fit, saved):
    run = open_project(saved(fit(table))).run()
    waiting = run.data.dataset.unlabelled
    assert waiting.row_numbers.tolist() == [5, 10]
    assert waiting.notes["id"].tolist() == ["s3", "s8"]
    assert waiting.values.tolist() == [[9.06, 3], [0.16, 1]]
    assert run.model.predict(waiting.values).tolist() == [1, 0]


def test_rows_of_the_three_origins_have_names_of_their_own(table):
    dataset = load_dataset(table, ReadOptions(test_source=str(table)))
    dataset = with_new_rows(with_new_rows(dataset, np.ones((1, 2))), np.zeros((1, 2)))
    names = list(map(row_name, dataset.unlabelled.row_keys))
    assert names == ["5", "10", "test 5", "test 10", "new 1", "new 2"]
    assert dataset.unlabelled.is_test.tolist() == [False, False, True, True, False, False]
    assert list(map(key_of, names)) == dataset.unlabelled.row_keys.tolist()
    assert len(set(dataset.row_keys)) == 56


def test_work_saved_without_origins_still_tells_its_test_file_apart(table, tmp_path, monkeypatch):
    monkeypatch.setattr("lmnn_core.project.file.FORMAT_VERSION", 1)
    dataset = load_dataset(table, ReadOptions(test_source=str(table)))
    save_project(Project(replace(dataset, origins=None, unlabelled=None), FitSettings()), tmp_path / "a.lmnn")
    assert np.array_equal(open_project(tmp_path / "a.lmnn").dataset.row_keys, dataset.row_keys)
