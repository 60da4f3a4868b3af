"""The manual's examples run, and its links lead somewhere."""

import json
import os
import re
import shlex
import shutil
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import jwt
import pytest
from django.core.management import get_commands, load_command_class
from django.db import connections
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache

from agentdesk.core.expressions import FUNCTIONS, Scope
from agentdesk.core.tokens import find_token, issue_token
from agentdesk.evaluation import suites
from agentdesk.workspace.applying import apply_data, apply_text
from approvals.contract.facts import RULE_VARIABLES
from retrieval.audit.golden import import_questions
from retrieval.models import Collection
from tests.support.desk import groups
from tests.support.documents import add_document
from tests.support.manual import blocks

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "SECURITY.md", *sorted((ROOT / "docs").rglob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere_and_every_page_is_linked():
    reached, broken = set(), []
    for page in PAGES:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
            target = (page.parent / path).resolve() if path else page
            reached.add(target)
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert (broken, set(PAGES[1:]) - reached) == ([], set())


def test_the_index_lists_every_page():
    listed = re.findall(r"\]\(([^)]+)\)", (ROOT / "docs/README.md").read_text())
    assert {str(page.relative_to(ROOT / "docs")) for page in PAGES[2:]} - set(listed) == {"README.md"}


def test_every_source_path_in_the_manual_exists():
    paths = {
        path
        for page in PAGES
        for path in re.findall(
            r"`((?:agentdesk|approvals|connectors|retrieval|tests)/[\w/]*(?:/|\.py))`", page.read_text()
        )
    }
    assert paths and [path for path in paths if not (ROOT / path).exists()] == []


def test_every_variable_and_function_is_listed_and_the_examples_hold():
    page = (ROOT / "docs/reference/expressions.md").read_text()
    public = [name for name in FUNCTIONS if not name.startswith("_")]
    assert [name for name in [*public, *RULE_VARIABLES] if f"`{name}`" not in page] == []
    examples = re.findall(r"^\| `\w+` \| `(\w+\(.*\))` \| `(.*)` \|$", page, re.MULTILINE)
    assert examples and all(Scope({}).evaluate(source) == json.loads(value) for source, value in examples)


def test_the_rule_and_the_limit_do_what_they_say(desk):
    groups("managers")
    rule, limit = blocks("docs/reference/policy.md", "yaml")
    apply_text(rule, actor=None)
    assert desk.view(desk.refund(50_001)).waiting_for == "It needs 2 approvals from finance."
    apply_text(limit, actor=None)
    assert [desk.refund(30_000, "ORD-2").status for _ in range(2)] == ["awaiting_review", "denied"]


@pytest.mark.parametrize(
    "page",
    [
        "docs/how-to/add-documents.md",
        "docs/how-to/use-a-model.md",
        "docs/reference/provenance.md",
        "docs/reference/runs.md",
    ],
)
def test_the_workspace_examples_apply(db, page):
    read = {"connector": "store", "description": "Look it up.", "risk": "read", "call": {"method": "GET", "path": "/"}}
    parameters = {
        "type": "object",
        "properties": {name: {"type": "string"} for name in ("to", "customer_id", "status")},
    }
    tools = ["get_customer", "list_orders", "list_tickets", "send_email"]
    named_by_the_examples = {
        "groups": ["support"],
        "users": [{"username": "alice"}],
        "connectors": [{"name": "store", "base_url": "http://127.0.0.1:9000"}],
        "tools": [{"name": name, "parameters": parameters, **read} for name in tools],
        "agents": [{"name": "desk", "tools": tools}],
    }
    apply_data(named_by_the_examples)
    for example in blocks(page, "yaml"):
        assert apply_text(example).changes


def test_the_example_backend_lets_a_customer_into_the_example_embed(db, client, monkeypatch):
    monkeypatch.setenv("EMBED_SECRET", "a-secret-that-only-the-shop-and-we-know")
    [workspace], [view] = (blocks("docs/how-to/embed-the-chat.md", kind) for kind in ("yaml", "python"))
    assert apply_text(workspace).warnings == []
    names = {"never_cache": never_cache, "HttpResponse": HttpResponse, "jwt": jwt, "os": os, "time": time}
    exec(view, names)
    request = HttpRequest()
    request.user = SimpleNamespace(is_authenticated=True, pk=7, get_full_name=lambda: "", customer_number="CUS-7")
    body = {"embed": "site", "assertion": names["chat_assertion"](request).text}
    token = client.post("/api/v1/sessions/", body, "application/json").json()["token"]
    assert find_token(token).user.attributes == {"customer_id": "CUS-7"}


def test_the_example_suite_loads(tmp_path):
    (tmp_path / "suite.yaml").write_text("\n".join(blocks("docs/how-to/evaluate.md", "yaml")))
    (tmp_path / "workspace.yaml").write_text("groups: []")
    task, dialogue = suites.load(str(tmp_path / "suite.yaml")).spec.tasks
    assert task.expect.actions
    assert dialogue.expect.ledger


def test_the_example_questions_are_imported(desk):
    desk.with_policy()
    collection = Collection.objects.get()
    for name in ("refund-policy.md", "shipping-policy.md"):
        add_document(collection=collection, name=name, content=name.encode(), actor=None)
    (table,) = blocks("docs/how-to/add-documents.md", "csv")
    assert import_questions(collection=collection, name="golden.csv", content=table.encode(), actor=None) == 3


def test_the_example_request_to_the_gateway_is_answered(client, desk, monkeypatch):
    monkeypatch.setattr(connections, "close_all", lambda: None)  # It would end the test's transaction.
    desk.target.add_order("ORD-1042")
    body = shlex.split(blocks("docs/how-to/connect-an-mcp-client.md", "sh")[-1])[-1]
    token = issue_token(user=desk.requester, actor=None, agent_id=desk.agent.pk)
    reply = client.post("/mcp", body, "application/json", headers={"Authorization": f"Bearer {token}"})
    assert reply.json()["result"]["structuredContent"]["status"] == "succeeded"


def test_every_command_and_option_in_the_manual_exists():
    mentions = [
        (page.name, *found)
        for page in PAGES
        for found in re.findall(
            r"(?:^|`|\$ |\$\(|=\S+ |exec web )agentdesk ([a-z_]+)\b([^`\n#|]*)",
            "\n".join(re.findall(r"```.*?```|`[^`\n]*`", page.read_text(), re.DOTALL)).replace("\\\n", ""),
            re.MULTILINE,
        )
    ]
    assert mentions and [(page, name) for page, name, _ in mentions if name not in get_commands()] == []
    for page, name, rest in mentions:
        usage = load_command_class(get_commands()[name], name).create_parser("agentdesk", name).format_help()
        assert set(re.findall(r"--[\w-]+", rest)) <= set(re.findall(r"--[\w-]+", usage)), (page, name)


@pytest.mark.skipif(not shutil.which("curl"), reason="The example uses curl.")
def test_the_api_example_approves_a_refund(demo_stack, tmp_path):
    (script,) = blocks("docs/reference/api.md", "sh")
    script = f'agentdesk() {{ {shlex.join(demo_stack.command)} "$@"; }}\n' + script.replace(
        "http://127.0.0.1:8000", demo_stack.url
    )
    done = subprocess.run(
        ["sh", "-ec", script],
        cwd=tmp_path,
        env={**os.environ, **demo_stack.env, "DATABASE_URL": "", "REDIS_URL": ""},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert json.loads(done.stdout)["status"] == "approved"
