"""What every contender's process does. It imports nothing of the product, since the peers run in their own venv."""

import json
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

AMOUNT = 100
POLLING = "/* polling */"
"""Starts each statement by which the benchmark itself looks on, so that it is not counted."""


def request_for(order):
    return f"Refund $1.00 on {order}"


def serve(cycle):
    """For each line of `{orders, lanes}` on standard input, run the cycles and print how long that took.

    `cycle(order, lane)` returns the moment just before it approved, if it did.
    """
    lanes, numbers = threading.local(), count()

    def run(order):
        if not hasattr(lanes, "number"):
            lanes.number = next(numbers)
        return cycle(order, lanes.number)

    with ThreadPoolExecutor(1) as single, ThreadPoolExecutor(8) as several:
        for line in sys.stdin:
            job, started = json.loads(line), time.perf_counter()
            approvals = list((single if job["lanes"] == 1 else several).map(run, job["orders"]))
            print("RESULT", json.dumps({"seconds": time.perf_counter() - started, "approvals": approvals}), flush=True)
