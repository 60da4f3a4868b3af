"""Starting, crashing and stopping a whole stack."""

import signal
import subprocess

import httpx2
import psycopg
import pytest

from tests.support.stack import Stack, family, wait_for

pytestmark = pytest.mark.integration


def survivors(pids):
    listing = subprocess.check_output(["ps", "-A", "-o", "pid=,stat="], text=True)
    return {int(pid) for pid, state in map(str.split, listing.splitlines()) if not state.startswith("Z")} & pids


def query(stack, sql):
    with psycopg.connect(stack.services["database_url"]) as connection:
        return connection.execute(sql).fetchone()[0]


@pytest.mark.parametrize("name", ["web", "worker-upkeep-1", "beat", "redis", "postgres"])
def test_a_crashed_child_is_restarted_and_work_goes_on(stack, name):
    crashed = stack.kill(name)
    wait_for(lambda: stack.pids.get(name, crashed) != crashed)
    wait_for(stack.is_healthy)

    def seals_a_sign_in_attempt():
        with httpx2.Client(base_url=stack.url, trust_env=False) as browser:
            token = browser.get("/accounts/login/").cookies["csrftoken"]
            browser.post("/accounts/login/", data={"csrfmiddlewaretoken": token, "username": name, "password": "x"})
        event = query(stack, "SELECT max(id) FROM core_auditevent")
        return wait_for(lambda: query(stack, f"SELECT count(*) FROM core_auditseal WHERE event_id = {event}"))

    before = query(stack, "SELECT count(*) FROM core_auditseal")
    assert seals_a_sign_in_attempt() and query(stack, "SELECT count(*) FROM core_auditseal") > before


def test_stopping_with_a_page_open_is_quiet(stack):
    stack.python("from agentdesk.core.models import User; User.objects.create_user('ada')")
    with httpx2.Client(base_url=stack.url, trust_env=False, timeout=30) as browser:
        form = {"username": "ada", "password": stack.set_password("ada")}
        browser.post(
            "/accounts/login/",
            data={**form, "csrfmiddlewaretoken": browser.get("/accounts/login/").cookies["csrftoken"]},
        )
        with browser.stream("GET", "/events/") as events:
            lines = events.iter_lines()
            assert next(lines).startswith("retry")
            assert stack.stop(signal.SIGINT) == 0
    assert stack.output.endswith("Stopping.\n")
    stack.start()


def test_health_names_a_worker_that_has_stopped_answering(stack):
    stack.kill("worker-execution-1", signal.SIGSTOP)
    try:
        wait_for(lambda: not stack.is_healthy())
        reply = httpx2.get(f"{stack.url}/healthz", trust_env=False)
    finally:
        stack.kill("worker-execution-1", signal.SIGCONT)
    assert (reply.status_code, reply.json()["worker:execution"], reply.json()["database"]) == (503, False, True)
    wait_for(stack.is_healthy)


def test_children_that_are_stuck_are_replaced_but_not_those_that_wait_for_redis(stack):
    before = stack.pids
    stuck = ["worker-planning-1", "beat", "web"]
    stack.kill("redis", signal.SIGSTOP)
    try:
        assert httpx2.get(f"{stack.url}/healthz", timeout=30, trust_env=False).json()["broker"] is False
        for name in stuck:
            stack.kill(name, signal.SIGSTOP)
        wait_for(lambda: all(stack.pids.get(name, before[name]) != before[name] for name in stuck), seconds=120)
    finally:
        stack.kill("redis", signal.SIGCONT)
    wait_for(stack.is_healthy)
    assert {name for name, pid in stack.pids.items() if pid != before[name]} == set(stuck)
    assert "worker-planning-1 has done nothing" in stack.output


def test_urls_replace_the_embedded_services(stack):
    external = {"DATABASE_URL": stack.services["database_url"], "REDIS_URL": stack.services["redis_url"][:-1] + "1"}
    with Stack(env=external) as guest:
        assert guest.is_healthy()
        assert not {"postgres", "redis"} & set(guest.pids)
        assert not (guest.home / "postgres").exists()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_no_process_is_left_and_the_data_stays(stack, number):
    audit_log = "SELECT json_agg(event ORDER BY id) FROM core_auditevent event"
    events = query(stack, audit_log)
    processes = family(stack.process.pid)
    assert set(stack.pids.values()) <= processes
    if number == signal.SIGTERM:
        assert stack.stop(number) == 0
    else:
        stack.stop(number)
        wait_for(lambda: not survivors(processes))
    assert not survivors(processes)
    assert not (stack.home / "services.json").exists()
    stack.start()
    *kept, added = query(stack, audit_log)
    assert kept == events
    assert added["kind"] == "user.first_admin_link_made"  # Each start makes one while there is no admin.


def test_an_interrupted_first_run_is_finished_by_the_next(idle):
    idle.start(wait=False)
    wait_for((idle.home / "postgres.new/base").exists, seconds=280)
    idle.stop(signal.SIGKILL)
    idle.start(wait=False).wait_for_output("Preparing the database")
    idle.stop(signal.SIGKILL)
    assert idle.start().is_healthy()
