import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def plots():
    """Row r of the file is row r − 2 here. Rows 6, 7 and 30 have no class, and row 12 lacks a cell."""
    random = np.random.default_rng(0)
    labels = np.arange(48) % 4
    table = pd.DataFrame(
        {
            "id": [f"p{row}" for row in range(48)],
            "site": [f"s{row // 4}" for row in range(48)],
            "x": (labels + random.normal(size=48)).round(3),
            "y": random.normal(size=48).round(3),
            "soil": random.choice(["clay", "sand"], 48),
            "class": np.array(list("abcd"))[labels],
        }
    )
    table.loc[[4, 5, 28], "class"] = ""
    table.loc[10, "y"] = np.nan
    return table


@pytest.fixture(scope="session")
def plots_file(plots, tmp_path_factory):
    path = tmp_path_factory.mktemp("edits") / "plots.csv"
    plots.drop(columns="site").to_csv(path, index=False)
    return path
