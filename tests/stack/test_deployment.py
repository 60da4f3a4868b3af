"""The Compose file's own commands, run as plain processes, with logs, metrics and traces turned on."""

import json
import subprocess
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import psycopg
import pytest
from django.conf import settings
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families
from ruamel.yaml import YAML

from agentdesk.stack.ports import free_port
from tests.support.stack import CHECKOUT, Stack, wait_for

pytestmark = pytest.mark.integration

TRACE = "0af7651916cd43dd8448eb211c80319c"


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
        admin = cleanup.enter_context(psycopg.connect(settings.DATABASE_URL, autocommit=True))
        database = f"deployment_{free_port()}"
        admin.execute(f"CREATE DATABASE {database}")
        cleanup.callback(admin.execute, f"DROP DATABASE {database} WITH (FORCE)")
        stack = Stack(
            env={
                "DATABASE_URL": f"{settings.DATABASE_URL.rpartition('/')[0]}/{database}",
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
def run_id(deployment):
    workspace = deployment.folder / "workspace.yaml"
    workspace.write_text(
        "groups: [staff]\nusers: [{username: ada, groups: [staff]}]\nagents: [{name: desk, used_by: [staff]}]\n"
    )
    deployment.run("apply", workspace)
    with deployment.api("ada") as api:
        conversation = api.post("conversations/", json={"agent": "desk"}).json()["id"]
        parent = {"traceparent": f"00-{TRACE}-b7ad6b7169203331-01"}
        run = api.post(f"conversations/{conversation}/messages/", json={"text": "a private matter"}, headers=parent)
        wait_for(lambda: api.get(f"runs/{run.json()['run']}/").json()["status"] != "running", seconds=200)
    return run.json()["run"]


def test_the_doctor_finds_no_fault(deployment):
    assert "ok       Workers" in deployment.run("doctor").stdout


def test_every_log_line_is_json_and_jobs_name_their_run(deployment, run_id):
    def lines():
        return [json.loads(line) for line in deployment.output.splitlines()]

    [job, *_] = wait_for(lambda: [line for line in lines() if line.get("run_id") == run_id and "job" in line])
    assert (job["process"], job["trace_id"]) == ("worker-planning", TRACE)
    assert "private matter" not in deployment.output


def test_one_trace_crosses_from_the_web_to_a_worker_without_content(collector, run_id):
    def names():
        return {span.name.split()[0] for span in collector.spans if span.trace_id.hex() == TRACE}

    wait_for(lambda: {"POST", "job"} <= names())
    assert "private matter" not in str(collector.spans)


def test_one_scrape_has_the_web_the_workers_and_the_database(deployment, run_id):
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
