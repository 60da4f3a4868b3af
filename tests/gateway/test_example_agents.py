"""The manual's LangGraph and Pydantic AI agents, run as they are against a real stack, and judged by the store."""

import json
import subprocess
import sys
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from agentdesk.demo import STORE_DATA
from agentdesk.demo.store.database import Database
from tests.support.scripted_model import ScriptedModel, calls, says
from tests.support.stack import CHECKOUT

pytestmark = pytest.mark.integration

ORDERS = {
    "langgraph_agent.py": {"approve": "ORD-3013", "reject": "ORD-3015", "edit": "ORD-3020"},
    "pydantic_ai_agent.py": {"approve": "ORD-3016", "reject": "ORD-3017", "edit": "ORD-3021"},
}
CENTS = 1234


@pytest.fixture(scope="module")
def desk(demo_stack, tmp_path_factory):
    """The demo, where these refunds need the requester's confirmation as well as the review."""
    when = f"outside_agent && args.amount_cents == {CENTS}"
    both = [
        {"name": f"examples: {to}", "tool": "refund_order", "when": when, "effect": to} for to in ("confirm", "review")
    ]
    rules = tmp_path_factory.mktemp("rule") / "rule.yaml"
    rules.write_text(json.dumps({"rules": both}))
    demo_stack.run("apply", rules)
    with (
        demo_stack.api("requester", "use,decide") as requester,
        demo_stack.api("reviewer", "decide") as reviewer,
        demo_stack.api("reviewer2", "decide") as editor,
        closing(Database(demo_stack.home / STORE_DATA)) as store,
    ):
        env = {"AGENTDESK_URL": demo_stack.url, "DESK_TOKEN": demo_stack.token("requester", agent="desk")}
        yield SimpleNamespace(env=env, requester=requester, reviewer=reviewer, editor=editor, store=store)


@pytest.fixture
def scripted():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def start(desk, scripted, file, tmp_path):
    env = {**desk.env, "MODEL": "scripted", "OPENAI_BASE_URL": f"{scripted.url}/v1", "OPENAI_API_KEY": "unused"}
    command = [sys.executable, CHECKOUT / "docs/examples" / file, tmp_path.name, "Refund the scratched part."]

    def start_():
        agent = running.enter_context(
            subprocess.Popen(command, env=env, cwd=tmp_path, stdout=subprocess.PIPE, text=True)
        )
        running.callback(agent.kill)
        return agent

    with ExitStack() as running:
        yield start_


def waited_for(agent):
    line = agent.stdout.readline()
    assert line.startswith("Waiting: Refund $12.34")
    return line.split("/")[-2]


def decide(person, action_id, verdict, comment=""):
    digest = person.get(f"actions/{action_id}/").json()["digest"]
    decision = {"verdict": verdict, "digest": digest, "comment": comment}
    return person.post(f"actions/{action_id}/decisions/", json=decision).raise_for_status().json()["status"]


def paid(desk, order):
    return [each["body"]["amount_cents"] for each in desk.store.ledger() if order in each["request"]]


def proposed(desk, order):
    actions = desk.requester.get("actions/").json()["results"]
    return [
        action["id"]
        for action in actions
        if action["arguments"].get("amount_cents") == CENTS and order in action["arguments"].values()
    ]


@pytest.mark.parametrize("file", ORDERS)
def test_it_is_killed_while_it_waits_and_carries_on_after_the_approval(desk, scripted, start, file):
    order = ORDERS[file]["approve"]
    read = calls("get_order", order_id=order)
    scripted.script(read, calls("refund_order", order_id=order, amount_cents=CENTS), read, says("It is refunded."))

    first = start()
    action = waited_for(first)
    first.kill()
    assert decide(desk.requester, action, "approve") == "awaiting_review"
    second = start()
    assert (waited_for(second), len(scripted.heard), paid(desk, order)) == (action, 2, [])
    decide(desk.reviewer, action, "approve")

    on_record, answer = second.communicate()[0].splitlines()
    assert (second.returncode, answer) == (0, "It is refunded.") and on_record.startswith("On record: succeeded.")
    before, refund, after = map(json.loads, scripted.heard[-1].results)
    assert (before["result"]["refunded_cents"], refund["status"]) == (0, "succeeded")
    assert after["result"]["refunded_cents"] == CENTS
    assert (paid(desk, order), proposed(desk, order)) == ([CENTS], [action])


@pytest.mark.parametrize("file", ORDERS)
def test_the_model_hears_of_a_rejection_and_asking_again_proposes_nothing(desk, scripted, start, file):
    order = ORDERS[file]["reject"]
    refund = calls("refund_order", order_id=order, amount_cents=CENTS)
    scripted.script(refund, refund, says("It was turned down."))

    agent = start()
    action = waited_for(agent)
    decide(desk.requester, action, "approve")
    decide(desk.reviewer, action, "reject", "We need a photograph.")

    on_record, answer = agent.communicate()[0].splitlines()
    assert (agent.returncode, answer) == (0, "It was turned down.") and on_record.startswith("On record: rejected.")
    first, second = scripted.heard[-1].results
    assert json.loads(first)["status"] == "rejected" and "We need a photograph." in first and "rejected" in second
    assert (paid(desk, order), proposed(desk, order)) == ([], [action])


@pytest.mark.parametrize("file", ORDERS)
def test_it_follows_a_reviewers_edit_to_its_outcome(desk, scripted, start, file):
    order = ORDERS[file]["edit"]
    refund = calls("refund_order", order_id=order, amount_cents=CENTS)
    scripted.script(refund, refund, says("Part of it is refunded."))

    agent = start()
    action = waited_for(agent)
    decide(desk.requester, action, "approve")
    edit = {"digest": desk.editor.get(f"actions/{action}/").json()["digest"], "arguments": {"amount_cents": 1000}}
    edited = desk.editor.post(f"actions/{action}/edits/", json=edit).raise_for_status().json()["id"]
    decide(desk.requester, edited, "approve")
    decide(desk.reviewer, edited, "approve")

    assert agent.communicate()[0].startswith("On record: succeeded.")
    first, repeated = scripted.heard[-1].results
    assert "Refund $10.00" in first and "Refund $10.00" in repeated and paid(desk, order) == [1000]
