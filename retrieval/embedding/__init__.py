"""Text as vectors. An embedder is loaded on first use, once in each process."""

import os
import threading
import time
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from django.conf import settings

from retrieval.embedding.base import Embedder, EmbedderConfig, EmbedderUnavailable, Vectors
from retrieval.embedding.local import LocalEmbedder
from retrieval.embedding.remote import RemoteEmbedder

__all__ = ["EmbedderConfig", "EmbedderUnavailable", "Vectors", "configured", "embed_query", "load"]

RETRY_SECONDS = 60

_loading = threading.Lock()
_loaded: dict[tuple[int, EmbedderConfig], Embedder] = {}
_failed: dict[EmbedderConfig, tuple[float, str]] = {}


def configured() -> EmbedderConfig:
    return EmbedderConfig(
        model=settings.EMBEDDER,
        url=settings.EMBEDDER_URL,
        tokens=settings.EMBEDDER_TOKENS,
        pooling=settings.EMBEDDER_POOLING,
        query_prefix=settings.EMBEDDER_QUERY_PREFIX,
        passage_prefix=settings.EMBEDDER_PASSAGE_PREFIX,
    )


def load(config: EmbedderConfig) -> Embedder:
    if "none" in (config.model.lower(), settings.EMBEDDER.lower()):
        raise EmbedderUnavailable("No embedder is configured.")
    key = (os.getpid(), config)
    if key in _loaded:
        return _loaded[key]
    with _loading:
        if key not in _loaded:
            # Without this pause, every search on a machine with no network would wait for a download to fail.
            retry_at, cause = _failed.get(config, (0.0, ""))
            if time.monotonic() < retry_at:
                raise EmbedderUnavailable(cause)
            try:
                _loaded[key] = RemoteEmbedder(config) if config.url else LocalEmbedder(config)
            except EmbedderUnavailable as error:
                _failed[config] = (time.monotonic() + RETRY_SECONDS, str(error))
                raise
        return _loaded[key]


def embed_passages(config: EmbedderConfig, texts: Sequence[str]) -> Vectors:
    return load(config).embed([f"{config.passage_prefix} {text}".lstrip() for text in texts])


def embed_query(config: EmbedderConfig, query: str) -> Vectors:
    return _query_vector(load(config), f"{config.query_prefix} {query}".lstrip())


@lru_cache(maxsize=256)
def _query_vector(embedder: Embedder, text: str) -> Vectors:
    """The gate asks for the same few topics again and again."""
    return np.asarray(embedder.embed([text])[0])
