import gc
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")
gc.set_threshold(20_000)  # the libraries hold millions of objects, which each full collection visits


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the outside data sets are not beside the project")
    return folder


@pytest.fixture
def stand_in(monkeypatch, tmp_path):
    """In place of the encoders, with an empty cache."""
    from things import StandIn

    return StandIn(monkeypatch, tmp_path / "home")
