"""nDCG@10 on SciFact through the product's ingestion and search, beside bm25s and vectors alone."""

from statistics import fmean

import bm25s
import Stemmer

from tests.benchmarks.retrieval import scifact_data, scratch


def bm25s_rankings(documents, queries):
    def tokens(texts):
        return bm25s.tokenize(texts, stopwords="en", stemmer=Stemmer.Stemmer("english"), show_progress=False)

    index = bm25s.BM25()
    index.index(tokens([f"{each['title']} {each['text']}" for each in documents]), show_progress=False)
    found, _ = index.retrieve(tokens(queries), k=10, show_progress=False)
    return [[f"{documents[place]['_id']}.txt" for place in row] for row in found]


def run(folder):
    from retrieval import embedding
    from retrieval.audit.running import ndcg
    from retrieval.index.spaces import active_space
    from retrieval.ingestion import ingest
    from retrieval.models import Collection, Passage
    from retrieval.search import search
    from retrieval.search.corpus import corpus_for
    from retrieval.search.vectors import nearest

    documents, claims = list(scifact_data.corpus(folder)), scifact_data.claims(folder)
    collection = Collection.objects.get_or_create(name="scifact")[0]
    outcomes = ingest(collection=collection, files=scifact_data.files(documents), actor=None)
    print(f"{len(documents):,} documents, {sum(each.passages for each in outcomes):,} passages, {len(claims)} claims")
    scratch.settle()
    names = dict(Passage.objects.values_list("pk", "version__document__name"))
    corpus, space = corpus_for([collection], None), active_space()

    def by_vectors(query):
        return [
            names[pk] for pk in nearest(corpus, space, embedding.embed_query(embedding.configured(), query), limit=50)
        ]

    def by_search(query):
        return [hit.document for hit in search(query=query, collections=[collection], reader=None, limit=50).hits]

    queries = [query for query, _ in claims]
    methods = {
        "BM25 (bm25s)": bm25s_rankings(documents, queries),
        "Vectors alone": map(by_vectors, queries),
        "agentdesk": map(by_search, queries),
    }
    print(f"{'nDCG@10':<16}{'all':>8}{'even':>8}{'odd':>8}")
    for method, rankings in methods.items():
        scores = [
            ndcg(list(dict.fromkeys(ranked)), wanted) for ranked, (_, wanted) in zip(rankings, claims, strict=True)
        ]
        print(f"{method:<16}{fmean(scores):>8.4f}{fmean(scores[::2]):>8.4f}{fmean(scores[1::2]):>8.4f}")


if __name__ == "__main__":
    options = scratch.arguments(__doc__, "scifact").parse_args()
    folder = scratch.data_folder(options)
    with scratch.database("scifact", options.keep):
        run(folder)
