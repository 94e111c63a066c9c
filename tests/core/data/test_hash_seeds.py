import json
import os
import subprocess
import sys

import h5py
import numpy as np
from scipy.io import savemat

from data_tables import LABELS, VALUES, joined, with_cell

DESCRIBE = """
import json, sys
from lmnn_core.data.loading import read_source

def describe(path):
    reading = read_source(path)
    dataset = reading.dataset
    return {
        "columns": reading.preview.names,
        "parts": reading.preview.parts,
        "label": dataset.label_name,
        "classes": dataset.class_names,
        "values": repr(dataset.values.tolist()),
        "notices": [notice.text for notice in dataset.notices],
    }

print(json.dumps([describe(path) for path in sys.argv[1:]]))
"""
CODES = np.arange(30.0) % 3
VECTORS = {"width": VALUES[:, 0], "site": np.arange(30.0) % 2, "depth": VALUES[:, 1], "plot": CODES}


def matlab_7_3(path, variables):
    def store(group, content):
        for name, value in content.items():
            if not isinstance(value, dict):
                group.create_dataset(name, data=np.atleast_2d(value.T)).attrs["MATLAB_class"] = np.bytes_(
                    "double"
                )
                continue
            struct, fields = group.create_group(name), np.empty(len(value), h5py.vlen_dtype(np.dtype("S1")))
            fields[:] = [np.array(list(field), "S1") for field in value]
            struct.attrs.update(MATLAB_class=np.bytes_("struct"), MATLAB_fields=fields)
            store(struct, value)

    with h5py.File(path, "w", userblock_size=512) as file:
        store(file, variables)
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def test_files_read_the_same_whatever_the_hash_seed(tmp_path):
    rivals = {"b": VALUES, "a": VALUES + 1, "c": VALUES + 2, "q": CODES, "p": CODES[::-1]}
    paths = [
        tmp_path / name for name in ("vectors.mat", "struct.mat", "rivals.mat", "old.mat", "t.npz", "t.csv")
    ]
    matlab_7_3(paths[0], VECTORS)
    matlab_7_3(paths[1], {"field": VECTORS})
    matlab_7_3(paths[2], rivals)
    savemat(paths[3], {"field": VECTORS})
    np.savez(paths[4], **rivals, labels=LABELS)
    paths[5].write_text(joined(with_cell(3, 1, "trace")))
    launches = [
        subprocess.Popen(
            [sys.executable, "-c", DESCRIBE, *paths],
            env=os.environ | {"PYTHONHASHSEED": seed},
            stdout=subprocess.PIPE,
        )
        for seed in "123"
    ]
    first, *others = [json.loads(launch.communicate()[0]) for launch in launches]
    assert others == [first, first]
    assert first[0]["columns"] == sorted(VECTORS)
    assert first[1]["columns"] == [f"field.{name}" for name in VECTORS]
    assert first[1] == first[3]  # as the same struct in an older file
    assert first[2]["parts"] == ["a", "b", "c"]
