"""Finding, answering and abstaining on the TTS Handbook, with model-labelled questions."""

import csv
from pathlib import Path
from statistics import fmean

from tests.benchmarks.retrieval import scratch


def questions(name):
    """Each question, and the documents of which any one answers it."""
    with (Path(__file__).parent / "retrieval" / f"handbook_{name}.csv").open() as lines:
        return [(row["question"], set(row["documents"].split("|")) - {""}) for row in csv.DictReader(lines)]


def run(folder, options):
    from retrieval.files import files_in
    from retrieval.ingestion import ingest
    from retrieval.models import Collection
    from retrieval.quoting import quote
    from retrieval.search import search

    collection = Collection.objects.get_or_create(name="handbook")[0]
    outcomes = list(ingest(collection=collection, files=files_in(folder / "pages"), actor=None))
    print(f"{len(outcomes)} files, {sum(each.passages for each in outcomes)} passages")
    found, answered, cited, abstained = [], [], [], []
    for question, wanted in questions(options.questions):
        results = search(query=question, collections=[collection], reader=None)
        quotes = quote(query=question, hits=results.hits) if results.sufficient else ()
        if wanted:
            found.append(any(hit.document in wanted for hit in results.hits[:3]))
            answered.append(results.sufficient)
            cited.append(any(each.hit.document in wanted for each in quotes))
        else:
            abstained.append(not results.sufficient)
        if options.show:
            print(f"\n{question} [{'answerable' if wanted else 'unanswerable'}, strength {results.strength:.2f}]")
            print("\n".join(f"  {each.hit.document}: {each.text}" for each in quotes) or "  (abstained)")
    measures = {
        "A right document among the first 3 passages": found,
        "Answerable questions answered": answered,
        "Answerable questions quoted from a right document": cited,
        "Unanswerable questions abstained on": abstained,
    }
    for measure, values in measures.items():
        print(f"{measure}: {sum(values)} of {len(values)} ({fmean(values):.0%})")


if __name__ == "__main__":
    parser = scratch.arguments(__doc__, "handbook")
    parser.add_argument("--questions", choices=["held_out", "tuning"], default="held_out")
    parser.add_argument("--show", action="store_true", help="Print every answer.")
    options = parser.parse_args()
    folder = scratch.data_folder(options)
    with scratch.database("handbook", options.keep):
        run(folder, options)
