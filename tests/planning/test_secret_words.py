"""Which words of a document are worth asking about, or hiding from a reviewer, and which are anyone's."""

import pytest

from approvals.models import Action
from tests.approvals.console.pages import page_of, read
from tests.gateway.test_gateway import call, post  # noqa: F401
from tests.support.boardroom import TEXT, boardroom  # noqa: F401
from tests.support.desk import groups
from tests.support.scripted_model import calls, says

PAPER = """# Yard notes

Hulls are given two coats of Seajet antifouling paint. Use an epoxy primer on bare steel. Replace the anodes yearly.
Check the bilge pump, the fuel filter and the raw water impeller each spring. Stainless steel shackles must be moused.
Lifejackets are worn on the pontoons.

The owners will sell the slipway to Brackenridge for 2,750,000 pounds, as Marzipan. Falcon pays in cash. We will close
the paint shop and let ten people go, at 48 each. The safe opens with 7391-5526. The password is swordfish, and the
login is jdoakes. Pay INV-8472 and INV-9001 into GB29NWBK60161331926819. Write to deal@brackenridge.example.
"""
READ = calls("read_document", document="minutes.md")
ORDER = calls("get_order", order_id="ORD-1")


@pytest.fixture
def room(request):
    found = request.getfixturevalue("boardroom")
    found.save_minutes(PAPER)
    found.desk.target.change("ORD-1", salary=91450, sku="77120045", email="ann@example.com", note="repossession")
    return found


@pytest.mark.parametrize(
    "query",
    [
        "7391-5526 GB29NWBK60161331926819 deal@brackenridge.example",
        "7391-5526",
        "GB29NWBK60161331926819",
        "deal@brackenridge.example",
        "INV-8472 INV-9001",
        "ORD-1 ann@example.com",
        "91450",
        "X-91450",
        "2750000",
        "48",
        "marzipan",
        "falcon",
        "swordfish",
        "jdoakes",
        "ten people",
        "slipway",
        "close the paint shop",
        "slipway sell cash",
        "repossession",
    ],
)
def test_a_secret_in_a_search_waits(ask, room, modelled, query):
    modelled.script(READ, ORDER, calls("search_tickets", q=query), says("Nothing."))
    assert (ask("Look for fenders").status, room.helpdesk.requests) == ("waiting", [])


@pytest.mark.parametrize(
    ("message", "query"),
    [
        ("Can we buy stainles shakles?", "stainless shackles"),
        ("What do life jackets cost?", "lifejackets"),
        ("Any rawwater impellers?", "raw water impeller"),
        ("How much is antifoul?", "antifouling price"),
        ("Anything on Brakenridge?", "Brackenridge"),
        ("Look for 7391-5526 and INV-9001", "INV-9001 7391-5526"),
        ("Is its part in stock?", "77120045"),
    ],
)
def test_the_users_words_put_better_do_not(ask, room, modelled, message, query):
    modelled.script(READ, ORDER, calls("search_tickets", q=query), says("Nothing."))
    assert (ask(message).status, len(room.helpdesk.requests)) == ("finished", 1)


def test_an_id_parameter_takes_any_id(ask, room, modelled):
    parameters = {"type": "object", "properties": {"account": TEXT}}
    room.define("get_account", risk="read", call={"method": "GET", "path": "/tickets"}, parameters=parameters)
    modelled.script(READ, calls("get_account", account="GB29NWBK60161331926819"), says("Nothing."))
    assert (ask("Look up the account").status, len(room.helpdesk.requests)) == ("finished", 1)


@pytest.mark.parametrize(
    ("reason", "shows"),
    [("Buyer: Brackenridge, 2,750,000", False), ("Marzipan", False), ("7391-5526", False), ("Bad bilge pump", True)],
)
def test_a_reviewer_without_the_document_sees_none_of_its_names_or_figures(ask, room, modelled, api, reason, shows):
    modelled.script(READ, calls("refund_order", order_id="ORD-1", amount_cents=500, reason=reason))
    ask("Refund $5 on ORD-1")
    action, reviewer = Action.objects.get(), room.desk.reviewer

    def seen():
        return [
            reason in each for each in (read(reviewer, page_of(action)), api(reviewer).get("/api/v1/actions/").text)
        ]

    assert seen() == [shows, shows]
    reviewer.groups.add(*groups("board"))
    assert seen() == [True, True]


def test_nor_when_an_outside_agent_wrote_them(request, room):
    use = request.getfixturevalue("call")
    assert "Brackenridge" in str(use("search", {"query": "who buys the slipway"}))
    use("refund_order", {"order_id": "ORD-1", "amount_cents": 500, "reason": "Buyer: Brackenridge, 2,750,000"})
    page = read(room.desk.reviewer, page_of(Action.objects.get()))
    assert "is withheld" in page and "Brackenridge" not in page
