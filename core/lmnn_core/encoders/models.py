"""A model is loaded from its folder and run by the libraries' calls. Its own code is never run."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, Protocol

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from lmnn_core.encoders.encoder import NOUNS, short_name
from lmnn_core.encoders.fetching import ModelFiles
from lmnn_core.utils.errors import InputError

Vectors = NDArray[np.float32]
_SAFELY = {"trust_remote_code": False, "local_files_only": True}


class Model(Protocol):
    def __call__(self, contents: Iterable[Any], /) -> Vectors: ...


class _Sentences:
    def __init__(self, folder: str) -> None:
        from sentence_transformers import SentenceTransformer

        self._model = SentenceTransformer(folder, **_SAFELY)  # which takes a GPU if there is one

    def __call__(self, sentences: Iterable[str]) -> Vectors:
        # A model that takes pictures too would fetch a bare string that looks like a picture's address.
        inputs = [{"text": sentence} for sentence in sentences]
        return np.asarray(self._model.encode(inputs, show_progress_bar=False), np.float32)


class _Pictures:
    def __init__(self, folder: str) -> None:
        self._processor = transformers.AutoImageProcessor.from_pretrained(folder, **_SAFELY)
        model, loading = transformers.AutoModel.from_pretrained(
            folder, dtype=torch.float32, output_loading_info=True, **_SAFELY
        )
        # A classifier's checkpoint has no pooler, and the library fills in a random one.
        self._has_pooler = not any("pooler" in key for key in loading["missing_keys"])
        self._has_class_token = any("cls_token" in name for name, _ in model.named_parameters())
        if hasattr(model.config, "mask_ratio"):  # a masked autoencoder would hide patches at random
            model.config.mask_ratio = 0.0
        self._model = model.to(torch.accelerator.current_accelerator(check_available=True) or "cpu").eval()

    def __call__(self, pictures: Iterable[Any]) -> Vectors:
        """Each picture is shrunk before the next is opened, so only one is ever in memory at full size."""
        inputs = [self._processor(images=picture, return_tensors="pt") for picture in pictures]
        if not inputs:
            return np.empty((0, 0), np.float32)
        if len({each["pixel_values"].shape for each in inputs}) == 1:
            inputs = [{key: torch.cat([each[key] for each in inputs]) for key in inputs[0]}]
        return np.concatenate([self._pooled(each) for each in inputs])

    def _pooled(self, inputs: Any) -> Vectors:
        run = getattr(self._model, "get_image_features", self._model)  # CLIP and its kin take text too
        with torch.inference_mode():
            outputs = run(**{key: tensor.to(self._model.device) for key, tensor in inputs.items()})
        if self._has_pooler and getattr(outputs, "pooler_output", None) is not None:
            vectors = outputs.pooler_output.flatten(1)
        elif (states := outputs.last_hidden_state).ndim == 4:
            vectors = states.mean((2, 3))
        else:
            vectors = states[:, 0] if self._has_class_token else states.mean(1)
        return np.asarray(vectors.cpu(), np.float32)


@lru_cache(maxsize=2)
def load(files: ModelFiles) -> Model:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return (_Sentences if files.kind == "text" else _Pictures)(str(files.folder))
    except Exception as error:  # each kind of model fails in its own way
        raise unusable(files, error) from error


def unusable(files: ModelFiles, error: Exception) -> InputError:
    name = short_name(files.name)
    if "trust_remote_code" in str(error):
        return InputError(f"{name} needs code of its own, which is never run. Choose another encoder.")
    cause = " ".join(str(error).split()).partition(". ")[0][:300].rstrip(".")
    return InputError(f"{name} can't encode {NOUNS[files.kind]}s: {cause}. Choose another encoder.")
