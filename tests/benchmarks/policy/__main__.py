"""Which passages a review shows, and which changes of policy it reports, on model-labelled cases."""

import time
from collections import Counter
from pathlib import Path
from statistics import median

import yaml

from tests.benchmarks.retrieval import scratch

HERE = Path(__file__).parent


def add(collection, name, text):
    from tests.support.documents import add_document

    add_document(collection=collection, name=name, content=text.encode(), actor=None)


def proposed(collection, tool, request=""):
    from approvals.contract.spec import Evidence
    from approvals.gate import evidence
    from approvals.models import Action
    from connectors.models import Tool

    action = Action(request_text=request, tool=Tool(description=tool[1], parameters={}))
    evidence.attach(action, Evidence(collection=collection.name, query=tool[0]))
    return action


def choose(collection, labelled, show):
    from retrieval.models import Passage

    count, times = Counter(), []
    for name, request, firsts in labelled["cases"]:
        tool = labelled["tools"][name]
        proposed(collection, tool)
        began = time.process_time()
        action = proposed(collection, tool, request)
        times.append(time.process_time() - began)
        passages = Passage.objects.select_related("version").in_bulk(action.passage_ids)
        shown = [passages[pk].heading.rpartition(" › ")[2] or passages[pk].version.title for pk in action.passage_ids]
        is_right = shown[0] in (firsts or tool[2][:1])
        stray = [each for each in shown if each not in firsts + tool[2]]
        count.update(right=is_right, stray=len(stray), shown=len(shown))
        if show:
            print("right" if is_right else "WRONG", request, shown, sep=" | ")
    print(f"  The right passage is first: {count['right']} of {len(times)}")
    print(f"  Irrelevant passages shown: {count['stray']} of {count['shown']}")
    print(f"  Median processor time to choose: {median(times) * 1000:.1f} ms")


def change(collection, folder, labelled, show):
    from django.db import transaction

    from approvals.gate import evidence

    count = Counter()
    for name, file, edit, matters in labelled["changes"]:
        action = proposed(collection, labelled["tools"][name])
        text = (folder / file).read_text() if (folder / file).exists() else ""
        with transaction.atomic():
            add(collection, file, text.replace(*edit) if isinstance(edit, list) else f"{text}\n{edit}")
            is_told = bool(evidence.drift(action))
            transaction.set_rollback(True)
        count[matters, is_told] += 1
        if show:
            print("right" if is_told == matters else "WRONG", name, matters, repr(edit), sep=" | ")
    for matters, words in ((True, "Governing"), (False, "Unrelated")):
        print(f"  {words} changes reported: {count[matters, True]} of {count[matters, True] + count[matters, False]}")


def run(folders, options):
    from retrieval.files import files_in
    from retrieval.ingestion import ingest
    from retrieval.models import Collection

    for name, labelled in yaml.safe_load((HERE / "cases.yaml").read_text())[options.cases].items():
        collection = Collection.objects.get_or_create(name=name)[0]
        list(ingest(collection=collection, files=files_in(folders[name]), actor=None))
        print(name)
        choose(collection, labelled, options.show)
        change(collection, folders[name], labelled, options.show)


if __name__ == "__main__":
    parser = scratch.arguments(__doc__, "handbook")
    parser.add_argument("--cases", choices=["held_out", "tuning"], default="held_out")
    parser.add_argument("--show", action="store_true", help="Print every case.")
    options = parser.parse_args()
    folders = {
        "demo": HERE.parents[2] / "agentdesk/demo/documents/policies",
        "lettings": HERE / "lettings",
        "handbook": scratch.data_folder(options) / "pages",
    }
    with scratch.database("policy", options.keep):
        run(folders, options)
