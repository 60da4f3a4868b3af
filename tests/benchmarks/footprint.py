"""Warm start and idle memory of `agentdesk up --demo`: `python -m tests.benchmarks.footprint`. Linux only."""

import argparse
import statistics
import time
from pathlib import Path

from tests.support.stack import Stack, family, wait_for


def megabytes(pid, field):
    """Pss divides a shared page among the processes that share it, so it can be added up. Rss cannot."""
    try:
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    except (FileNotFoundError, ProcessLookupError):
        return 0
    return sum(int(line.split()[1]) for line in lines if line.startswith(f"{field}:")) / 1024


def print_memory(stack, when):
    time.sleep(3)
    everything = family(stack.process.pid)
    pss, rss = (sum(megabytes(pid, field) for pid in everything) for field in ("Pss", "Rss"))
    print(f"Idle {when}: {pss:.0f} MB (PSS) in {len(everything)} processes; their RSS adds up to {rss:.0f} MB")
    for name, pid in stack.pids.items():
        pids = {pid} if name == "supervisor" else family(pid)
        print(f"  {name:20} {sum(megabytes(each, 'Pss') for each in pids):5.0f} MB")


def use(stack):
    """Has the web process and a worker load the embedding model."""
    with stack.api("requester") as api:
        api.post("search/", json={"query": "refund policy"}).raise_for_status()
        conversation = api.post("conversations/", json={"agent": "desk"}).json()["id"]
        for text in ("How long do customers have to ask for a refund?", "Where is ORD-1042?"):
            run = api.post(f"conversations/{conversation}/messages/", json={"text": text}).json()["run"]
            wait_for(lambda run=run: api.get(f"runs/{run}/").json()["status"] != "running")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--starts", type=int, default=5)
    starts = parser.parse_args().starts
    began = time.perf_counter()
    with Stack(demo=True) as stack:
        print(f"First start in a new home: {time.perf_counter() - began:.1f} s")
        seconds = []
        for _ in range(starts):
            stack.stop()
            began = time.perf_counter()
            stack.start()
            seconds.append(time.perf_counter() - began)
        print(f"Warm start: median {statistics.median(seconds):.1f} s, {min(seconds):.1f} to {max(seconds):.1f} s")
        print_memory(stack, "after a warm start")
        use(stack)
        print_memory(stack, "after use")


if __name__ == "__main__":
    main()
