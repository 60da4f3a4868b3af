"""The Compose file's own commands, run as plain processes, with logs, metrics and traces turned on."""

import json
import re
import subprocess
import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import psycopg
import pytest
from django.conf import settings
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families
from ruamel.yaml import YAML

from agentdesk.stack.ports import free_port
from tests.support.scripted_model import ScriptedModel, calls, says
from tests.support.stack import CHECKOUT, Stack, wait_for
from tests.support.target import Target
from tests.support.target_tools import TOOLS

pytestmark = pytest.mark.integration

TRACE = "0af7651916cd43dd8448eb211c80319c"
CONTENT = "private matter|ORD-1|amount_cents"


@contextmanager
def managed_database():
    """The URL of an empty database whose owner is no superuser, as a hosting company would give."""
    name = f"deployment_{free_port()}"
    with psycopg.connect(settings.DATABASE_URL, autocommit=True) as admin:
        admin.execute(f"CREATE ROLE {name}")
        admin.execute(f"CREATE DATABASE {name} OWNER {name}")
        try:
            with psycopg.connect(settings.DATABASE_URL, dbname=name) as inside:
                inside.execute("CREATE EXTENSION vector")
            admin.execute(f"ALTER DATABASE {name} SET role = {name}")  # The embedded server admits only one login.
            yield f"{settings.DATABASE_URL.rpartition('/')[0]}/{name}"
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
            admin.execute(f"DROP ROLE {name}")


@pytest.fixture(scope="module")
def collector():
    class Collect(BaseHTTPRequestHandler):
        def do_POST(self):
            batch = ExportTraceServiceRequest.FromString(self.rfile.read(int(self.headers["Content-Length"])))
            server.spans += [
                span for each in batch.resource_spans for scope in each.scope_spans for span in scope.spans
            ]
            self.send_response(200)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Collect) as server:
        server.spans = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def deployment(collector):
    services = YAML(typ="safe").load(CHECKOUT / "compose.yaml")["services"]
    commands = {name: service["command"] for name, service in services.items() if "build" in service}
    with ExitStack() as cleanup:
        stack = Stack(
            env={
                "DATABASE_URL": cleanup.enter_context(managed_database()),
                "REDIS_URL": settings.REDIS_URL,
                "AGENTDESK_LOG_FORMAT": "json",
                "AGENTDESK_LOG_LEVEL": "info",
                "AGENTDESK_METRICS_TOKEN": "scrape",
                "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{collector.server_port}",
                "OTEL_BSP_SCHEDULE_DELAY": "200",
            }
        )
        cleanup.callback(stack.close)
        stack.run(*commands.pop("migrate"))
        on_loopback = {"0.0.0.0": "127.0.0.1", "8000": str(stack.port)}
        processes = [stack.spawn(*(on_loopback.get(word, word) for word in command)) for command in commands.values()]
        for process in processes:
            cleanup.callback(process.kill)
        wait_for(stack.is_healthy, "health", 200)
        yield stack
        for process in processes:
            process.terminate()
        assert [process.wait(30) for process in processes] == [0] * len(processes)


@pytest.fixture(scope="module")
def refund(deployment):
    """A model proposes a refund, the requester and a reviewer approve it, and a worker carries it out."""
    with Target() as target, ScriptedModel() as model:
        target.add_order("ORD-1")
        model.script(calls("refund_order", order_id="ORD-1", amount_cents=4550), says("It is done."))
        grants = {"connector": "store", "used_by": ["staff"], "reviewed_by": ["staff"]}
        workspace = {
            "groups": ["staff"],
            "users": [{"username": name, "groups": ["staff"]} for name in ("ada", "bob")],
            "connectors": [{"name": "store", "base_url": target.url}],
            "tools": [{"name": name, **tool, **grants} for name, tool in TOOLS.items()],
            "models": [model.entry()],
            "agents": [{"name": "desk", "model": "main", "tools": list(TOOLS), "used_by": ["staff"]}],
        }
        (deployment.folder / "workspace.json").write_text(json.dumps(workspace))
        deployment.run("apply", "workspace.json")
        with deployment.api("ada", "use,decide") as ada, deployment.api("bob", "decide") as bob:
            ada.headers["traceparent"] = bob.headers["traceparent"] = f"00-{TRACE}-b7ad6b7169203331-01"
            conversation = ada.post("conversations/", json={"agent": "desk"}).json()["id"]
            message = {"text": "Refund $45.50 on ORD-1, a private matter"}
            run_id = ada.post(f"conversations/{conversation}/messages/", json=message).json()["run"]
            [action_id] = wait_for(lambda: ada.get(f"runs/{run_id}/").json()["actions"], seconds=200)
            action = ada.get(f"actions/{action_id}/").json()
            for person in [ada, bob] if action["status"] == "awaiting_confirmation" else [bob]:
                verdict = {"verdict": "approve", "digest": action["digest"]}
                person.post(f"actions/{action_id}/decisions/", json=verdict).raise_for_status()
            wait_for(lambda: ada.get(f"runs/{run_id}/").json()["status"] == "finished")
            assert ada.get(f"actions/{action_id}/").json()["status"] == "succeeded"
    return {"run_id": run_id, "action_id": action_id}


def test_the_doctor_finds_no_fault(deployment):
    assert "ok       Workers" in deployment.run("doctor").stdout


@pytest.mark.parametrize(("name", "process"), [("run_id", "worker-planning"), ("action_id", "worker-execution")])
def test_every_log_line_is_json_and_jobs_name_their_subject(deployment, refund, name, process):
    def lines():
        return [json.loads(line) for line in deployment.output.splitlines()]

    def jobs():
        """A sweeper may wake the same work a second time, and that job belongs to no request."""
        return [line for line in lines() if line.get(name) == refund[name] and "job" in line and "trace_id" in line]

    job = wait_for(lambda: next((each for each in jobs() if each["trace_id"] == TRACE), None), "the request's job")
    assert (job["process"], job["trace_id"]) == (process, TRACE)
    assert not re.search(CONTENT, deployment.output)


def test_one_trace_crosses_web_worker_model_and_tool_without_content(collector, refund):
    def names():
        return " ".join(span.name for span in collector.spans if span.trace_id.hex() == TRACE)

    wait_for(lambda: all(name in names() for name in ("POST ", "job ", "chat ", "execute_tool refund_order")))
    assert not re.search(CONTENT, str(collector.spans))


def test_one_scrape_has_the_web_the_workers_and_the_database(deployment, refund):
    def scrape(token="scrape"):
        return httpx2.get(f"{deployment.url}/metrics", headers={"Authorization": f"Bearer {token}"}, trust_env=False)

    wait_for(lambda: 'name="core.seal"' in scrape().text)
    families = {family.name: family.samples for family in text_string_to_metric_families(scrape().text)}
    assert sum(sample.value for sample in families["agentdesk_runs"]) == 1
    assert any("messages" in sample.labels["route"] for sample in families["agentdesk_request_seconds"])
    assert scrape("wrong").status_code == 401


def test_the_deployment_check_is_clean_behind_tls(deployment):
    behind_tls = {**deployment.env, "AGENTDESK_URL": "https://desk.example.com"}
    subprocess.run([*deployment.command, "check", "--deploy", "--fail-level", "WARNING"], env=behind_tls, check=True)


def test_a_backup_restores_into_another_managed_database(deployment, refund, idle):
    deployment.run("backup", file := idle.folder / "desk.tar")
    with managed_database() as url:
        idle.env |= {"DATABASE_URL": url, "REDIS_URL": settings.REDIS_URL}
        idle.run("restore", file)
        assert "intact" in idle.run("audit", "verify").stdout
        with psycopg.connect(url) as restored:
            assert restored.execute("SHOW is_superuser").fetchone() == ("off",)
            statuses = restored.execute("SELECT status FROM approvals_action WHERE id = %s", [refund["action_id"]])
            assert statuses.fetchall() == [("succeeded",)]
            assert restored.execute("SELECT 1 FROM pg_indexes WHERE indexdef LIKE '%gin_trgm_ops%'").fetchone()
