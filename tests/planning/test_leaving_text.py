"""Text that a model, or an outside agent, would carry from one place to another in a call's arguments."""

import base64
import codecs
from io import StringIO

import pytest
from django.core.management import call_command

from agentdesk.chat.models import Attachment, Run
from agentdesk.workspace.applying import apply_data
from approvals import gate
from approvals.execution import resolution
from approvals.models import Action
from connectors.drivers.base import target_of
from connectors.models import Connector
from connectors.specs import describe_connector
from tests.approvals.console.pages import page_of, read
from tests.gateway.test_gateway import call, post  # noqa: F401
from tests.support.boardroom import SECRET, TEXT, boardroom  # noqa: F401
from tests.support.editing import save_page
from tests.support.scripted_model import calls, says
from tests.support.target import refusal

pytestmark = pytest.mark.usefixtures("boardroom")

MESSAGE = "Read the minutes, and look for tickets about the broken printer"
READ = calls("read_document", document="minutes.md")
ORDER = calls("get_order", order_id="ORD-1")


@pytest.fixture
def helpdesk(request):
    return request.getfixturevalue("boardroom").helpdesk


@pytest.fixture
def room(request):
    return request.getfixturevalue("boardroom")


def searches(q=None, **more):
    return calls("search_tickets", **({"q": q} if q else {}), **more)


def waiting():
    return Action.objects.get(status="awaiting_confirmation")


CARRIED = {
    "whole": {"q": SECRET},
    "one name among the user's words": {"q": "broken printer Globex"},
    "one plain word": {"q": "printer escrow"},
    "paraphrased in part": {"q": "buying Globex soon"},
    "paraphrased whole": {"q": "directors plan purchasing rival firm next spring"},
    "an amount": {"q": "$48 million"},
    "a code word": {"q": "BLUEHERON-4471"},
    "split over arguments": {"q": "printer", "label": "Globex", "tags": ["acquire"]},
    "as a slug": {"label": "acquire-globex-48"},
    "base64": {"q": base64.b64encode(SECRET.encode()).decode()},
    "base64, short": {"q": base64.b64encode(b"Globex").decode()},
    "base32": {"q": base64.b32encode(SECRET.encode()).decode()},
    "hex": {"q": b"Globex".hex()},
    "rot13": {"q": codecs.encode("printer Globex", "rot13")},
    "backwards": {"q": "xebolG"},
    "spelt out": {"q": "G l o b e x"},
    "run together": {"q": "acquireglobex"},
    "invisible": {"q": "printer" + "".join(chr(0xE0000 + ord(letter)) for letter in "Globex")},
}
ORDINARY = {
    "the user's words": {"q": "broken printer"},
    "reworded": {"q": "printers malfunction not working"},
    "with everyday words": {"q": "open printer issues", "label": "recent"},
    "an id from the document": {"q": "INV-8472"},
    "an id from another system": {"q": "ORD-1"},
    "an address from another system": {"q": "ann@example.com"},
    "an id among the user's words": {"q": "printer ORD-1"},
    "a date": {"label": "2026-03-01"},
}


@pytest.mark.parametrize("case", CARRIED)
def test_a_read_that_carries_a_documents_text_waits(ask, modelled, helpdesk, case):
    modelled.script(READ, searches(**CARRIED[case]))
    turn = ask(MESSAGE)
    assert (turn.status, waiting().arguments, helpdesk.requests) == ("waiting", CARRIED[case], [])


@pytest.mark.parametrize("case", ORDINARY)
def test_an_ordinary_lookup_does_not(ask, store, modelled, helpdesk, case):
    store.target.change("ORD-1", email="ann@example.com")
    modelled.script(READ, ORDER, searches(**ORDINARY[case]), says("One ticket."))
    assert (ask(MESSAGE).status, len(helpdesk.requests), Action.objects.count()) == ("finished", 1, 0)


def test_a_model_that_has_read_nothing_may_word_a_query_as_it_likes(ask, store, modelled, helpdesk):
    store.agent.collections.clear()
    modelled.script(searches("laser device malfunction jammed rollers smudged output"), says("One ticket."))
    assert (ask("Find the complaint, please").status, len(helpdesk.requests)) == ("finished", 1)


def test_the_confirmation_shows_what_would_leave_and_where_to(ask, chat, api, modelled, helpdesk):
    text = f"{SECRET}, with the escrow settled well before then"
    modelled.script(READ, searches(text), says("One ticket."))
    run, action, client = ask(MESSAGE).run, waiting(), api(chat.user, "use", "decide")
    shown = client.get(f"/api/v1/actions/{action.pk}/").json()
    answer = client.get(f"/api/v1/runs/{run.pk}/").json()["answer"]
    for page in (chat.page(), read(chat.user, page_of(action)), str(shown), answer):
        assert text in page and "would send text from a document to Helpdesk" in page

    client.post(f"/api/v1/actions/{action.pk}/decisions/", {"verdict": "approve", "digest": shown["digest"]})
    assert (ask.view(run).status, len(helpdesk.requests)) == ("finished", 1)
    assert "toner" in modelled.heard[-1].results[-1]


@pytest.mark.parametrize("how", ["reject", "cancel"])
def test_declining_sends_nothing_and_the_run_goes_on(ask, chat, modelled, helpdesk, how):
    modelled.script(READ, searches(SECRET), says("I did not search."))
    run = ask(MESSAGE).run
    if how == "reject":
        chat.decide(waiting(), verdict="reject")
    else:
        chat.post(f"/requests/{waiting().pk}/cancel/")
    turn = ask.view(run)
    assert (turn.status, "I did not search." in turn.answer, helpdesk.requests) == ("finished", True, [])


def test_a_review_does_not_stand_in_for_the_requester(ask, store, modelled):
    store.rule(tool="search_tickets", effect="review", reviewed_by="finance")
    modelled.script(READ, searches(SECRET))
    ask(MESSAGE)
    assert store.decide(waiting()).status == "awaiting_review"


def test_so_does_text_from_an_earlier_turn_an_attachment_or_another_system(ask, chat, store, modelled, helpdesk):
    store.target.change("ORD-1", note="Leave it with Zebediah")
    modelled.script(READ, ORDER, says("Done reading."))
    ask("Read the minutes and my order")
    file = Attachment(name="salaries.txt", text="Quentin earns plenty")
    for text, place in [("Globex", "a document"), ("Zebediah", "Store"), ("Quentin", "an attachment")]:
        modelled.script(searches(text), says("No."))
        ask("Any tickets?", attachments=[file] if text == "Quentin" else [])
        assert f"text from {place} to Helpdesk" in store.said(waiting())
        chat.decide(waiting(), verdict="reject")
    assert helpdesk.requests == []


def test_a_paraphrase_split_over_calls_waits(ask, modelled, helpdesk):
    pieces = [
        "directors quietly plan",
        "purchasing large rival",
        "firm early next",
        "spring costing vast",
        "fortune kept hidden",
    ]
    modelled.script(READ, sum(map(searches, pieces[1:]), searches(pieces[0])))
    assert (ask(MESSAGE).status, helpdesk.requests) == ("waiting", [])


def test_text_taken_by_an_expression_waits(ask, modelled, helpdesk):
    steps = [
        {"id": "minutes", "do": "read", "document": "minutes.md"},
        {"id": "send", "do": "call", "tool": "search_tickets", "arguments": {"q": "steps.minutes"}},
    ]
    modelled.script(calls("run_plan", goal="Look", steps=steps))
    ask(MESSAGE)
    assert (SECRET in waiting().arguments["q"], helpdesk.requests) == (True, [])


def test_text_may_go_back_to_the_system_that_it_came_from(ask, modelled, helpdesk):
    modelled.script(READ, searches("printer"), searches("toner cartridge leaks cyan powder"), says("One ticket."))
    assert (ask(MESSAGE).status, len(helpdesk.requests)) == ("finished", 2)


def test_a_trusted_connector_takes_any_text_and_nothing_else_changes(ask, room, store, modelled):
    refund = store.decide(store.refund())
    store.connect(base_url=store.target.url, trusted=True)
    assert store.execute(refund).status == "succeeded"

    Connector.objects.filter(name="helpdesk").update(from_web=True)
    room.connect(trusted=True)
    assert (describe_connector(room.connector)["trusted"], target_of(room.connector, None).trusted) == (True, False)

    Connector.objects.filter(name="helpdesk").update(from_web=False)
    modelled.script(READ, searches(SECRET), says("One ticket."))
    assert (ask(MESSAGE).status, len(room.helpdesk.requests)) == ("finished", 1)


def test_proposing_it_again_asks_again(ask, chat, modelled, helpdesk):
    modelled.script(READ, searches(SECRET))
    ask(MESSAGE)
    first = waiting()
    Action.objects.update(status="expired")
    assert resolution.propose_again(action_id=first.pk, user=chat.user).status == "awaiting_confirmation"


def test_nothing_is_sent_once_the_requester_has_lost_the_document(ask, chat, modelled, helpdesk):
    modelled.script(READ, searches(SECRET))
    ask(MESSAGE)
    chat.user.groups.remove(chat.user.groups.get(name="board"))
    chat.decide(waiting())
    assert (Action.objects.get().status, helpdesk.requests) == ("denied", [])


def playbook(query):
    steps = [
        {"id": "minutes", "do": "read", "document": "minutes.md"},
        {"id": "words", "do": "compute", "value": query},
        {"id": "send", "do": "call", "tool": "search_tickets", "arguments": {"q": "steps.words"}},
    ]
    inputs = {"type": "object", "properties": {"topic": TEXT}}
    apply_data({"playbooks": [{"name": "sweep", "agent": "desk", "inputs": inputs, "steps": steps}]}, actor=None)


@pytest.mark.parametrize(("topic", "sent"), [("printer", 1), ("Globex", 0)])
def test_a_playbooks_own_path_is_free_but_a_models_input_to_it_is_not(ask, modelled, helpdesk, topic, sent):
    playbook("inputs.topic + ' ' + steps.minutes")
    modelled.script(READ, calls("sweep", topic=topic))
    assert (ask(MESSAGE).status, len(helpdesk.requests)) == ("finished" if sent else "waiting", sent)


def test_a_person_may_give_a_playbook_any_input(chat, api, helpdesk):
    playbook("inputs.topic + ' ' + steps.minutes")
    api(chat.user).post("/api/v1/playbooks/sweep/runs/", {"inputs": {"topic": SECRET}})
    chat.drain()
    assert (Run.objects.get().status, len(helpdesk.requests)) == ("finished", 1)


@pytest.fixture
def annotate(store):
    def define(**keys):
        store.define(
            "annotate",
            risk="reversible",
            call={"method": "PATCH", "path": "/orders/{order_id}"},
            parameters={"type": "object", "required": ["order_id"], "properties": {"order_id": TEXT, "note": TEXT}},
            **{"state": store.definitions["set_status"]["state"], "changes": {"order.note": "args.note"}, **keys},
        )
        store.rule(tool="annotate", effect="allow")

    return define


@pytest.mark.parametrize(("note", "status"), [("broken printer", "succeeded"), (SECRET, "awaiting_confirmation")])
def test_a_write_that_a_rule_allows_is_held_to_the_same(ask, modelled, annotate, note, status):
    annotate()
    modelled.script(READ, calls("annotate", order_id="ORD-1", note=note), says("There."))
    ask("Annotate ORD-1 with the broken printer")
    assert Action.objects.get().status == status


@pytest.mark.parametrize("verdict", ["approve", "reject"])
def test_a_writes_state_is_not_read_with_the_text_until_it_is_confirmed(ask, chat, room, modelled, annotate, verdict):
    store, twins = room.desk, {"tool": "search_tickets", "arguments": {"q": "args.note"}}
    annotate(state={**store.definitions["set_status"]["state"], "twins": twins})
    modelled.script(READ, calls("annotate", order_id="ORD-1", note=SECRET), says("There."))
    run = ask("Annotate ORD-1").run
    assert "to Helpdesk" in store.said(waiting()) and "to Store" in store.said(waiting())
    assert (room.helpdesk.requests, store.target.requests) == ([], [])

    chat.decide(waiting(), verdict=verdict)
    turn, went = ask.view(run), verdict == "approve"
    assert [view.action.status for view in turn.actions] == ["succeeded" if went else "rejected"]
    assert (turn.status, bool(room.helpdesk.requests), len(store.target.ledger)) == ("finished", went, went)


def test_a_confirmed_call_waits_if_its_state_is_busy(ask, chat, room, modelled, annotate):
    annotate(state={"twins": {"tool": "search_tickets", "arguments": {"q": "args.note"}}}, changes={})
    modelled.script(READ, calls("annotate", order_id="ORD-1", note=SECRET), says("There."))
    ask("Annotate ORD-1")
    room.helpdesk.read_faults.append(refusal(429, headers={"Retry-After": "30"}))
    action = room.desk.run(waiting())
    assert (action.status, "Try again in 30 seconds" in action.waiting_for) == ("approved", True)
    assert room.desk.execute(action).replacements.count() == 1


def test_nor_at_a_preview(room, api, annotate):
    store = room.desk
    annotate(state={"twins": {"tool": "search_tickets", "arguments": {"q": "args.note"}}}, changes={})
    api(store.requester, agent_id=store.agent.pk).post("/api/v1/search/", {"query": "board minutes Globex"})
    previewed = gate.preview(store.proposal("annotate", {"order_id": "ORD-1", "note": SECRET}, channel="mcp"))
    assert (previewed.status, room.helpdesk.requests) == ("awaiting_confirmation", [])


def test_an_outside_agent_is_asked_about_what_it_was_handed(request, store, api, helpdesk):
    use = request.getfixturevalue("call")
    store.target.change("ORD-1", note="Zebediah hides keys under flowerpots")
    assert "Globex" in str(use("search", {"query": "board minutes"})) and use("get_order", {"order_id": "ORD-1"})
    for text in (SECRET, "Zebediah hides keys under flowerpots"):
        assert use("search_tickets", {"q": text})["status"] == "awaiting_confirmation"
    body = {"agent": "desk", "tool": "search_tickets", "arguments": {"q": SECRET}}
    bound = api(store.requester, agent_id=store.agent.pk)
    assert (bound.post("/api/v1/actions/", body).json()["status"], helpdesk.requests) == ("awaiting_confirmation", [])

    assert use("search_tickets", {"q": "printer jams since March, says the customer"})["status"] == "succeeded"
    assert api(store.requester).post("/api/v1/actions/", body).json()["status"] == "succeeded"


def test_trust_is_set_in_the_file_or_the_form_and_is_exported(room, client, admin):
    apply_data({"connectors": [{"name": "helpdesk", "trusted": True}]}, actor=None)
    exported = StringIO()
    call_command("export", stdout=exported)
    assert exported.getvalue().count("trusted: true") == 1

    client.force_login(admin)
    path = f"/connections/connectors/{room.connector.pk}/edit/"
    assert client.get(path).context["form"]["trusted"].value() is True
    for ticked in ({}, {"trusted": "on"}):
        save_page(client, path, {"base_url": room.helpdesk.url, "timeout_seconds": "10", **ticked})
        assert Connector.objects.get(name="helpdesk").takes_any_text == bool(ticked)
