import pytest
from django.db import transaction

from agentdesk.planning.providers import asking, configs
from agentdesk.planning.providers.specs import ModelSpec
from agentdesk.runs.turns import turns_of
from tests.chat.conftest import chat  # noqa: F401
from tests.support.scripted_model import ScriptedModel

ORDER_ID = {"type": "string", "pattern": "^ORD-[0-9]+$"}


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setattr(asking, "FIRST_PAUSE_SECONDS", 0)
    with ScriptedModel() as server:
        yield server


@pytest.fixture
def configure(db):
    @transaction.atomic
    def save(*entries):
        return [configs.save(spec=ModelSpec.model_validate(entry), from_web=False) for entry in entries]

    return save


@pytest.fixture
def store(chat):  # noqa: F811
    """The desk, with ids that have a pattern, a reason on refunds, a policy, and no example phrases."""
    chat.desk.set_up("store", lambda: _stock(chat.desk))
    return chat.desk


def _stock(desk):
    desk.with_policy()
    for name in ("get_order", "refund_order", "set_status"):
        parameters = desk.definitions[name]["parameters"]
        properties = {**parameters["properties"], "order_id": ORDER_ID}
        properties |= {"reason": {"type": "string"}} if name == "refund_order" else {}
        properties |= {"status": {"enum": ["on_hold", "cancelled", "shipped"]}} if name == "set_status" else {}
        desk.define(name, parameters={**parameters, "properties": properties})


@pytest.fixture
def ask(chat):  # noqa: F811
    """Send a message, run what it wakes, and give the turn as its owner sees it."""

    def say(text, **more):
        return say.view(chat.say(text, **more))

    say.view = lambda run: turns_of(chat.user, chat.conversation, [chat.settle(run)])[0]
    return say


@pytest.fixture
def modelled(store, model, configure):
    """The scripted model, as the desk's planner."""
    configure(model.entry())
    store.agent.model_name = "main"
    store.agent.save()
    return model
