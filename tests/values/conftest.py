import json
import re
from decimal import Decimal

import pytest

from approvals.models import Action
from tests.chat.conftest import chat  # noqa: F401
from tests.connectors.peers import Peer
from tests.planning.conftest import ask, configure, model  # noqa: F401
from tests.support.loopback import at_the_same_address

ACCOUNT = {"account_id": {"type": "string", "pattern": "^AC-[0-9]+$"}}
STATE = {"account": {"tool": "get_account", "arguments": {"account_id": "args.account_id"}}}


class Bank:
    """A target that keeps the bytes which it was sent, and the desk's two tools for it."""

    def __init__(self, chat, peer):  # noqa: F811
        self.chat, self.desk, self.peer = chat, chat.desk, peer
        self.account = b'{"id": "AC-1"}'
        peer.answer = lambda request: (200, self.account if request.method == "GET" else {"ok": True})
        self.desk.set_up(("bank", peer.url), self._furnish)

    def _furnish(self):
        self.desk.connect(base_url=self.peer.url)
        self.desk.agent.tools.clear()
        parameters = {"type": "object", "required": ["account_id"], "properties": ACCOUNT}
        call = {"method": "GET", "path": "/accounts/{account_id}"}
        self.desk.define(
            "get_account", risk="read", description="Look up an account.", call=call, parameters=parameters
        )

    def define(self, properties, *, call=None, required=(), **keys):
        self.desk.define(
            "credit_account",
            description="Credit an account.",
            examples=["credit the account"],
            call={"method": "POST", "path": "/accounts/{account_id}/credits", **(call or {})},
            parameters={"required": ["account_id", *required], "properties": {**ACCOUNT, **properties}},
            **{"risk": "high_stakes", "state": STATE, **keys},
        )

    def propose(self, **arguments):
        return self.desk.propose("credit_account", {"account_id": "AC-1", **arguments})

    @property
    def writes(self):
        return [request for request in self.peer.received if request.method != "GET"]

    def sent(self, action):
        """The body that arrives once everyone has approved, with its decimals as they were written."""
        while action.status.startswith("awaiting"):
            action = self.desk.decide(action)
        assert self.desk.execute(action).status == "succeeded", self.desk.said(action)
        return json.loads(self.writes[-1].body, parse_float=Decimal)

    def form(self, text="Credit AC-1"):
        """The form that the guided planner offers for a message."""
        return Form(self.chat, self.chat.say(text).steps.get(kind="form"))


class Form:
    def __init__(self, chat, step):  # noqa: F811
        self.chat, self.step, self.path = chat, step, f"/runs/{step.run_id}/forms/{step.pk}/"
        self.html = chat.client.get(self.path).text

    def value(self, name):
        return re.search(rf'name="f{self.step.pk}-{name}"(?: value="([^"]*)")?', self.html)[1]

    def submit(self, **typed):
        """The action, or None if the form was refused."""
        data = {f"f{self.step.pk}-{name}": value for name, value in {"account_id": "AC-1", **typed}.items()}
        self.html = self.chat.submit(self.path, **data).text
        return Action.objects.filter(run_id=self.step.run_id).first()


@pytest.fixture
def bank(chat):  # noqa: F811
    with at_the_same_address("bank", Peer) as peer:
        yield Bank(chat, peer)


@pytest.fixture
def planner(bank, model, configure):  # noqa: F811
    configure(model.entry())
    bank.desk.agent.model_name = "main"
    bank.desk.agent.save()
    return model
