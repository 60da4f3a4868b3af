import re
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


@asynccontextmanager
async def connected(url, token):
    """By the older handshake. The manual's client, below, negotiates the newest revision."""
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=120, trust_env=False) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http), mode="legacy") as client,
    ):
        yield client


@pytest.mark.integration
def test_the_official_client_proposes_a_reviewer_approves_and_it_gets_the_result(demo_stack, page_for):
    order = "ORD-3035"
    opening = connected(demo_stack.url, demo_stack.token("requester", agent="desk"))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(opening) as client:

        def refunded():
            return portal.call(client.call_tool, "get_order", {"order_id": order}).structured_content["result"][
                "refunded_cents"
            ]

        assert {"refund_order", "search"} <= {tool.name for tool in portal.call(client.list_tools).tools}
        before = refunded()
        action = portal.call(
            client.call_tool, "refund_order", {"order_id": order, "amount_cents": 1050}
        ).structured_content
        assert (action["status"], refunded()) == ("awaiting_review", before)
        waiting = portal.start_task_soon(
            client.call_tool, "wait_for_action", {"id": action["id"], "timeout_seconds": 100}
        )

        page = page_for("reviewer")
        page.goto(action["url"])
        assert not waiting.done()
        page.get_by_role("button", name="Approve").click()

        outcome = waiting.result().structured_content
        assert (outcome["status"], refunded()) == ("succeeded", before + 1050) and outcome["result"]


@pytest.mark.integration
def test_the_manuals_client_works_as_it_is_printed(demo_stack):
    manual = (Path(__file__).parents[2] / "docs/how-to/connect-an-mcp-client.md").read_text()
    script = re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1].replace("http://127.0.0.1:8000", demo_stack.url)
    environment = {"TOKEN": demo_stack.token("requester", agent="desk")}
    reviewer = demo_stack.api("reviewer", "decide")
    with subprocess.Popen([sys.executable, "-c", script], env=environment, stdout=subprocess.PIPE, text=True) as client:
        try:
            action = reviewer.get(f"actions/{client.stdout.readline().split('/')[-2]}/").json()
            reviewer.post(f"actions/{action['id']}/decisions/", json={"verdict": "approve", "digest": action["digest"]})
            assert client.stdout.readline().startswith("succeeded")
        finally:
            client.kill()
