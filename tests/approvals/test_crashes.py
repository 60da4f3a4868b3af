"""A worker process is killed at each recovery point, and another one carries on from the rows."""

import os
import signal

import pytest
from django.db import connections

from agentdesk.core import work
from approvals.execution import attempts, claiming, executor, readback, recheck
from approvals.models import Action, Hold
from connectors import calls
from tests.support.stack import wait_for
from tests.support.target_tools import PROOF

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.filterwarnings("ignore:.*fork.*")]

# The function after which the worker dies, and the outcome on a target with a key, with only a proof, and with neither.
POINTS = {
    "claimed": (claiming, "claim", ["succeeded", "succeeded", "succeeded"]),
    "state read again": (recheck, "examine", ["succeeded", "succeeded", "succeeded"]),
    "attempt written but not committed": (attempts, "commit", ["succeeded", "succeeded", "succeeded"]),
    "attempt committed": (executor, "_recheck_and_commit", ["succeeded", "unknown", "unknown"]),
    "target has answered": (calls, "send", ["succeeded", "succeeded", "unknown"]),
    "reply recorded": (attempts, "send", ["succeeded", "succeeded", "succeeded"]),
    "read back": (readback, "look", ["succeeded", "succeeded", "succeeded"]),
}
TARGETS = ["key", "proof", "neither"]


def in_a_process_killed_after(module, name, work_to_do):
    connections.close_all()
    if (pid := os.fork()) == 0:
        try:
            original = getattr(module, name)

            def fatal(*args, **kwargs):
                result = original(*args, **kwargs)
                if module is not calls or args[0].writes:
                    os.kill(os.getpid(), signal.SIGKILL)
                return result

            setattr(module, name, fatal)
            work_to_do()
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGKILL


def swept_up(action, drain):
    def settled():
        claiming.sweep()
        drain()
        action.refresh_from_db()
        return action.status not in ("approved", "executing")

    wait_for(settled, "the sweeper")
    return action.status


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("point", POINTS)
def test_a_worker_killed_at_a_recovery_point(desk, drain, settings, point, target):
    settings.ACTION_LEASE_SECONDS = 0.1
    if target != "key":
        desk.without_headers(proof=PROOF if target == "proof" else None)
    module, name, expected = POINTS[point]
    action = desk.decide(desk.refund())
    drain.woken.clear()

    in_a_process_killed_after(module, name, lambda: executor.execute(action.pk))

    status = swept_up(action, drain)
    assert status == expected[TARGETS.index(target)]
    assert len(desk.target.ledger) == (0 if point == "attempt committed" and status == "unknown" else 1)
    assert Hold.objects.exists() == (status == "unknown")


def test_a_web_process_killed_between_the_approval_and_its_message(desk, drain):
    action = desk.refund()
    in_a_process_killed_after(work, "publish", lambda: desk.decide(action))
    assert Action.objects.get().status == "approved"
    assert (swept_up(action, drain), len(desk.target.ledger)) == ("succeeded", 1)
