import argparse
import json
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.benchmarks.chaos.cases import LONGEST_LAG, TARGET_OF, draw, workspace
from tests.benchmarks.chaos.havoc import FaultyTarget, Havoc
from tests.benchmarks.chaos.judge import entries_by_action, judge
from tests.benchmarks.chaos.people import People
from tests.benchmarks.chaos.sabotage import SAFEGUARDS
from tests.support.stack import CHECKOUT, Stack

LEASE_SECONDS = 3


def settle(people, seconds):
    """Wait until no action is on its way, apart from those held behind an unknown outcome."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        moving = people.actions("status=approved") | people.actions("status=executing")
        if all("unknown outcome" in action["waiting_for"] for action in moving.values()) and not people.actions(
            "status=executing"
        ):
            return moving
        time.sleep(1)
    return {}


def resolve_unknown(people, targets, seconds):
    """Do what a reviewer would: look in the target, and say what happened. That frees the actions behind them."""
    for _ in range(seconds):
        unknown = people.actions("status=unknown")
        for action_id in unknown:
            people.resolve(action_id, applied=bool(entries_by_action(targets)[action_id]))
        if not settle(people, seconds) and not unknown:
            return
        time.sleep(1)


def run(stack, targets, options):
    groups = draw(options.actions, options.seed)
    cases = [case for group in groups for case in group]
    for first, *_ in groups:
        targets[TARGET_OF[first.tool]].add_order(first.order)
        targets[TARGET_OF[first.tool]].cases[first.order] = first
    (stack.folder / "workspace.json").write_text(
        json.dumps(workspace({name: each.url for name, each in targets.items()}))
    )
    stack.run("apply", stack.folder / "workspace.json")
    people = People(stack)

    with Havoc(stack, seed=options.seed, pause=options.pause, lease_seconds=LEASE_SECONDS) as havoc:
        people.urls.append(f"http://127.0.0.1:{havoc.second_port}")
        for target in targets.values():
            target.havoc = havoc
        with ThreadPoolExecutor(4) as pool:
            played = pool.map(lambda group: people.play(group, targets[TARGET_OF[group[0].tool]], havoc), groups)
            for done, _ in enumerate(played, 1):
                if done % 100 == 0:
                    print(f"{done} of {len(groups)} played, {len(havoc.times)} kills", file=sys.stderr)
        havoc.calm()
        settle(people, options.settle)
        time.sleep(LONGEST_LAG)  # For requests that a target is still sitting on, and records that still lag.
        listed_unknown, settled = people.actions("status=unknown"), people.actions()
        resolve_unknown(people, targets, options.settle)
        resolved = people.actions()
    found, notes = judge(
        cases, targets, settled=settled, listed_unknown=listed_unknown, resolved=resolved, kills=havoc.times
    )
    audit = stack.run("audit", "verify", check=False)
    report(cases, settled, havoc, found, notes)
    print((audit.stdout + audit.stderr).strip())
    return any(found.values()) or audit.returncode != 0


def report(cases, settled, havoc, found, notes):
    print(f"{len(cases)} actions. Kills: {dict(sorted(havoc.counts.items()))}")
    for tool in TARGET_OF:
        statuses = Counter(settled.get(case.action["id"], {}).get("status") for case in cases if case.tool == tool)
        print(f"{tool}: {statuses.total()} {dict(statuses.most_common())}")
    print(f"Faults at the targets: {dict(Counter(case.fault for case in cases if case.fault_fired).most_common())}")
    for name, count in notes.items():
        print(f"{count:5}  {name}")
    by_id = {case.action["id"]: case for case in cases}
    for name, ids in found.items():
        print(f"{len(ids):5}  {name}")
        for action_id in [action_id for action_id in ids if action_id in by_id][:3]:
            case, action = by_id[action_id], settled.get(action_id, {})
            print(f"\t{case.tool}, {case.decision}, {case.fault}: {action.get('status')} {action.get('reasons')}")


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.chaos", description="Exits 1 on any violation.")
    parser.add_argument("--actions", type=int, default=1200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--pause", type=float, default=2.5, help="Mean seconds between kills.")
    parser.add_argument("--settle", type=int, default=120, help="Seconds to wait for the last actions.")
    parser.add_argument("--without", choices=SAFEGUARDS, help="Switch a safeguard off, to see the run fail.")
    options = parser.parse_args()
    command = [sys.executable, "-m", "tests.benchmarks.chaos.sabotage", options.without] if options.without else None
    env = {"AGENTDESK_ACTION_LEASE_SECONDS": str(LEASE_SECONDS), "PYTHONPATH": str(CHECKOUT)}
    with (
        FaultyTarget(honours=True) as honours,
        FaultyTarget(honours=False) as ignores,
        Stack(workers=2, env=env, command=command) as stack,
    ):
        sys.exit(int(run(stack, {"honours": honours, "ignores": ignores}, options)))


if __name__ == "__main__":
    main()
