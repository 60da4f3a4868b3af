"""The gold calls of tau2-bench's retail tasks, each replayed on the starting data."""

import json
from functools import cache

import pytest

from tests.support.proposing import propose, reasons

WRITES = ("cancel_", "modify_", "return_", "exchange_")
FORBIDDEN = {"106_0": "The gift card must cover the price difference of $21.10."}
# Reads in which the scenario has the customer give a wrong id, address or zip code first.
MISTAKEN = {"2_1", "3_1", "4_1", "35_0", "37_0", "46_1", "46_2", "47_1", "47_2", "54_0", "67_0", "67_1"}

sampled = pytest.mark.parametrize(
    "chosen",
    [pytest.param(slice(0, None, 21), id="some"), pytest.param(slice(None), id="all", marks=pytest.mark.integration)],
)


def owner_of(store, arguments):
    return arguments.get("user_id") or store.orders[arguments["order_id"]]["user_id"]


def test_a_gold_write_reaches_confirmation_unless_the_policy_forbids_it(store, gold, ask):
    writes = [call for call in gold if call[1].startswith(WRITES)]
    actions = {name: ask(owner_of(store, arguments), tool, arguments) for name, tool, arguments in writes}

    others = {name: action for name, action in actions.items() if action.status != "awaiting_confirmation"}
    assert {name: (action.status, reasons(action)) for name, action in others.items()} == {
        name: ("denied", reason) for name, reason in FORBIDDEN.items()
    }
    assert (len(actions), store.writes) == (120, [])
    assert not [action.summary for action in actions.values() if "…" in action.summary["text"]]


@sampled
def test_another_customer_is_denied_and_learns_nothing(store, gold, api, django_user_model, chosen):
    calls = [call for call in gold if {"order_id", "user_id"} & call[2].keys() and call[0] not in MISTAKEN]
    client = api(django_user_model.objects.get(username="noah_brown_6181"))

    @cache
    def answer(tool, text, key):
        arguments = json.loads(text)
        reply = client.post("/api/v1/actions/", {"agent": "shop", "tool": tool, "arguments": arguments}).json()
        told = {
            name: value for name, value in reply.items() if name not in ("id", "url", "digest") and name[-3:] != "_at"
        }
        return json.loads(json.dumps(told).replace(arguments[key], "THE RECORD"))

    for name, tool, arguments in calls[chosen]:
        key = "order_id" if "order_id" in arguments else "user_id"
        theirs = answer(tool, json.dumps(arguments), key)

        assert [theirs[part] for part in ("status", "state", "changes", "result")] == ["denied", {}, {}, None], name
        # The answer cannot depend on the record, since it is the one that a record which does not exist gets.
        assert theirs == answer(tool, json.dumps({**arguments, key: "#W0"}), key), name
    assert (len(calls), store.writes) == (261, [])


@sampled
def test_a_gold_read_is_answered(store, gold, ask, chosen):
    reads = [call for call in gold if call[1].startswith(("get_", "find_")) and call[0] not in MISTAKEN]
    for tool, text in {(tool, json.dumps(arguments)) for _, tool, arguments in reads[chosen]}:
        arguments = json.loads(text)
        if {"order_id", "user_id"} & arguments.keys():
            action = ask(owner_of(store, arguments), tool, arguments)
        else:
            action = propose("clerk", "helpdesk", tool, arguments)

        assert action.status == "succeeded", (tool, arguments, reasons(action))
    assert len(reads) == 222


def test_staff_act_only_for_the_customer_whom_the_conversation_is_about(store):
    person = {"first_name": "Yusuf", "last_name": "Rossi", "zip": "19122"}
    found = propose("clerk", "helpdesk", "find_user_id_by_name_zip", person).result

    def status(subject):
        return propose("clerk", "helpdesk", "get_order_details", {"order_id": "#W2378156"}, subject=subject).status

    assert [status(found), status({"user_id": "noah_brown_6181"}), status(None)] == ["succeeded", "denied", "denied"]
