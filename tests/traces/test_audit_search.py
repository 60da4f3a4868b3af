import csv
import io
import json
from datetime import timedelta

import pytest
from asgiref.sync import async_to_sync
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from agentdesk.core import audit
from agentdesk.core.models import AuditEvent
from agentdesk.traces import export, search
from approvals import gate
from approvals.text.origins import Origin
from tests.approvals.console.pages import read, signed_in, words


def found(user, **filters):
    return [told.seen.event for told in signed_in(user).get("/traces/", filters).context["rows"]]


def exported(user, suffix, **filters):
    async def gather(response):
        return b"".join([chunk async for chunk in response.streaming_content])

    return async_to_sync(gather)(signed_in(user).get(f"/traces/export.{suffix}", filters)).decode("utf-8-sig")


@pytest.mark.parametrize("path", ["", "dashboard/", "export.csv", "events/1/"])
def test_it_is_for_auditors(reviewer, path):
    assert signed_in(reviewer).get(f"/traces/{path}").status_code == 403


def test_an_auditor_can_change_nothing(desk, auditor):
    action = desk.refund()
    for button in ("approve", "cancel", "claim", "say"):
        form = {"do": button, "digest": action.digest, "comment": "x"}
        assert signed_in(auditor).post(f"/review/{action.pk}/", form).status_code == 403


@pytest.mark.parametrize("near", [2, search.NEAR])
def test_search_by_person_tool_record_rule_and_date(desk, auditor, monkeypatch, near):
    monkeypatch.setattr(search, "NEAR", near)
    desk.rule("large", tool="refund_order", effect="review", when="args.amount_cents > 5000")
    large, small, status = desk.run(desk.refund(9000)), desk.refund(100, "ORD-2"), desk.set_status()
    gate.read(desk.proposal("get_order", {"order_id": "ORD-2"}))
    today = timezone.localdate()

    def actions(**filters):
        return {event.action_id for event in found(auditor, **filters)} - {None}

    assert actions(person="reviewer") == actions(rule="large") == {large.pk}
    assert actions(tool="refund_order", since=today, until=today) == {large.pk, small.pk}
    assert actions(record="ORD-1") == {large.pk, status.pk}
    assert [event.kind for event in found(auditor, record="ORD-2")] == ["read", "action.proposed"]
    assert actions(person="requester", kind="action.succeeded") == {large.pk}
    assert found(auditor, until=today - timedelta(days=1)) == found(auditor, since=today + timedelta(days=1)) == []


def test_paging_misses_and_repeats_nothing(auditor, monkeypatch):
    monkeypatch.setattr(search, "NEAR", 20)
    monkeypatch.setattr(export, "BATCH", 7)
    now = timezone.now()
    made = AuditEvent.objects.bulk_create(AuditEvent(at=now - timedelta(seconds=n % 3), kind="tick") for n in range(60))
    expected = sorted(made, key=lambda event: (event.at, event.pk), reverse=True)
    first = found(auditor, kind="tick")
    assert first + found(auditor, kind="tick", before=first[-1].pk) == expected
    lines = exported(auditor, "jsonl", kind="tick").splitlines()
    assert [json.loads(line)["id"] for line in lines] == [event.pk for event in expected]


def test_live_state_is_neither_shown_nor_searchable_without_the_right(desk, auditor):
    desk.target.change("ORD-1", customer="Zebediah")
    desk.define("refund_order", summary="Refund {{ state.order.customer }}")
    action = desk.run(desk.refund())
    desk.reviewer.is_auditor = True
    desk.reviewer.save()

    def sights(user):
        pages = [read(user, "/traces/"), read(user, f"/traces/actions/{action.pk}/")]
        return ["Zebediah" in text for text in (*pages, exported(user, "csv"), exported(user, "jsonl"))]

    assert sights(desk.reviewer) == [True] * 4
    assert sights(auditor) == [False] * 4
    assert found(desk.reviewer, record="Zebediah") == []
    assert json.loads(exported(auditor, "jsonl", kind="action.succeeded"))["withheld"] is True


def test_a_document_that_suggested_an_argument_is_not_named(desk, auditor):
    action = desk.refund(origins={"order_id": Origin("document", "layoffs.md", doubtful=True)})
    assert action.origins["order_id"]["where"] == "layoffs.md"
    assert "layoffs" not in exported(auditor, "jsonl") + read(auditor, f"/review/{action.pk}/")


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@A1", "\t=1", " =1", "\r=1", "＝1+1"])
def test_text_stays_text_in_a_spreadsheet(auditor, text):
    for name in (text, 'Zoë, "quoted"\nand on'):
        audit.record("thing.saved", actor=None, payload={"name": name})
    rows = csv.DictReader(io.StringIO(exported(auditor, "csv", kind="thing.saved"), newline=""))
    assert [row["subject"] for row in rows] == ['Zoë, "quoted"\nand on', f"'{text}"]
    assert AuditEvent.objects.get(kind="audit.exported").actor_id == auditor.pk


def test_an_erased_event_says_so(desk, auditor):
    action = desk.refund(request_text="Personal words")
    audit.erase(AuditEvent.objects.filter(action_id=action.pk), actor=None, reason="asked")
    trace = read(auditor, f"/traces/actions/{action.pk}/")
    assert "Its details were erased" in trace and "Personal words" not in trace
    assert found(auditor, record="ORD-1") == []


@pytest.mark.parametrize("filters", [{"person": "nobody"}, {"since": "soon"}, {"record": "\0"}, {"tool": "none"}])
def test_a_bad_filter_is_named_and_exports_nothing(auditor, filters):
    response = signed_in(auditor).get("/traces/", filters)
    assert response.status_code == 400 and list(response.context["form"].errors) == list(filters)
    assert "No events match" not in words(response)
    assert signed_in(auditor).get("/traces/export.csv", filters).status_code == 400


def test_the_number_of_queries_does_not_grow(desk, admin):
    admin.groups.set(desk.requester.groups.all())
    client = signed_in(admin)

    def queries_after_adding(amounts):
        for amount in amounts:
            desk.run(desk.refund(amount))
        with CaptureQueriesContext(connection) as queries:
            client.get("/traces/")
        return len(queries)

    queries_after_adding([9])  # The first request also fills the snapshot of the workspace.
    assert queries_after_adding([1]) == queries_after_adding([2, 3, 4])


def test_an_asker_sees_what_their_read_returned_but_not_what_the_gate_watched(auditor):
    state = {"watched": {"owner": "Zebediah"}, "result": {"status": "shipped"}}
    audit.record("read", actor=auditor, payload={"restricted": state})
    row = json.loads(exported(auditor, "jsonl", kind="read"))
    assert (row["payload"], row["withheld"]) == ({"restricted": {"result": {"status": "shipped"}}}, True)


def test_whether_a_document_was_restricted_is_not_withheld(auditor):
    audit.record("document.readers_set", actor=None, payload={"restricted": True, "groups": ["finance"]})
    [event] = found(auditor, kind="document.readers_set")
    shown = read(auditor, f"/traces/events/{event.pk}/")
    assert '"restricted": true' in shown and "Withheld" not in shown
