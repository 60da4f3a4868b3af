"""The manual's examples run, and its links lead somewhere."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from agentdesk.core.expressions import FUNCTIONS, Scope
from agentdesk.workspace.applying import apply_text
from approvals.contract.facts import RULE_VARIABLES
from tests.support.desk import groups

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "SECURITY.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)
    assert found
    return found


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


def test_every_variable_and_function_is_listed_and_the_examples_hold():
    page = (ROOT / "docs/expressions.md").read_text()
    assert [name for name in [*FUNCTIONS, *RULE_VARIABLES] if f"`{name}`" not in page] == []
    examples = re.findall(r"^\| `\w+` \| `(\w+\(.*\))` \| `(.*)` \|$", page, re.MULTILINE)
    assert examples and all(Scope({}).evaluate(source) == json.loads(value) for source, value in examples)


def test_the_rule_and_the_limit_do_what_they_say(desk):
    groups("managers")
    rule, limit = blocks("docs/policy.md", "yaml")
    apply_text(rule, actor=None)
    assert desk.view(desk.refund(50_001)).waiting_for == "It needs 2 approvals from finance."
    apply_text(limit, actor=None)
    assert [desk.refund(30_000, "ORD-2").status for _ in range(2)] == ["awaiting_review", "denied"]


@pytest.mark.skipif(not shutil.which("curl"), reason="The example uses curl.")
def test_the_api_example_approves_a_refund(demo_stack, tmp_path):
    (script,) = blocks("docs/api.md", "sh")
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
