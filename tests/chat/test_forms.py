import re

import pytest
from django.http import QueryDict

from approvals.forms.arguments import ArgumentsForm
from approvals.models import Action
from tests.chat.conftest import shown_in
from tests.runs.steps import form


class OpenForm:
    def __init__(self, chat, text, tool, **arguments):
        chat.script([form(tool, **arguments)])
        self.chat, self.step = chat, chat.say(text).steps.get()
        self.path = f"/runs/{self.step.run_id}/forms/{self.step.pk}/"
        self.html = chat.client.get(self.path).text

    def post(self, to="", picked=(), **fields):
        shown = shown_in(self.html)
        data = {f"f{self.step.pk}-{name}": value for name, value in fields.items()}
        return self.chat.post(self.path + to, shown=shown, picked=picked, **data)


def sources():
    return {name: origin["source"] for name, origin in Action.objects.get().origins.items()}


def test_the_form_shows_before_and_after_and_a_double_submit_makes_one_action(chat):
    offer = OpenForm(chat, "Refund $45.50", "refund_order", order_id="ORD-1", amount_cents=4550)
    assert 'value="45.50"' in offer.html
    assert re.search(r"Order refunded.*\$0\.00.*\$45\.50", offer.html, re.DOTALL)
    assert not Action.objects.exists()
    assert [offer.post(order_id="ORD-1", amount_cents="20").status_code for _ in range(2)] == [204, 204]
    assert Action.objects.get().arguments["amount_cents"] == 2000
    assert sources() == {"order_id": "none", "amount_cents": "user"}  # Only what was changed becomes the user's.


@pytest.mark.parametrize(
    ("meanwhile", "typed", "status"),
    [
        ({}, "held", "succeeded"),
        ({}, "lost", "awaiting_confirmation"),
        ({"status": "x"}, "held", "awaiting_confirmation"),
    ],
)
def test_submitting_confirms_only_what_the_preview_showed(chat, meanwhile, typed, status):
    offer = OpenForm(chat, "ORD-1 is held", "set_status", order_id="ORD-1", status="held")
    chat.desk.target.change("ORD-1", **meanwhile)
    offer.post(order_id="ORD-1", status=typed)
    assert Action.objects.get().status == status


def test_a_refused_form_keeps_what_was_typed_and_can_be_sent_again(chat):
    offer = OpenForm(chat, "Refund ORD-1", "refund_order", order_id="ORD-1")
    assert "Still to fill in: Amount" in offer.html
    for typed, said in [("lots", "Write an amount like 45.50"), ("", "Amount is required"), ("5000", "what is left")]:
        html = offer.post(order_id="ORD-1", amount_cents=typed).text
        assert said in html
        assert not typed or f'value="{typed}"' in html
    assert offer.post(order_id="ORD-1", amount_cents="5").status_code == 204
    assert sorted(Action.objects.values_list("status", flat=True)) == ["awaiting_review", "denied"]


def test_a_dependent_picker_follows_the_choice_before_it(chat):
    desk = chat.desk
    desk.target.change("ORD-1", items=["lamp", "lamp", "rug"])
    desk.target.change("ORD-2", items=["desk"])
    desk.define("list_orders", risk="read", call={"method": "GET", "path": "/orders"}, parameters={"type": "object"})
    parameters = desk.definitions["set_status"]["parameters"]
    parameters["properties"]["returned"] = {"type": "array", "items": {"type": "string"}}
    options = {"order_id": {"tool": "list_orders", "value": "item.id"}, "returned": {"items": "state.order.items"}}
    desk.define("set_status", parameters=parameters, options=options)
    offer = OpenForm(chat, "send it back", "set_status", order_id="ORD-1", status="back", returned=["lamp"])
    assert (offer.html.count('type="checkbox"'), offer.html.count(" checked")) == (3, 1)

    fields = {"picked": ["order_id", "returned"], "status": "back", "returned": ['"lamp"', '"lamp" ']}
    other = offer.post("preview/", order_id='"ORD-2"', **fields).text
    assert ("desk" in other, "lamp" in other, " checked" in other) == (True, False, False)
    assert "no longer on its list" in offer.post(order_id='"ORD-2"', **fields).text
    offer.post(order_id='"ORD-1"', **fields)
    assert Action.objects.get().arguments["returned"] == ["lamp", "lamp"]
    assert sources()["order_id"] == "record"


def test_a_form_is_its_owners_alone(chat, admin):
    offer = OpenForm(chat, "Refund ORD-1", "refund_order", order_id="ORD-1")
    chat.client.force_login(admin)
    assert offer.post(order_id="ORD-1", amount_cents="5").status_code == 404
    assert chat.client.get(chat.conversation.get_absolute_url()).status_code == 404


@pytest.mark.parametrize(
    ("schema", "typed", "value"),
    [
        ({"type": "integer", "format": "cents"}, "19.99", 1999),
        ({"type": "integer", "format": "cents"}, " $1,250.5 ", 125050),
        ({"type": "integer", "format": "cents", "currency": "EUR"}, "45,50 €", 4550),
        ({"type": "integer", "format": "cents"}, "45,50 €", None),
        ({"type": "integer", "format": "cents"}, "45.505", None),
        ({"type": "integer", "format": "cents", "currency": "JPY"}, "500", 500),
        ({"type": "string", "format": "money"}, "7", "7.00"),
        ({"type": "number"}, "nan", None),
        ({"type": ["boolean", "null"]}, "false", False),
        ({"enum": ["a", 2]}, "2", 2),
        ({"enum": ["a", 2]}, "{", None),
        ({"type": "array", "items": {"type": "integer"}}, "1\r\n\r\n2", [1, 2]),
        ({"type": "object"}, '{"a": 1}', {"a": 1}),
        ({"type": "string"}, "a\x00", None),
    ],
)
def test_fields_read_what_people_type(schema, typed, value):
    data = QueryDict(mutable=True)
    data["f-x"] = typed
    filled = ArgumentsForm(data, schema={"properties": {"x": schema}}, prefix="f")
    assert (filled.arguments().get("x"), bool(filled.errors)) == (value, value is None)
    assert "f-x" in str(filled)
