"""The passages whose vectors are nearest to a question's."""

from django.db import connection, transaction

from retrieval.embedding import Vectors
from retrieval.index.spaces import EXACT_UP_TO
from retrieval.index.vectors import literal
from retrieval.models import Space
from retrieval.search.corpus import Corpus

_NEAREST = """
    SELECT passage_id, {column} <#> %(vector)s::halfvec AS distance FROM retrieval_embedding
    WHERE space_id = {space} AND {corpus} ORDER BY distance LIMIT %(limit)s
"""
# HNSW filters after it has searched, so it must be told to keep going until enough rows have passed.
_KEEP_GOING = """
    SET LOCAL hnsw.ef_search = 200; SET LOCAL hnsw.iterative_scan = relaxed_order;
    SET LOCAL hnsw.scan_mem_multiplier = 4
"""


def nearest(corpus: Corpus, space: Space, vector: Vectors, *, limit: int) -> dict[int, float]:
    """Passages and their cosine similarity."""
    parameters = {**corpus.parameters, "vector": literal(vector), "limit": limit}
    rows = []
    if corpus.passages > EXACT_UP_TO:
        indexed = f"vector::halfvec({space.dimensions})"
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(_KEEP_GOING)
            cursor.execute(_NEAREST.format(column=indexed, space=space.pk, corpus=corpus.where), parameters)
            rows = cursor.fetchall()
    if len(rows) < limit:
        with connection.cursor() as cursor:  # Without the cast, the index does not apply.
            cursor.execute(_NEAREST.format(column="vector", space=space.pk, corpus=corpus.indexable_where), parameters)
            rows = cursor.fetchall()
    return {passage_id: -distance for passage_id, distance in sorted(rows, key=lambda row: (row[1], row[0]))}
