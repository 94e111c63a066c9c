import json
import shlex

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from lmnn_core import fit_file, load_model
from lmnn_core.export.as_code import reproduce
from lmnn_core.export.formats import export_metric, export_table
from lmnn_core.project.file import open_project
from lmnn_core.utils.errors import InputError

NAMES = [f"{part} {side} (cm)" for part in ("sepal", "petal") for side in ("length", "width")]
L = np.array([[0.5, -1, 2, 0.25], [1, 0.5, 0, 3]])
M = L.T @ L
ORDER = [2, 0, 3, 1]
NAMED = pd.DataFrame(M, NAMES, NAMES)
SQUARE = np.vstack([L, np.zeros((2, 4))])
OCTAVE = (
    "# Created by Octave 8\n# name: L\n# type: matrix\n# rows: 2\n# columns: 4\n 0.5 -1 2 0.25\n 1 0.5 0 3\n"
)
WRITERS = {
    "m.npz": lambda path: np.savez(path, M=M, X=np.ones((9, 4))),
    "l.npz": lambda path: np.savez(path, components_=L[:, ORDER], feature_names=np.array(NAMES)[ORDER]),
    "square.npz": lambda path: np.savez(path, L=SQUARE[:, ORDER], feature_names=np.array(NAMES)[ORDER]),
    "shuffled.npz": lambda path: np.savez(path, M=M[ORDER][:, ORDER], feature_names=np.array(NAMES)[ORDER]),
    "unnamed.npz": lambda path: np.savez(path, M),
    "turned.npy": lambda path: np.save(path, L.T),
    "l.mat": lambda path: savemat(path, {"L": L, "k": 3}),
    "struct.mat": lambda path: savemat(path, {"fit": {"M": M.astype(np.float32)}}),
    "ascii.mat": lambda path: np.savetxt(path, M),
    "octave.mat": lambda path: path.write_text(OCTAVE),
    "bare.csv": lambda path: np.savetxt(path, M, delimiter=","),
    "bare square.txt": lambda path: np.savetxt(path, SQUARE),
    "pandas.csv": lambda path: pd.DataFrame(M).to_csv(path),
    "pandas, no index.csv": lambda path: pd.DataFrame(L).to_csv(path, index=False),
    "named.csv": lambda path: NAMED.iloc[ORDER, ::-1].to_csv(path),
    "header.csv": lambda path: NAMED.iloc[ORDER, ORDER].to_csv(path, index=False),
    "beside.csv": lambda path: NAMED.iloc[ORDER, ORDER].to_csv(path, header=False),
    "german.csv": lambda path: NAMED.to_csv(path, sep=";", decimal=",", index_label="Merkmal"),
    "r.txt": lambda path: NAMED.to_csv(path, sep="\t", index_label=False),
    "r.csv": lambda path: pd.DataFrame(L, [1, 2], ["V1", "V2", "V3", "V4"]).to_csv(path),
    "scalings.csv": lambda path: pd.DataFrame(L.T, NAMES, ["LD1", "LD2"]).iloc[ORDER].to_csv(path),
    "titled.csv": lambda path: path.write_text("Our metric,,,,\n\n" + NAMED.to_csv()),
    "sheet.xlsx": lambda path: NAMED.to_excel(path),
}


def same_but_for_a_multiple(first, second, tolerance=1e-6):
    return np.allclose(first / np.trace(first), second / np.trace(second), rtol=0, atol=tolerance)


def products(run):
    points = run.metric.transform(run.data.features)
    return (points - points[0]) @ (points - points[0]).T


@pytest.mark.parametrize("name", WRITERS)
def test_a_matrix_is_read_as_users_save_it(fit, tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert same_but_for_a_multiple(fit("sample:iris", metric=tmp_path / name).metric.parts[0].matrix, M)


def test_weights_and_rounding(fit, tmp_path):
    np.savez(tmp_path / "w.npz", M=[1, 0, 2, 3])
    np.savetxt(tmp_path / "r.csv", M / 7, fmt="%.2f", delimiter=",")
    weights, rounded = (
        fit("sample:iris", metric=tmp_path / name).metric.parts[0] for name in ("w.npz", "r.csv")
    )
    assert same_but_for_a_multiple(weights.matrix, np.diag([1, 0, 2, 3]))
    assert same_but_for_a_multiple(rounded.matrix, M, 0.005)


@pytest.mark.parametrize(
    "options", [{}, {"scale": "standard", "pca": 3}, {"scale": "log"}, {"scale": "l2"}, {"scale": "rank"}]
)
def test_our_own_exports_come_back(fit, awkward_file, tmp_path, options):
    options |= {"label": "class", "roles": {"id": "note"}, "ridge": 0.1}
    run, paths = fit(awkward_file, **options), [tmp_path / f"all.{end}" for end in ("npz", "mat", "xlsx")]
    for path in paths:
        export_metric(run, path)
    for table in "MLW":
        paths.append(tmp_path / f"{table}s.csv")
        export_table(run, table, paths[-1])
    for path in paths:
        again = fit(awkward_file, metric=path, **options)
        assert same_but_for_a_multiple(products(again), products(run)), path
        assert run.solution.certificate.lower_bound <= again.objective <= run.objective * (1 + 1e-9)
        if options.get("scale") in ("log", "l2", "rank"):
            with pytest.raises(InputError, match="was learned after"):
                fit(awkward_file, metric=path, **options | {"scale": "standard"})


def test_an_export_keeps_its_distances_under_another_scaling_or_is_refused(fit, iris, tmp_path):
    plain = fit("sample:iris")
    export_metric(iris, tmp_path / "a.npz")
    export_table(iris, "M", tmp_path / "b.csv")
    export_table(plain, "M", tmp_path / "c.csv")
    export_metric(fit("sample:iris", feature_map="curves", ridge=1, tol=0.1), tmp_path / "d.npz")
    assert same_but_for_a_multiple(products(fit("sample:iris", metric=tmp_path / "a.npz")), products(iris))
    scaled = fit("sample:iris", metric=tmp_path / "c.csv", scale="standard")
    assert same_but_for_a_multiple(products(scaled), products(plain))
    for name, cause in (("b.csv", "after standardising"), ("d.npz", "feature map")):
        with pytest.raises(InputError, match=cause):
            fit("sample:iris", metric=tmp_path / name)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"M": np.eye(3)}, "is 3 × 3, and the fit has 4 features"),
        ({"M": np.eye(4), "feature_names": [*NAMES[:3], "age"]}, "lacks 'petal width .*has 'age'"),
        ({"M": SQUARE}, "not symmetric"),
        ({"M": np.diag([1, 1, -1, 1])}, "negative eigenvalue"),
        ({"L": L * [1, np.nan, 1, 1]}, "row 1, column 2"),
        ({"L": 0 * L}, "one point"),
        ({"a": M, "b": M}, "several: 'a' and 'b'"),
        ({"a": L[0]}, "Call it M"),
        ({"M": np.array([M, None], object)}, "Python objects"),
    ],
)
def test_a_matrix_that_does_not_fit_is_refused(fit, tmp_path, arrays, cause):
    np.savez(tmp_path / "m.npz", **arrays)
    with pytest.raises(InputError, match=cause):
        fit("sample:iris", metric=tmp_path / "m.npz")


def test_bad_files_and_settings_are_refused(lmnn, tmp_path):
    (tmp_path / "cut.npz").write_bytes(b"PK\x03\x04")
    (tmp_path / "words.csv").write_text("a,b\nc,d\n")
    for name, more, cause in (
        ("none.npz", [], "no file"),
        ("cut.npz", [], "damaged"),
        ("words.csv", [], "no usable number"),
        ("words.csv", ["--map", "curves"], "taken as it is"),
        ("words.csv", ["--auto"], "taken as it is"),
    ):
        assert cause in lmnn("fit", "sample:iris", "--metric", tmp_path / name, *more, status=2).stderr


def test_it_is_repeated_compared_and_stored(lmnn, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("m.npz", L=L)
    np.savez("same.npz", M=np.eye(4))
    found = json.loads(lmnn("fit", "sample:iris", "--metric", "m.npz", "--out", "r.lmnn", "--json").stdout)
    assert (found["status"], found["lower_bound"], found["gap"]) == ("uncertified", None, None)
    learned = fit_file("sample:iris", scale="none", test_share=0)
    assert found["objective"] > found["optimum"]["objective"] == learned.objective_
    assert (found["settings"]["preparation"]["scale"], found["judged_by"]) == ("none", "cross-validation")
    assert "Imported" in lmnn("fit", "sample:iris", "--metric", "m.npz").stdout
    words = ["--metric", "same.npz", "--methods", "lda", "--splits", 2, "--jobs", 1, "--json"]
    errors = json.loads(lmnn("compare", "sample:wine", *words).stdout)
    assert "is 4 × 4" in errors["problems"]["imported"]
    errors = json.loads(lmnn("compare", "sample:iris", *words).stdout)["split_errors"]
    assert errors["imported"] == errors["euclidean"]

    monkeypatch.chdir(tmp_path.parent)
    code, names = reproduce(open_project(tmp_path / "r.lmnn").run(), for_windows=False), {}
    exec(code.script, names)
    assert names["model"].objective_ == found["objective"]
    assert json.loads(lmnn(*shlex.split(code.command)[1:], "--json").stdout)["M"] == found["M"]
    (tmp_path / "m.npz").unlink()
    assert np.array_equal(load_model(tmp_path / "r.lmnn").transform(M), names["model"].transform(M))
