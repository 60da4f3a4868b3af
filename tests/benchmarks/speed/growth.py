"""How the cost of a job grows with its size, and that of a chat turn with what it does not use."""

import json
import subprocess
import time
from itertools import islice, product

from tests.benchmarks.speed.arena import Arena
from tests.support.target_tools import TOOLS

TURNS = 30
VERBS = ["get", "list", "search", "count", "create", "update", "archive", "approve", "assign", "export"]
AREAS = ["sales", "billing", "payroll", "fleet", "warehouse", "legal", "travel", "clinic", "campus", "studio"]
THINGS = ["ticket", "invoice", "contract", "account", "asset", "booking", "report", "licence", "survey", "project"]
HOLDING = {
    "tools": [{"name": "set_status", **TOOLS["set_status"], "connector": "store", "used_by": ["support"]}],
    "agents": [{"name": "batch", "tools": ["get_order", "set_status"], "used_by": ["support"]}],
    "rules": [{"name": "holds", "tool": "set_status", "effect": "allow"}],
    "playbooks": [
        {
            "name": "hold",
            "agent": "batch",
            "inputs": {"type": "object", "properties": {"ids": {"type": "array", "items": {"type": "string"}}}},
            "steps": [
                {
                    "id": "orders",
                    "do": "call",
                    "tool": "get_order",
                    "for_each": "inputs.ids",
                    "arguments": {"order_id": "item"},
                },
                {
                    "id": "held",
                    "do": "call",
                    "tool": "set_status",
                    "for_each": "steps.orders",
                    "arguments": {"order_id": "item.id", "status": "'on hold'"},
                },
            ],
        }
    ],
}
APPLYING = """
import time
from agentdesk.workspace.applying import apply_file
apply_file("first.yaml")
started = time.process_time()
apply_file("rules.yaml")
print(time.process_time() - started)
"""


def growth(shared, options):
    """In an arena of its own, since it fills the workspace."""
    with Arena(workers=shared.workers, peers_python=shared.peers_python) as arena:
        print("CPU of our processes and PostgreSQL as the job grows:")
        arena.apply(HOLDING)
        _, few, many = (for_each(arena, items) for items in (5, 10, 100))
        print(f"A for-each with writes: 10 items {few:.2f} s, 100 items {many:.2f} s ({many / few:.1f} times).")
        base, applying = turns(arena), []
        print("A chat turn at the base:", ", ".join(f"{name} {ms:.0f} ms" for name, ms in base.items()))
        for size in (100, 1000):
            applying.append(grow(arena, size))
            said = (f"{name} {ms:.0f} ms ({ms / base[name]:.1f} times)" for name, ms in turns(arena).items())
            print(f"With {size:,} tools, rules and users:", ", ".join(said))
        few, many = applying
        print(f"Applying rules (its own process): 100 {few:.2f} s, 1,000 {many:.2f} s ({many / few:.1f} times).")


def cpu_seconds(arena):
    return sum(seconds for name, seconds in arena.cpu_seconds().items() if name != "the store and the model")


def for_each(arena, items):
    api, orders = arena.stack.api("requester0"), arena.fresh_orders(items)
    before = cpu_seconds(arena)
    run = api.post("playbooks/hold/runs/", json={"inputs": {"ids": orders}}).raise_for_status().json()["run"]
    ended, deadline = "SELECT 1 FROM chat_run WHERE id = %s AND finished_at IS NOT NULL", time.monotonic() + 900
    while not arena.database.execute(ended, [run]).fetchone() and time.monotonic() < deadline:
        time.sleep(0.2)
    assert sorted(entry["order"] for entry in arena.store.ledger) == sorted(orders), "Each item must write once."
    return cpu_seconds(arena) - before


def turns(arena):
    found = {}
    for name, way in (("guided look-up", "guided-lookup"), ("model look-up", "model-lookup"), ("refund", "python")):
        with arena.ours(way) as run:
            run(16, 8)
            before = cpu_seconds(arena)
            run(TURNS, 8)
            found[name] = (cpu_seconds(arena) - before) / TURNS * 1000
    return found


def grow(arena, size):
    """Give the agents `size` more tools, each with a rule. Returns the CPU seconds that applying the rules took."""
    tools = [tool(number, *words) for number, words in enumerate(islice(product(AREAS, THINGS, VERBS), size))]
    names = [each["name"] for each in tools]
    rules = [
        {"name": f"rule_{name}", "tool": name, "when": f'user.username == "person{size}"', "effect": "deny"}
        for name in names
    ]
    first = {
        "users": [{"username": f"person{number}", "groups": ["support"]} for number in range(size)],
        "tools": tools,
        "agents": [{"name": name, "tools": ["get_order", "refund_order", *names]} for name in ("desk", "guided")],
    }
    for name, data in (("first.yaml", first), ("rules.yaml", {"rules": rules})):
        (arena.stack.folder / name).write_text(json.dumps(data))
    # Not `stack.python`: a thousand tools and users can take longer than it waits.
    command = [*arena.stack.command, "shell", "--no-imports", "--command", APPLYING]
    return float(subprocess.check_output(command, env=arena.stack.env, cwd=arena.stack.folder, text=True))


def tool(number, area, thing, verb):
    """Each has a schema of its own. Half of the ids have a pattern, and one tool in seven is another group's."""
    reads, key = verb in VERBS[:4], f"{thing}_id"
    pattern = {"pattern": f"^{(area[:2] + thing[:2]).upper()}-[0-9]+$"} if number // 10 % 2 else {}
    properties = {
        key: {"type": "string", "description": f"The {area} {thing} to {verb}.", **pattern},
        "limit" if reads else "note": {"type": "integer" if reads else "string"},
    }
    return {
        "name": f"{verb}_{area}_{thing}",
        "connector": "store",
        "description": f"{verb.title()} a {thing} of the {area} team.",
        "risk": "read" if reads else "reversible",
        "call": {"method": "GET" if reads else "POST", "path": f"/{area}/{thing}s/{{{key}}}/{verb}"},
        "parameters": {"type": "object", "required": [key], "properties": properties},
        "used_by": ["support" if number % 7 else "finance"],
    }
