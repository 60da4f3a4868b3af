"""Every admin page and picker, the inbox and the audit search, with no customers and with 10,000.

pytest tests/benchmarks/customers.py -s
"""

import time
from statistics import median

import pytest
from django.db import connection

from tests.support.crowd import WAITING, add_actions, add_customers, staff_pages

CUSTOMERS = 10_000
LOADS = 3


def measure(load):
    """Statements, bytes, the web process's CPU time and the wait for PostgreSQL. Times are the least of the loads."""
    found = []

    def timed(execute, *arguments):
        started = time.perf_counter()
        try:
            return execute(*arguments)
        finally:
            waits.append(time.perf_counter() - started)

    for _ in range(LOADS):
        waits, started = [], time.process_time()
        with connection.execute_wrapper(timed):
            response = load()
        assert response.status_code == 200
        found.append((len(waits), len(response.content), 1000 * (time.process_time() - started), 1000 * sum(waits)))
    return [min(column) for column in zip(*found, strict=True)]


@pytest.mark.timeout(1800)
def test_with_and_without_customers(shop, admin):
    pages = staff_pages(shop, admin)
    add_actions([shop.desk.requester] * WAITING)
    before = {name: measure(load) for name, load in pages.items()}
    add_actions(add_customers(shop, range(CUSTOMERS))[::50])
    after = {name: measure(load) for name, load in pages.items()}
    print("\n| Page | Statements | Bytes | CPU, ms | PostgreSQL, ms |\n|---|---|---|---|---|")
    medians = [[median(column) for column in zip(*each.values(), strict=True)] for each in (before, after)]
    for name, *both in [*((name, before[name], after[name]) for name in pages), (f"Median of {len(pages)}", *medians)]:
        print(f"| {name} |", *(f"{none:,.0f} → {many:,.0f} |" for none, many in zip(*both, strict=True)))
