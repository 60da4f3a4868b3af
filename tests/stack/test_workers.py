"""A real worker, given jobs that wait until the test lets them go."""

import os
import subprocess
import sys
import uuid

import pytest
from django.conf import settings

from agentdesk.celery import app
from agentdesk.core import work
from agentdesk.stack import health
from agentdesk.stack.ports import free_port
from tests.support.stack import CHECKOUT, wait_for

pytestmark = pytest.mark.integration

WORKER = """
import django, sys
django.setup()
from agentdesk.core.work import Queue, job
from agentdesk.stack import health
from agentdesk.stack.processes import worker

@job("test.wait", Queue.PLANNING)
def wait(key):
    health.broker().incr(key)
    while not health.broker().exists(key + ".go"):
        __import__("time").sleep(0.2)

worker.work(Queue.PLANNING)
"""


@pytest.fixture(scope="module", autouse=True)
def _worker():
    health.broker().delete(work.Queue.PLANNING.value)  # What other tests woke, with no worker to take it.
    environment = {**os.environ, "DJANGO_SETTINGS_MODULE": "agentdesk.settings", "REDIS_URL": settings.REDIS_URL}
    with subprocess.Popen([sys.executable, "-c", WORKER], env=environment, cwd=CHECKOUT) as process:
        yield
        process.kill()
    health.broker().delete("agentdesk.alive.planning")


@pytest.fixture
def key():
    key = uuid.uuid4().hex
    yield key
    health.broker().set(f"{key}.go", 1, ex=60)


def started(key):
    return int(health.broker().get(key) or 0)


def test_fifty_jobs_that_wait_all_move_at_once(key):
    for _ in range(50):
        work.publish("test.wait", work.Queue.PLANNING, (key,))
    assert wait_for(lambda: started(key) == 50)


def test_ticks_of_a_slow_job_take_one_thread(key):
    for _ in range(settings.WORKER_THREADS["planning"] + 10):
        app.send_task("test.wait", [key], queue="planning", headers={"is_tick": True})
    work.publish("test.wait", work.Queue.PLANNING, (f"{key}.other",))
    wait_for(lambda: started(f"{key}.other"))
    health.broker().set(f"{key}.other.go", 1, ex=60)
    assert started(key) == 1


def test_waking_a_worker_with_redis_down_gives_up_and_says_so():
    code = "import django; django.setup(); from agentdesk.core.work import *; publish('x', Queue.UPKEEP, ())"
    down = {"DJANGO_SETTINGS_MODULE": "agentdesk.settings", "REDIS_URL": f"redis://127.0.0.1:{free_port()}"}
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | down, cwd=CHECKOUT, capture_output=True, text=True
    )
    assert done.returncode == 0 and "Could not wake x" in done.stderr
