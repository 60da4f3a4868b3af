"""For each rule of the policy that data can decide, a violation is denied with a message that names it."""

import pytest

from tests.retail.generating import (
    ADDRESS,
    CANCEL,
    EXCHANGE,
    MODIFY,
    NEEDED_STATUS,
    NEW_ADDRESS,
    PAYMENT,
    RETURN,
    RULES,
    requests,
)
from tests.support.proposing import approve, reasons


@pytest.fixture
def send(ask):
    return lambda request: ask(request.customer, request.tool, request.arguments)


@pytest.fixture
def carry_out(drain):
    def run(action):
        approve(action, action.requester.username)
        drain()
        action.refresh_from_db()
        return action

    return run


def assert_denied(action, words):
    assert action.status == "denied"
    assert words in reasons(action)


@pytest.mark.parametrize(
    ("words", "tool", "violate"),
    [pytest.param(words, tool, violate, id=f"{tool}: {words}") for words, tools, violate in RULES for tool in tools],
)
def test_a_violation(store, send, words, tool, violate):
    allowed, violation = next((request, broken) for request in requests(store, tool) for broken in violate(request))

    assert send(allowed).status == "awaiting_confirmation"
    assert_denied(send(violation), words)


@pytest.mark.parametrize("tool", NEEDED_STATUS)
def test_an_order_in_any_other_status(store, send, tool):
    by_status = {request.order["status"]: request for request in requests(store, tool, right_status=False)}

    assert len(by_status) == 3
    for request in by_status.values():
        assert_denied(send(request), f"Only a {NEEDED_STATUS[tool]} order")


@pytest.mark.parametrize(
    ("first", "later"), [(MODIFY, [CANCEL, ADDRESS, PAYMENT, MODIFY]), (EXCHANGE, [EXCHANGE, RETURN])]
)
def test_items_are_modified_or_exchanged_only_once(store, send, carry_out, first, later):
    by_order = {tool: {request.order["order_id"]: request for request in requests(store, tool)} for tool in later}
    order = min(set.intersection(*map(set, by_order.values())))

    assert carry_out(send(by_order[first][order])).status == "succeeded"
    for tool in later:
        assert_denied(send(by_order[tool][order]), "only once")


@pytest.mark.parametrize("tool", NEEDED_STATUS)
def test_a_confirmed_write_reaches_the_store_once_and_reads_back_as_predicted(store, send, carry_out, drain, tool):
    action = send(next(requests(store, tool)))
    drain()
    assert store.writes == []

    assert (carry_out(action).status, action.warnings, len(store.writes)) == ("succeeded", {}, 1)


def test_the_default_address_that_changes_is_the_customers_own(store, ask, carry_out):
    action = carry_out(ask("noah_brown_6181", "modify_user_address", NEW_ADDRESS))

    assert (action.status, action.warnings, store.writes) == ("succeeded", {}, [("noah_brown_6181", "address")])


@pytest.mark.parametrize(("repriced", "status"), [(0, "stale"), (1, "succeeded")])
def test_only_the_price_of_the_chosen_variant_is_watched(store, send, carry_out, repriced, status):
    request = next(requests(store, EXCHANGE))
    action = send(request)
    request.variants(available=True)[repriced]["price"] += 1
    store.writes.append("a new price")

    assert carry_out(action).status == status
