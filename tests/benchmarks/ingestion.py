"""Ingestion's speed beside the bare embedder's on the same passages, and its memory as the corpus grows.

The two take turns on slices of SciFact, so that anything else on the machine slows both alike.
"""

import resource
import sys
import time
from itertools import islice

from tests.benchmarks.retrieval import scifact_data, scratch


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def run(folder, options):
    from retrieval import embedding
    from retrieval.index.splitting import with_context
    from retrieval.ingestion import ingest
    from retrieval.models import Collection, Passage

    collection, corpus = Collection.objects.create(name="scifact"), scifact_data.corpus(folder)
    embedding.load(embedding.configured()).embed(["Loading the model is not measured."])
    passages, newest, ingesting, bare = 0, 0, 0.0, 0.0
    print("documents  passages  ingested/s  bare/s  ratio  peak MB")
    for turn in range(1, options.turns + 1):
        started = time.perf_counter()
        for _ in ingest(collection=collection, files=scifact_data.files(islice(corpus, options.documents)), actor=None):
            pass
        ingesting += time.perf_counter() - started

        rows = list(
            Passage.objects.filter(pk__gt=newest).order_by("pk").values_list("pk", "version__title", "heading", "text")
        )
        texts = [with_context(*row[1:]) for row in rows]
        started = time.perf_counter()
        embedding.load(embedding.configured()).embed(texts)
        bare += time.perf_counter() - started

        passages, newest = passages + len(rows), rows[-1][0]
        figures = (turn * options.documents, passages, passages / ingesting, passages / bare, bare / ingesting)
        print("{:>9,} {:>9,} {:>11.0f} {:>7.0f} {:>6.0%}".format(*figures), f"{peak_megabytes():>8.0f}", flush=True)


if __name__ == "__main__":
    parser = scratch.arguments(__doc__, "scifact")
    parser.add_argument("--documents", type=int, default=500, help="In each turn.")
    parser.add_argument("--turns", type=int, default=4)
    options = parser.parse_args()
    folder = scratch.data_folder(options)
    with scratch.database("ingestion", keep=False):
        run(folder, options)
