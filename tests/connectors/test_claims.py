import pytest

from agentdesk.core.errors import InvalidInput
from connectors.outcomes import CallFailed
from tests.connectors.peers import make_tool, run

POST = {"method": "POST", "path": "/"}
FAILURES = [
    {"ok": False},
    {"Success": "false", "message": "No."},
    {"error": "insufficient_funds"},
    {"error": {"code": 7}},
    {"data": {"pay": None}, "errors": [{"message": "No."}]},
    {"data": {"refundCreate": {"refund": None, "userErrors": [{"message": "Too much."}]}}},
    {"status": "ERROR"},
    {"result": "failure"},
    {"id": "re_1", "status": "declined"},
    {"statusCode": 500},
    {"errcode": 40001},
    {"response": {"success": False}},
    [{"success": True}, {"success": False}],
    False,
    b"ERROR: the account is locked",
    b"<soap:Envelope><soap:Body><soap:Fault>No</soap:Fault></soap:Body></soap:Envelope>",
    b"<!doctype html><html><title>Log in</title></html>",
]
SUCCESSES = [
    {"ok": True, "error": None, "errors": []},
    {"errcode": 0, "error": "", "status": 200},
    {"id": 7, "status": "pending", "last_payment": {"status": "failed"}},
    {"data": {"id": 7, "last_payment": {"status": "failed"}}},
    {"data": {"refundCreate": {"refund": {"id": 1}, "userErrors": []}}},
    {"message": "No error was found."},
    {"error": {"code": 0, "message": "All is well."}, "errors": {"count": 0}},
    True,
    b"OK",
    b"",
]


@pytest.mark.parametrize("body", FAILURES + SUCCESSES, ids=str)
def test_a_reply_that_plainly_reports_failure_is_not_taken_for_done(peer, connector, body):
    peer.always(200, body)
    reply = run(make_tool(connector, {**POST, "keep": ["id"]}, risk="reversible"))
    assert reply.claim == ("error" if body in FAILURES else "done")


@pytest.mark.parametrize(
    ("call", "body"),
    [
        ({"body": {"status": "'failed'"}}, {"status": "failed"}),
        ({"path": "/applications/7/reject"}, {"status": "rejected"}),
        ({"body": {"error": "'Disk full'"}}, {"id": 1, "error": "Disk full"}),
        ({"body": {"a": 1}, "encoding": "form"}, b"<html><h1>Thank you</h1></html>"),
        ({"succeeded_if": "has(result.id)"}, {"id": 1, "status": "failed"}),
    ],
)
def test_what_was_asked_for_is_no_failure(peer, connector, call, body):
    peer.always(200, body)
    assert run(make_tool(connector, {**POST, **call}, risk="reversible")).claim == "done"


@pytest.mark.parametrize(("fields", "claim"), [({"error": "E42"}, "done"), ({"status": "failed"}, "error")])
def test_a_new_record_may_have_a_field_called_error(peer, connector, fields, claim):
    peer.always(201, {"id": 7, **fields})
    assert run(make_tool(connector, POST, risk="reversible")).claim == claim


def test_a_read_is_judged_only_by_what_its_tool_declares(peer, connector):
    peer.always(200, {"ok": False})
    assert run(make_tool(connector, {"method": "GET", "path": "/"})).body == {"ok": False}
    with pytest.raises(CallFailed, match="counts as a success"):
        run(make_tool(connector, {"method": "GET", "path": "/", "succeeded_if": "result.ok"}))


def test_a_condition_on_anything_but_the_reply_is_refused_on_saving(connector):
    with pytest.raises(InvalidInput) as refusal:
        make_tool(connector, {**POST, "failed_if": "reslt.ok == false"}, risk="reversible")
    assert list(refusal.value.fields) == ["failed_if"]
