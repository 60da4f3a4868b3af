"""From a history to autonomy and back, against real workers."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.axe import check_page
from tests.support.browser import sign_in
from tests.support.stack import Stack, wait_for
from tests.support.target import Target
from tests.support.target_tools import TOOLS

LONGER_HISTORY = """
from approvals.models import Action
from tests.approvals.autonomy.past import repeat
repeat(Action.objects.get(), 150)
"""


def workspace(url):
    tools = [
        {**TOOLS[name], "name": name, "connector": "store", "used_by": ["support"]}
        for name in ("get_order", "set_status")
    ]
    return {
        "groups": ["support"],
        "users": [{"username": "lead", "groups": ["support"], "admin": True}],
        "connectors": [{"name": "store", "kind": "http", "base_url": url}],
        "tools": tools,
        "agents": [
            {"name": "desk", "tools": ["get_order", "set_status"], "used_by": ["support"], "stage": "autonomous"}
        ],
    }


@pytest.mark.integration
def test_a_tool_earns_autonomy_and_loses_it(open_page):
    with Target() as target, Stack() as stack:
        target.add_order("ORD-1")
        (stack.folder / "workspace.yaml").write_text(json.dumps(workspace(target.url)))
        stack.run("apply", stack.folder / "workspace.yaml")
        api = stack.api("lead", "use,decide")

        def set_status(status):
            body = {"agent": "desk", "tool": "set_status", "arguments": {"order_id": "ORD-1", "status": status}}
            return api.post("actions/", json=body).json()

        def succeeds(action):
            wait_for(lambda: api.get(f"actions/{action['id']}/").json()["status"] == "succeeded", "the write")

        first = set_status("packed")
        api.post(f"actions/{first['id']}/decisions/", json={"verdict": "approve", "digest": first["digest"]})
        succeeds(first)
        stack.python(LONGER_HISTORY)

        page = open_page(stack.url)
        sign_in(page, "lead", stack.set_password("lead"))
        page.get_by_role("link", name="Autonomy").click()
        page.get_by_role("link", name="Stages and promotion").click()
        expect(page.get_by_text("Promotion recommended")).to_be_visible()
        check_page(page)
        page.get_by_role("link", name="Set status").click()
        expect(page.get_by_text("151 of 151 were approved")).to_be_visible()
        check_page(page)
        page.get_by_role("button", name="Backtest this promotion").click()
        expect(page.get_by_text("Of 151 past actions, 151 would be decided differently")).to_be_visible(timeout=60_000)
        expect(page.get_by_text("let through nothing")).to_be_visible()
        page.get_by_role("button", name="Accept the promotion").click()
        expect(page.get_by_text("Promoted: All calls")).to_be_visible()

        succeeds(set_status("lost"))
        page.get_by_role("link", name="Ran alone").click()
        check_page(page)
        page.get_by_role("link", name="Report as wrong").click()
        page.get_by_label("Medium").check()
        page.get_by_label("A wrong value").check()
        page.get_by_role("button", name="Report").click()
        expect(page.get_by_text("set_status now stands at “with approval”")).to_be_visible()
        assert set_status("found")["status"] == "awaiting_confirmation"

        page.goto("/autonomy/")
        page.get_by_role("button", name="Undo").click()
        page.get_by_role("button", name="Confirm").click()
        wait_for(lambda: target.orders["ORD-1"]["status"] == "packed", "the undo")
        page.goto("/autonomy/incidents/")
        expect(page.get_by_role("heading", name="a wrong value")).to_be_visible()
