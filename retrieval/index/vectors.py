"""Writing vectors, and finding those that were already made."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from uuid import UUID

import numpy as np
from django.db import connection

from retrieval.embedding import EmbedderConfig, Vectors, embed_passages
from retrieval.index.postings import Entry
from retrieval.models import Space

_ADD = """
    INSERT INTO retrieval_embedding (passage_id, space_id, collection_id, document_id, input_hash, vector)
    SELECT passage_id, %s, collection_id, document_id, input_hash, vector::halfvec
    FROM unnest(%s::bigint[], %s::uuid[], %s::text[]) AS given (passage_id, input_hash, vector)
    JOIN retrieval_indexedpassage USING (passage_id)
    FOR KEY SHARE OF retrieval_indexedpassage
    ON CONFLICT DO NOTHING
"""
_BATCH = 500


def literal(vector: Vectors) -> str:
    """A vector as pgvector reads it."""
    return f"[{','.join(['%.5f'] * len(vector))}]" % tuple(vector.tolist())


def input_hash(text: str) -> UUID:
    return UUID(bytes=hashlib.sha256(text.encode()).digest()[:16])


def known(space: Space, texts: Iterable[str]) -> dict[str, Vectors]:
    """The vectors that this space already has for any of the texts."""
    wanted = {input_hash(text): text for text in texts}
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT wanted, vector::real[] FROM unnest(%s::uuid[]) wanted, LATERAL (
                SELECT vector FROM retrieval_embedding WHERE input_hash = wanted AND space_id = %s LIMIT 1
            ) found""",
            [list(wanted), space.pk],
        )
        return {wanted[key]: np.array(vector, dtype=np.float32) for key, vector in cursor.fetchall()}


def complete(space: Space, texts: Iterable[str], found: Mapping[str, Vectors]) -> dict[str, Vectors]:
    """Embed the texts that have no vector yet. It makes no query, so another thread can run it."""
    missing = [text for text in dict.fromkeys(texts) if text not in found]
    fresh = embed_passages(EmbedderConfig(**space.embedder), missing) if missing else ()
    return {**found, **dict(zip(missing, fresh, strict=True))}


def add(space: Space, entries: Sequence[Entry], vectors: Mapping[str, Vectors]) -> None:
    for start in range(0, len(entries), _BATCH):
        batch = entries[start : start + _BATCH]
        rows = [(entry.passage_id, input_hash(entry.text), literal(vectors[entry.text])) for entry in batch]
        with connection.cursor() as cursor:
            cursor.execute(_ADD, [space.pk, *map(list, zip(*rows, strict=True))])
