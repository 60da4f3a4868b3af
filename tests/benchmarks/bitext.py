"""Guided routing on Bitext's 27 intents: five examples for each tool, scored on all the other utterances."""

import random
import time
from collections import Counter
from statistics import median

from ruamel.yaml import YAML

from tests.benchmarks.retrieval import scratch

EXAMPLES = 5


def intents(folder):
    data = YAML(typ="safe").load(folder / "utterances.yml")
    return {each["intent"]: [line[2:] for line in each["examples"].strip().splitlines()] for each in data["nlu"]}


def workspace(examples):
    """The tools are never called: a plan is only asked for."""
    tools = [
        {
            "name": name,
            "connector": "nowhere",
            "description": name.replace("_", " "),
            "examples": phrases,
            "risk": "read" if name.startswith(("check", "get", "track", "delivery")) else "high_stakes",
            "call": {
                "method": "GET" if name.startswith(("check", "get", "track", "delivery")) else "POST",
                "path": "/",
            },
            "used_by": ["support"],
        }
        for name, phrases in examples.items()
    ]
    return {
        "groups": ["support"],
        "users": [{"username": "requester", "groups": ["support"]}],
        "connectors": [{"name": "nowhere", "kind": "http", "base_url": "http://127.0.0.1:1"}],
        "tools": tools,
        "agents": [{"name": "desk", "tools": list(examples), "used_by": ["support"]}],
    }


def run(utterances, draw):
    from agentdesk.core.models import User
    from agentdesk.planning.planner import plan
    from agentdesk.planning.plans import Situation
    from agentdesk.workspace.applying import apply_data
    from approvals.models import Agent

    chance = random.Random(draw)
    examples = {
        name: texts[:EXAMPLES] if draw == "first" else chance.sample(texts, EXAMPLES)
        for name, texts in utterances.items()
    }
    apply_data(workspace(examples))
    user, agent = User.objects.get(username="requester"), Agent.objects.get()
    first = three = 0
    seconds, confused = [], Counter()
    for name, texts in utterances.items():
        for text in (text for text in texts if text not in examples[name]):
            started = time.process_time()
            candidates = plan(Situation(user=user, agent=agent, message=text)).candidates
            seconds.append(time.process_time() - started)
            first, three = first + (candidates[0] == name), three + (name in candidates[:3])
            confused[f"{name} as {candidates[0]}"] += candidates[0] != name
    print(
        f"Examples {draw}: {len(seconds):,} utterances, first {first / len(seconds):.1%}, "
        f"top three {three / len(seconds):.1%}, median {median(seconds) * 1000:.0f} ms of CPU for a plan"
    )
    print("  Most confused:", "; ".join(f"{pair} ({count})" for pair, count in confused.most_common(4)), flush=True)


if __name__ == "__main__":
    parser = scratch.arguments(__doc__, "bitext")
    parser.add_argument("--draws", nargs="+", default=["first", "1"], help="`first`, or seeds for a random five.")
    options = parser.parse_args()
    found = intents(scratch.data_folder(options))
    with scratch.database("bitext", options.keep):
        for each in options.draws:
            run(found, each)
