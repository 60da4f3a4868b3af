"""Saving an action or a trial as a case."""

import pytest
from django.core.management import call_command
from django.db import transaction
from playwright.sync_api import expect

from agentdesk.core.models import AuditEvent
from agentdesk.workspace.cases import files, running
from agentdesk.workspace.exporting import export_text
from agentdesk.workspace.reading import read
from approvals import stops
from approvals.actions import undo
from tests.approvals.console.pages import page_of, signed_in
from tests.support.axe import check_page
from tests.support.desk import groups
from tests.support.target_tools import TOOLS

OWN = {"that": "result.customer == 'c1' && user.username != ''", "message": "That is not yours."}
TRIAL = "/admin/try/?user=requester&agent=desk&tool=refund_order"
ASKED = {"argument-order_id": "ORD-1", "argument-amount_cents": "45.50"}


def save(action, user):
    return signed_in(user).post(f"{page_of(action)}case/")


@pytest.fixture
def holds(tmp_path):
    def run(response):
        """The saved case, once it has passed against the exported workspace in an empty database."""
        assert response.status_code == 200 and "attachment" in response["Content-Disposition"]
        (tmp_path / "cases.yaml").write_text(response.text)
        (tmp_path / "workspace.yaml").write_text(export_text())
        with transaction.atomic():
            call_command("flush", interactive=False)
            [result] = running.run([files.load(tmp_path / "cases.yaml")]).results
            transaction.set_rollback(True)
        assert result.problems == []
        return read(response.text).data["cases"][0]

    return run


def test_an_action_is_saved_with_the_gates_first_answer_and_that_is_audited(desk, holds):
    desk.with_policy()
    desk.rule("large", tool="refund_order", when="args.amount_cents > 100", effect="review", reviewed_by=["finance"])
    action = desk.run(desk.refund())
    response = save(action, desk.reviewer)
    case = holds(response)
    assert (action.status, case["state"]["order"]["refunded_cents"]) == ("succeeded", 0)
    assert case["expect"] == {
        "status": "awaiting_review",
        "rule": ["large"],
        "reviewers": ["finance"],
        "quorum": 1,
        "changes": {"order.refunded_cents": 4550},
    }
    assert "answered otherwise" not in response.text
    event = AuditEvent.objects.get(kind="case.saved")
    assert (event.actor_id, event.action_id) == (desk.reviewer.pk, action.pk)
    assert "Saved as a policy case" in signed_in(desk.reviewer).get(f"/traces/actions/{action.pk}/").text


def test_denials_and_reads_are_saved(desk, holds):
    desk.define("get_order", requires=[OWN])
    desk.target.change("ORD-2", customer="PRIVATE")
    reads = [desk.propose("get_order", {"order_id": each}) for each in ("ORD-1", "ORD-2")]
    for action in (desk.refund(100_001), desk.refund(order_id="ORD-2"), desk.refund(order_id="ORD-404"), *reads):
        response = save(action, desk.requester)
        assert holds(response)["expect"]["status"] == action.status
        assert "PRIVATE" not in response.text and "answered otherwise" not in response.text


def test_a_limits_total_is_not_told(desk, holds):
    desk.limit("daily", tool="refund_order", window="1d", sum="args.amount_cents", max=5000)
    within, over = desk.refund(), desk.refund()
    assert holds(save(within, desk.requester))["expect"]["status"] == "awaiting_review"
    case = holds(save(over, desk.requester))
    assert (case["counted"], case["expect"]["limit"]) == ({"daily": "all"}, ["daily"])


def test_the_earlier_actions_that_a_rule_counted_go_with_it(desk, holds):
    desk.rule(
        "not twice", tool="refund_order", when="times_requested('refund_order', 'record', '9d') > 0", effect="deny"
    )
    first, second = desk.run(desk.refund()), desk.refund()
    assert "earlier" not in holds(save(first, desk.requester))
    case = holds(save(second, desk.requester))
    assert ([each["tool"] for each in case["earlier"]], case["expect"]["rule"]) == (["refund_order"], ["not twice"])


def test_an_earlier_action_that_was_being_undone_is_not_saved_as_done(desk, holds):
    when = "times_requested('set_status', 'record') > times_done('set_status', 'record')"
    desk.rule("unsettled", tool="refund_order", when=when, effect="deny")
    undo.undo(action_id=desk.run(desk.set_status()).pk, user=desk.requester, channel="api")
    case = holds(save(desk.refund(), desk.requester))
    assert ([each["status"] for each in case["earlier"]], case["expect"]["rule"]) == (["doubted"], ["unsettled"])


def test_no_secret_hidden_field_or_unseen_part_of_the_subject_is_saved(desk, holds):
    parameters = TOOLS["refund_order"]["parameters"]
    pin = {"type": "string", "pattern": "^[0-9]{9}$", "secret": True}
    desk.define("refund_order", parameters={**parameters, "properties": {**parameters["properties"], "pin": pin}})
    desk.define("get_order", requires=[OWN], hide=["customer"])
    desk.target.change("ORD-1", note="HIDDEN LATER")
    arguments = {"order_id": "ORD-1", "amount_cents": 1, "pin": "918273645"}
    action = desk.propose("refund_order", arguments, subject={"id": "ORD-1", "phone": "UNSEEN"})
    desk.define("get_order", hide=["customer", "note"])
    response = save(action, desk.reviewer)
    case = holds(response)
    assert (case["expect"]["status"], case["subject"]) == ("awaiting_review", {"id": "ORD-1"})
    assert [word for word in ("918273645", "customer", "HIDDEN LATER", "UNSEEN") if word in response.text] == []


def test_only_someone_who_may_see_the_state_saves_it(desk, admin, outsider):
    action = desk.refund()
    desk.grant("use_tool", "get_order")
    people = (desk.reviewer, desk.requester, admin)
    assert ["Save as a case" in signed_in(user).get(page_of(action)).text for user in people] == [True, False, False]
    assert [save(action, user).status_code for user in (*people, outsider)] == [200, 403, 403, 404]
    assert AuditEvent.objects.filter(kind="case.saved").count() == 1


def test_after_a_change_of_policy_it_expects_todays_answer_and_says_so(desk, holds):
    action = desk.refund()
    desk.rule(tool="refund_order", effect="deny")
    response = save(action, desk.reviewer)
    assert holds(response)["expect"]["status"] == "denied" and "answered otherwise" in response.text


def test_what_a_case_cannot_repeat_is_refused(desk):
    stops.turn_on(scope="everything", actor=None)
    stopped = desk.refund()
    assert "stop switch" in save(stopped, desk.requester).text
    stops.turn_off(scope="everything", actor=None)
    assert "was not kept" in save(stopped, desk.requester).text


def test_a_trial_is_saved_only_by_an_admin_who_may_see_its_state(desk, admin, holds):
    client = signed_in(admin)
    assert "Save as a case" not in client.post(TRIAL, ASKED).text
    refused = client.post(TRIAL, {**ASKED, "save": ""})
    assert "Only someone who may see" in refused.text and "total_cents" not in refused.text
    admin.groups.add(*groups("support"))
    assert holds(client.post(TRIAL, {**ASKED, "save": ""}))["arguments"]["amount_cents"] == 4550
    assert AuditEvent.objects.get(kind="case.saved").action_id is None


@pytest.mark.integration
def test_both_buttons_download_a_case(chromium, transactional_db, desk, admin, page_as):
    admin.groups.add(*groups("support"))
    page = page_as(admin)

    def downloaded():
        check_page(page)
        with page.expect_download() as download:
            page.get_by_role("button", name="Save as a case").click()
        assert download.value.suggested_filename == "refund_order-case.yaml"
        return read(download.value.path().read_text()).data["cases"][0]

    page.goto(page_of(desk.refund(900)))
    assert downloaded()["arguments"]["amount_cents"] == 900
    page.goto(TRIAL)
    for name, typed in ASKED.items():
        page.locator(f"[name={name}]").fill(typed)
    page.get_by_role("button", name="Ask the gate").click()
    expect(page.locator("#verdict")).to_be_visible()
    assert downloaded()["arguments"]["amount_cents"] == 4550


def test_a_customers_action_is_saved_with_the_attributes_that_its_reader_sees_anyway(desk, shop, holds):
    desk.define("get_order", requires=[{"that": "result.customer == user.attributes.id"}])
    customer = shop.customer(attributes={"id": "c1", "born": "1990-01-01"}).user
    case = holds(save(desk.refund(user=customer, channel="chat"), desk.reviewer))
    assert case["customer"] == {"embed": "site", "attributes": {"id": "c1"}}
    assert case["expect"]["status"] == "awaiting_review" and not {"user", "channel"} & case.keys()
