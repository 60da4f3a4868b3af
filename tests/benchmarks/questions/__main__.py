"""Everyday questions through the chat with no model, on the demo, the retail policy and the TTS Handbook.

The questions are model-labelled. `answers` holds phrases of the sentences that answer one, and is empty if none does.
"""

import csv
import os
import re
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean, median, quantiles
from unittest.mock import patch

from tests.benchmarks.retrieval import scratch
from tests.support.serving import serving

HERE = Path(__file__).parent


@contextmanager
def demo(data):
    from agentdesk.demo import install
    from agentdesk.demo.scratch import ScratchStore
    from agentdesk.workspace.applying import apply_file

    with tempfile.TemporaryDirectory() as folder, serving(ScratchStore(Path(folder)).app) as url:
        os.environ.update(AGENTDESK_DEMO_STORE_URL=url)
        apply_file(install.WORKSPACE)
        install.index_documents(print)
        yield "requester", "desk"


@contextmanager
def retail(data):
    from agentdesk.workspace.applying import apply_data, apply_file
    from retrieval.models import Collection
    from tests.retail.store import RetailStore
    from tests.support.documents import add_document

    store = RetailStore(data / "retail/db.json")
    store.reset()
    with serving(store.app) as url:
        os.environ.update(RETAIL_URL=url)
        apply_file(HERE.parents[2] / "docs/examples/retail.yaml")
        customer = {"username": "customer", "groups": ["customers"], "attributes": {"customer_id": min(store.users)}}
        apply_data({"users": [customer]})
        collection, policy = Collection.objects.get(name="retail policy"), data / "retail/policy.md"
        add_document(collection=collection, name=policy.name, content=policy.read_bytes(), actor=None)
        yield "customer", "shop"


@contextmanager
def handbook(data):
    from agentdesk.workspace.applying import apply_data
    from retrieval.files import files_in
    from retrieval.ingestion import ingest
    from retrieval.models import Collection

    apply_data(
        {
            "groups": ["employees"],
            "users": [{"username": "employee", "groups": ["employees"]}],
            "collections": [{"name": "handbook", "read_by": ["employees"]}],
            "agents": [{"name": "handbook", "collections": ["handbook"], "used_by": ["employees"]}],
        }
    )
    list(
        ingest(collection=Collection.objects.get(name="handbook"), files=files_in(data / "handbook/pages"), actor=None)
    )
    yield "employee", "handbook"


SETS = {"demo": demo, "retail": retail, "handbook": handbook}


def ask(user, agent, question):
    """The reply in a new conversation, and the seconds that it took. This process does the workers' jobs."""
    from celery import current_app

    from agentdesk.chat import conversations, messages
    from agentdesk.chat.models import Run
    from agentdesk.core import work
    from agentdesk.runs.turns import turns_of

    current_app.loader.import_default_modules()
    conversation, woken = conversations.start(user=user, agent=agent, channel="chat"), []
    with patch.object(work, "publish", lambda name, queue, arguments: woken.append((name, arguments))):
        started = time.perf_counter()
        run = messages.send(conversation=conversation, text=question, channel="chat").run
        for name, arguments in woken:
            current_app.tasks[name].run(*arguments)
        seconds = time.perf_counter() - started
    return turns_of(user, conversation, [Run.objects.get(pk=run.pk)])[0], seconds


def holds(text, phrases):
    def plain(words):
        return " ".join(re.findall(r"[^\W_]+", words.casefold()))

    return any(plain(phrase) in plain(text) for phrase in phrases)


def measure(name, username, agent_name, options):
    from agentdesk.core.models import User
    from approvals.models import Agent
    from connectors.models import Tool

    user, agent = User.objects.get(username=username), Agent.objects.get(name=agent_name)
    reads = set(Tool.objects.filter(risk="read").values_list("name", flat=True))
    with (HERE / f"{name}_{options.questions}.csv").open(encoding="utf-8") as lines:
        rows = list(csv.DictReader(lines))
    ask(user, agent, "What is this about?")  # Loads the models.
    rates, times = defaultdict(list), []
    for row in rows:
        phrases = [phrase for phrase in row["answers"].split("|") if phrase]
        turn, seconds = ask(user, agent, row["question"])
        times.append(seconds * 1000)
        answered = turn.grounding == "answered"
        cited = "\n".join(each.shown.text for each in turn.citations)
        for by, text in {"passage cited": cited, "words shown": turn.answer}.items() if phrases else ():
            right = holds(text, phrases)
            rates[f"Covered, right one shown, by the {by}"].append(right)
            rates[f"Covered, right one given as the answer, by the {by}"].append(answered and right)
            rates[f"Covered, wrong one given as the answer, by the {by}"].append(answered and not right)
        if not phrases:
            rates["Uncovered, given an answer"].append(answered)
            rates["Uncovered, shown closest passages"].append(turn.grounding == "closest")
        rates["Opened a form"].append(bool(turn.offers))
        rates["Offered a write"].append(any(each["name"] and each["name"] not in reads for each in turn.choices))
        if options.show:
            verdict = "uncovered" if not phrases else "right" if holds(turn.answer, phrases) else "missed"
            print(f"\n## {row['question']} [{turn.grounding}, {verdict}]\n{turn.answer}")
    print(f"{name}: median {median(times):.0f} ms, 95th percentile {quantiles(times, n=20)[-1]:.0f} ms")
    for label, values in sorted(rates.items()):
        print(f"  {label}: {sum(values)} of {len(values)} ({fmean(values):.0%})", flush=True)


if __name__ == "__main__":
    parser = scratch.arguments(__doc__, "handbook")
    parser.add_argument("--questions", choices=["held_out", "tuning"], default="held_out")
    parser.add_argument("--sets", nargs="+", choices=list(SETS), default=list(SETS))
    parser.add_argument("--show", action="store_true", help="Print every reply.")
    options = parser.parse_args()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As `agentdesk up` does.
    data = scratch.data_folder(options).parent
    with scratch.database("questions", options.keep):
        for name in options.sets:
            with SETS[name](data) as (username, agent_name):
                measure(name, username, agent_name, options)
