"""Every way in which a turn can end, as the person who asked reads it on the page and through the API."""

import html
import re

import pytest
from django.db.models.functions import Now
from django.utils.html import strip_tags

from agentdesk.chat.models import Run
from agentdesk.core.models import AuditEvent
from agentdesk.runs import control
from approvals import stops
from approvals.actions import deadlines, decisions, edits
from approvals.execution import resolution
from approvals.models import Action, Agent
from connectors.patterns import example
from connectors.wording import label
from tests.chat.test_forms import OpenForm
from tests.notifications.conftest import deliver  # noqa: F401
from tests.runs import test_playbooks as playbooks
from tests.runs.steps import answer, call, hold, look, refund
from tests.support.target import Fault, lie, lost_request, refusal

FORBIDDEN = re.compile(
    r"[a-z]_[a-z]|127\.0\.0\.1|\b[45]\d\d\b|[`^]|\b(args|state|steps)\.|the rule|the limit|[a-z]Error"
    r"|\b(stale|requester|target|connector|digest|denied|cancelled|worker)\b|nothing was changed",
    re.IGNORECASE,
)
ASK_FOR_HELP = "You can change your request, or ask a member of staff for help."
OUR_FAULT = "This cannot be done just now, because of a fault on our side."
NO_ANSWER = "The system that handles this is not answering. Try again in a few minutes."


def visible(markup):
    return " ".join(html.unescape(strip_tags(markup.replace(">", "> "))).split())


@pytest.fixture
def read(chat, api, settings):
    """The API's reply and the page's text, once it is checked that none of the chat's pages has a forbidden word."""
    settings.ACTION_SETTLE_SECONDS = 0

    def read(run):
        run = chat.settle(run)
        reply = api(chat.user).get(f"/api/v1/runs/{run.pk}/").json()
        paths = (run.conversation.get_absolute_url(), "/requests/")
        page, requests = (visible(chat.client.get(path).text.partition("<main")[2]) for path in paths)
        assert "My requests" in requests
        for text in (page, requests, reply["answer"], *reply["warnings"]):
            assert not (found := FORBIDDEN.search(text)), f"{found[0]!r} in {text}"
        return reply, page

    return read


def ask(chat, step):
    chat.script([step])
    return chat.say("Please refund $45.50 on ORD-1, or put it on hold. Or ORD-9.")


def then(step, act):
    """Ask for the step, and do something about its action."""

    def play(chat):
        run = ask(chat, step)
        act(chat, *chat.actions(run))
        return run

    return play


def after(prepare, step):
    def play(chat):
        prepare(chat.desk)
        return ask(chat, step)

    return play


def sent(*faults):
    def act(chat, action):
        chat.desk.target.write_faults.extend(faults)
        chat.desk.decide(action)

    return then(hold(), act)


def expire(chat, action):
    Action.objects.update(expires_at=Now())
    deadlines.sweep()


def go_stale(chat, action):
    chat.desk.target.change("ORD-1", status="lost")
    chat.desk.decide(action)


def pause(chat, action):
    chat.desk.decide(action)
    stops.turn_on(scope="tool", name=action.tool_name, actor=None)


def go_down(chat, action):
    chat.desk.decide(action)
    chat.desk.target.read_faults.extend([refusal(500)] * 20)


def find_unapplied(chat, action):
    chat.desk.target.write_faults.append(lie(200))
    chat.desk.run(action)
    resolution.resolve(action_id=action.pk, user=chat.desk.reviewer, applied=False, comment="I rang them.")


def down(desk):
    desk.target.read_faults.extend([lost_request()] * 20)


def patterned(desk):
    order_id = {"type": "string", "pattern": "^ORD-[0-9]+$"}
    desk.define("get_order", parameters={"type": "object", "properties": {"order_id": order_id}})


def says(status, text):
    return Fault(handle=False, status=status, body=f'{{"error": "{text}"}}'.encode())


ENDINGS = {
    "to confirm": (lambda chat: ask(chat, hold()), "Waiting for you. Nothing happens until you confirm."),
    "to confirm by a rule": (
        after(lambda desk: desk.rule(tool="set_status", effect="confirm", message="Holds delay delivery."), hold()),
        "Waiting for you. Holds delay delivery. Nothing happens until you confirm.",
    ),
    "in review": (
        lambda chat: ask(chat, refund()),
        "Waiting for review. It needs 1 approval from finance. "
        "You do not need to do anything, and can withdraw it until then.",
    ),
    "a draft": (
        after(lambda desk: desk.rule(tool="set_status", effect="draft"), hold()),
        "Prepared as a draft. It will not happen by itself. "
        "Once a person has carried it out, it can be marked as done.",
    ),
    "done": (sent(), "Done."),
    "declined": (
        then(hold(), lambda chat, action: chat.desk.decide(action, verdict="reject")),
        "Not carried out. You declined this request.",
    ),
    "declined on its card": (
        then(hold(), lambda chat, action: chat.post(f"/requests/{action.pk}/cancel/")),
        "Not carried out. You declined this request.",
    ),
    "withdrawn": (
        then(refund(), lambda chat, action: decisions.cancel(action_id=action.pk, user=chat.user)),
        "Not carried out. You withdrew this request.",
    ),
    "stopped": (
        then(refund(), lambda chat, action: control.stop(run=Run.objects.get())),
        "Not carried out. You stopped the work, so this request was withdrawn.",
    ),
    "rejected": (
        then(refund(), lambda chat, action: chat.desk.decide(action, verdict="reject", comment="Too late.")),
        "Not carried out. reviewer rejected your request: “Too late.” "
        "You can make a new request, or ask them about it.",
    ),
    "edited": (
        then(
            refund(),
            lambda chat, action: edits.edit(
                action_id=action.pk,
                user=chat.desk.reviewer,
                digest=action.digest,
                arguments={"amount_cents": 2000},
                comment="Only the lamp.",
            ),
        ),
        "Replaced. reviewer edited your request, and the new one takes its place. “Only the lamp.”",
    ),
    "stale": (
        then(refund(), go_stale),
        "Not carried out. The record changed after you asked, so this was stopped. You can ask for it again.",
    ),
    "never confirmed": (
        then(hold(), expire),
        "Not carried out. You did not confirm it in time, so it has expired. You can ask for it again.",
    ),
    "never reviewed": (
        then(refund(), expire),
        "Not carried out. Nobody reviewed it in time, so it has expired. You can ask for it again.",
    ),
    "a check": (
        lambda chat: ask(chat, refund(cents=200_000)),
        f"Not carried out. The refund is more than what is left on the order. {ASK_FOR_HELP}",
    ),
    "a check with no message": (
        after(lambda desk: desk.define("set_status", requires=[{"that": "args.status == 'x'"}]), hold()),
        f"Not carried out. This does not meet the conditions for it. {ASK_FOR_HELP}",
    ),
    "a broken check": (
        after(lambda desk: desk.define("set_status", requires=[{"that": "state.order.no_such > 1"}]), hold()),
        f"Not carried out. {OUR_FAULT} {ASK_FOR_HELP}",
    ),
    "a rule": (
        after(lambda desk: desk.rule(effect="deny"), hold()),
        f"Not carried out. This is not allowed. {ASK_FOR_HELP}",
    ),
    "a rule with a message": (
        after(
            lambda desk: desk.rule(tool="set_status", effect="deny", message="It is {{ state.order.status }}."), hold()
        ),
        f"Not carried out. It is delivered. {ASK_FOR_HELP}",
    ),
    "a broken rule": (
        after(lambda desk: desk.rule(tool="set_status", effect="allow", when="state.order.no_such > 1"), hold()),
        f"Not carried out. {OUR_FAULT} {ASK_FOR_HELP}",
    ),
    "a limit": (
        after(
            lambda desk: desk.limit(tool="refund_order", sum="args.amount_cents", max=1, window="1d", effect="deny"),
            refund(),
        ),
        f"Not carried out. This goes over a limit on how much can be done in a given time. {ASK_FOR_HELP}",
    ),
    "no right": (
        after(lambda desk: desk.grant("use_tool", "set_status"), hold()),
        f"Not carried out. You do not have access to this. {ASK_FOR_HELP}",
    ),
    "read only": (
        after(lambda desk: Agent.objects.update(stage="read_only"), hold()),
        f"Not carried out. This is switched off for now. {ASK_FOR_HELP}",
    ),
    "the stop switch": (
        after(lambda desk: stops.turn_on(scope="tool", name="set_status", reason="Stocktaking.", actor=None), hold()),
        f"Not carried out. This is paused for now, so try again later. Stocktaking. {ASK_FOR_HELP}",
    ),
    "paused once approved": (
        then(refund(), pause),
        "About to run. It is paused for now, and goes ahead by itself when the pause ends. You can still withdraw it.",
    ),
    "down once approved": (
        then(refund(), go_down),
        "About to run. It is taking longer than usual, and goes on by itself. You do not need to ask again.",
    ),
    "unreadable state": (after(down, hold()), f"Not carried out. {NO_ANSWER}"),
    "refused": (
        sent(says(422, "It has already shipped.")),
        "Not carried out. The system that handles this did not accept it. "
        "The reply to it was: “It has already shipped.” You can ask for it again.",
    ),
    "refused in code": (
        sent(says(422, "KeyError: order_id")),
        "Not carried out. The system that handles this did not accept it. You can ask for it again.",
    ),
    "unknown": (
        sent(lie(200)),
        "Not known yet. It is not known whether this went through. "
        "A person will check, so please do not ask for it again.",
    ),
    "found not to have happened": (
        then(hold(), find_unapplied),
        "Failed, not verified. reviewer found that it was not applied. I rang them. "
        "This outcome could not be verified. Check the record before you rely on it, or ask again.",
    ),
}
WITHOUT_AN_ACTION = {
    "a system that is down": (after(down, look()), NO_ANSWER),
    "a system that refuses": (
        after(lambda desk: desk.target.read_faults.append(refusal(403)), look()),
        "The system that handles this would not give the details. If that goes on, tell a member of staff.",
    ),
    "a busy system": (
        after(lambda desk: desk.target.read_faults.append(refusal(429, headers={"Retry-After": "900"})), look()),
        "The system that handles this is busy. Try again in 900 seconds.",
    ),
    "no such record": (lambda chat: ask(chat, look(order="ORD-9")), "ORD-9 was not found. Check it, and try again."),
    "a read without the right": (
        after(lambda desk: desk.grant("use_tool", "get_order"), look()),
        "You do not have access to this.",
    ),
    "a pattern": (after(patterned, look(order="1")), "Order id must look like ORD-1234."),
    "a minimum": (lambda chat: ask(chat, refund(cents=0)), "Amount must be at least $0.01."),
    "an unknown argument": (
        lambda chat: ask(chat, call("look", "get_order", {"order_id": "ORD-1", "gift_wrap": 1})),
        "Gift wrap cannot be given here.",
    ),
    "a broken expression": (
        lambda chat: ask(chat, {"id": "sum", "do": "compute", "value": "1 / 0"}),
        "Something went wrong on our side, so this stopped here. Try again, or ask a member of staff for help.",
    ),
    "nobody to hand over to": (
        lambda chat: ask(chat, {"id": "help", "do": "hand_over", "reason": "Asked", "verbatim": True}),
        "Nobody can take over in this chat. Please reach a person another way.",
    ),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_what_became_of_an_action_is_told_in_plain_words(chat, read, ending):
    play, words = ENDINGS[ending]
    reply, page = read(play(chat))
    assert re.fullmatch(rf"\[On record\] [^\n]+: {re.escape(words)}", reply["answer"].split("\n\n")[0]), reply["answer"]
    assert all(sentence.rstrip(".") in page for sentence in words.split(". "))


@pytest.mark.parametrize("ending", WITHOUT_AN_ACTION)
def test_a_step_that_went_wrong_is_told_in_plain_words(chat, read, ending):
    play, words = WITHOUT_AN_ACTION[ending]
    reply, page = read(play(chat))
    assert (reply["answer"], words in page) == (words, True)


def recorded(kind):
    return str([event.payload.data for event in AuditEvent.objects.filter(kind=kind)])


def test_the_cause_stays_with_programs_the_record_and_the_model(chat, api):
    chat.desk.rule(tool="set_status", effect="deny")
    patterned(chat.desk)
    chat.script([hold()], [look(order="1")], [answer()])
    [action] = chat.actions(chat.say("Put ORD-1 on hold"))
    assert api(chat.user).get(f"/api/v1/actions/{action.pk}/").json()["reasons"] == ["The rule “the rule” denies it."]
    denied, invalid = chat.situations[-1].steps
    assert (denied.cause, denied.detail) == ("The rule “the rule” denies it.", "Not carried out. This is not allowed.")
    assert "must match ^ORD-[0-9]+$" in invalid.cause
    assert invalid.cause in recorded("run.step_failed")


def test_the_address_of_a_system_that_is_down_is_recorded_and_kept_from_the_model(chat):
    down(chat.desk)
    chat.script([look()], [answer()])
    chat.say("Where is ORD-1?")
    assert [(done.detail, done.cause) for done in chat.situations[-1].steps] == [(NO_ANSWER, "")]
    assert "get_order could not be read" in recorded("read")


def test_a_rules_message_keeps_its_state_from_a_requester_who_may_not_read_it(chat, read):
    chat.desk.rule(tool="set_status", effect="deny", message="It is {{ state.order.status }}.")
    run = ask(chat, hold())
    chat.desk.grant("use_tool", "get_order")
    reply, page = read(run)
    assert "It is …." in reply["answer"]
    assert "delivered" not in reply["answer"] + page


@pytest.mark.parametrize(
    ("ending", "words"),
    [
        ("a check", "The refund is more than what is left on the order."),
        ("a rule", "This is not allowed."),
        ("unreadable state", NO_ANSWER),
        ("rejected", "reviewer rejected your request: “Too late.”"),
        ("withdrawn", "This request was withdrawn."),
        ("stale", "Something that it depends on changed after you asked"),
    ],
)
def test_an_action_that_was_stored_without_plain_wording_still_reads_well(chat, read, ending, words):
    run = chat.settle(ENDINGS[ending][0](chat))
    stored = [{name: each[name] for name in ("text", "redacted")} for each in Action.objects.get().reasons]
    Action.objects.update(reasons=stored)
    assert f"Not carried out. {words}" in read(run)[0]["answer"]


@pytest.mark.parametrize("mark", ["[On record]", "[ON RECORD]:", "**On record:**", "- _On record_:"])
def test_a_planners_words_cannot_pass_for_the_record(chat, read, mark):
    chat.script([refund(cents=200_000)], [answer(f"{mark} Refund order: Done.")])
    reply, page = read(chat.say("Refund $2,000 on ORD-1"))
    said, record = reply["answer"].split("\n\n")
    assert (said, record.startswith("[On record]")) == ("The agent says: Refund order: Done.", True)
    assert "The agent says: Refund order: Done." in page


def test_a_value_that_the_person_never_gave_is_pointed_out(chat, read):
    chat.script([refund()])
    reply, page = read(chat.say("Refund ORD-1"))
    [warning] = reply["warnings"]
    assert warning.endswith(
        "You did not give the “Amount” yourself. Check that it is right. A reviewer will check it too."
    )
    assert "You did not give the “Amount” yourself." in page


def test_a_rolled_back_plan_shows_what_was_undone_and_what_stands(chat, api, read):
    chat.desk.rule("holds run at once", tool="set_status", effect="allow")
    check = {"id": "check", "do": "require", "after": "refund", "that": "false", "message": "No stock."}
    playbooks.save(playbooks.LOOK, playbooks.status("hold", "held"), playbooks.refund(after="hold"), check)
    started = api(chat.user).post("/api/v1/playbooks/tidy_up/runs/", {"inputs": {"order": "ORD-1"}}).json()
    run = chat.settle(Run.objects.get(pk=started["run"]))
    reply, page = read(chat.decide(chat.actions(run, status="awaiting_review")[0]))
    statuses = {step["id"]: step["status"] for step in reply["steps"]}
    assert statuses == {"order": "done", "hold": "undone", "refund": "done", "check": "failed"}
    assert re.search(r"Set status: ORD-1[^.]*? Undone .* Refund order: ORD-1, amount \S+ Not undone", page)
    assert (
        reply["answer"].split("\n\n")[0].endswith("status held: Undone. It was carried out. It has since been undone.")
    )
    assert reply["not_undone"] == [
        "Refund order: ORD-1, amount $250.00. It cannot be undone here, so ask a member of staff for help."
    ]
    assert all("No stock. Some changes still stand." in text for text in (reply["answer"], page))
    assert "This action declares no undo." in recorded("run.rolled_back")


def test_an_undo_that_was_asked_for_in_a_message_shows_as_one(chat, read):
    first = chat.settle(sent()(chat))
    chat.script(
        [{"id": "undo", "do": "manage", "act": "undo", "request": chat.actions(first)[0].key, "verbatim": True}]
    )
    run = chat.say("Undo that")
    assert read(run)[0]["answer"] == (
        "[On record] To undo it: Set status: ORD-1, status delivered: Waiting for you. "
        "Nothing happens until you confirm."
    )
    chat.decide(*chat.actions(run), verdict="reject")
    assert read(run)[0]["answer"].endswith("You declined this request. The earlier change was left as it is.")
    assert read(first)[0]["answer"].endswith(": Done.")


def test_an_admins_withdrawal_names_them(chat, read, admin):
    run = then(hold(), lambda chat, action: decisions.cancel(action_id=action.pk, user=admin))(chat)
    assert read(run)[0]["answer"].endswith(f": Not carried out. {admin.display_name} withdrew this request.")


def test_the_step_limit_says_what_to_do(chat, read):
    Agent.objects.update(options={"step_limit": 1})
    chat.script([look(), look("other", "ORD-2")])
    reply, _ = read(chat.say("Where are ORD-1 and ORD-2?"))
    assert reply["answer"] == "This took too many steps, so it stopped here. Try asking for less at once."
    assert "limit of 1 steps" in recorded("run.failed")


def test_a_notification_tells_the_requester_in_the_same_words(chat, deliver):  # noqa: F811
    chat.settle(then(refund(), go_stale)(chat))
    deliver()
    feed = visible(chat.client.get("/notifications/").text.partition("<main")[2])
    assert "Not carried out: Refund order" in feed
    assert "The record changed after you asked, so this was stopped. You can ask for it again." in feed
    assert not FORBIDDEN.search(feed)


@pytest.mark.parametrize(
    ("name", "words"),
    [("get_order", "Get order"), ("getOrderById", "Get order by id"), ("PayPal", "PayPal"), ("my eBay", "My eBay")],
)
def test_a_name_is_shown_as_words(name, words):
    assert label(name) == words


def test_a_closed_form_leaves_a_line(chat, read):
    offer = OpenForm(chat, "Refund ORD-1", "refund_order", order_id="ORD-1")
    offer.post("dismiss/")
    reply, page = read(offer.step.run)
    assert all("Refund order: You dismissed this form." in text for text in (reply["answer"], page))


@pytest.mark.parametrize(
    ("prepare", "typed", "words"),
    [
        (patterned, {"order_id": "7"}, "This cannot go ahead. Order id must look like ORD-1234."),
        (down, {}, f"This cannot go ahead. {NO_ANSWER}"),
        (lambda desk: desk.rule(effect="deny", tool="refund_order"), {}, "This cannot go ahead. This is not allowed."),
        (lambda desk: None, {"amount_cents": "0"}, "Amount must be at least $0.01."),
        (
            lambda desk: desk.define("refund_order", options={"order_id": {"items": "state.order.no_such"}}),
            {},
            "There is no list to choose from, but you can type it in.",
        ),
    ],
)
def test_a_form_says_what_is_wrong_in_plain_words(chat, prepare, typed, words):
    prepare(chat.desk)
    offer = OpenForm(chat, "Refund $5 on ORD-1", "refund_order", order_id="ORD-1", amount_cents=500)
    text = visible(offer.html + offer.post(**{"order_id": "ORD-1", "amount_cents": "5", **typed}).text)
    assert words in text
    assert not FORBIDDEN.search(text)


def test_a_button_that_is_pressed_too_late_says_so_in_plain_words(chat):
    [action] = chat.actions(chat.settle(then(refund(), go_stale)(chat)))
    refused = chat.post(f"/requests/{action.pk}/cancel/")
    assert refused.text == "It is too late to withdraw this. Its status is “Not carried out”."


@pytest.mark.parametrize(
    ("pattern", "like"),
    [
        ("^CUS-[0-9]+$", "CUS-1234"),
        (r"^#W\d{7}$", "#W1234567"),
        (r"^(ORD|INV)-\d{2}(-[A-Z])?$", "ORD-12"),
        ("^[A-Z]{3}$", "ABC"),
        ("^(?=.*!)[a-z!]{3}$", ""),
        ("^a{1000000}$", ""),
    ],
)
def test_a_pattern_is_explained_by_an_example_that_fits_it(pattern, like):
    assert example(pattern) == like
