"""Null is a value where the schema allows it, and means "not given" where it does not."""

import pytest

from approvals.models import Action
from tests.gateway.test_gateway import call, post  # noqa: F401
from tests.support.scripted_model import calls

TEXT = {"type": "string"}
OWNER = {"owner": {"type": ["string", "null"]}, "note": TEXT}


@pytest.mark.parametrize(
    "schema", [OWNER["owner"], {"anyOf": [TEXT, {"type": "null"}]}, {"enum": ["ann", None]}, {**TEXT, "nullable": True}]
)
@pytest.mark.parametrize("call", [{}, {"body": {"owner": "args.owner", "note": "args.note", "more": "args.more"}}])
def test_a_models_null_is_sent_only_where_it_is_allowed(bank, planner, schema, call):  # noqa: F811
    bank.define({"owner": schema, "note": TEXT, "more": {"type": "object", "properties": OWNER}}, call=call)
    nulls = {"owner": None, "note": None}
    planner.script(calls("credit_account", account_id="AC-1", **nulls, more=nulls))
    [action] = bank.chat.actions(bank.chat.say("Unassign AC-1"))

    assert "owner none" in bank.desk.view(action).summary
    assert bank.sent(action) == {"owner": None, "more": {"owner": None}}


def test_a_model_without_tool_calls_is_allowed_to_write_null(bank, planner, configure):
    configure(planner.entry(profile={"tools": "json"}))
    bank.define(OWNER)
    planner.script(calls("credit_account", account_id="AC-1", owner=None))
    bank.chat.say("Unassign AC-1")
    assert "owner?: string|null" in str(planner.heard[0].__dict__)


def test_an_outside_agents_null_is_sent(bank, call):  # noqa: F811
    bank.define(OWNER)
    call("credit_account", {"account_id": "AC-1", "owner": None})
    assert bank.sent(Action.objects.get()) == {"owner": None}


@pytest.mark.parametrize("proposed", [{"owner": "ann", "note": "hi"}, {"note": "hi"}])
def test_an_edit_sets_null_where_it_is_allowed_and_otherwise_removes(bank, api, proposed):
    bank.define(OWNER)
    action = bank.propose(**proposed)
    edit = {"digest": action.digest, "arguments": {"owner": None, "note": None}}
    edited = api(bank.desk.reviewer, "decide").post(f"/api/v1/actions/{action.pk}/edits/", edit).json()
    assert edited["arguments"] == {"account_id": "AC-1", "owner": None}


def test_an_offered_form_keeps_a_null_and_does_not_invent_one(bank):
    bank.define({**OWNER, "team": OWNER["owner"]})
    arguments = {"account_id": "AC-1", "owner": None}
    bank.chat.script([{"id": "f", "do": "form", "tool": "credit_account", "arguments": arguments, "verbatim": True}])
    assert bank.sent(bank.form().submit(owner="", team="", note="")) == {"owner": None}


@pytest.mark.parametrize("body", [{}, {"body": {"owner": "args.owner", "left_out": "null"}}])
def test_in_a_form_encoded_body_null_is_an_empty_value(bank, body):
    bank.define(OWNER, call={"encoding": "form", **body})
    bank.desk.run(bank.propose(owner=None))
    assert bank.writes[0].body == b"owner="
