"""The real models, which are downloaded once."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from lmnn_core import fit_file
from lmnn_core.data.loading import load_dataset
from lmnn_core.encoders.encoder import DEFAULTS
from lmnn_core.encoders.encoding import encode
from lmnn_core.encoders.fetching import DownloadNeeded, fetch, has_libraries
from lmnn_core.utils.errors import InputError
from lmnn_core.utils.monitor import SILENT
from things import draw, write_pictures, write_sentences

pytestmark = pytest.mark.skipif(not has_libraries(), reason="the extra 'encoders' is not installed")


@pytest.fixture(autouse=True)
def _empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("LMNN_EXPLORER_HOME", str(tmp_path / "home"))


def files_of(kind, name=None):
    return fetch(kind, str(name or DEFAULTS[kind]), None, SILENT, True)


def test_sentences_get_the_librarys_vectors(tmp_path):
    from sentence_transformers import SentenceTransformer

    dataset = load_dataset(path := write_sentences(tmp_path / "asked.csv"))
    theirs = SentenceTransformer(DEFAULTS["text"], local_files_only=True).encode(
        dataset.notes["text"].tolist()
    )
    assert dataset.values == pytest.approx(theirs, abs=1e-5)
    model = fit_file(path, ridge=3, equal_ridge=True, test_share=0)
    assert model.predict(["Is there any pizza?", "Will it be sunny?"]).tolist() == ["food", "weather"]


def test_pictures_get_the_librarys_vectors(tmp_path):
    from transformers import AutoImageProcessor, AutoModel

    dataset = load_dataset(folder := write_pictures(tmp_path / "spots", 2))
    processor, model = (
        each.from_pretrained(DEFAULTS["image"], local_files_only=True)
        for each in (AutoImageProcessor, AutoModel)
    )
    pictures = [Image.open(folder / path) for path in dataset.notes["picture"]]
    theirs = model(**processor(images=pictures, return_tensors="pt")).pooler_output.detach().numpy()
    assert dataset.values == pytest.approx(theirs, abs=1e-3)
    with pytest.raises(InputError, match="can't encode pictures"):
        encode(files_of("image", DEFAULTS["text"]), [folder / "red/0.png"], SILENT)


@pytest.mark.parametrize("family", ["ViT", "ResNet", "CLIP"])
def test_other_kinds_of_model_from_a_folder(tmp_path, family):
    import transformers as t

    small = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
    model, vector_of = {
        "ViT": lambda: (
            t.ViTForImageClassification(t.ViTConfig(**small)),
            lambda inputs: model.vit(**inputs).last_hidden_state[:, 0],
        ),
        "ResNet": lambda: (
            t.ResNetModel(t.ResNetConfig(embedding_size=4, hidden_sizes=[8], depths=[1])),
            lambda inputs: model(**inputs).pooler_output.flatten(1),
        ),
        "CLIP": lambda: (
            t.CLIPModel(t.CLIPConfig(text_config=small, vision_config=small, projection_dim=8)),
            lambda inputs: model.visual_projection(model.vision_model(**inputs).pooler_output),
        ),
    }[family]()
    processor = t.AutoImageProcessor.from_pretrained(files_of("image").folder)
    for part in (model.eval(), processor):
        part.save_pretrained(tmp_path / "model")
    draw("red", 1).save(tmp_path / "p.png")
    found = encode(files_of("image", tmp_path / "model"), [tmp_path / "p.png"], SILENT)
    theirs = vector_of(processor(images=draw("red", 1), return_tensors="pt")).detach().numpy()
    assert found.vectors == pytest.approx(theirs, abs=1e-5)


@pytest.mark.parametrize("kind", ["text", "image"])
def test_a_models_own_code_is_never_run(tmp_path, kind):
    ignored = shutil.ignore_patterns("*.safetensors")
    folder = shutil.copytree(files_of(kind).folder, tmp_path / "model", ignore=ignored)
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()\nclass Own: ...")
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Own", "AutoModel": "own.Own"}}
    (folder / "config.json").write_text(json.dumps(own))
    if kind == "text":
        (folder / "modules.json").write_text(
            json.dumps([{"idx": 0, "name": "0", "path": "", "type": "own.Own"}])
        )
    with pytest.raises(InputError, match="code of its own"):
        encode(files_of(kind, folder), [], SILENT)
    assert not (tmp_path / "ran").exists()


def test_a_download_is_told_first_and_no_network_asks_for_a_folder(tmp_path, monkeypatch):
    from huggingface_hub import constants

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    if not constants.HF_HUB_OFFLINE:
        with pytest.raises(DownloadNeeded, match=r"\(88 MB\) will be downloaded.*stay on this machine"):
            fetch("image", DEFAULTS["image"], None, SILENT, False)
    assert not list(tmp_path.rglob("*.safetensors"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match=r"no network.*name a folder"):
        files_of("image")


def test_cached_vectors_need_no_torch(tmp_path):
    expected = load_dataset(path := write_sentences(tmp_path / "asked.csv"))
    script = (
        "import sys; from lmnn_core.data.loading import load_dataset;"
        "print(load_dataset(sys.argv[1]).values.sum()); assert 'torch' not in sys.modules"
    )
    total = subprocess.check_output(
        [sys.executable, "-c", script, path], env=os.environ | {"HF_HUB_OFFLINE": "1"}
    )
    assert float(total) == np.sum(expected.values)
