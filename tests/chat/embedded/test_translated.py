"""What a customer is told, by an agent that has its own words for everything."""

import re

import lxml.html
import pytest
from django.http import QueryDict

from agentdesk.chat.models import Handover, Message
from agentdesk.core import access, sentences
from agentdesk.core.errors import InvalidInput
from agentdesk.core.plain import plain
from approvals.forms.arguments import ArgumentsForm
from approvals.forms.pickers import Picker
from approvals.models import Action
from connectors.arguments import validate
from connectors.models import Tool
from retrieval.models import Collection
from tests.chat.embedded.test_frame import frame_of  # noqa: F401
from tests.support.desk import POLICY, groups
from tests.support.translation import english_in, read, translate, translated

WORKSPACE = [
    *("site", "Get order", "Refund order", "Set status", "Order ID", "Order refunded", "Order status", "ORD", "USD"),
    *("Amount", "Status", "Total", "Refunded", "Customer", "Note", "Refunds", "delivered", "held", "lost"),
    *("refunds.md", "The refund is more than what is left on the order."),
    *filter(
        None, (line.strip("# ") for line in POLICY.format(aside="Water the office plants on Mondays.").split("\n"))
    ),
]
# Each message, button and form, with the key of one sentence that it must lead to.
TALKS = {
    "small talk": [
        ("hello", "reply.hello_with_list.customer"),
        ("thanks", "reply.welcome.customer"),
        ("yes", "reply.nothing_waiting"),
        ("no", "reply.understood"),
        ("where is my request", "reply.request.none.customer"),
        ("cancel that", "reply.request.none_to_stop.customer"),
        ("book me a flight", "reply.cannot_do.customer"),
        ("asdf qwer", "reply.not_found.customer"),
        ("@choice.person", "reply.handing_over"),
    ],
    "documents and records": [
        ("within how many days can an order be refunded?", "source.all"),
        ("what does the policy say about error XK-4471?", "note.not_mentioned.customer"),
        ("Summarise refunds.md", "reply.document.summary"),
        ("Summarise other.md", "problem.no_such_document.customer"),
        ("where is my order", "reply.lookup.which"),
        ("ORD-1", "value.none"),
        ("where is ORD-9", "request.not_found"),
    ],
    "a request": [
        ("refund my order", "form.still_to_fill"),
        ("never mind", "reply.form.closed"),
        ("refund $5 on ORD-1", "reply.form.filled"),
        ("yes", "reply.form.press_submit"),
        ("@submit", "request.awaiting_review"),
        ("tell the reviewer it was broken", "reply.reviewer.told.customer"),
        ("refund $7 on ORD-1", "reply.request.exists"),
        ("@choice.replace", "reply.change.done"),
        ("@submit", "request.awaiting_review"),
        ("any news?", "choice.withdraw"),
        ("@choice.withdraw", "reply.request.withdrawn"),
        ("undo it", "reply.request.not_withdrawn"),
        ("refund $5000 on ORD-2", "card.refused"),
    ],
}


@pytest.fixture
def frame(frame_of, guided):  # noqa: F811
    access.set_grants("read_collection", Collection.objects.get(), groups=groups("support", "finance", "customers"))
    guided.desk.agent.options["hand_over_to"] = ["finance"]
    translate(guided.desk.agent)
    return frame_of()


def shown(frame):
    """The conversation, with its open forms."""
    page = frame.get(f"/customer/chat/{frame.conversation}/").text
    return page + "".join(frame.get(each).text for each in re.findall(r'hx-get="(/customer/runs/[^"]+)"', page))


def times_said(key, html):
    longest = max(re.split(r"\{\w+\}|\*\*", translated(sentences.english()[key])), key=len)
    return read(html).count(longest.strip())


def press(frame, key):
    forms = lxml.html.fromstring(shown(frame)).xpath("//div[starts-with(@id, 'choices-')]/form")
    [form] = [each for each in forms if times_said(key, lxml.html.tostring(each, encoding="unicode"))]
    frame.post("/customer/messages/", **dict(form.form_values()))


@pytest.mark.parametrize("name", TALKS)
def test_no_english_is_left_in_a_talk(frame, name):
    page, typed = "<p></p>", [said for said, _ in TALKS[name] if not said.startswith("@")]
    for said, key in TALKS[name]:
        before = times_said(key, page)
        if said == "@submit":
            frame.submit(page)
        elif said.startswith("@"):
            press(frame, said[1:])
        else:
            frame.say(said)
        page = shown(frame)
        assert times_said(key, page) > before, (said, read(page))
        assert english_in(read(page), [*WORKSPACE, *typed, "XK", "other.md"]) == [], said


def test_the_check_finds_one_sentence_that_is_not_translated(frame, guided):
    del guided.desk.agent.options["sentences"]["reply.understood"]
    guided.desk.agent.save()
    assert english_in(read(frame.say("no")), [*WORKSPACE, "no"]) == ["Understood", "have", "not", "started", "anything"]


def test_a_button_does_its_job_whatever_words_it_sends(frame, guided):
    guided.desk.agent.options["sentences"]["choice.withdraw.sends"] = "Summarise refunds.md, and keep it"
    guided.desk.agent.save()
    frame.submit(frame.say("refund $5 on ORD-1"))
    frame.say("any news?")
    press(frame, "choice.withdraw")
    assert Action.objects.get().status == "cancelled"

    frame.post("/customer/person/", conversation=frame.conversation)
    assert Message.objects.latest("pk").text == translated("I would like to talk to a person.")
    assert Handover.objects.get().closed_at is None


def test_a_record_shows_once_though_its_words_have_changed_since(frame, guided):
    frame.say("where is ORD-1")
    guided.desk.agent.options["sentences"]["table.field"] = "Feld"
    guided.desk.agent.save()
    assert read(shown(frame)).count("$1,000.00") == 1


def test_a_refused_message_or_amount_is_in_the_agents_words(frame):
    for text, key in (("", "problem.message_empty"), ("x" * 20_001, "problem.message_too_long.customer")):
        refusal = frame.post("/customer/messages/", text=text)
        assert (refusal.status_code, times_said(key, refusal.text), english_in(refusal.text, [])) == (400, 1, [])
    page = frame.say("refund $5 on ORD-1")
    field = "f{}-amount_cents".format(*re.findall(r'id="offer-(\d+)"', page))
    for typed, key in (
        ("0", "field.at_least"),
        ("5.123", "field.too_many_decimals"),
        ("€5", "form.error.other_currency"),
    ):
        form = frame.submit(page, **{field: typed}).text
        assert times_said(key, form) and english_in(read(form), WORKSPACE) == [], typed


def test_staff_get_the_agents_words_and_never_a_customers(frame, guided):
    guided.say("where is my request")
    guided.say("refund my order")
    page = guided.page()
    assert (times_said("reply.request.none", page), times_said("reply.request.none.customer", page)) == (1, 0)
    form = guided.client.get(re.findall(r'hx-get="(/runs/[^"]+)"', page)[-1]).text
    assert times_said("form.still_to_fill", form) == 1


def test_a_customer_is_not_told_of_a_tool_that_they_lack(frame_of, guided):  # noqa: F811
    guided.desk.agent.options["hand_over_to"] = ["finance"]
    guided.desk.agent.save()
    guided.desk.grant("use_tool", "refund_order", "support")
    said = read(frame_of().say("refund $5 on ORD-1").rpartition("<section")[2])
    assert "I cannot do that for you here." in said and "Talk to a person" in said
    assert "Refund order" not in said and "admin" not in said


FIELDS = [
    ({"type": "integer"}, "1.5"),
    ({"type": "number"}, "x"),
    ({"type": "number"}, "0.12345678901234567890123"),
    ({"type": "string"}, "\0"),
    ({"type": "object"}, "{"),
    ({"type": "boolean"}, "x"),
    ({"type": "array", "items": {"type": "integer"}}, "x"),
    ({"type": "object", "properties": {"y": {"type": "integer"}}}, "{"),
    ({"type": "integer", "format": "cents", "description": "In cents."}, "x"),
    ({"type": "integer", "format": "cents"}, "5.000"),
    ({"type": "integer", "format": "cents"}, "9" * 30),
    ({"type": "integer", "format": "money"}, "5.50"),
]
VALUES = [
    ({"type": ["integer", "null"]}, "x"),
    *(({"format": each}, "x") for each in ("date", "date-time", "email", "uri")),
    *(({each: 5}, 4) for each in ("minimum", "exclusiveMinimum", "multipleOf", "const")),
    *(({each: 3}, 4) for each in ("maximum", "exclusiveMaximum")),
    *(({each: 3}, value) for each, value in (("minLength", "x"), ("maxLength", "xxxx"), ("minItems", [1]))),
    ({"minLength": 1}, ""),
    ({"maxItems": 1}, [1, 2]),
    ({"uniqueItems": True}, [1, 1]),
    ({"enum": [1, 2]}, 3),
    ({"pattern": "^[0-9]{3}$"}, "x"),
    ({"pattern": r"^(?=1)(\d)\1$"}, "x"),
    ({"not": {}}, 1),
    ({"type": "array", "items": {"type": "object", "required": ["y"]}}, [{}]),
    ({"type": "object", "properties": {"y": {}}}, {"z": 1}),
    ({"type": "string", "format": "money"}, "x"),
    ({"type": "number", "format": "money"}, 1.234),
    ({}, "\0"),
    ({}, 2**70),
]


def test_no_english_is_left_in_a_forms_hints_and_errors(desk):
    translate(desk.agent)
    with sentences.of(desk.agent.options, customer=True):
        for schema, typed in FIELDS:
            data = QueryDict(mutable=True)
            data["f-x"] = typed
            listed = {"x": schema, "a": {}, "b": {}, "c": {"type": "string"}}
            pickers = {"a": Picker(), "b": Picker(waiting_for=("x",))}
            form = ArgumentsForm(data, schema={"properties": listed}, prefix="f", pickers=pickers, values={"c": None})
            assert list(form.errors) == ["x"] and english_in(read(str(form)), ["USD"]) == [], schema
        for schema, value in VALUES:
            with pytest.raises(InvalidInput) as refusal:
                validate(Tool(parameters={"type": "object", "properties": {"x": schema}}), {"x": value})
            assert plain(refusal.value) and english_in(plain(refusal.value), ["USD"]) == [], schema
