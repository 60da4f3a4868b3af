"""How fast the inbox, a review page and the audit search answer on a long history, and what open streams cost.

python -m tests.benchmarks.pages
"""

import argparse
import hashlib
import json
import os
import re
import socket
import statistics
import time
import uuid
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

import httpx2
import psycopg

from tests.benchmarks import pages_moving
from tests.support.stack import Stack

STREAMS = 200
BUDGET_MS = 200


def cases(rule, actions):
    """Each is who asks, and the address of their nth request."""
    long_ago = (datetime.now(UTC) - timedelta(minutes=4 * actions)).date()

    def waiting(n):
        return uuid.UUID(hashlib.md5(str(50 * (1 + n % (actions // 50))).encode()).hexdigest())

    def audit(**filters):
        return "admin", lambda n: f"/traces/?{urlencode(filters).replace('NTH', str(10 + n % 90))}"

    return {
        "Inbox": ("reviewer", lambda n: "/review/"),
        "Inbox, searched": ("reviewer", lambda n: "/review/?q=ORD-1000"),
        "Inbox, by amount": ("reviewer", lambda n: "/review/?sort=amount"),
        "Inbox, oldest first": ("reviewer", lambda n: "/review/?sort=oldest"),
        "History": ("reviewer", lambda n: "/review/history/"),
        "History, searched for a record": ("reviewer", lambda n: f"/review/history/?q=ORD-1000{10 + n % 90}"),
        "History, by amount": ("reviewer", lambda n: "/review/history/?sort=amount"),
        "History, oldest first": ("reviewer", lambda n: "/review/history/?sort=oldest"),
        "History, searched for an amount": ("reviewer", lambda n: f"/review/history/?q=$1,2{10 + n % 90}.56"),
        "History, searched for a name": ("reviewer", lambda n: "/review/history/?q=Sample+Adek"),
        "History, searched for a common word": ("reviewer", lambda n: "/review/history/?q=refund&sort=amount"),
        "History, searched for a hidden name": ("admin", lambda n: "/review/history/?q=Adek"),
        "History, searched in vain": ("reviewer", lambda n: "/review/history/?q=zeppelin"),
        "Review page, with its list": ("reviewer", lambda n: f"/review/{waiting(n)}/"),
        "Dashboard": ("admin", lambda n: "/traces/dashboard/"),
        "Audit, newest": audit(),
        "Audit by person": audit(person="person1NTH"),
        "Audit by a busy person": audit(person="reviewer"),
        "Audit by a person with no events": audit(person="person199"),
        "Audit by tool": audit(tool="refund_order"),
        "Audit by a rarely used tool": audit(tool="send_email"),
        "Audit by record": audit(record="ORD-1000NTH"),
        "Audit by rule": audit(rule=rule),
        "Audit by date": audit(since=long_ago, until=long_ago),
        "Audit by person, tool and date": audit(person="person1NTH", tool="refund_order", until=long_ago),
    }


def sessions_and_queries(actions):
    """Runs inside the stack's Django. Prints a session for each person, and each case's numbers of queries."""
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from agentdesk.core.models import User
    from approvals.models import Rule

    clients = {name: Client(headers={"host": "127.0.0.1"}) for name in ("reviewer", "admin")}
    for name, client in clients.items():
        client.force_login(User.objects.get(username=name))
    rule, counts = Rule.objects.first().name, {}
    for name, (person, address) in cases(rule, actions).items():
        for n in range(3):
            with CaptureQueriesContext(connection) as queries:
                assert clients[person].get(address(n)).status_code == 200
            counts.setdefault(name, []).append(len(queries))
    sessions = {name: client.cookies["sessionid"].value for name, client in clients.items()}
    print(json.dumps({"sessions": sessions, "queries": counts, "rule": rule}))


def milliseconds(stack, session, address, requests):
    times = []
    with httpx2.Client(base_url=stack.url, cookies={"sessionid": session}, trust_env=False, timeout=60) as client:
        for n in range(-3, requests):
            started = time.perf_counter()
            assert client.get(address(n)).status_code == 200
            times += [1000 * (time.perf_counter() - started)] if n >= 0 else []
    return statistics.median(times), statistics.quantiles(times, n=20)[-1]


def read_until(stream, wanted):
    received = b""
    while wanted not in received:
        chunk = stream.recv(4096)
        assert chunk, received
        received += chunk


def streams(stack, session, requests):
    request = f"GET /events/ HTTP/1.1\r\nHost: 127.0.0.1\r\nCookie: sessionid={session}\r\n\r\n".encode()
    with psycopg.connect(stack.services["database_url"], autocommit=True) as database, ExitStack() as opened:

        def connections():
            query = "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'"
            return database.execute(query).fetchone()[0]

        before, sockets = connections(), []
        for _ in range(STREAMS):
            sockets.append(opened.enter_context(socket.create_connection(("127.0.0.1", stack.port), timeout=30)))
            sockets[-1].sendall(request)
            read_until(sockets[-1], b"data: *")
        during = connections()
        _, slow = milliseconds(stack, session, lambda n: "/review/", requests)
        stack.python("from agentdesk.core import live; live.announce('benchmark')")
        for stream in sockets:
            read_until(stream, b"data: benchmark")
    print(f"\n{STREAMS} streams were open, and each got an event. Inbox p95 meanwhile: {slow:.0f} ms.")
    print(f"Database connections of the whole stack: {before} before, {during} with the streams open.")


def measure(stack, options):
    code = f"from tests.benchmarks.pages import sessions_and_queries; sessions_and_queries({options.actions})"
    found = json.loads(stack.python(code).splitlines()[-1])
    print(f"{options.requests} requests each, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}\n")
    print("| Page | Median, ms | p95, ms | Queries |\n|---|---|---|---|")
    slowest = 0
    for name, (person, address) in cases(found["rule"], options.actions).items():
        median, slow = milliseconds(stack, found["sessions"][person], address, options.requests)
        slowest, queries = max(slowest, slow), " or ".join(map(str, sorted(set(found["queries"][name]))))
        print(f"| {name} | {median:.0f} | {slow:.0f} | {queries} |", flush=True)
    session = found["sessions"]["reviewer"]
    slowest_move = pages_moving.measure(stack, session, options.requests)
    streams(stack, session, options.requests)
    return slowest, slowest_move


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--actions", type=int, default=100_000, help="each has ten events")
    parser.add_argument("--requests", type=int, default=40)
    parser.add_argument("--home", help="keep the filled demo in this folder, and use it again on the next run")
    options = parser.parse_args()
    with Stack(demo=True, home=options.home) as stack:
        count = "from approvals.models import Action; print(Action.objects.count())"
        if int(stack.python(count)) < options.actions:
            fill = f"from tests.benchmarks.pages_data import fill; fill({options.actions})"
            assert stack.spawn("shell", "--no-imports", "--traceback", "--command", fill).wait() == 0, stack.output
        stack.env["AGENTDESK_DEMO_STORE_URL"] = re.search(r"sample store is at (\S+)", stack.output)[1]
        line_up = f"from tests.benchmarks.pages_data import line_up; line_up({pages_moving.needed(options.requests)})"
        assert stack.spawn("shell", "--no-imports", "--traceback", "--command", line_up).wait() == 0, stack.output
        slowest, slowest_move = measure(stack, options)
        if slowest_move >= pages_moving.BUDGET_MS:
            raise SystemExit(f"Moving to the next request took {pages_moving.BUDGET_MS} ms or more at p95.")
        if slowest >= BUDGET_MS:
            raise SystemExit(f"A page took {BUDGET_MS} ms or more at p95.")


if __name__ == "__main__":
    main()
