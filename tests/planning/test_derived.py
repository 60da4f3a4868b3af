"""What was made from something that a person may no longer read is neither shown to them nor sent to a model."""

from importlib import import_module

import pytest
from django.db.migrations.loader import MigrationLoader

from agentdesk.chat.models import Conversation, Handover, Run
from agentdesk.core import access
from agentdesk.runs import memory
from approvals.actions import edits
from approvals.actions.undo import undo
from approvals.models import Action, Agent
from connectors.models import Connector
from retrieval.documents import delete_documents, set_readers
from retrieval.models import Document
from tests.approvals.console.pages import page_of, read, signed_in
from tests.gateway.test_gateway import call, post  # noqa: F401
from tests.runs.steps import answer
from tests.support.boardroom import MINUTES, SECRET, boardroom  # noqa: F401
from tests.support.desk import groups
from tests.support.documents import add_document
from tests.support.scripted_model import calls, says
from tests.traces.test_audit_search import exported

READ = calls("read_document", document="minutes.md")
ORDER = calls("get_order", order_id="ORD-1")
DOCUMENT_LOSSES = {
    "the collection's grant": lambda room: access.set_grants("read_collection", room.collection),
    "a restriction": lambda room: set_readers(document=room.minutes, restricted=True, actor=None),
    "the group": lambda room: leave(room),
    "deletion": lambda room: delete_documents(documents=Document.objects.filter(name="minutes.md"), actor=None),
    "the agent's collection": lambda room: room.desk.agent.collections.remove(room.collection),
}
READ_LOSSES = {
    "the tool's grant": lambda desk: desk.grant("use_tool", "get_order"),
    "the agent's tool": lambda desk: desk.agent.tools.remove(desk.tool("get_order")),
    "a rule": lambda desk: desk.rule("no reads", tool="get_order", groups="support", effect="deny"),
    "the tool's check": lambda desk: desk.define("get_order", requires=[{"that": "result.customer == user.username"}]),
}


def leave(room):
    room.desk.requester.groups.remove(*groups("board"))


@pytest.fixture
def room(request):
    room = request.getfixturevalue("boardroom")
    room.desk.target.change("ORD-1", note="Globex pays late")
    return room


@pytest.fixture
def places(chat, api):
    """The places where the conversation's owner can see a word."""
    client = api(chat.user)

    def showing(word="Globex"):
        pages = {"chat": chat.page(), "requests": chat.client.get("/requests/").text}
        pages["actions"] = client.get("/api/v1/actions/").text
        pages["conversations"] = client.get("/api/v1/conversations/").text + chat.client.get("/chat/").text
        pages["runs"] = "".join(client.get(f"/api/v1/runs/{run.pk}/").text for run in Run.objects.all())
        pages["traces"] = "".join(chat.client.get(f"/traces/runs/{run.pk}/").text for run in Run.objects.all())
        pages["console"] = "".join(chat.client.get(page_of(action)).text for action in Action.objects.all())
        return {name for name, page in pages.items() if word in page}

    return showing


def follow_up(ask, model):
    """Two turns that fetch nothing of their own, and put the secret into all that a model words."""
    steps = [
        {"id": "Globex", "title": "Price Globex", "do": "compute", "value": "'Globex'"},
        {"id": "memo", "do": "compose", "template": "About Globex", "filename": "memo.md"},
        {"id": "more", "do": "search", "query": "Globex gardening", "collections": ["policies"]},
    ]
    model.script(calls("run_plan", goal="Explain Globex", steps=steps), says("As I said: Globex."))
    ask("Say that again")
    model.script(calls("ask_user", question="Is Globex clear?", choices=["Globex"]), says("Globex it is."))
    ask("And once more")
    ask("Yes")


def is_sent(ask, model):
    model.script(says("Hello again."))
    assert ask("Hello").answer == "Hello again."
    return "Globex" in model.heard[-1].everything


@pytest.mark.parametrize("loss", DOCUMENT_LOSSES)
def test_what_was_made_from_a_document_goes_with_it(ask, room, modelled, places, loss):
    modelled.script(says("Good morning."), READ, says("They will buy Globex."))
    ask("Hi")
    ask("Read the minutes")
    follow_up(ask, modelled)
    assert places() == {"chat", "runs", "traces"} and is_sent(ask, modelled)

    DOCUMENT_LOSSES[loss](room)
    assert (places(), is_sent(ask, modelled)) == (set(), False)
    assert places("Good morning.") == places("Hello again.") == {"chat", "runs"}


@pytest.mark.parametrize("loss", READ_LOSSES)
@pytest.mark.parametrize("is_confirmed", [False, True])
def test_what_was_made_from_a_live_read_goes_with_it(ask, chat, room, modelled, places, loss, is_confirmed):
    leave(room)
    modelled.script(ORDER, says("Globex pays late."))
    if is_confirmed:
        room.desk.rule(tool="get_order", effect="confirm")
    ask("Look up ORD-1")
    if is_confirmed:
        chat.decide(Action.objects.get())
    follow_up(ask, modelled)
    assert places() >= {"chat", "runs", "traces"}

    READ_LOSSES[loss](room.desk)
    assert (places(), is_sent(ask, modelled)) == (set(), False)


def test_an_answer_follows_its_document_to_another_name(ask, room, modelled, places):
    modelled.script(READ, says("They will buy Globex."))
    ask("Read the minutes")
    shown = places()
    moved = add_document(collection=room.collection, name="march.md", content=MINUTES.encode(), actor=None)
    DOCUMENT_LOSSES["deletion"](room)
    assert places() == shown >= {"chat", "runs"}
    set_readers(document=moved, restricted=True, actor=None)
    assert places() == set()
    set_readers(document=moved, restricted=False, actor=None)
    assert places() == shown
    delete_documents(documents=Document.objects.filter(name="march.md"), actor=None)
    assert places() == set()


def test_a_new_version_hides_nothing_and_the_right_given_back_shows_it_again(ask, chat, room, modelled, places):
    modelled.script(READ, says("They will buy Globex."), says("Globex, yes."))
    ask("Read the minutes")
    ask("Really")
    room.save_minutes(MINUTES.replace("Globex", "nobody"))
    assert places("Globex, yes.") == {"chat", "runs"}
    leave(room)
    assert places() == set()
    chat.user.groups.add(*groups("board"))
    assert places("Globex, yes.") == {"chat", "runs"} and is_sent(ask, modelled)


def test_a_summary_and_what_was_made_from_it_go_too(ask, room, modelled, places):
    leave(room)
    modelled.script(ORDER, says("Globex pays late."))
    ask("Look up ORD-1")
    for _ in range(memory.KEPT_TURNS + 4):
        modelled.script(says("Globex."))
        ask("Go on")
    assert "Globex" in Conversation.objects.get().memory
    room.desk.grant("use_tool", "get_order")
    assert (places(), is_sent(ask, modelled)) == (set(), False)


def test_a_draft_is_covered_before_its_plan_is_stored(ask, chat, room, modelled):
    modelled.script(READ, says("I have read them."))
    ask("Read the minutes")
    shown = []

    def write(situation):
        situation.stream("A draft on Globex")
        shown.append("Globex" in chat.page())
        leave(room)
        shown.append("Globex" in chat.page())
        return [answer()]

    chat.script(write)
    ask("Really")
    assert shown == [True, False]


def test_a_run_that_waited_sends_the_model_nothing_that_was_lost_meanwhile(ask, room, modelled):
    modelled.script(READ, calls("ask_user", question="Go on?"), says("Globex."))
    ask("Read the minutes")
    leave(room)
    heard, turn = len(modelled.heard), ask("Yes")
    assert (turn.status, len(modelled.heard), "may no longer read" in turn.answer) == ("failed", heard, True)


def test_guided_answers_that_owe_nothing_to_the_lost_thing_stay(ask, room, places):
    assert "Globex" in ask("What will the board acquire for $48 million in March?").answer
    ask("Within how many days can a delivered order be refunded under the refund policy?")
    ask("Look up order ORD-2")
    leave(room)
    assert places() == set() and "runs" in places("30 days") & places("delivered |")


def test_the_guided_planner_recalls_nothing_that_was_lost_and_its_form_goes(ask, chat, room, places):
    ticket = {"type": "object", "required": ["id"], "properties": {"id": {"type": "string", "pattern": "^TCK-[0-9]+$"}}}
    room.define("get_ticket", risk="read", call={"method": "GET", "path": "/tickets/{id}"}, parameters=ticket)
    room.helpdesk.orders["TCK-1"]["order_id"] = "ORD-2"
    ask("Get ticket TCK-1")
    [form] = ask("Refund $5 on it").offers
    path = f"/runs/{form.run_id}/forms/{form.pk}/"
    assert "ORD-2" in chat.client.get(path).text

    room.desk.grant("use_tool", "get_ticket")
    assert "withheld" in chat.client.get(path).text and "ORD-2" not in chat.client.get(path).text
    assert ask("Refund $5 on it").offers[0].filled["arguments"] == {"amount_cents": 500}
    assert places("ORD-2") == set()


def test_a_conversations_subject_goes_with_its_tool(ask, chat, room, modelled, places):
    Agent.objects.update(options={"subject": {"tool": "get_order"}})
    Conversation.objects.update(subject={"note": "Globex pays late"}, subject_label="Globex")
    assert is_sent(ask, modelled) and places() == {"chat", "conversations"}
    room.desk.grant("use_tool", "get_order")
    heard = len(modelled.heard)
    assert (places(), ask("Hello").status, len(modelled.heard)) == (set(), "failed", heard)


def test_a_conversation_is_not_found_by_a_subject_that_is_withheld(chat, room):
    Agent.objects.update(options={"subject": {"tool": "get_order"}})
    Conversation.objects.update(subject={"note": "Globex pays late"}, subject_label="Globex", title="Overdue")

    def found():
        return [len(chat.client.get("/chat/", {"q": words}).context["rows"]) for words in ("glob", "overd")]

    assert found() == [1, 1]
    room.desk.grant("use_tool", "get_order")
    assert found() == [0, 1]


def test_staff_get_a_hand_over_note_only_with_what_it_was_made_from(ask, room, modelled):
    Agent.objects.update(options={"hand_over_to": ["finance"]})
    modelled.script(READ, says("I have read them."), calls("hand_over", reason="Asks about Globex"))
    ask("Read the minutes")
    ask("A person, please")
    staff, path = room.desk.reviewer, f"/queue/{Handover.objects.get().pk}/"
    assert "Globex" not in read(staff, path)
    staff.groups.add(*groups("board"))
    assert "Asks about Globex" in read(staff, path)


def test_an_argument_that_repeats_a_document_is_withheld_from_whoever_may_not_read_it(
    ask, room, modelled, api, admin, places
):
    desk = room.desk
    modelled.script(READ, calls("refund_order", order_id="ORD-1", amount_cents=500, reason=SECRET))
    desk.target.change("ORD-1", note="")
    ask("Refund $5 on ORD-1")
    action = Action.objects.get()

    def shown_to(user):
        pages = [
            page_of(action),
            f"{page_of(action)}edit/",
            "/review/",
            "/notifications/",
            f"/traces/actions/{action.pk}/",
        ]
        client = signed_in(user)
        return "".join([*(client.get(page).text for page in pages), api(user).get("/api/v1/actions/").text])

    for user in (desk.reviewer, admin):
        assert "Globex" not in shown_to(user) and "“Reason” is withheld" in shown_to(user) and "$5.00" in shown_to(user)
    assert "Globex" not in exported(admin, "jsonl")
    desk.reviewer.groups.add(*groups("board"))
    assert SECRET in shown_to(desk.reviewer) and "actions" in places()
    leave(room)
    assert places() == set()


def set_trust(connector, is_trusted):
    Connector.objects.filter(pk=connector.pk).update(settings={**connector.settings, "trusted": is_trusted})


@pytest.fixture
def quoting(ask, room, modelled):
    """A refund that waits for review, whose reason quotes the minutes."""
    modelled.script(READ, calls("refund_order", order_id="ORD-1", amount_cents=500, reason=SECRET), says("Done."))
    room.desk.target.change("ORD-1", note="")
    ask("Refund $5 on ORD-1")
    return Action.objects.get(status="awaiting_review")


def test_the_consoles_search_finds_nothing_by_a_withheld_argument(room, quoting, admin):
    def finds(user, words):
        return page_of(quoting) in signed_in(user).get("/review/history/", {"q": words}).text

    for user in (room.desk.reviewer, admin):
        assert [finds(user, words) for words in ("globex", "ORD-1 Globex", "500 Globex")] == [False] * 3
        assert [finds(user, words) for words in ("500", "refund 500 requester")] == [True] * 2
    room.desk.reviewer.groups.add(*groups("board"))
    assert finds(room.desk.reviewer, "globex")


@pytest.mark.parametrize("is_trusted", [False, True])
def test_an_argument_that_no_approver_could_read_is_put_to_the_requester(request, chat, room, is_trusted):
    set_trust(room.desk.connector, is_trusted)
    desk, action = room.desk, request.getfixturevalue("quoting")
    assert desk.run(action).status == "awaiting_confirmation"
    assert (desk.target.orders["ORD-1"]["refunded_cents"], SECRET in chat.page()) == (0, True)
    assert desk.run(Action.objects.get()).status == "succeeded"


def test_one_approver_who_can_read_it_is_enough(room, quoting):
    room.desk.reviewer.groups.add(*groups("board"))
    assert room.desk.run(quoting).status == "succeeded"


def test_an_argument_that_nobody_can_read_is_not_sent(request, room):
    set_trust(room.desk.connector, True)
    action = request.getfixturevalue("quoting")
    leave(room)
    assert room.desk.run(action).status == "denied"


@pytest.mark.parametrize("reason", ["'Reversed'", "'Reversed: ' + args.reason"])
def test_an_undo_shows_no_more_of_a_withheld_argument_than_its_original(request, room, admin, api, reason):
    desk = room.desk
    desk.define(
        "refund_order",
        summary=None,
        undo={
            "tool": "refund_order",
            "arguments": {"order_id": "args.order_id", "amount_cents": "1", "reason": reason},
        },
    )
    desk.reviewer.groups.add(*groups("board"))
    done = desk.run(request.getfixturevalue("quoting"))
    undoing = undo(action_id=done.pk, user=desk.requester, channel="api")
    assert undoing.is_open and "$5.00" in undoing.request_text
    assert "board will" not in read(admin, page_of(undoing)) + api(admin).get("/api/v1/actions/").text


@pytest.mark.parametrize(("reason", "shows"), [(f"{SECRET}, sadly", False), ("Globex is a customer", True)])
def test_an_edited_argument_is_withheld_while_it_still_repeats_the_document(room, quoting, admin, reason, shows):
    reviewer = room.desk.reviewer
    reviewer.groups.add(*groups("board"))
    edited = edits.edit(action_id=quoting.pk, user=reviewer, digest=quoting.digest, arguments={"reason": reason})
    assert ("Globex" in read(admin, page_of(edited))) == shows


def test_a_reviewer_reads_a_models_own_wording(ask, room, modelled):
    reason = "Parcel came crushed and soaked, so the buyer deserves compensation"
    modelled.script(READ, calls("refund_order", order_id="ORD-1", amount_cents=500, reason=reason))
    ask("Refund $5 on ORD-1")
    action = Action.objects.get()
    assert action.status == "awaiting_review" and reason in read(room.desk.reviewer, page_of(action))


def test_an_export_holds_no_query_that_was_made_from_a_document(ask, room, modelled, admin):
    room.connect(trusted=True)
    modelled.script(READ, calls("search_tickets", q=SECRET), says("Nothing."))
    ask("Read the minutes")
    follow_up(ask, modelled)
    assert "Globex" not in exported(admin, "jsonl")
    admin.groups.add(*groups("board"))
    assert SECRET in exported(admin, "jsonl")


def test_the_gateway_gives_a_stored_result_only_while_the_grant_lasts(request, room):
    use, desk = request.getfixturevalue("call"), room.desk
    action = desk.propose("get_order", {"order_id": "ORD-1"})
    assert "Globex" in str(use("wait_for_action", {"id": action.key}))
    desk.grant("use_tool", "get_order")
    assert use("wait_for_action", {"id": action.key})["result"] is None


def test_so_does_a_repeated_idempotency_key(room, api):
    client = api(room.desk.requester)
    body = {"agent": "desk", "tool": "get_order", "arguments": {"order_id": "ORD-1"}}

    def repeat():
        return client.post("/api/v1/actions/", body, headers={"Idempotency-Key": "k"}).json()["result"]

    assert "Globex" in str(repeat()) and "Globex" in str(repeat())
    room.desk.grant("use_tool", "get_order")
    assert repeat() is None


@pytest.mark.parametrize("first", [READ, ORDER])
def test_conversations_from_before_bases_were_kept_get_theirs(ask, room, modelled, places, first):
    room.desk.define("refund_order", evidence=None)  # Models of that time were shown no policy with their tools.
    modelled.script(first, says("Globex."))
    ask("Have a look")
    follow_up(ask, modelled)
    kept = [run.basis for run in Run.objects.all()]
    Run.objects.update(basis={})
    apps = MigrationLoader(None).project_state().apps
    apps.get_model("chat", "Conversation").memory_passage_ids = ()
    import_module("agentdesk.chat.migrations.0003_basis").trace(apps, None)
    assert [run.basis for run in Run.objects.all()] == kept and all(kept)
