"""Any amount is the same from typed text to summary to wire, or is refused."""

import re
from dataclasses import dataclass
from decimal import Decimal

import pytest
from django.http import QueryDict
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agentdesk.chat import conversations
from agentdesk.planning.capabilities import Capability
from agentdesk.planning.filling.arguments import fill
from approvals.forms.arguments import ArgumentsForm
from approvals.text import wording

# Decimals, sign, word.
CURRENCIES = {
    "JPY": (0, "¥", "yen"),
    "KRW": (0, "₩", "won"),
    "USD": (2, "$", "dollars"),
    "EUR": (2, "€", "euros"),
    "INR": (2, "₹", "rupees"),
    "HUF": (2, "HUF ", "forints"),
    "KWD": (3, "KWD ", "Kuwaiti dinars"),
    "BHD": (3, "BHD ", "Bahraini dinars"),
}
# The parameter's name, its schema, the expression for the body, and whether minor units arrive.
TOOLS = [
    ("amount", {"type": "number", "format": "money"}, "cents(args.amount)", True),
    ("amount", {"type": "number", "format": "money"}, "args.amount", False),
    ("amount", {"type": "string", "format": "money"}, "args.amount", False),
    ("amount", {"type": "integer", "format": "cents"}, "args.amount", True),
    ("amount_cents", {"type": "integer"}, "args.amount_cents", True),
]
SEEDED = {"derandomize": True, "database": None, "deadline": None, "suppress_health_check": list(HealthCheck)}


@dataclass
class Typed:
    currency: str
    text: str
    meant: Decimal | None
    """None if the currency has no such amount, so that any reading is wrong."""
    is_ordinary: bool


def grouped(whole, separator, *, lakh=False):
    return re.sub(r"(?<=\d)(?=(\d\d)*\d{3}$)" if lakh else r"(?<=\d)(?=(\d{3})+$)", separator, str(whole))


@st.composite
def typed_amounts(draw):
    currency = draw(st.sampled_from(sorted(CURRENCIES)))
    places, sign, word = CURRENCIES[currency]
    minor = draw(st.integers(1, 10 ** draw(st.integers(1, 17))))
    meant = Decimal(minor).scaleb(-places)
    whole, _, fraction = f"{meant:f}".partition(".")
    twist = draw(st.sampled_from(["", "", "", "grouping", "grouping", "foreign", "extra", "scale", "script", "minus"]))
    group, point = draw(st.sampled_from(["", ","])), "."
    if twist == "grouping":
        group, point = draw(
            st.sampled_from([(".", ","), (" ", ","), (" ", "."), ("'", "."), ("\u202f", ","), ("", ",")])
        )
    if twist == "extra":
        fraction, meant = fraction + draw(st.sampled_from(["4", "05", "0001"])), None
    number = grouped(whole, group, lakh=twist == "script") + (point + fraction if fraction else "")
    if twist == "script":
        number = number.translate(str.maketrans("0123456789", draw(st.sampled_from(["٠١٢٣٤٥٦٧٨٩", "०१२३४५६७८९"]))))
    if twist == "scale":
        scale, power = draw(st.sampled_from([("k", 3), ("m", 6), (" thousand", 3), (" lakh", 5), (" million", 6)]))
        number, meant = number + scale, meant.scaleb(power)
    marks = ["{sign}{number}", "{number} {word}", "{number} {code}", "{code} {number}", "{number}"]
    code = currency
    if twist == "foreign":
        code = draw(st.sampled_from(sorted(set(CURRENCIES) - {currency})))
        (_, sign, word), marks, meant = CURRENCIES[code], marks[:-1], None
    text = draw(st.sampled_from(marks)).format(sign=sign, number=number, word=word, code=code)
    if twist == "minus":
        text, meant = f"-{text}", -meant
    return Typed(currency, text, meant, not twist and minor < 10**14)


def seen_in(summary):
    minus, digits = re.search(r"amount (-?)\D*([\d,.]+)$", summary).groups()
    return Decimal(minus + digits.replace(",", ""))


@settings(max_examples=600, **SEEDED)
@given(typed_amounts(), st.sampled_from(TOOLS))
def test_a_form_and_the_chat_read_an_amount_exactly_or_not_at_all(typed, tool):
    name, schema, _, _ = tool
    parameters = {"properties": {name: {**schema, "currency": typed.currency}}}
    data = QueryDict(mutable=True)
    data[f"f-{name}"] = typed.text
    by_form = ArgumentsForm(data, schema=parameters, prefix="f").arguments()
    by_chat = fill(Capability(name="credit", parameters=parameters), f"Credit {typed.text} to AC-1.").arguments

    for arguments in (by_form, by_chat):
        assert arguments or not typed.is_ordinary
        if arguments:
            summary = wording.default_summary("Credit", arguments, parameters)
            assert seen_in(summary) == typed.meant and CURRENCIES[typed.currency][1] in summary


@pytest.mark.integration
@pytest.mark.parametrize("way", ["form", "chat"])
def test_what_was_typed_is_what_is_shown_and_what_arrives(bank, way):
    arrived = set()

    @settings(max_examples=60, **SEEDED)
    @given(typed_amounts(), st.sampled_from(TOOLS))
    def check(typed, tool):
        name, schema, source, sends_minor = tool
        bank.define({name: {**schema, "currency": typed.currency}}, required=[name], call={"body": {"sum": source}})
        bank.chat.conversation = conversations.start(user=bank.chat.user, agent=bank.desk.agent, channel="chat")
        form = bank.form(f"Credit {typed.text} to account AC-1" if way == "chat" else "Credit account AC-1")
        action = form.submit(**{name: (form.value(name) or "") if way == "chat" else typed.text})

        assert action or not typed.is_ordinary
        if action:
            places = CURRENCIES[typed.currency][0]
            assert seen_in(bank.desk.view(action).summary) == typed.meant
            assert Decimal(bank.sent(action)["sum"]) == typed.meant.scaleb(places * sends_minor)
            arrived.add(places)

    check()
    assert arrived == {0, 2, 3}
