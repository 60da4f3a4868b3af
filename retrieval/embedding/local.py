"""A sentence embedder in ONNX form, from the Hugging Face hub or a folder."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from django.conf import settings

from retrieval.embedding.base import EmbedderConfig, EmbedderUnavailable, Vectors, normalised

_MODEL_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")


class LocalEmbedder:
    def __init__(self, config: EmbedderConfig) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        if config.pooling not in ("mean", "cls"):
            raise EmbedderUnavailable(f"AGENTDESK_EMBEDDER_POOLING must be mean or cls, not {config.pooling!r}.")
        options = onnxruntime.SessionOptions()
        # Its own threads spin and do not survive a fork. Texts run side by side instead.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        vocabulary = _find(config.model, ["tokenizer.json"])
        weights = _find(config.model, _MODEL_FILES)
        try:
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            self._tokenizer, self._counter = Tokenizer.from_file(vocabulary), Tokenizer.from_file(vocabulary)
        except Exception as error:  # Both libraries raise bare Exceptions.
            raise EmbedderUnavailable(f"The embedder {config.model} cannot be loaded: {error}") from error
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(config.tokens)
        self._counter.no_padding()
        self._counter.no_truncation()
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._config = config

    def count_tokens(self, text: str) -> int:
        return len(self._counter.encode(text, add_special_tokens=False))

    def embed(self, texts: Sequence[str]) -> Vectors:
        # One text a run: no padding is computed, and a quantised model's result does not depend on its batch.
        if len(texts) == 1:
            return normalised(np.stack([self._embed_one(texts[0])]))
        with ThreadPoolExecutor(settings.EMBEDDER_THREADS) as pool:
            return normalised(np.stack(list(pool.map(self._embed_one, texts))))

    def _embed_one(self, text: str) -> Vectors:
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        try:
            output = self._session.run(None, {name: known[name] for name in self._inputs})[0][0]
        except Exception as error:
            raise EmbedderUnavailable(f"The embedder {self._config.model} failed: {error}") from error
        if output.ndim == 2:
            output = output[0] if self._config.pooling == "cls" else output.mean(axis=0)
        return np.array(output, dtype=np.float32)


def _find(model: str, names: Sequence[str]) -> str:
    folder = Path(model).expanduser()
    if folder.is_dir() or model.startswith(("/", ".", "~")):
        found = next((str(folder / name) for name in names if (folder / name).is_file()), None)
        if found is None:
            raise EmbedderUnavailable(f"The embedder's folder {folder} has no {' or '.join(names)}.")
        return found
    return _from_hub(model, names)


def _from_hub(model: str, names: Sequence[str]) -> str:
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
        f"The embedder {model} could not be downloaded ({type(failure).__name__}). "
        "Check the network, or set AGENTDESK_EMBEDDER to a folder that holds it."
    ) from failure
