import re

import pytest

from agentdesk.chat import conversations, messages
from agentdesk.chat.models import Run
from agentdesk.planning import planner
from agentdesk.planning.plans import Plan
from agentdesk.planning.steps import STEP
from approvals.models import Action
from tests.support.replay import aside


class Chat:
    """The requester's conversation with the desk. Each method runs whatever it woke."""

    def __init__(self, desk, drain, client, monkeypatch):
        self.desk, self.drain, self.client, self.monkeypatch = desk, drain, client, monkeypatch
        self.user = desk.requester
        self.conversation = conversations.start(user=self.user, agent=desk.agent, channel="chat")
        self.situations = []
        client.force_login(self.user)

    def script(self, *plans):
        """Stand in for the planner. A plan is a list of steps; it plans again unless it is the last, or answers."""
        waiting = list(plans)

        def plan(situation):
            self.situations.append(situation)
            steps = waiting.pop(0)
            steps = steps(situation) if callable(steps) else steps
            specs = [STEP.validate_python(step) for step in steps]
            return Plan(steps=specs, again=bool(waiting) and not any(spec.do in ("answer", "form") for spec in specs))

        self.monkeypatch.setattr(planner, "plan", plan)

    def send(self, text, **more):
        return messages.send(conversation=self.conversation, text=text, channel="chat", **more).run

    def say(self, text, **more):
        return self.settle(self.send(text, **more))

    def settle(self, run):
        self.drain()
        return Run.objects.get(pk=run.pk)

    def decide(self, action, *who, **how):
        self.desk.decide(Action.objects.get(pk=action.pk), *who, **how)
        return self.settle(Run.objects.get(pk=action.run_id))

    def actions(self, run, **having):
        return list(Action.objects.filter(run_id=run.pk, **having).order_by("created_at"))

    def statuses(self, run):
        return {step.name: step.status for step in run.steps.filter(index=None)}

    def page(self):
        return self.client.get(self.conversation.get_absolute_url()).text

    def post(self, path, **data):
        response = self.client.post(path, data, headers={"HX-Request": "true"})
        self.drain()
        return response

    def submit(self, path, **fields):
        """Fill in a form, wait for its preview, and submit it."""
        return self.post(path, shown=shown_in(self.post(f"{path}preview/", **fields).text), **fields)


def shown_in(html):
    return re.search(r'name="shown" value="(\w*)"', html)[1]


@pytest.fixture
def chat(desk, drain, client, monkeypatch, settings):
    settings.RUN_PARALLEL_STEPS = 1  # Other threads cannot see into a test's transaction.
    with aside():
        return Chat(desk, drain, client, monkeypatch)


@pytest.fixture
def guided(chat):
    def change():
        chat.desk.with_policy()
        examples = {"get_order": ["where is my order", "has it shipped"], "refund_order": ["refund my order"]}
        for tool, phrases in examples.items():
            chat.desk.define(tool, examples=phrases, parameters=with_pattern(chat, tool))

    chat.desk.set_up("guided", change)
    return chat


def with_pattern(chat, tool):
    parameters = chat.desk.definitions[tool]["parameters"]
    order_id = {"type": "string", "pattern": "^ORD-[0-9]+$"}
    return {**parameters, "properties": {**parameters["properties"], "order_id": order_id}}
