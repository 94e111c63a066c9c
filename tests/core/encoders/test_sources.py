"""From folders and tables to runs and back, with stand-ins for the models."""

import html
import json
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest

from lmnn_core import fit_file, load_model
from lmnn_core.analysis.row_display import row_content
from lmnn_core.data.dataset import Pasted, ReadOptions, Role
from lmnn_core.data.edits.file import edit_records
from lmnn_core.data.loading import load_dataset, load_edited, read_source
from lmnn_core.data.new_rows import read_new_rows
from lmnn_core.encoders import encoding, fetching
from lmnn_core.project.file import open_project
from lmnn_core.run.assessing import assessed
from lmnn_core.run.similar_rows import similar_rows
from lmnn_core.utils.errors import Cancelled, InputError
from lmnn_core.utils.monitor import Monitor
from reports import render_report
from things import draw, write_pictures, write_sentences


@pytest.fixture
def folder(tmp_path, stand_in):
    return write_pictures(tmp_path / "spots")


@pytest.fixture
def sentences(tmp_path, stand_in):
    return write_sentences(tmp_path / "asked.csv")


def notices(read):
    return {notice.code: notice.text for notice in read.notices}


def test_a_folder_has_classes_loose_pictures_and_faults(folder):
    draw("red", 20).save(folder / "loose.JPG")
    (folder / "red" / "cut.png").write_bytes((folder / "red" / "0.png").read_bytes()[:90])
    (folder / "green").mkdir()
    for name in ("green/empty.jpg", "red/._0.png", "red/Thumbs.db", "notes.txt"):
        (folder / name).touch()
    dataset = load_dataset(folder)
    assert dataset.class_names == ("blue", "red")
    assert [path.split("/")[0] for path in dataset.notes["picture"]] == ["blue"] * 8 + ["red"] * 8
    assert dataset.labels.tolist() == [0] * 8 + [1] * 8
    assert dataset.unlabelled.notes["picture"].tolist() == ["loose.JPG"]
    assert row_content(dataset, 0, dataset.unlabelled).thumbnail
    told = notices(dataset)
    assert "'green/empty.jpg' (not a picture) and 'red/cut.png' (damaged)" in told["unreadable_pictures"]
    assert "1 file, 'notes.txt'" in told["not_pictures"]


def test_train_and_test_folders_are_a_split(tmp_path, stand_in):
    train, test = (write_pictures(tmp_path / "all/data" / n, c, c) for n, c in (("train", 5), ("test", 2)))
    for dataset in (load_dataset(tmp_path / "all"), load_dataset(train, ReadOptions(test_source=str(test)))):
        assert (dataset.class_names, len(dataset.labels), dataset.is_test.sum()) == (("blue", "red"), 14, 4)


def test_a_flat_folder_takes_its_classes_from_a_file(folder, tmp_path):
    with pytest.raises(InputError, match="a sub-folder of pictures for each class"):
        load_dataset(folder / "red")
    (labels := tmp_path / "l.csv").write_text(
        "file,kind\n" + "".join(f"{i}.png,{'ab'[i < 3]}\n" for i in range(7, -1, -1))
    )
    dataset = load_dataset(folder / "red", ReadOptions(labels_source=str(labels)))
    assert (dataset.label_name, dataset.labels.tolist()) == ("kind", [1] * 3 + [0] * 5)


def test_only_new_content_is_encoded_and_stop_keeps_what_is_done(folder, stand_in, monkeypatch):
    monkeypatch.setattr("lmnn_core.utils.monitor._SECONDS_TO_JUDGE_BY", 0)
    steps = []
    with pytest.raises(Cancelled):
        load_dataset(folder, monitor=Monitor(steps.append, lambda: stand_in.seen > encoding.BATCH["image"]))
    before = stand_in.seen
    load_dataset(folder)
    assert stand_in.seen - before == 16 - encoding.BATCH["image"]
    (folder / "red/0.png").rename(folder / "red/renamed.png")
    before = stand_in.seen
    load_dataset(write_pictures(folder, 5, first=8), monitor=Monitor(steps.append))
    assert stand_in.seen - before == 10
    assert any("10 pictures: 8 done, about 5 s left" in step.caption for step in steps)
    load_dataset(folder, ReadOptions(encoders=("other",)))
    assert stand_in.seen - before == 10 + 1 + 26


def test_text_is_encoded_when_alone_or_when_asked(sentences, tmp_path):
    alone = load_dataset(sentences)
    assert list(alone.encoders) == ["text"]
    table = pd.read_csv(sentences).assign(price=np.arange(36) % 7 / 2)
    table.to_csv(sentences, index=False)
    plain = load_dataset(sentences)
    assert ([feature.name for feature in plain.features], plain.encoders) == (["price"], None)
    [remedy] = [notice.remedy for notice in plain.notices if notice.code == "notes_guessed"]
    both = load_dataset(sentences, ReadOptions(**remedy.changes))
    assert np.array_equal(both.values, np.column_stack([alone.values, table.price]))
    table.assign(text=[f"AB-{row:03}" for row in range(36)])[["text", "topic"]].to_csv(sentences, index=False)
    with pytest.raises(InputError, match="no numeric or category column"):
        load_dataset(sentences)


def test_sentences_without_a_class_or_with_bare_quotes_are_all_kept(sentences, tmp_path):
    table = pd.read_csv(sentences)
    table.loc[[3, 9, 20], "text"] = ['"Soup he said', 'a 5" cake', '"Late" is what the train was']
    table.loc[[30, 35], "topic"] = ""
    (path := tmp_path / "raw.tsv").write_text(
        "".join(f"{a}\t{b}\n" for a, b in [table.columns, *table.values])
    )
    dataset = load_dataset(path)
    assert dataset.notes["text"].tolist() == table.text.drop([30, 35]).tolist()
    assert dataset.unlabelled.notes["text"].tolist() == table.text[[30, 35]].tolist()


def test_a_models_folder_is_stored_in_full(sentences, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model").mkdir()
    dataset = load_dataset(sentences, ReadOptions(encoders=("text=model",)))
    assert dataset.options.encoders == (f"text={tmp_path / 'model'}",)


def test_a_column_of_paths_beside_sentences(folder, tmp_path):
    paths = [f"spots\\{colour}\\{seed}.png" for colour in ("blue", "red") for seed in range(8)]
    table = pd.DataFrame({"photo": [*paths, "gone.png"], "class": [*"a" * 8, *"b" * 9]})
    table.assign(said=[f"this is spot {'x' * row}" for row in range(17)]).to_csv(
        path := tmp_path / "t.csv", index=False
    )
    dataset = load_dataset(path)
    assert np.array_equal(dataset.values[:, :12], load_dataset(folder).values)
    assert "'gone.png' (not found)" in notices(dataset)["unreadable_pictures"]
    with pytest.raises(InputError, match="text=other or image=other"):
        load_dataset(path, ReadOptions(encoders=("other",)))
    chosen = load_dataset(path, ReadOptions(encoders=("text=other",))).encoders
    assert (chosen["said"].name, chosen["photo"].name) == ("other", "facebook/dinov2-small")
    shutil.rmtree(folder)
    with pytest.raises(InputError, match="No picture that 'photo'"):
        load_dataset(path)


def test_a_download_can_wait_for_consent(sentences, stand_in):
    stand_in.is_downloaded = False
    reading = read_source(sentences, may_download=False)
    assert (reading.dataset, reading.preview.roles, stand_in.seen) == (None, (Role.TEXT, Role.CLASS), 0)
    assert "will be downloaded" in reading.download


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("n.txt", "Is the soup hot\nNo fog, I hope\n"),
        ("n.txt", "text\nIs the soup hot\n\nNo fog, I hope"),
        ("n.csv", 'text\nIs the soup hot\n"No fog, I hope"\n'),
        ("n.csv", 'id,Text\n1,Is the soup hot\n2,"No fog, I hope"\n'),
        ("n.jsonl", '{"text": "Is the soup hot"}\n{"text": "No fog, I hope"}\n'),
        (None, "Is the soup hot\nNo fog, I hope"),
    ],
)
def test_new_sentences_as_people_write_them(sentences, tmp_path, stand_in, name, content):
    if name:
        (tmp_path / name).write_text(content)
    new = read_new_rows(tmp_path / name if name else Pasted(content), load_dataset(sentences))
    assert new.values == pytest.approx(
        np.array([stand_in._vector(s) for s in ("Is the soup hot", "No fog, I hope")])
    )


def test_saved_work_needs_no_pictures_and_no_extra(folder, tmp_path, lmnn, monkeypatch):
    lmnn("fit", folder, "--ridge", 1, "--out", saved := tmp_path / "run.lmnn")
    expected = load_dataset(folder)
    new = write_pictures(tmp_path / "new", 2, first=12)
    (new / "bad.png").write_text("no")
    told = lmnn("apply", saved, new, "--details", "--out", out := tmp_path / "out.csv").output
    applied = pd.read_csv(out)
    assert "'bad.png' (not a picture)" in told
    assert applied.predicted.tolist() == applied["class"].tolist() == ["blue", "blue", "red", "red"]
    assert applied.nearest_1[3].startswith("red/")
    assert load_model(saved).predict([new / "red/12.png", str(new / "blue/13.png")]).tolist() == [
        "red",
        "blue",
    ]
    with pytest.raises(InputError, match=r"bad\.png"):
        load_model(saved).predict([new / "red/12.png", new / "bad.png"])
    lmnn("apply", saved, new / "red/12.png", "--out", out, "--encoder", "a-copy")
    assert "gives others" in lmnn("apply", saved, new, "--out", out, "--encoder", "other", status=2).output

    monkeypatch.undo()
    monkeypatch.setattr(fetching, "find_spec", lambda name: None)
    shutil.rmtree(folder)
    run = open_project(saved).run()
    assert run.data.dataset.encoders == expected.encoders
    assert row_content(run.data.dataset, 3) == row_content(expected, 3)
    assert json.loads(zipfile.ZipFile(saved).read("project.json"))["version"] == 3
    assert 'src="data:image/jpeg;base64,/9j/' in render_report(run, None, with_names=True)
    assert "base64" not in render_report(run, None)
    lmnn("export", saved, tmp_path / "m.npz")
    with np.load(tmp_path / "m.npz") as arrays:
        assert (
            f"facebook/dinov2-small, revision {expected.encoders['picture'].revision}"
            in arrays["first_steps"][0]
        )
    monkeypatch.setattr(fetching.platform, "system", lambda: "Darwin")
    for machine, advice in {"arm64": 'pip install ".[encoders]"', "x86_64": "Intel Macs"}.items():
        monkeypatch.setattr(fetching.platform, "machine", lambda machine=machine: machine)
        assert advice in lmnn("apply", saved, new, "--out", out, status=2).output


def test_sentences_are_predicted_found_and_reported_as_text(sentences, fit):
    assert fit_file(sentences, ridge=1).predict(["Any cake left?", "A late ferry"]).tolist() == [
        "food",
        "travel",
    ]
    run = fit(sentences, ridge=1)
    dataset = run.data.dataset
    for metric in (run, None):
        found = similar_rows(dataset, metric, dataset.notes["text"][30], 5)
        assert (found.rows[0], dataset.labels[found.rows].tolist()) == (30, [2] * 5)
        assert found.distances[0] == pytest.approx(0, abs=1e-9)
    assert "&lt;b&gt;more" not in render_report(run, None)
    page = render_report(run, None, with_names=True)
    assert "&lt;b&gt;more" in page
    assert "<b>more" not in page


def test_the_report_shows_the_picture_that_is_filed_wrongly(folder, fit):
    draw("red", 20).save(folder / "blue/stray.png")
    run = fit(folder, ridge=3)
    stray = row_content(run.data.dataset, 8)
    doubtful = (
        render_report(assessed(run), None, with_names=True)
        .partition("<h2>Doubtful labels")[2]
        .partition("<h2>")[0]
    )
    assert stray.path == "blue/stray.png"
    assert stray.thumbnail in html.unescape(doubtful)


def test_edits_name_pictures_and_outlast_new_ones(folder):
    records = edit_records(load_edited(folder, ReadOptions(), {10: "blue"}))
    assert records == [{"row": "red/1.png", "class": "blue"}]
    dataset = load_edited(write_pictures(folder, 2, first=8), ReadOptions(), records)
    assert [path for path in dataset.notes["picture"][dataset.labels == 0] if "red" in path] == ["red/1.png"]
