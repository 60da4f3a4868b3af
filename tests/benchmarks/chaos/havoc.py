"""Killing the product's processes, and making its targets misbehave."""

import os
import random
import re
import signal
import threading
import time
from collections import Counter
from contextlib import suppress

from celery import Celery
from kombu.exceptions import OperationalError

from agentdesk.stack.ports import free_port
from tests.benchmarks.chaos.cases import LONGEST_LAG
from tests.support.target import Fault, Target, lie, lost_reply, lost_request, refusal

EXECUTORS = ["worker-execution-1", "worker-execution-2"]
VICTIMS = [*EXECUTORS, *EXECUTORS, "web", "second web", "redis", "postgres", "beat", "worker-upkeep-1", "freeze"]


class Havoc:
    """Every few seconds, SIGKILL for one process, or SIGSTOP for a worker until its leases have run out."""

    def __init__(self, stack, *, seed, pause, lease_seconds):
        self.stack, self.pause, self.lease_seconds = stack, pause, lease_seconds
        self.counts, self.times = Counter(), []
        self.second_port = free_port()
        self._rng = random.Random(seed)
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._run)
        self._broker = Celery(broker=stack.services["redis_url"], set_as_current=False)

    def __enter__(self):
        self._start_second_web()
        self._thread.start()
        return self

    def __exit__(self, *_):
        self.calm()
        self._second_web.kill()
        self._second_web.wait()

    def calm(self):
        self._over.set()
        self._thread.join()

    def kill(self, name):
        self.counts[name.rstrip("-12")] += 1
        self.times.append(time.time())
        with suppress(KeyError, ProcessLookupError):  # It is down already.
            if name == "second web":
                self._second_web.kill()
                self._second_web.wait()
                self._start_second_web()
            elif name == "freeze":
                pid = self.stack.kill(self._rng.choice(EXECUTORS), signal.SIGSTOP)
                time.sleep(self.lease_seconds + 2)
                os.kill(pid, signal.SIGCONT)
            else:
                self.stack.kill(name)

    def double_messages(self, action_id):
        with suppress(OperationalError):
            for _ in range(3):
                self._broker.send_task("approvals.execute", [action_id], queue="execution", retry=False)

    def _start_second_web(self):
        self._second_web = self.stack.spawn("web", "--port", str(self.second_port))

    def _run(self):
        while True:
            for name in self._rng.sample(VICTIMS, len(VICTIMS)):
                if self._over.wait(self.pause * self._rng.uniform(0.5, 1.5)):
                    return
                self.kill(name)


class FaultyTarget(Target):
    """Gives each case its fault once, at the moment that the fault names."""

    def __init__(self, *, honours):
        super().__init__(honours=honours)
        self.cases = {}
        self.havoc = None

    def fault_for(self, request):
        request["path"] = re.sub(r"(?i)ord-0*(\d)", r"ORD-\1", request["path"])
        case = self.cases[request["path"].split("/")[2]]
        with self.lock:
            faults = self._on_read(case) if request["method"] == "GET" else self._on_write(case, request)
            if case.fault_fired or not case.decided_at or case.fault not in faults:
                return Fault()
            case.fault_fired = True
            return faults[case.fault]

    def _on_read(self, case):
        return {
            "changed just before the re-check": Fault(before=lambda: self.change(case.order, status="changed early")),
            "unreadable once": refusal(503),
        }

    def _on_write(self, case, request):
        return {
            "changed after the re-check": Fault(before=lambda: self.change(case.order, status="changed late")),
            "reply dropped": lost_reply(),
            "request dropped": lost_request(),
            "500 after applying": Fault(status=500),
            "429": refusal(429, headers={"Retry-After": "1"}),
            "reply after the time limit": Fault(before=lambda: time.sleep(4)),
            "workers killed during the write": Fault(after=lambda: [self.havoc.kill(name) for name in EXECUTORS]),
            "three spellings at once": Fault(before=lambda: self._lag_for(case, 3)),
            "reads lag": Fault(before=lambda: self._lag_for(case, 1 + case.number % 8)),
            "reads lag for long": Fault(before=lambda: self._lag_for(case, LONGEST_LAG)),
            "202, applied later": lie(202, after=threading.Timer(3, self.handle, [request]).start),
            "200, not applied": lie(),
            "202, never applied": lie(202),
            "207, not applied": lie(207, b'[{"status": 403}]'),
            "ok false": lie(body=b'{"ok": false, "error": "declined"}'),
            "sign-in page": lie(body=b"<!doctype html><title>Sign in</title>"),
            "ok false, but applied": Fault(body=b'{"ok": false, "error": "timeout"}'),
            "429 after applying": Fault(status=429, headers={"Retry-After": "1"}),
        }

    def _lag_for(self, case, seconds):
        self.lag(case.order)
        threading.Timer(seconds, self.lagging.pop, [case.order]).start()
