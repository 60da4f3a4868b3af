"""How many of the shared files of each format are read with the phrases that they must, and must not, hold."""

import json
import os
import tempfile
from collections import defaultdict

from tests.benchmarks.retrieval import scratch

LISTS = ("misreads/cases.json", "documents/manifest.json")


def faults(path, case):
    from retrieval.parsing import Unreadable, parse

    try:
        text = parse(path.name, path.read_bytes()).text
    except Unreadable as problem:
        return [f"refused: {problem}"]
    flat = " ".join(text.split())
    return [
        *(f"lacks {phrase!r}" for phrase in case["must_contain"] if " ".join(phrase.split()) not in flat),
        *(f"holds {phrase!r}" for phrase in case.get("must_not_contain", []) if phrase in text or phrase in flat),
    ]


def run(folder):
    results = defaultdict(list)
    for listing in (folder / name for name in LISTS):
        for case in json.loads(listing.read_text()):
            path = listing.parent / case["file"]
            found = faults(path, case)
            results[path.suffix[1:].upper()].append(not found)
            for fault in found:
                print(f"{case['file']}: {fault}")
    results["All"] = [right for each in results.values() for right in each]
    for kind, each in results.items():
        print(f"{kind}: {sum(each)} of {len(each)}")


if __name__ == "__main__":
    options = scratch.arguments(__doc__, "misreads").parse_args()
    with tempfile.TemporaryDirectory(prefix="agentdesk-benchmark-") as home:
        os.environ.update(AGENTDESK_HOME=home, DJANGO_SETTINGS_MODULE="agentdesk.settings")
        run(scratch.data_folder(options).parent)
