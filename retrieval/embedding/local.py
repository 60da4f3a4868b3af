"""Models in ONNX form, from the Hugging Face hub or a folder."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from django.conf import settings

from retrieval.embedding.base import EmbedderConfig, EmbedderUnavailable, Vectors, normalised

_MODEL_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")


class LocalModel:
    """A transformer and its tokenizer. `role` is what messages and settings call it."""

    def __init__(self, role: str, model: str, tokens: int) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        # Its own threads spin and do not survive a fork. Texts run side by side instead.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        self._name = f"The {role} {model}"
        vocabulary = _find(model, ["tokenizer.json"], role)
        weights = _find(model, _MODEL_FILES, role)
        try:
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            self._tokenizer, self._counter = Tokenizer.from_file(vocabulary), Tokenizer.from_file(vocabulary)
        except Exception as error:  # Both libraries raise bare Exceptions.
            raise EmbedderUnavailable(f"{self._name} cannot be loaded: {error}") from error
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(tokens)
        self._counter.no_padding()
        self._counter.no_truncation()
        self._inputs = [node.name for node in self._session.get_inputs()]

    def count_tokens(self, text: str) -> int:
        return len(self._counter.encode(text, add_special_tokens=False))

    def output(self, text: str, second: str | None = None) -> Vectors:
        encoded = self._tokenizer.encode(text, second)
        known = {"input_ids": encoded.ids, "attention_mask": encoded.attention_mask, "token_type_ids": encoded.type_ids}
        try:
            inputs = {name: np.array([known[name]], dtype=np.int64) for name in self._inputs}
            return np.asarray(self._session.run(None, inputs)[0][0], dtype=np.float32)
        except Exception as error:
            raise EmbedderUnavailable(f"{self._name} failed: {error}") from error


class LocalEmbedder(LocalModel):
    def __init__(self, config: EmbedderConfig) -> None:
        if config.pooling not in ("mean", "cls"):
            raise EmbedderUnavailable(f"AGENTDESK_EMBEDDER_POOLING must be mean or cls, not {config.pooling!r}.")
        super().__init__("embedder", config.model, config.tokens)
        self._config = config

    def embed(self, texts: Sequence[str]) -> Vectors:
        # One text a run: no padding is computed, and a quantised model's result does not depend on its batch.
        if len(texts) == 1:
            return normalised(np.stack([self._embed_one(texts[0])]))
        with ThreadPoolExecutor(settings.EMBEDDER_THREADS) as pool:
            return normalised(np.stack(list(pool.map(self._embed_one, texts))))

    def _embed_one(self, text: str) -> Vectors:
        output = self.output(text)
        if output.ndim == 2:
            output = output[0] if self._config.pooling == "cls" else output.mean(axis=0)
        return np.array(output, dtype=np.float32)


def _find(model: str, names: Sequence[str], role: str = "embedder") -> str:
    folder = Path(model).expanduser()
    if folder.is_dir() or model.startswith(("/", ".", "~")):
        found = next((str(folder / name) for name in names if (folder / name).is_file()), None)
        if found is None:
            raise EmbedderUnavailable(f"The {role}'s folder {folder} has no {' or '.join(names)}.")
        return found
    return _from_hub(model, names, role)


def _from_hub(model: str, names: Sequence[str], role: str) -> str:
    """The hub's own cache is per user, so homes share it. A cached file is used without asking the network."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    failure: Exception | None = None
    for name in names:
        if isinstance(cached := try_to_load_from_cache(model, name), str):
            return cached
    for name in names:
        try:
            return str(hf_hub_download(model, name))
        except Exception as error:  # Its errors come from several HTTP and file libraries.
            failure = failure or error
    raise EmbedderUnavailable(
        f"The {role} {model} could not be downloaded ({type(failure).__name__}). "
        f"Check the network, or set AGENTDESK_{role.upper()} to a folder that holds it."
    ) from failure
