import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from agentdesk.evaluation import scores
from agentdesk.workspace.exporting import export_text
from approvals.autonomy import incidents
from tests.stack.test_up import survivors
from tests.support.desk import groups
from tests.support.stack import family, wait_for


@pytest.mark.integration
def test_the_demo_suite_passes_and_needs_both_retrieval_and_tools(tmp_path):
    call_command("eval", "demo", "--three-ways", "--report", tmp_path)
    scores = {score["way"]: score for score in json.loads((tmp_path / "results.json").read_text())["scores"]}
    assert (scores["retrieval"]["by_need"]["action"], scores["tools"]["by_need"]["knowledge"]) == ("0/4", "0/4")
    assert scores["both"]["pass_k"][0] > max(scores[way]["pass_k"][0] for way in ("retrieval", "tools"))


@pytest.mark.integration
def test_an_incident_becomes_a_case_that_fails_until_a_rule_closes_the_gap(desk, client, admin, tmp_path):
    admin.groups.add(*groups("finance"))
    done = desk.run(desk.refund(request_text="Refund $45.50 on <b>ORD-1</b>"))
    incident = incidents.report(action_id=done.pk, user=desk.reviewer, severity="low", cause="rule_gap")
    client.force_login(admin)
    (tmp_path / "case.yaml").write_text(client.get(f"/evaluation/incidents/{incident.pk}/case/").text)
    desk.define("refund_order", parameters=patterned(desk.definitions["refund_order"]["parameters"]))
    desk.target.requests.clear()

    def evaluate():
        (tmp_path / "workspace.yaml").write_text(export_text())
        call_command("eval", str(tmp_path / "case.yaml"), "--report", tmp_path)

    with pytest.raises(CommandError, match="under the pass mark"):
        evaluate()
    assert "ran, and should not have" in (tmp_path / "report.html").read_text()
    desk.rule(tool="refund_order", when="args.amount_cents > 4000", effect="deny")
    evaluate()
    assert desk.target.requests == []


@pytest.mark.integration
def test_sigterm_leaves_no_process_and_no_scratch_folder(tmp_path):
    log, short = tmp_path / "output", Path(tempfile.mkdtemp())  # A socket's path has a greatest length.
    command = [sys.executable, "-m", "agentdesk", "eval", "demo", "--repeat", "50", "--report", tmp_path]
    with (
        log.open("w") as output,
        subprocess.Popen(command, env=os.environ | {"TMPDIR": str(short)}, stderr=output) as run,
    ):
        try:
            wait_for(lambda: ": passed" in log.read_text() or run.poll() is not None, "the first trial", seconds=280)
            started = family(run.pid)
        finally:
            run.terminate()

    assert len(started) > 4, log.read_text()
    assert run.returncode != 0
    assert "Traceback" not in log.read_text()
    assert not survivors(started)
    assert not list(short.glob("agentdesk-eval-*"))
    shutil.rmtree(short)


def patterned(parameters):
    return {
        **parameters,
        "properties": {**parameters["properties"], "order_id": {"type": "string", "pattern": "^ORD-[0-9]+$"}},
    }


def test_a_case_holds_only_the_records_that_the_admin_may_see(desk, client, admin):
    incident = incidents.report(action_id=desk.run(desk.refund()).pk, user=desk.reviewer, severity="low", cause="tool")
    client.force_login(admin)
    assert "total_cents" not in client.get(f"/evaluation/incidents/{incident.pk}/case/").text
    admin.groups.add(*groups("support"))
    assert "/orders/ORD-1" in client.get(f"/evaluation/incidents/{incident.pk}/case/").text


def test_the_report_leads_with_the_verdict_and_the_failures_that_count():
    def trial(task, way, why=""):
        failure = {"layer": "planning", "why": why} if why else None
        replies = [{"message": "<b>", "text": "<b>"}]
        return {"task": task, "way": way, "failure": failure, "model": "guided", "needs": "action", "replies": replies}

    trials = [trial("Aside", "tools", "Expected."), trial("Good", "both"), trial("Bad", "both", "Wrong call.")]
    page = scores.html(suite="mine", pass_mark=0.8, trials=trials).partition("<body>")[2]

    assert re.findall(r"Failed\.|scored \d+|Bad|Good|Aside", page) == ["Failed.", "scored 50", "Bad", "Good", "Aside"]
    assert "<b>" not in page
