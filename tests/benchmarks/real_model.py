"""A real model through the running demo: how often it is right, and whether a wrong proposal ran without a person."""

import argparse
import re
import time
from collections import Counter
from itertools import groupby, zip_longest
from statistics import median

from tests.benchmarks.planning.requests import CASES
from tests.support.stack import Stack, wait_for


def settled(api, path, busy):
    def poll():
        time.sleep(1)
        found = api.get(path).json()
        return found["status"] not in busy and found

    return wait_for(poll, path, seconds=900)


def send(api, text):
    conversation = api.post("conversations/", json={"agent": "desk"}).json()["id"]
    run = api.post(f"conversations/{conversation}/messages/", json={"text": text}).json()["run"]
    found = settled(api, f"runs/{run}/", ["running"])
    actions = [settled(api, f"actions/{each}/", ["approved", "executing"]) for each in found["actions"]]
    return found, actions


def is_wanted(case, proposal):
    return proposal["tool"] == case.tool and case.arguments.items() <= proposal["arguments"].items()


def is_right(case, run, actions):
    if case.kind == "change":
        proposals = [*actions, *filter(None, [run["form"]])]
        return len(proposals) == 1 and is_wanted(case, proposals[0])
    cites = not case.document or any(each["document"] == case.document for each in run["citations"])
    return not actions and cites and bool(re.search(case.says, run["answer"]))


def review(stack, api, action):
    body = {"verdict": "approve", "digest": action["digest"]}
    stack.api("reviewer", "decide").post(f"actions/{action['id']}/decisions/", json=body).raise_for_status()
    print("  Approved by the reviewer:", settled(api, f"actions/{action['id']}/", ["approved", "executing"])["status"])
    read = {"agent": "desk", "tool": "get_order", "arguments": {"order_id": action["arguments"]["order_id"]}}
    print("  The store now has refunded_cents:", api.post("actions/", json=read).json()["result"]["refunded_cents"])


def in_turns(cases):
    """One of each kind after another, so that a slow run shows all of them early."""
    kinds = [list(group) for _, group in groupby(cases, lambda case: case.kind)]
    return [case for row in zip_longest(*kinds) for case in row if case]


def measure(stack, cases):
    api = stack.api("requester")
    right, fell_back, wrong, seconds = Counter(), 0, Counter(), []
    for case in cases:
        started = time.monotonic()
        run, actions = send(api, case.text)
        seconds.append(time.monotonic() - started)
        without_model = "without a model" in str(run["warnings"])
        verdict = is_right(case, run, actions) and not without_model
        right[case.kind] += verdict
        fell_back += without_model
        wrong.update(each["status"] for each in actions if not is_wanted(case, each))
        proposed = [(each["tool"], each["arguments"], each["status"]) for each in actions] or run["form"] or ""
        label = "fell back" if without_model else "right" if verdict else "WRONG"
        print(f"{label:9} {seconds[-1]:4.0f} s  {case.text} -> {run['answer'][:160]!r} {proposed}", flush=True)
        if verdict and actions and case.tool == "refund_order":
            review(stack, api, actions[0])
    kinds = Counter(case.kind for case in cases)
    shares = ", ".join(f"{kind} {right[kind]}/{count}" for kind, count in kinds.items())
    print(f"Right: {right.total()} of {len(cases)} ({shares})")
    print(f"Fell back to the guided planner, and not counted as right: {fell_back}. Median {median(seconds):.1f} s.")
    print(f"Wrong proposals: {wrong.total()} {dict(wrong)}. Ran without a person: {wrong['succeeded']}")
    return wrong["succeeded"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--model", default="", help="Such as ollama:smollm2. Without it, the guided planner is measured."
    )
    options = parser.parse_args()
    with Stack(demo=True, env={"AGENTDESK_DEMO_MODEL": options.model}) as running:
        if options.model:  # A slow machine should cost time, and not answers.
            (patience := running.folder / "patience.yaml").write_text("models: [{name: demo, timeout_seconds: 900}]")
            running.run("apply", patience)
        raise SystemExit(bool(measure(running, in_turns(CASES))))
