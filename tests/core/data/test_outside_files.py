"""Real files from laboratories, where the folder ../shared/data has them."""

from pathlib import Path

import pytest

from lmnn_core.data.dataset import ReadOptions
from lmnn_core.data.loading import load_dataset

FOLDER = Path(__file__).parents[4] / "shared" / "data"
pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="no outside data")


@pytest.mark.parametrize(
    ("name", "labels", "label", "shape", "codes"),
    [
        ("ST000002_AN000002_clean.csv", None, "Groups", (12, 142, 2), {"transposed"}),
        ("COREAD_CMS13_gex.csv", "COREAD_CMS13_subtypes.csv", "cms_label", (121, 500, 2), {"transposed"}),
        (
            "data_set_ALL_AML_train.csv",
            "data_set_ALL_AML_actual.csv",
            "cancer",
            (38, 7129, 2),
            {"transposed"},
        ),
        ("vectors.tsv", "metadata.tsv", "class", (1665, 64, 5), {"grouped"}),
        ("CTG.xls", None, "CLASS", (2126, 31, 10), {"leak", "grouped"}),
        ("Data_Cortex_Nuclear.xls", None, "class", (1080, 77, 8), {"leak", "grouped"}),
        ("ai4i2020.csv", None, "Machine failure", (10000, 6, 2), {"leak"}),
        ("olive.csv", None, "region", (572, 8, 3), {"leak"}),
        ("FeatureTable.mat", None, "class", (922, 27, 2), set()),
        ("bankloan.sav", None, "default", (700, 11, 2), set()),
        ("srbct.rda", None, "class", (63, 2308, 4), set()),
        ("10x_pbmc68k_reduced.h5ad", None, "bulk_labels", (724, 221, 10), set()),
        ("penguins.json", None, "Species", (344, 6, 3), set()),
    ],
)
def test_laboratory_file(name, labels, label, shape, codes):
    folder = FOLDER / "lab-files"
    dataset = load_dataset(folder / name, ReadOptions(labels_source=labels and str(folder / labels)))
    assert (dataset.label_name, (*dataset.values.shape, len(dataset.class_names))) == (label, shape)
    assert {each.code for each in dataset.notices} & {"transposed", "leak", "grouped"} == codes


@pytest.mark.parametrize("path", sorted(FOLDER.glob("tables/*.gz")), ids=lambda path: path.name)
def test_ordinary_table_raises_no_alarm(path):
    alarms = {"leak", "batch", "transposed", "maybe_transposed", "missing_code", "spectrum"}
    assert alarms.isdisjoint(each.code for each in load_dataset(path).notices)
