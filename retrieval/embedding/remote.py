"""An embedder behind an OpenAI-compatible API."""

import json
from collections.abc import Sequence

import numpy as np
from django.conf import settings

from connectors.outbound import fetch
from connectors.outcomes import CallFailed
from retrieval.embedding.base import EmbedderConfig, EmbedderUnavailable, Vectors, estimate_tokens, normalised

_BATCH = 32
_MOST_REPLY_BYTES = 20_000_000


class RemoteEmbedder:
    def __init__(self, config: EmbedderConfig) -> None:
        self._config = config

    def count_tokens(self, text: str) -> int:
        return estimate_tokens(text)

    def embed(self, texts: Sequence[str]) -> Vectors:
        batches = [self._request(texts[start : start + _BATCH]) for start in range(0, len(texts), _BATCH)]
        return normalised(np.concatenate(batches))

    def _request(self, texts: Sequence[str]) -> Vectors:
        headers = {"Content-Type": "application/json"}
        if settings.EMBEDDER_KEY and self._config.url == settings.EMBEDDER_URL:  # Not the endpoint of before.
            headers["Authorization"] = f"Bearer {settings.EMBEDDER_KEY}"
        try:
            reply = fetch(
                "POST",
                f"{self._config.url}/embeddings",
                trusted=True,
                headers=headers,
                content=json.dumps({"model": self._config.model, "input": list(texts)}).encode(),
                timeout=5 if len(texts) == 1 else 120,  # Someone is waiting for a single question.
                max_bytes=_MOST_REPLY_BYTES,
                writes=False,
            )
        except CallFailed as failure:
            raise EmbedderUnavailable(f"The embedder cannot be reached. {failure}") from failure
        if not reply.ok:
            raise EmbedderUnavailable(f"The embedder answered with status {reply.status}.")
        try:
            rows = sorted(json.loads(reply.content)["data"], key=lambda row: row.get("index", 0))
            vectors = np.array([row["embedding"] for row in rows], dtype=np.float32)
        except (ValueError, LookupError, TypeError, AttributeError):
            vectors = np.empty(0, dtype=np.float32)
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size or not np.isfinite(vectors).all():
            raise EmbedderUnavailable("The embedder's reply does not hold one vector for each text.")
        return vectors
