import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from lmnn_core.cli import main
from lmnn_core.data.loading import load_dataset
from lmnn_core.project.file import save_project
from lmnn_core.project.project import Project
from lmnn_core.run.experiment import run_fit
from lmnn_core.run.options import from_keywords
from lmnn_core.run.result import FitRequest


@pytest.fixture(scope="session")
def fit():
    def fit(source, **keywords):
        reading, options = from_keywords({"n_jobs": 1, "preset": "paper"} | keywords)
        return run_fit(FitRequest(dataset := load_dataset(source, reading), options.settings_for(dataset)))

    return fit


@pytest.fixture(scope="session")
def iris(fit):
    return fit("sample:iris", scale="standard")


@pytest.fixture(scope="session")
def awkward_file(tmp_path_factory):
    """Ids with zeros, a category, a missing cell, and names that look like a formula or markup."""
    random = np.random.default_rng(0)
    labels = np.arange(60) % 3
    table = pd.DataFrame(
        {
            "id": [f"{row:03}" for row in range(60)],
            "=A1": labels + random.normal(size=60),
            "<i>größe</i>": 100 - 20 * labels + 9 * random.normal(size=60),
            "soil": random.choice(["clay", "sand"], 60),
            "class": np.array(["=1+1", "<script>alert(1)</script>", "b"])[labels],
        }
    )
    table.loc[[4, 5, 6], "=A1"] = np.nan
    path = tmp_path_factory.mktemp("awkward") / "field plots.csv"
    table.to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def awkward(fit, awkward_file):
    return fit(awkward_file, label="class", roles={"id": "note"}, scale="standard")


@pytest.fixture
def saved(tmp_path):
    def saved(run):
        save_project(Project.of_run(run), tmp_path / "run.lmnn")
        return tmp_path / "run.lmnn"

    return saved


@pytest.fixture
def lmnn():
    def lmnn(*words, status=0):
        outcome = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
        assert outcome.exit_code == status, outcome.output
        return outcome

    return lmnn
