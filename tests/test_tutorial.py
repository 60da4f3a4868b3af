"""The tutorial's files, commands and messages lead from an empty installation to an approved write."""

import re
import shlex

import httpx2
import pytest

from agentdesk.demo.store.app import create_app
from agentdesk.demo.store.database import Database
from tests.support.manual import blocks
from tests.support.serving import serving
from tests.support.stack import CHECKOUT, Stack, wait_for

PAGE = "docs/tutorial.md"
pytestmark = pytest.mark.integration


@pytest.fixture
def store(tmp_path):
    database = Database(tmp_path / "store")
    with serving(create_app(database)) as url, httpx2.Client(base_url=url, trust_env=False) as client:
        yield client
    database.close()


@pytest.fixture
def loaded(store):
    with Stack() as stack:
        (workspace,) = blocks(PAGE, "yaml")
        (stack.folder / "workspace.yaml").write_text(workspace.replace("http://127.0.0.1:9000", str(store.base_url)))
        (stack.folder / "refund-policy.md").write_text(*blocks(PAGE, "markdown"))
        for command in re.findall(r"^agentdesk (.*)", blocks(PAGE, "sh")[-1], re.MULTILINE):
            stack.run(*shlex.split(command))
        yield stack


def test_the_tutorial_works_as_it_is_printed(loaded, store):
    question, lookup, refund, second_refund = re.findall(
        r"^(?:\d\. |Send )\*\*(.*?)\*\*", (CHECKOUT / PAGE).read_text(), re.MULTILINE
    )
    with loaded.api("requester") as requester, loaded.api("reviewer", "decide") as reviewer:
        conversation = requester.post("conversations/", json={"agent": "desk"}).json()["id"]

        def ended(path, *unfinished):
            wait_for(lambda: requester.get(path).json()["status"] not in unfinished, path)
            return requester.get(path).json()

        def send(text):
            run = requester.post(f"conversations/{conversation}/messages/", json={"text": text}).json()["run"]
            return ended(f"runs/{run}/", "running")

        def submit(text):
            form = send(text)["form"]
            return requester.post("actions/", json={"agent": "desk", **form}).json()

        def approve(action):
            path = f"actions/{action['id']}/"
            reviewer.post(f"{path}decisions/", json={"verdict": "approve", "digest": action["digest"]})
            return ended(path, "approved", "executing")["status"]

        assert send(question)["citations"][0]["document"] == "refund-policy.md"
        assert "delivered" in send(lookup)["answer"]
        action = submit(refund)
        assert (action["status"], action["warnings"]) == ("awaiting_review", [])
        assert approve(action) == "succeeded"
        action = submit(second_refund)
        store.post("/back-office/ORD-2210", data={"status": "cancelled", "refund": ""})
        assert approve(action) == "stale"
    assert store.get("/orders/ORD-2210").json()["refunded_cents"] == 4550
