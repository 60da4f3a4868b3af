"""A cross-encoder, which reads a question and a passage together: an ONNX model, or an API with a `/rerank` route."""

import json
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial

import numpy as np
from django.conf import settings

from agentdesk.core.errors import Unavailable
from connectors.outbound import fetch
from connectors.outcomes import CallFailed
from retrieval.embedding import RETRY_SECONDS, Vectors
from retrieval.embedding.local import LocalModel

_TOKENS = 512
_SECONDS = 5
_MOST_REPLY_BYTES = 1_000_000
_SUREST = 1e-6

_failed: dict[str, tuple[float, str]] = {}


def is_configured() -> bool:
    return bool(settings.RERANKER_URL) or settings.RERANKER.lower() not in ("", "none")


def log_odds(query: str, texts: Sequence[str]) -> list[float]:
    """That each text answers the query. Raises Unavailable."""
    scores = _remote(query, texts) if settings.RERANKER_URL else _local(query, texts)
    if scores.shape != (len(texts),) or not np.isfinite(scores).all():
        raise Unavailable("The reranker did not give one score for each passage.")
    if scores.min() >= 0 and scores.max() <= 1:  # Most APIs give probabilities, and some the model's own output.
        scores = np.log((scores + _SUREST) / (1 - scores + _SUREST))
    return [float(score) for score in scores]


def _local(query: str, texts: Sequence[str]) -> Vectors:
    # Without this pause, every question on a machine with no network would wait for a download to fail.
    retry_at, cause = _failed.get(settings.RERANKER, (0.0, ""))
    if time.monotonic() < retry_at:
        raise Unavailable(cause)
    try:
        model = _loaded(settings.RERANKER)
    except Unavailable as error:
        _failed[settings.RERANKER] = (time.monotonic() + RETRY_SECONDS, str(error))
        raise
    with ThreadPoolExecutor(settings.EMBEDDER_THREADS) as pool:
        return np.concatenate(list(pool.map(partial(model.output, query), texts)))


@lru_cache(maxsize=1)
def _loaded(model: str) -> LocalModel:
    return LocalModel("reranker", model, _TOKENS)


def _remote(query: str, texts: Sequence[str]) -> Vectors:
    headers = {"Content-Type": "application/json"}
    if settings.RERANKER_KEY:
        headers["Authorization"] = f"Bearer {settings.RERANKER_KEY}"
    try:
        reply = fetch(
            "POST",
            f"{settings.RERANKER_URL}/rerank",
            trusted=True,
            headers=headers,
            content=json.dumps({"model": settings.RERANKER, "query": query, "documents": list(texts)}).encode(),
            timeout=_SECONDS,
            max_bytes=_MOST_REPLY_BYTES,
            writes=False,
        )
    except CallFailed as failure:
        raise Unavailable(f"The reranker cannot be reached. {failure}") from failure
    if not reply.ok:
        raise Unavailable(f"The reranker answered with status {reply.status}.")
    try:
        scores = {row["index"]: row["relevance_score"] for row in json.loads(reply.content)["results"]}
        return np.array([scores[place] for place in range(len(texts))], dtype=np.float32)
    except (ValueError, LookupError, TypeError):
        return np.empty(0, dtype=np.float32)
