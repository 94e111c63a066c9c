"""version-1.lmnn was saved by release 1.0.0. It is never made again: every later release has to open it."""

import hashlib
from pathlib import Path

import numpy as np
import pytest

from lmnn_core import load_model
from lmnn_core.export.report.page import render_report
from lmnn_core.project.file import open_project

FILE = Path(__file__).with_name("1.0.0") / "version-1.lmnn"
ROWS = [[5.1, 3.5, 1.4, 0.2], [6.0, 2.9, 4.5, 1.5], [6.9, 3.1, 5.4, 2.1]]


def test_the_file_is_the_original():
    assert (
        hashlib.sha256(FILE.read_bytes()).hexdigest()
        == "ab4b19adc292a820012b6771489d43784a7d782f1b281458b9ea84410eb9549a"
    )


def test_its_records_are_read():
    project = open_project(FILE)
    assert (project.dataset.source, project.dataset.values.shape) == ("sample:iris", (150, 4))
    assert [run.settings.rule for run in project.runs] == ["knn", "per-class", "energy"]
    objectives = [run.solution.certificate.objective for run in project.runs]
    assert objectives == pytest.approx([187.327269, 183.99254, 220.671968])
    assert project.runs[1].rule.class_components.shape[::2] == (3, 4)
    assert project.runs[2].trials
    assert [outcome.method for outcome in project.comparison.outcomes] == ["euclidean", "lda", "lmnn"]
    assert (project.shown, project.view["selected"]) == (0, [3, 70])
    assert "Against other methods" in render_report(project.runs[1], project.comparison)


@pytest.mark.parametrize(
    ("run", "first_coordinates"),
    [
        (1, [-4.139511156, 1.293015515, 2.763812044]),
        (2, [-3.580914811, 1.934280601, 3.113022947]),
        (3, [-4.319411278, 0.051548695, 0.872795642]),
    ],
)
def test_its_models_answer_as_they_did(run, first_coordinates):
    model = load_model(FILE, run)
    assert model.predict(ROWS).tolist() == ["setosa", "versicolor", "virginica"]
    np.testing.assert_allclose(model.transform(ROWS)[:, 0], first_coordinates, atol=1e-8)
