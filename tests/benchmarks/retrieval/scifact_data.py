"""SciFact (Wadden et al. 2020) in BEIR's format (Thakur et al. 2021)."""

import csv
import json
from collections import defaultdict


def corpus(folder):
    with (folder / "corpus.jsonl").open() as lines:
        yield from map(json.loads, lines)


def files(documents):
    from retrieval.ingestion import Incoming

    for document in documents:
        yield Incoming(f"{document['_id']}.txt", f"{document['title']}\n===\n\n{document['text']}".encode)


def claims(folder):
    """Each claim's text, and the names of the documents that bear on it."""
    relevant = defaultdict(set)
    with (folder / "qrels.tsv").open() as lines:
        for row in csv.DictReader(lines, delimiter="\t"):
            relevant[row["query-id"]].add(f"{row['corpus-id']}.txt")
    with (folder / "queries.jsonl").open() as lines:
        return [(query["text"], relevant[query["_id"]]) for query in map(json.loads, lines) if query["_id"] in relevant]
