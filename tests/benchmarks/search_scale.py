"""Search's latency, recall and rights at a given number of passages.

Each passage joins sentences from two SciFact abstracts. Its vector is synthetic: a noisy blend of the real vectors of
their titles. The questions are real claims, embedded by the real model within the measured time. The first reader has a
grant on the collection. For the others, every document is restricted and granted one by one.
A reader's first search also surveys the documents, as does the first after any change to them.
"""

import os
import random
import time
from statistics import fmean, median, quantiles
from unittest.mock import patch

import numpy as np

from tests.benchmarks.retrieval import scifact_data, scratch

SHARES = (1, 0.2, 0.01, 0.0003)
PASSAGES_EACH = 3
COMPARED = 40


def fill(collection, abstracts, passages):
    from retrieval import embedding
    from retrieval.embedding.base import normalised
    from retrieval.ingestion import Incoming, ingest
    from retrieval.text.sentences import sentences

    topics = embedding.load(embedding.configured()).embed([each["title"] for each in abstracts])
    chance, noise, parents = random.Random(1), np.random.default_rng(1), {}

    def passage():
        pair = chance.sample(range(len(abstracts)), 2)
        drawn = (
            chance.choices(sentences(abstracts[each]["text"]), k=count)
            for each, count in zip(pair, (2, 1), strict=True)
        )
        text = " ".join(" ".join(sentence for some in drawn for sentence in some).split())[:480].strip()
        parents[text] = pair
        return text

    def blend(config, texts):
        pairs = np.array([parents.get(text.partition("\n")[2], (0, 1)) for text in texts])
        return normalised(topics[pairs[:, 0]] + 0.6 * topics[pairs[:, 1]] + noise.normal(0, 0.02, (len(texts), 384)))

    def files():
        for number in range(-(-passages // PASSAGES_EACH)):
            parts = (f"Part {part}\n---\n\n{passage()}\n\n" for part in range(PASSAGES_EACH))
            yield Incoming(f"{number}.txt", "".join(parts).encode)

    with patch("retrieval.index.vectors.embed_passages", blend):
        for _ in ingest(collection=collection, files=files(), actor=None):
            pass


def reader_of(collection, share):
    from django.contrib.auth.models import Group, Permission

    from agentdesk.core import access
    from agentdesk.core.models import User
    from retrieval.models import DocumentGroupGrant

    ids = list(collection.documents.order_by("pk").values_list("pk", flat=True))
    permitted = set(random.Random(2).sample(ids, round(len(ids) * share)))
    user, created = User.objects.get_or_create(username=f"reader-{share}")
    if created:
        group, permission = user.groups.create(name=user.username), Permission.objects.get(codename="read_document")
        access.set_grants("read_collection", collection, groups=Group.objects.all())
        DocumentGroupGrant.objects.bulk_create(
            DocumentGroupGrant(group=group, permission=permission, content_object_id=pk) for pk in permitted
        )
    return user, permitted


def overlap(found, exact):
    return len(set(list(found)[:10]) & set(list(exact)[:10])) / min(10, len(exact))


def measure(collection, reader, permitted, queries):
    from retrieval import embedding
    from retrieval.embedding import likeness
    from retrieval.search import search
    from retrieval.search.corpus import corpus_for
    from retrieval.search.vectors import nearest

    def ask(query):
        hits = search(query=query, collections=[collection], reader=reader, limit=10).hits
        return {hit.passage_id: hit.document_id for hit in hits}

    embedding._query_vector.cache_clear()
    likeness._recent.clear()
    times, found = [], []
    for query in queries:
        started = time.perf_counter()
        found.append(ask(query))
        times.append((time.perf_counter() - started) * 1000)
    forbidden = sum(document not in permitted for hits in found for document in hits.values())

    queries, found = queries[:COMPARED], found[:COMPARED]
    corpus = corpus_for([collection], reader)
    vectors = [embedding.embed_query(embedding.configured(), query) for query in queries]
    near = [nearest(corpus, corpus.space, vector, limit=100) for vector in vectors]
    with patch("retrieval.search.vectors.EXACT_UP_TO", float("inf")):
        fused = fmean(overlap(hits, ask(query)) for hits, query in zip(found, queries, strict=True))
        alone = fmean(
            overlap(ids, nearest(corpus, corpus.space, vector, limit=10))
            for ids, vector in zip(near, vectors, strict=True)
        )
    return corpus.passages, times[0], median(times), quantiles(times, n=20)[-1], alone, fused, forbidden


def run(folder, options):
    from django.db.models.functions import Now

    from retrieval.models import Collection
    from retrieval.search import search

    collection = Collection.objects.get_or_create(name="large")[0]
    if not collection.documents.exists():
        fill(collection, list(scifact_data.corpus(folder)), options.passages)
    readers = {share: reader_of(collection, share) for share in SHARES}
    claims = [query for query, _ in scifact_data.claims(folder)]
    print(f"Load average: {os.getloadavg()[0]:.1f}")
    print("granted by   may read   passages  first ms  median ms  p95 ms  recall@10: vectors   fused  forbidden")
    for granted_by, shares in (("collection", [1]), ("document", SHARES)):
        collection.documents.update(restricted=granted_by == "document")
        scratch.settle()
        for query in claims[1:100:8]:
            search(query=query, collections=[collection], reader=None)
        for share in shares:
            collection.documents.filter(name="0.txt").update(checked_at=Now())
            figures = measure(collection, *readers[share], claims[::8][: options.queries])
            row = "{:<12} {:>8.2%} {:>10,} {:>9.0f} {:>10.0f} {:>7.0f} {:>19.3f} {:>7.3f} {:>10}"
            print(row.format(granted_by, share, *figures), flush=True)


if __name__ == "__main__":
    parser = scratch.arguments(__doc__, "scifact")
    parser.add_argument("--passages", type=int, default=10_000)
    parser.add_argument("--queries", type=int, default=100)
    options = parser.parse_args()
    folder = scratch.data_folder(options)
    with scratch.database(f"search_{options.passages}", options.keep):
        run(folder, options)
