"""A message is routed once, against no more of the catalogue than could matter, and under today's rights."""

from itertools import islice, product

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agentdesk.core.models import User
from agentdesk.planning.capabilities import Capability, Catalogue
from agentdesk.planning.models import ModelConfig
from agentdesk.planning.plans import Situation
from agentdesk.planning.providers import asking
from agentdesk.planning.routing import matching, router, shortlist
from agentdesk.planning.routing.utterances import utterance
from agentdesk.planning.specs import AgentOptions
from approvals.models import Action, Agent
from tests.benchmarks.speed import growth
from tests.support.scripted_model import calls, fails, says

READ = calls("get_order", order_id="ORD-1")
REFUND = calls("refund_order", order_id="ORD-1", amount_cents=4550)


@pytest.fixture
def routed(monkeypatch):
    texts = []

    def noting(said, *more):
        texts.append(said.text)
        return matching.matches_for(said, *more)

    monkeypatch.setattr(router, "matches_for", noting)
    return texts


def test_another_worker_resumes_a_run_without_routing_again(ask, chat, modelled, routed):
    modelled.script(READ, REFUND, says("Anything else?"))
    ask("Refund $45.50 on ORD-1")

    router._recent.cache_clear()
    finished = chat.decide(Action.objects.get())

    assert (finished.status, len(routed)) == ("finished", 1)
    assert [heard.tools for heard in modelled.heard] == [modelled.heard[0].tools] * 3


def test_a_guided_reply_follows_its_read_without_routing_again(ask, store, routed):
    ask("Where is ORD-2?")  # The first call changes the connector's health, and with it the workspace.

    assert "delivered" in ask("Where is ORD-1?").answer
    assert routed.count("Where is ORD-1?") == 1


def test_a_tool_that_was_lost_while_the_run_waited_is_not_offered(ask, chat, store, modelled):
    modelled.script(READ, REFUND, says("Anything else?"))
    ask("Refund $45.50 on ORD-1")

    store.grant("use_tool", "set_status")
    chat.decide(Action.objects.get())

    assert ["set_status" in heard.tools for heard in modelled.heard] == [True, True, False]


def test_a_retry_has_the_tools_and_the_model_of_that_moment(ask, store, modelled, monkeypatch):
    def meanwhile(seconds):
        store.grant("use_tool", "set_status")
        ModelConfig.objects.update(definition={**ModelConfig.objects.get().definition, "model": "newer"})

    monkeypatch.setattr(asking.interruptions, "sleep", meanwhile)
    modelled.script(fails(500), says("Hello."))

    ask("Hello")

    sent = [("set_status" in heard.tools, heard.body["model"]) for heard in modelled.heard]
    assert sent == [(True, "scripted"), (False, "newer")]


def test_a_model_call_reads_its_budgets_in_one_statement_and_is_booked_in_one(ask, store, modelled):
    store.agent.options = AgentOptions(daily_budget={"tokens": 1_000_000}).stored()
    store.agent.save()
    modelled.script(says("Hello."))

    with CaptureQueriesContext(connection) as made:
        ask("Hello")

    assert [each["sql"].split()[0] for each in made if "planning_modelcall" in each["sql"]] == ["SELECT", "INSERT"]


@pytest.fixture(scope="module")
def many_tools():
    kinds = islice(product(growth.AREAS, growth.THINGS, growth.VERBS), 200)
    tools = [growth.tool(number, *words) for number, words in enumerate(kinds)]
    return Catalogue(
        Capability(
            name=each["name"],
            description=each["description"],
            parameters=each["parameters"],
            writes=each["risk"] != "read",
        )
        for each in tools
    )


@pytest.mark.parametrize(
    "text", ["Archive billing ticket T-17", "SAIN-17", "Please approve BIAC-3", "How do I export a survey?"]
)
def test_the_shortlist_of_a_large_catalogue_routes_as_all_of_it_would(many_tools, monkeypatch, text):
    def outcome():
        found = router.route(utterance(text), many_tools, Situation(user=User(pk=1), agent=Agent(pk=1), message=text))
        return len(found.matches), (found.way, found.confidence, found.matches[:5])

    listed, by_shortlist = outcome()
    monkeypatch.setattr(shortlist, "FILLED", 200)

    assert outcome() == (200, by_shortlist)
    assert listed < 70
