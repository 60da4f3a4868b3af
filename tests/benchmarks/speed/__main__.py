import argparse
import os
import re
import statistics
import sys
import threading
import time
from itertools import product
from pathlib import Path

from tests.benchmarks.speed import counting
from tests.benchmarks.speed.arena import Arena, Round
from tests.benchmarks.speed.growth import growth
from tests.support.scripted_model import says
from tests.support.stack import wait_for

WARM_UP = 50
COUNTED = 32
OURS = {"python": "agentdesk, Python entry points", "streaming": "agentdesk, Python entry points, streaming on"}
PLAIN, FAIR = "LangGraph, the same model server", "Fair LangGraph, the same model server"
# Copies of an action that went through the gate, each on a record of its own, waiting for review.
WAITING = """
    INSERT INTO approvals_action SELECT copy.* FROM generate_series(1, 100000) n,
        (SELECT action AS original FROM approvals_action action WHERE tool_name = 'refund_order' LIMIT 1) first,
        jsonb_populate_record(original, jsonb_build_object(
            'id', gen_random_uuid(), 'status', 'awaiting_review', 'request_key', '', 'run_id', null,
            'finished_at', null,
            'intent', md5(n::text), 'records', array[md5(n::text)], 'remind_at', now() + '1 day')) copy
"""


def measure(contender, cycles):
    """The median of three rounds, after one to warm up."""
    with contender as run:
        run(WARM_UP, 8)
        rounds = [run(cycles, 8) for _ in range(3)]
        rate, cpu = (statistics.median(getattr(each, name) for each in rounds) for name in ("rate", "cpu_ms"))
        return Round(rate, run(max(cycles // 3, 10), 1).wait_ms, cpu)


def cycle(arena, options):
    contenders = {
        **{name: arena.ours(way) for way, name in OURS.items()},
        "agentdesk, over HTTP": arena.ours("http"),
        "agentdesk, gate alone (no model, no run)": arena.ours("gate"),
        FAIR: arena.peer("fair", model_over_http=True),
    }
    for over_http, where in ((True, "the same model server"), (False, "model in process")):
        for name, title in (("langgraph", "LangGraph"), ("dbos", "DBOS"), ("bare", "Bare SQL and HTTP")):
            contenders[f"{title}, {where}"] = arena.peer(name, model_over_http=over_http)
    print("| Contender | Cycles a second, 8 at a time | Approval to write, median | CPU per cycle |\n|---|---|---|---|")
    rounds = {}
    for name, contender in contenders.items():
        if re.search(options.only, name):
            rounds[name] = measure(contender, options.cycles)
            print("| {} | {:.1f} | {:.1f} ms | {:.0f} ms |".format(name, *rounds[name]))
    for name, peer in product(OURS.values(), (PLAIN, FAIR)):
        if name in rounds and peer in rounds:
            rate, wait, cpu = (ours / theirs for ours, theirs in zip(rounds[name], rounds[peer], strict=True))
            print(f"{name} / {peer}: rate {rate:.2f}, approval to write {wait:.1f}, CPU {cpu:.1f}.")


def statements(arena, options):
    print("| Contender | Statements per cycle | Commits per cycle |\n|---|---|---|")
    contenders = {
        **{name: arena.ours(way) for way, name in OURS.items()},
        PLAIN: arena.peer("langgraph", model_over_http=True),
        FAIR: arena.peer("fair", model_over_http=True),
    }
    counts = {}
    for name, contender in contenders.items():
        if re.search(options.only, name):
            with contender as run:
                run(COUNTED, 8)
                with counting.counted(arena) as counts[name]:
                    run(COUNTED, 8)
            print(
                f"| {name} | {counts[name].statements.total() / COUNTED:.1f} | {counts[name].commits / COUNTED:.1f} |"
            )
    with counting.counted(arena) as idle:
        time.sleep(5)
    print(
        "Statements are those that PostgreSQL logged from all processes, without BEGIN, COMMIT and the benchmark's "
        "polling. Commits are those that wrote. The audit sealer and the sweepers are included: in 5 idle seconds "
        f"they made {idle.statements.total()} statements and {idle.commits} commits."
    )
    if options.list and OURS["python"] in counts:
        for text, number in counts[OURS["python"]].statements.most_common():
            print(f"{number / COUNTED:5.2f} {text}")


def where(arena, options):
    with arena.ours("python") as run:
        run(WARM_UP, 8)
        before = arena.cpu_seconds()
        whole = run(options.cycles, 8).cpu_ms
        spent = {name: (total - before[name]) / options.cycles * 1000 for name, total in arena.cpu_seconds().items()}
    spent["the rest of the machine"] = whole - sum(spent.values())
    print("CPU per cycle:", ", ".join(f"{name} {ms:.0f} ms" for name, ms in spent.items() if ms >= 1))


def ask(api, agent, text):
    conversation = api.post("conversations/", json={"agent": agent}).json()["id"]
    return f"runs/{api.post(f'conversations/{conversation}/messages/', json={'text': text}).json()['run']}/"


def guided_answer(arena):
    api, times = arena.stack.api("requester0"), []
    for days in range(25):
        started, run = time.perf_counter(), ask(api, "guided", f"Can a delivered order be refunded after {days} days?")
        while (reply := api.get(run).json())["status"] == "running":
            time.sleep(0.01)
        assert reply["citations"], reply
        times.append(time.perf_counter() - started)
    return statistics.median(times[5:]) * 1000


def guided(arena, options):
    print(f"A guided answer over HTTP: {guided_answer(arena):.0f} ms at the median.")


def slow(arena, options):
    go_on, api = threading.Event(), arena.stack.api("requester0")
    arena.slow_model.respond = lambda heard: go_on.wait(100) and says("Hello.")
    with arena.ours("gate") as run:
        run(WARM_UP, 8)
        idle = run(50, 1).wait_ms
        runs = [ask(api, "slow", f"Refund $1.00 on ORD-{number}") for number in range(50)]
        wait_for(lambda: len(arena.slow_model.heard) >= 50, "all 50 runs to be inside the model at once")
        busy = run(50, 1).wait_ms
        print(f"With 50 runs inside a slow model, approval to write is {busy:.1f} ms; idle, {idle:.1f} ms.")
    go_on.set()
    wait_for(lambda: all(api.get(run).json()["status"] == "finished" for run in runs), "the slow runs")


def waiting(arena, options):
    for state in ("no", "100,000"):
        if state != "no":
            arena.database.execute(WAITING)
            arena.database.execute("VACUUM ANALYZE")
            arena.database.execute("CHECKPOINT")
        rate, wait, _ = measure(arena.ours("python"), options.cycles)
        print(
            f"With {state} waiting actions: {rate:.1f} cycles a second, approval to write {wait:.1f} ms, "
            f"a guided answer {guided_answer(arena):.0f} ms."
        )


def memory(arena, options):
    with arena.ours("python") as run:
        for done in range(1, 11):
            run(options.soak // 10, 8)
            whole, own = arena.megabytes(), arena.megabytes(besides=("postgres", "redis"))
            print(f"After {done * options.soak // 10} cycles: {whole:.0f} MB, {own:.0f} without PostgreSQL and Redis")


PARTS = {part.__name__: part for part in (cycle, statements, where, guided, slow, growth, waiting, memory)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.speed")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=[name for name in PARTS if name != "memory"])
    parser.add_argument("--peers-python", default=sys.executable, help="A Python that has requirements/peers.txt.")
    parser.add_argument("--only", default="", help="A pattern for the contenders to run.")
    parser.add_argument("--list", action="store_true", help="In the statements part, list ours.")
    parser.add_argument("--cycles", type=int, default=100)
    parser.add_argument("--soak", type=int, default=10_000, help="Cycles in the memory part.")
    parser.add_argument("--workers", type=int, default=1)
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    with Arena(workers=options.workers, peers_python=options.peers_python) as arena:
        processor = re.search(r"model name\s*: (.*)|$", Path("/proc/cpuinfo").read_text())[1]
        print(f"{os.cpu_count()} cores of {processor}, load {os.getloadavg()[0]:.1f}.")
        print(f"The idle stack: {arena.megabytes():.0f} MB.")
        for name in options.parts:
            PARTS[name](arena, options)
