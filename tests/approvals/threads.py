import threading
from concurrent.futures import ThreadPoolExecutor

from django.db import connections

from agentdesk.core.errors import Refusal


def at_once(*calls):
    """Start the calls together, each on its own connection. A refusal is returned in place of a result."""
    start = threading.Barrier(len(calls))

    def run(call):
        start.wait()
        try:
            return call()
        except Refusal as refusal:
            return refusal
        finally:
            connections.close_all()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))
