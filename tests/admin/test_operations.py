"""The pages that are not one entry's form: grants, people, stops, the file, and trying the gate."""

import re
import socket

import psycopg
import pytest
from django.contrib.auth.models import Group
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, connections
from django.test import Client

from agentdesk.core.editing import WORKSPACE_LOCK
from agentdesk.core.locks import lock_id
from agentdesk.core.models import User
from agentdesk.core.tokens import issue_token
from agentdesk.workspace.applying import apply_data, apply_text
from agentdesk.workspace.editing import create_entry
from agentdesk.workspace.exporting import export_text
from agentdesk.workspace.problems import InvalidWorkspace
from agentdesk.workspace.sections import all_sections
from approvals.models import Action, Reservation, Rule, Stop

TRIAL = "/admin/try/?user=requester&agent=desk&tool=refund_order"


def tick(site, desk, key, group, **data):
    url = f"/admin/grants/{desk.tool('refund_order').pk}/{key}/{Group.objects.get(name=group).pk}/"
    return site.client.post(url, data, headers={"HX-Request": "true"})


def ask(site, amount):
    response = site.client.post(TRIAL, {"argument-order_id": "ORD-1", "argument-amount_cents": amount})
    return site.text(response, "verdict")


def test_a_tick_holds_for_the_next_call(site, desk):
    assert "support may no longer use refund_order" in tick(site, desk, "used_by", "support").text
    assert desk.refund().status == "denied"
    tick(site, desk, "used_by", "support", on="on")
    assert desk.refund().status == "awaiting_review"


def test_a_tool_without_a_reviewer_is_flagged_everywhere(site, desk):
    warning = "Nobody can review refund_order"
    assert warning not in site.client.get("/admin/").text
    assert warning in tick(site, desk, "reviewed_by", "finance").text
    for url in ("/admin/", "/admin/tools/", "/admin/grants/", site.url("tools", "refund_order")):
        assert warning in site.client.get(url).text


def test_a_rule_holds_for_the_next_call(site, desk):
    rule = {"name": "small only", "tool": ["refund_order"], "when": "args.amount_cents > 100", "effect": "deny"}
    site.submit("/admin/rules/new/", rule)
    assert (desk.refund(101).status, desk.refund(100).status) == ("denied", "awaiting_review")


def test_a_rule_is_backtested_as_typed_and_not_saved(site, desk, drain):
    desk.refund(101), desk.refund(100)
    rule = {"name": "small only", "tool": ["refund_order"], "when": "args.amount_cents > 100", "effect": "deny"}
    waiting = site.submit("/admin/rules/new/", {**rule, "backtest": "yes"}, headers={"HX-Request": "true"})
    drain()
    result = site.client.get(re.search(r'hx-get="([^"]+)"', waiting.text)[1], headers={"HX-Request": "true"})
    assert "Of 2 past actions, 1 would be decided differently" in result.text
    assert not Rule.objects.exists()


def test_a_stop_and_its_end(site, desk):
    site.client.post("/admin/stops/", {"target": "connector:store", "reason": "Maintenance."})
    assert "stopped the connector store. Maintenance." in desk.said(desk.refund())
    site.client.post(f"/admin/stops/{Stop.objects.get().pk}/resume/")
    assert desk.refund().status == "awaiting_review"


def test_the_gate_answers_with_its_reasons_and_no_effect(site, desk):
    desk.rule("two eyes", tool="refund_order", effect="review", quorum=2)
    desk.limit(window="1d", max=5)
    answer = ask(site, "45.50")
    assert all(words in answer for words in ("once it has been reviewed", "two eyes", "reviewer, second_reviewer"))
    assert (Action.objects.count(), Reservation.objects.count()) == (0, 0)
    assert "It would be denied" in ask(site, "2000")


def test_trying_shows_state_only_to_an_admin_who_could_read_it(site, desk, admin):
    desk.define("refund_order", summary="Refund part of {{ state.order.total_cents }}")
    assert not re.search(r"1,?000", ask(site, "45.50"))
    admin.groups.add(Group.objects.get(name="support"))
    assert re.search(r"1,?000", ask(site, "45.50"))


def test_a_missing_grant_needs_no_arguments(site, desk):
    assert "reviewer may not use the agent desk" in site.client.get(TRIAL.replace("requester", "reviewer")).text


def test_an_invited_person_chooses_a_password(example, site, settings, drain, mailoutbox):
    settings.EMAIL_HOST = "127.0.0.1"
    emails = '"Sample, Ada" <Ada@example.com>; bo@example.com\r\nada@example.com'
    site.client.post("/admin/users/invite/", {"emails": emails, "groups": ["support"]})
    drain()
    assert [mail.to for mail in mailoutbox] == [["ada@example.com"], ["bo@example.com"]]
    guest, password = Client(), "a long sample passphrase"
    form_url = guest.get(re.search(r"/accounts/reset/\S+", mailoutbox[0].body)[0]).url
    guest.post(form_url, dict.fromkeys(guest.get(form_url).context["form"].fields, password))
    ada = User.objects.get(username="ada@example.com")
    assert (ada.check_password(password), ada.groups.get().name) == (True, "support")
    assert site.client.post(f"/admin/users/{ada.pk}/invite/").status_code == 409


@pytest.mark.parametrize(("emails", "message"), [("bo", "not an email"), ("ADA@example.com", "has an account")])
def test_one_bad_address_invites_nobody(site, make_user, emails, message):
    make_user("ada", email="ada@example.com")
    assert message in site.client.post("/admin/users/invite/", {"emails": f"cy@example.com, {emails}"}).text
    assert not User.objects.filter(username="cy@example.com").exists()


def test_members_come_and_go(example, site):
    url = f"{site.url('groups', 'finance')}members/"
    site.client.post(url, {"add": "requester"})
    site.client.post(url, {"remove": "reviewer"})
    assert site.saved("users", "requester")["groups"] == ["finance", "support"]
    assert "groups" not in site.saved("users", "reviewer")


def test_a_file_is_shown_as_a_difference_and_then_applied(example, site):
    upload = SimpleUploadedFile("workspace.yaml", "groups: [legal]\r\n".encode("utf-16"))
    response = site.client.post("/admin/file/", {"upload": upload})
    assert "New Group legal" in site.text(response)
    assert not Group.objects.filter(name="legal").exists()
    site.client.post("/admin/file/", {"text": response.context["form"]["text"].value(), "apply": "yes"})
    assert "legal" in site.client.get("/admin/file/export/").text


def test_an_export_can_be_applied_in_the_browser(example, site):
    assert "Nothing to change" in site.client.post("/admin/file/", {"text": export_text(), "apply": "yes"}).text


def test_a_file_from_the_browser_is_not_the_operators(site):
    text = "connectors:\n  - name: local\n    kind: mcp\n    command: sample-server"
    response = site.client.post("/admin/file/", {"text": text, "apply": "yes"})
    assert "Line 4, connector local, command: Only the operator" in site.text(response)


def test_names_and_texts_stay_text(example, site):
    markup = "<img src=x>"
    apply_text(f"groups: ['{markup}']\ntools: [{{name: get_order, description: '{markup}', used_by: '{markup}'}}]")
    apply_text(f"rules: [{{name: '{markup}', groups: '{markup}', when: \"agent == '{markup}'\", effect: deny}}]")
    urls = ["/admin/grants/", "/admin/rules/", site.url("rules", markup), site.url("tools", "get_order")]
    for url in urls:
        page = site.client.get(url).text
        assert (markup in page, "&lt;img src=x&gt;" in page) == (False, True), url


def test_an_account_that_works_by_token_cannot_be_entered_by_invitation(example, site):
    reviewer = User.objects.get(username="reviewer")
    assert site.client.post(f"/admin/users/{reviewer.pk}/invite/").status_code == 200
    issue_token(user=reviewer, actor=None, scopes=["decide"])
    assert site.client.post(f"/admin/users/{reviewer.pk}/invite/").status_code == 409


@pytest.mark.parametrize(
    ("url", "field", "typed"),
    [
        ("/admin/groups/new/", "name", "legal"),
        ("/admin/file/", "text", "groups: [legal]"),
        ("/admin/users/invite/", "emails", "legal@example.com"),
    ],
)
def test_a_change_that_meets_a_long_apply_says_so_and_keeps_what_was_typed(site, url, field, typed):
    def impatiently(execute, sql, *rest):
        return execute(sql.replace("lock_timeout = '10s'", "lock_timeout = '10ms'"), *rest)

    with psycopg.connect(**connection.get_connection_params()) as other, connection.execute_wrapper(impatiently):
        other.execute("SELECT pg_advisory_xact_lock(%s)", [lock_id(WORKSPACE_LOCK)])
        page = site.client.post(url, {field: typed}).text
    assert "Another change to the workspace is still running" in page and typed in page


class TestAnotherPersonsEmail:
    """It receives the password reset, so setting it would let an admin approve in that person's name."""

    def change(self, site, name, email):
        response = site.submit(site.url("users", name), {"email": email})
        return response, User.objects.get(username=name).email

    def test_it_cannot_be_set_once_they_have_joined(self, site, make_user):
        make_user("ada", email="ada@example.com")
        response, email = self.change(site, "ada", "admin@example.com")
        assert "ada has joined" in response.text and email == "ada@example.com"
        assert self.change(site, "ada", "")[1] == ""
        assert self.change(site, "ada", "admin@example.com")[1] == ""

    def test_nor_through_a_file_unless_the_operator_applies_it(self, admin, reviewer):
        text = "users: [{username: reviewer, email: new@example.com, active: false}]"
        with pytest.raises(InvalidWorkspace, match="reviewer has joined"):
            apply_text(text, actor=admin, from_web=True)
        assert apply_text(text).changes

    @pytest.mark.parametrize("name", ["admin", "invited"])
    def test_ones_own_and_an_unused_one_can_be(self, site, name):
        apply_data({"users": [{"username": "invited", "email": "typo@example.com"}]})
        assert self.change(site, name, "right@example.com")[1] == "right@example.com"


@pytest.mark.parametrize("way", ["file", "form"])
@pytest.mark.parametrize(
    ("key", "more"), [("connectors", {}), ("models", {"provider": "openai-compatible", "model": "small"})]
)
def test_a_host_is_looked_up_before_the_transaction(admin, monkeypatch, way, key, more):
    ours, outside, depths = connections["default"], len(connection.atomic_blocks), []

    def look_up(host, port, **_):
        depths.append(len(ours.atomic_blocks))
        return [(None, None, None, "", ("127.0.0.1", port))]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    entry = {"name": "wiki", "base_url": "http://wiki.test", **more}
    with pytest.raises(InvalidWorkspace, match="is an internal address"):
        if way == "file":
            apply_data({key: [entry]}, actor=admin, from_web=True)
        else:
            create_entry(section=all_sections()[key], entry=entry, actor=admin)
    assert depths == [outside]
