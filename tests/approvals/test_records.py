"""One record is one record for limits, holds and duplicate warnings, whatever its spelling and its reader."""

import re
from urllib.parse import unquote

import pytest

from approvals import gate
from approvals.execution import resolution
from approvals.models import Reservation
from tests.approvals.threads import at_once
from tests.connectors.peers import Peer
from tests.connectors.test_sql import url  # noqa: F401

LIMIT = {"per": "record", "window": "1d", "sum": "args.amount", "max": 500}
NAMED = {"type": "object", "required": ["id"], "properties": {"id": {"type": "string"}}}
CREDIT = {**NAMED, "properties": {**NAMED["properties"], "amount": {"type": "integer"}, "line": {"type": "string"}}}


class Bank:
    """Accounts and cards are numbered alike. It takes AC-007 and holder7@example.com for 7."""

    def __init__(self, desk, peer):
        self.desk, self.peer, self.loses_writes, self.prefix = desk, peer, False, ""
        peer.answer = self.answer
        desk.connect(base_url=peer.url)
        self.tools("credit", "/accounts/{id}")

    def answer(self, request):
        if request.method == "POST":
            return (lambda connection: None) if self.loses_writes else (201, {})
        number = int(re.findall(r"\d+", unquote(request.path))[-1])
        record = {"id": f"{self.prefix}{number}" if self.prefix else number, "status": "open"}
        return 200, {"data": record} if request.path.startswith("/v2") else record

    def tools(self, name, path, *, read=None, call=None, **keys):
        call = {"method": "GET", "path": path, **(call or {})}
        self.desk.define(f"{name}_state", risk="read", call=call, parameters=NAMED, **(read or {}))
        state = {"it": {"tool": f"{name}_state", "arguments": {"id": "args.id"}}}
        write = {"risk": "high_stakes", "call": {"method": "POST", "path": "/credits/{id}"}, "parameters": CREDIT}
        self.desk.define(name, **{**write, "state": state, **keys})

    def credit(self, spelling, amount=500, tool="credit", **more):
        return self.desk.propose(tool, {"id": spelling, "amount": amount, **more})


@pytest.fixture
def bank(desk):
    with Peer() as peer:
        yield Bank(desk, peer)


@pytest.mark.parametrize("prefix", ["", "AC-"])
def test_no_spelling_and_no_other_read_gets_a_limit_of_its_own(bank, desk, prefix):
    bank.prefix = prefix
    bank.tools("bonus", "/v2/accounts/{id}/balance")
    bank.tools("card_credit", "/cards/{id}")
    desk.limit(**LIMIT)
    assert desk.run(bank.credit("AC-1")).status == "succeeded"
    again = [bank.credit("AC-01", 1), bank.credit("holder1@example.com", 1), bank.credit("AC-001", 1, "bonus")]
    assert [action.status for action in again] == ["denied"] * 3
    bank.prefix = prefix and "CD-"
    assert bank.credit("1", tool="card_credit").is_open
    bank.prefix = prefix
    assert bank.credit("AC-2").is_open


@pytest.mark.parametrize(
    "shaped", [{"read": {"hide": ["id"]}}, {"call": {"keep": ["status"]}}, {"call": {"map": {"s": "result.status"}}}]
)
def test_an_id_that_the_tool_does_not_show_still_names_the_record(bank, desk, shaped):
    bank.tools("bonus", "/accounts/{id}", **shaped)
    desk.limit(**LIMIT)
    first = bank.credit("AC-01", tool="bonus")
    assert first.is_open and "id" not in first.state["it"]
    assert (bank.credit("AC-001", 1, "bonus").status, bank.credit("AC-1", 1).status) == ("denied", "denied")


@pytest.mark.parametrize("reply", [{"sid": "FC7abc"}, {"pk": 7}, {"key": "FC-7"}, {"tag": "FC-7"}])
def test_an_id_under_another_name_has_one_limit(bank, desk, reply):
    bank.peer.always(200, reply)
    desk.limit(**LIMIT)
    assert [bank.credit(name).is_open for name in ("7", "007")] == [True, False]


@pytest.mark.parametrize(
    ("paths", "opened"),
    [
        (["/skippers", "/berths", "/lookup"], [True, True, False]),
        (["/lookup", "/skippers"], [True, False]),
        (["/fuel/orders", "/chandlery/orders", "/v2/fuel/orders", "/orders"], [True, True, False, False]),
        (["/v1/accounts", "/api/v2/accounts", "/admin/accounts"], [True, False, False]),
    ],
)
def test_paths_share_a_limit_unless_they_lead_to_different_records(bank, desk, paths, opened):
    for index, path in enumerate(paths):
        bank.tools(f"pay{index}", path + "/{id}")
        desk.define(f"read{index}", risk="read", call={"method": "GET", "path": path + "/{id}"}, parameters=NAMED)
        desk.define(f"pay{index}", state={"it": {"tool": f"read{index}", "arguments": {"id": "args.id"}}})
    desk.limit(**LIMIT)
    assert [bank.credit("7", tool=f"pay{index}").is_open for index in range(len(paths))] == opened


def test_two_areas_that_show_one_record_share_its_limit(bank, desk):
    bank.peer.always(200, {"id": 7, "name": "Ann"})
    for area in ("billing", "crm"):
        bank.tools(area, f"/{area}/accounts/{{id}}")
    desk.limit(**LIMIT)
    assert [bank.credit("7", tool=area).is_open for area in ("billing", "crm")] == [True, False]


def test_with_no_id_in_the_reply_each_spelling_is_a_record(bank, desk):
    bank.peer.always(200, {"status": "open"})
    desk.limit(**LIMIT)
    assert [bank.credit(name).is_open for name in ("AC-1", "AC-01", "AC-1")] == [True, True, False]


def test_rows_of_a_database_are_records_too(desk, url):  # noqa: F811
    desk.connect(name="books", kind="sql", url=url)
    for name, where in [("by_name", "lower(name) = lower(:id)"), ("by_id", "id = CAST(CAST(:id AS text) AS int)")]:
        call = {"statement": f"SELECT id, name FROM accounts WHERE {where}", "one": name == "by_id"}
        desk.define(f"row_{name}", risk="read", call=call, parameters=NAMED)
        state = {"it": {"tool": f"row_{name}", "arguments": {"id": "args.id"}}}
        call = {"statement": f"UPDATE accounts SET balance = balance + :amount WHERE {where}"}
        desk.define(f"pay_{name}", risk="high_stakes", call=call, parameters=CREDIT, state=state)
    desk.limit(**LIMIT)
    asked = [("pay_by_name", "ANN"), ("pay_by_name", "ann"), ("pay_by_id", "01"), ("pay_by_id", "2")]
    opened = [desk.propose(tool, {"id": name, "amount": 500}).is_open for tool, name in asked]
    assert opened == [True, False, False, True]


def test_a_share_that_ran_first_counts_even_if_it_was_reserved_later(bank, desk):
    desk.limit(**LIMIT)
    waiting = bank.credit("AC-1")
    own = Reservation.objects.get()
    Reservation.objects.update(buckets=["as an earlier release named this total"])
    assert desk.run(bank.credit("AC-01")).status == "succeeded"
    own.save()
    assert desk.run(waiting).status == "denied"


def test_an_unknown_write_holds_its_record_under_every_spelling(bank, desk):
    bank.tools("bonus", "/v2/accounts/{id}")
    bank.loses_writes = True
    unknown = desk.run(bank.credit("AC-2"))
    bank.loses_writes = False
    later = [desk.run(bank.credit("AC-02")), desk.run(bank.credit("2", tool="bonus")), desk.run(bank.credit("AC-3"))]
    assert [action.status for action in (unknown, *later)] == ["unknown", "approved", "approved", "succeeded"]
    resolution.resolve(action_id=unknown.pk, user=desk.reviewer, applied=False)
    assert desk.execute(later[0]).status == "succeeded"


def test_another_spelling_of_the_same_request_is_a_possible_duplicate(bank):
    asked = [("AC-1", 50), ("AC-001", 50), ("AC-01", 60), ("AC-2", 50)]
    assert ["duplicate" in bank.credit(*each).warnings for each in asked] == [False, True, False, False]


def test_a_list_of_records_is_respelt_too(bank, desk):
    ids = {"type": "object", "properties": {"id": {"type": "string"}, "ids": {"type": "array"}}}
    state = {"all": {"tool": "credit_state", "each": "args.ids", "arguments": {"id": "item"}}}
    desk.define("credit", parameters=ids, state=state)
    asked = [["AC-1", "AC-2"], ["AC-01", "AC-002"], ["AC-1", "AC-3"]]
    warned = ["duplicate" in desk.propose("credit", {"id": "x", "ids": each}).warnings for each in asked]
    assert warned == [False, True, False]


@pytest.mark.parametrize("is_limited_first", [True, False])
def test_a_call_on_a_list_counts_against_each_of_its_records(bank, desk, is_limited_first):
    ids = {"type": "object", "properties": {**CREDIT["properties"], "ids": {"type": "array"}}}
    state = {"all": {"tool": "credit_state", "each": "args.ids", "arguments": {"id": "item"}}}
    bank.tools("batch", "/accounts/{id}", parameters=ids, state=state)
    if is_limited_first:
        desk.limit(**LIMIT)
    assert bank.credit("x", 300, "batch", ids=["AC-1", "AC-2"]).is_open and bank.credit("AC-3", 300).is_open
    desk.limit(**LIMIT)
    assert bank.credit("AC-02", 201).status == "denied"
    assert bank.credit("x", 201, "batch", ids=["AC-4", "AC-03"]).status == "denied"
    assert desk.run(bank.credit("x", 200, "batch", ids=["AC-2", "AC-3"])).status == "succeeded"


@pytest.mark.parametrize("on_the_read", [False, True])
def test_a_record_key_built_from_an_argument_takes_the_targets_spelling(bank, desk, on_the_read):
    key = {"record": "'account ' + args.id"}
    bank.tools("bonus", "/accounts/{id}", **({"read": key} if on_the_read else key))
    bank.tools("blind", "/accounts/{id}", state={}, **key)
    desk.limit(**LIMIT)
    assert bank.credit("AC-01", tool="bonus").is_open
    again = [("AC-001", "bonus"), ("1", "blind"), ("AC-01", "blind"), ("AC-1", "credit")]
    assert [bank.credit(name, 1, tool).status for name, tool in again] == ["denied"] * 4
    assert bank.credit("AC-2", tool="bonus").is_open


def test_a_record_key_can_be_finer_or_coarser_than_the_record(bank, desk):
    bank.tools("by_line", "/accounts/{id}", record="args.id + '/' + args.line")
    bank.tools("by_status", "/accounts/{id}", record="state.it.status")
    desk.limit(tool=["by_line", "by_status"], per=["record", "tool"], window="1d", max=1)
    lines = [bank.credit(name, tool="by_line", line=line) for name, line in [("1", "a"), ("1", "b"), ("01", "a")]]
    assert [action.is_open for action in lines] == [True, True, False]
    assert [bank.credit(name, tool="by_status").is_open for name in "12"] == [True, False]


def test_a_limit_on_reads_counts_by_the_reply(bank, desk):
    desk.limit(tool="credit_state", per="record", window="1h", max=2)
    found = [gate.read(desk.proposal("credit_state", {"id": name})) for name in ("AC-1", "AC-01", "AC-001", "AC-2")]
    assert [(each.status, each.body and each.body["id"]) for each in found] == [
        ("succeeded", 1),
        ("succeeded", 1),
        ("denied", None),
        ("succeeded", 2),
    ]


def test_a_new_limit_on_reads_counts_earlier_spellings(bank, desk):
    gate.read(desk.proposal("credit_state", {"id": "AC-01"}))
    desk.propose("credit_state", {"id": "AC-001"})
    desk.limit(tool="credit_state", per="record", window="1h", max=3)
    found = [gate.read(desk.proposal("credit_state", {"id": name})).status for name in ("1", "AC-1")]
    assert found == ["succeeded", "denied"]


def test_the_api_and_its_previews_agree(bank, desk, api):
    desk.limit(**LIMIT)
    body = {"agent": "desk", "tool": "credit", "arguments": {"id": "AC-1", "amount": 500}}
    assert api(desk.requester).post("/api/v1/actions/", body).json()["status"] == "awaiting_review"
    for channel in ("chat", "playbook", "mcp"):
        assert gate.preview(desk.proposal("credit", {"id": "AC-01", "amount": 1}, channel=channel)).status == "denied"


@pytest.mark.django_db(transaction=True)
def test_spellings_that_arrive_at_once_share_one_total(bank, desk):
    desk.limit(**LIMIT)
    actions = at_once(*(lambda zeros=zeros: bank.credit(f"AC-{'0' * zeros}1", 200) for zeros in range(6)))
    assert sum(action.is_open for action in actions) == 2
