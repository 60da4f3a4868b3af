"""The stack, the store and the scripted model that all contenders share."""

import json
import os
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple

import psycopg

from tests.benchmarks.speed.measuring import AMOUNT
from tests.support.scripted_model import ScriptedModel, calls, says
from tests.support.stack import CHECKOUT, Stack
from tests.support.target import Target
from tests.support.target_tools import TOOLS

POLICY = "# Refund policy\n\nUnder the refund policy, a delivered order can be refunded within 30 days of delivery.\n"


class Round(NamedTuple):
    rate: float
    """Cycles a second."""
    wait_ms: float
    """From an approval to its write arriving at the store, at the median."""
    cpu_ms: float
    """Per cycle, over the whole machine."""


def busy_seconds():
    user, nice, system, _, _, interrupts, soft_interrupts = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + interrupts + soft_interrupts) / os.sysconf("SC_CLK_TCK")


def respond(heard):
    order, turn = heard.message.split()[-1], len(heard.results)
    moves = [calls("get_order", order_id=order), calls("refund_order", order_id=order, amount_cents=AMOUNT)]
    if not heard.message.startswith("Refund"):
        return says("It was delivered.") if turn else moves[0]
    return moves[turn] if turn < 2 else says("It is refunded.")


def workspace(store, model, slow_model):
    grants = {"connector": "store", "used_by": ["support"]}
    contract = {"reviewed_by": ["finance"], "evidence": {"collection": "policies", "query": "refund policy"}}
    agent = {"tools": ["get_order", "refund_order"], "collections": ["policies"], "used_by": ["support"]}
    return {
        "groups": ["support", "finance"],
        "users": [{"username": "reviewer", "groups": ["finance"]}]
        + [{"username": f"requester{n}", "groups": ["support"]} for n in range(9)],
        "collections": [{"name": "policies", "read_by": ["support", "finance"]}],
        "connectors": [{"name": "store", "kind": "http", "base_url": store.url}],
        "tools": [
            {"name": "get_order", **TOOLS["get_order"], **grants},
            {"name": "refund_order", **TOOLS["refund_order"], **grants, **contract},
        ],
        "models": [model.entry("main", profile={"stream": False}), model.entry("streaming"), slow_model.entry("slow")],
        "agents": [
            {"name": "desk", "model": "main", **agent},
            {"name": "streaming", "model": "streaming", **agent},
            {"name": "slow", "model": "slow", **agent},
            {"name": "guided", **agent},
        ],
        "rules": [
            {
                "name": "large",
                "tool": "refund_order",
                "when": "args.amount_cents > 50000",
                "effect": "review",
                "quorum": 2,
            }
        ],
    }


class Arena(ExitStack):
    def __init__(self, *, workers, peers_python):
        super().__init__()
        self.workers, self.peers_python, self._orders = workers, peers_python, count()
        self._callers = {}

    def __enter__(self):
        self.store, self.model, self.slow_model = (
            self.enter_context(each) for each in (Target(), ScriptedModel(keep_alive=True), ScriptedModel())
        )
        self.model.respond = respond
        self.stack = self.enter_context(Stack(workers=self.workers))
        self.apply(workspace(self.store, self.model, self.slow_model))
        (self.stack.folder / "refunds.md").write_text(POLICY)
        self.stack.run("ingest", "refunds.md", "--collection", "policies")
        self.database = self.enter_context(psycopg.connect(self.stack.services["database_url"], autocommit=True))
        durability = self.database.execute("SELECT current_setting('fsync'), current_setting('synchronous_commit')")
        assert durability.fetchone() == ("on", "on")
        self.database.execute("CREATE DATABASE peers")
        return self

    def apply(self, data):
        (self.stack.folder / "workspace.yaml").write_text(json.dumps(data))
        self.stack.run("apply", "workspace.yaml")

    @property
    def peers_database_url(self):
        start, slash, rest = self.stack.services["database_url"].partition("?")
        return f"{start.rpartition('/')[0]}/peers{slash}{rest}"

    def ours(self, way):
        return self._contender([sys.executable, "-m", "tests.benchmarks.speed.ours", way])

    def peer(self, name, *, model_over_http):
        url = self.peers_database_url
        command = [self.peers_python, "-m", "tests.benchmarks.speed.peers", name, url, self.store.url]
        return self._contender(command + [self.model.url] * model_over_http)

    def processes(self):
        """Each process of the stack, with those that they started, by name."""
        found = dict(self.stack.pids)
        children = Path(f"/proc/{found['postgres']}/task/{found['postgres']}/children").read_text().split()
        return [*found.items(), *(("postgres", int(pid)) for pid in children)]

    def cpu_seconds(self):
        totals = {"the store and the model": time.process_time()}
        for name, pid in [*self.processes(), *self._callers.items()]:
            if (stat := Path(f"/proc/{pid}/stat")).exists():
                ticks = sum(map(int, stat.read_text().rpartition(")")[2].split()[11:15]))
                totals[name] = totals.get(name, 0) + ticks / os.sysconf("SC_CLK_TCK")
        return totals

    def megabytes(self, *, besides=()):
        """Proportional set size, so that pages which forked processes share count once."""
        paths = [Path(f"/proc/{pid}/smaps_rollup") for name, pid in self.processes() if name not in besides]
        rollups = [path.read_text() for path in paths if path.exists()]
        return sum(int(text.partition("\nPss:")[2].split()[0]) for text in rollups if text) / 1024

    @contextmanager
    def _contender(self, command):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env=self.stack.env, cwd=CHECKOUT, **pipes) as process:
            self._callers["the caller"] = process.pid
            try:
                yield lambda cycles, lanes: self._run(process, cycles, lanes)
            finally:
                self._callers.clear()
                process.kill()

    def fresh_orders(self, number):
        orders = [f"ORD-{next(self._orders)}" for _ in range(number)]
        for record in (self.store.ledger, self.store.requests, self.store.orders, self.model.heard):
            record.clear()
        for order in orders:
            self.store.add_order(order)
        return orders

    def _run(self, process, cycles, lanes):
        orders, busy_before = self.fresh_orders(cycles), busy_seconds()
        print(json.dumps({"orders": orders, "lanes": lanes}), file=process.stdin, flush=True)
        result = json.loads(next(line for line in process.stdout if line.startswith("RESULT")).split(maxsplit=1)[1])
        cpu_ms = (busy_seconds() - busy_before) / cycles * 1000
        if not any(result["approvals"]):
            read = [request["path"].rpartition("/")[2] for request in self.store.requests]
            assert sorted(read) == sorted(orders), "Each look-up must read once."
            return Round(cycles / result["seconds"], 0, cpu_ms)
        assert sorted(entry["order"] for entry in self.store.ledger) == sorted(orders), "Each cycle must write once."
        written = {entry["order"]: entry["at"] for entry in self.store.ledger}
        waits = [written[order] - approved for order, approved in zip(orders, result["approvals"], strict=True)]
        return Round(cycles / result["seconds"], statistics.median(waits) * 1000, cpu_ms)
