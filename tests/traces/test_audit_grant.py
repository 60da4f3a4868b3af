"""The grant to read a tool's actions as a reviewer would, and do nothing with them."""

import csv
import io
import json

import pytest

from agentdesk.core.models import AuditEvent
from agentdesk.notifications.models import Notification
from agentdesk.workspace.applying import apply_data
from agentdesk.workspace.exporting import export_data
from approvals import gate
from approvals.console import queues
from approvals.display.presentation import Viewer
from approvals.gate.previews import preview_as_read
from approvals.models import Action
from tests.approvals.console.pages import page_of, read, signed_in
from tests.notifications.conftest import deliver  # noqa: F401
from tests.support.desk import groups
from tests.traces.test_audit_search import exported

NAME = "Zebediah"


@pytest.fixture(autouse=True)
def _named(desk):
    desk.target.change("ORD-1", customer=NAME)


@pytest.fixture
def sights(api):
    def of(user, action):
        client, path = api(user), f"/api/v1/actions/{action.pk}/"
        pages = [read(user, page_of(action)), read(user, f"/traces/actions/{action.pk}/")]
        replies = [client.get(path).text, client.get("/api/v1/actions/").text]
        return [*pages, *replies, *([exported(user, "csv"), exported(user, "jsonl")] if user.may_audit else [])]

    return of


def attempts(api, user, action):
    return api(user).get(f"/api/v1/actions/{action.pk}/attempts/").json()["results"]


@pytest.mark.parametrize("who", ["auditor", "admin"])
def test_only_the_grant_on_that_tool_shows_an_actions_records(desk, api, sights, request, who):
    user = request.getfixturevalue(who)
    user.groups.add(*groups("compliance"))
    action = desk.run(desk.refund())
    for other in ("set_status", "get_order"):
        desk.grant("audit_tool", other, "compliance")
    assert not any(NAME in text for text in sights(user, action))
    [attempt] = attempts(api, user, action)
    assert (attempt["request"], attempt["reply"], attempt["withheld"]) == (None, None, True)
    for text in (*sights(user, action)[:2], exported(user, "csv")):
        assert "the Audit grant on “Refund order”" in text

    desk.grant("audit_tool", "refund_order", "compliance")
    assert all(NAME in text and "Audit grant" not in text for text in sights(user, action))
    path = f"/api/v1/actions/{action.pk}/"
    assert api(user).get(path).json() == api(desk.reviewer).get(path).json()
    [attempt] = attempts(api, user, action)
    assert "/orders/ORD-1/refunds" in str(attempt["request"]) and attempt["reply"]

    desk.grant("audit_tool", "refund_order")
    assert not any(NAME in text for text in sights(user, action))


def test_someone_who_is_no_auditor_gets_that_tools_actions_and_no_more(desk, make_user, sights):
    lawyer = make_user("lawyer", "legal")
    desk.grant("audit_tool", "refund_order", "legal")
    refund, other = desk.run(desk.refund()), desk.set_status()
    assert all(NAME in text for text in sights(lawyer, refund))
    assert list(Viewer(lawyer).actions()) == [refund]
    assert "$45.50" in read(lawyer, signed_in(lawyer).get("/").url)
    assert signed_in(lawyer).get(page_of(refund)).context["queue"] == queues.HISTORY
    paths = (page_of(other), "/traces/", "/traces/export.csv", "/traces/dashboard/")
    assert [signed_in(lawyer).get(path).status_code for path in paths] == [404, 403, 403, 403]


def test_secrets_hidden_fields_and_passages_are_still_filtered(desk, api, auditor, sights):
    desk.with_policy()
    desk.target.change("ORD-1", card="4242-SECRET")
    desk.define("get_order", hide=["card"])
    refund = desk.definitions["refund_order"]
    desk.define(
        "refund_order",
        parameters={
            **refund["parameters"],
            "properties": {**refund["parameters"]["properties"], "pin": {"type": "string", "secret": True}},
        },
        call={**refund["call"], "body": {**refund["call"]["body"], "pin": "args.pin"}},
    )
    desk.grant("audit_tool", "refund_order", "compliance")
    action = desk.run(desk.propose("refund_order", {"order_id": "ORD-1", "amount_cents": 5, "pin": "PIN-SECRET"}))
    shown = " ".join([*sights(auditor, action), str(attempts(api, auditor, action))])
    assert action.status == "succeeded" and NAME in shown
    assert "-SECRET" not in shown and "within 30 days" not in shown
    assert all("the Read grant on its document" in page for page in sights(auditor, action)[:2])


def test_it_lets_them_do_nothing_and_tells_them_nothing(desk, api, make_user, deliver):  # noqa: F811
    """A colleague of the requester has every tool that an undo or a live read needs, and lacks only the action."""
    colleague = make_user("colleague", "support", "compliance")
    for tool in ("refund_order", "set_status"):
        desk.grant("audit_tool", tool, "compliance")
    done, waiting, unknown = desk.run(desk.set_status(order_id="ORD-2")), desk.refund(), desk.refund(7)
    Action.objects.filter(pk=unknown.pk).update(status="unknown")
    deliver()
    desk.target.change("ORD-1", customer="Changed since")
    client, events = signed_in(colleague), AuditEvent.objects.count()

    for action, buttons in [(waiting, "approve reject claim say cancel"), (unknown, "applied"), (done, "undo")]:
        assert 'name="do"' not in client.get(page_of(action)).text
        for button in buttons.split():
            form = {"do": button, "digest": action.digest, "comment": "x"}
            assert client.post(page_of(action), form).status_code == 403, button
    assert AuditEvent.objects.count() == events
    assert "look/" not in client.get(page_of(waiting)).text
    assert "Changed since" not in client.get(f"{page_of(waiting)}look/").text
    assert api(colleague).get(f"/api/v1/actions/{waiting.pk}/live/").json()["state"] == {}
    assert not any(queues.counts(Viewer(colleague)).values())
    told = set(Notification.objects.values_list("user", flat=True))
    assert desk.reviewer.pk in told and colleague.pk not in told


def test_it_is_no_way_to_read_a_record_by_asking(desk, auditor):
    desk.grant("use_tool", "get_order")
    desk.grant("audit_tool", "refund_order", "compliance", "support")
    assert desk.view(desk.refund()).state == {}
    proposal = desk.proposal("refund_order", {"order_id": "ORD-1", "amount_cents": 5})
    assert Viewer(auditor).view(gate.preview(proposal)).state == {}
    preview_as_read(proposal)
    assert json.loads(exported(auditor, "jsonl", kind="preview"))["withheld"] is True


def test_on_a_tool_that_reads_it_shows_what_others_were_told(desk, auditor, sights):
    kept = desk.propose("get_order", {"order_id": "ORD-1"})
    gate.read(desk.proposal("get_order", {"order_id": "ORD-1"}))
    page = f"/traces/events/{AuditEvent.objects.get(kind='read').pk}/"
    assert "the Audit grant on “Get order”" in read(auditor, page)
    assert not any(NAME in text for text in (*sights(auditor, kept), read(auditor, page)))
    desk.grant("audit_tool", "get_order", "compliance")
    assert all(NAME in text for text in (*sights(auditor, kept), read(auditor, page)))
    assert NAME in exported(auditor, "jsonl", kind="read")


def test_exports_name_passages_under_the_readers_rights(desk, auditor, make_user):
    desk.with_policy(read_by=["support", "compliance"])
    desk.refund()
    [row] = csv.DictReader(io.StringIO(exported(auditor, "csv", kind="action.proposed")))
    passages = json.loads(exported(auditor, "jsonl", kind="action.proposed"))["passages"]
    assert json.loads(row["passages"]) == passages
    assert passages[0]["title"] == "Refund policy" and passages[0]["heading"].endswith("Refunds")
    assert "within 30 days" in passages[0]["text"]
    other = exported(make_user("other", is_auditor=True), "jsonl", kind="action.proposed")
    assert json.loads(other)["passages"] == [{"withheld": True}] * len(passages) and "Refund policy" not in other


def test_an_admin_gives_it_by_file_or_by_page_and_it_is_on_record(desk, auditor, admin):
    tool, [group], site = desk.tool("refund_order"), groups("compliance"), signed_in(admin)
    apply_data({"tools": [{"name": tool.name, "audited_by": ["user:auditor"]}]})
    assert Viewer(auditor).audited_ids == {tool.pk}
    assert site.post(f"/admin/grants/{tool.pk}/audited_by/{group.pk}/", {"on": "on"}).status_code == 200
    [entry] = [each for each in export_data()["tools"] if each["name"] == tool.name]
    assert entry["audited_by"] == ["compliance", "user:auditor"]
    for path in (f"/admin/users/{auditor.pk}/", f"/admin/groups/{group.pk}/"):
        assert "AuditsRefund order" in read(admin, path)
    assert "Audited by" in read(admin, f"/admin/tools/{tool.pk}/")
    assert "audited_by" in AuditEvent.objects.filter(actor_id=admin.pk, kind__startswith="tool.").get().payload.text
