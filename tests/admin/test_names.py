"""Display names, renames and look-alike names on the pages, and why something cannot be deleted."""

import pytest
from django.contrib.auth.models import Group
from django.urls import reverse
from playwright.sync_api import expect

from agentdesk.core.errors import InvalidInput
from agentdesk.workspace.applying import apply_data, apply_text
from agentdesk.workspace.exporting import export_text
from agentdesk.workspace.sections import all_sections
from approvals.models import Action
from connectors.specs import parse_connector, store_connector
from retrieval.collections import save_collection
from retrieval.specs import CollectionSpec
from tests.chat.conftest import chat  # noqa: F401
from tests.runs.steps import form
from tests.support.axe import check_page

TITLES = """
connectors: [{name: store, title: Web shop}]
tools: [{name: refund_order, title: Pay a customer back}]
agents: [{name: desk, title: Front desk}]
"""
MORE = """
embeds: [{name: site, agent: desk}]
record_types: [{name: sale, fields: [id]}]
playbooks: [{name: greet, title: Say hello, agent: desk, steps: [{id: say, do: answer, text: Hello.}]}]
limits: [{name: daily, window: 1d, max: 5}]
models: [{name: main, title: Small model}]
collections: [{name: policies, title: House rules}]
"""


def test_a_title_is_kept_and_exported_and_is_no_part_of_a_digest(desk):
    waiting = desk.refund()
    apply_text(TITLES)
    assert all(title in export_text() for title in ("Web shop", "Pay a customer back", "Front desk"))
    assert desk.run(waiting).status == "succeeded"
    apply_text("tools: [{name: refund_order, title: null}]")
    assert desk.tool("refund_order").shown_name == "Refund order"


def test_people_meet_the_title_and_not_the_name(desk, chat, client):  # noqa: F811
    apply_text(TITLES)
    chat.script([form("refund_order", order_id="ORD-1")])
    run = chat.say("Refund it")
    assert "With Front desk" in chat.page()
    assert "Pay a customer back" in client.get(reverse("chat:form", args=[run.pk, run.steps.get().pk])).text
    action = desk.refund()
    assert desk.view(action).summary.startswith("Pay a customer back: ORD-1")
    client.force_login(desk.reviewer)
    assert "Front desk" in client.get(f"/review/{action.pk}/", follow=True).text


def test_lists_and_ticks_show_titles(example, site):
    apply_text(TITLES + MORE)
    assert "Pay a customer back refund_order" in site.text(site.client.get("/admin/tools/?q=pay+a+customer"))
    page = site.text(site.client.get(site.url("agents", "desk")))
    assert all(words in page for words in ("Front desk", "Pay a customer back", "House rules", "Small model"))


@pytest.mark.parametrize("key", [key for key in all_sections() if key != "users"])
def test_every_kind_is_renamed_from_its_page(example, site, key):
    apply_text(MORE)
    old = all_sections()[key].names()[0]
    url = f"{site.url(key, old)}rename/"
    assert "What follows by itself" in site.text(site.client.get(url))
    page = site.submit(url, {"name": "fresh"}, follow=True)
    assert f"{old} is renamed to fresh" in page.text and "/rename/" in page.text and "/delete/" in page.text
    assert all_sections()[key].find("fresh") and not all_sections()[key].find(old)


def test_a_refused_name_is_explained_and_kept(example, site):
    url = f"{site.url('groups', 'support')}rename/"
    for name, said in [("FINANCE", "finance already"), ("user:x", "stands for a person"), ("support", "its name")]:
        page = site.submit(url, {"name": name})
        assert page.status_code == 400 and said in page.text and f'value="{name}"' in page.text
    page = site.submit(url, {"name": "sales", "old": "helpdesk"})
    assert "Someone renamed it to support" in page.text and not Group.objects.filter(name="sales").exists()


def test_no_way_in_adds_a_twin(example, site):
    assert "finance already" in site.submit("/admin/groups/new/", {"name": "Finance"}).text
    with pytest.raises(InvalidInput, match="store already"):
        store_connector(spec=parse_connector({"name": "Store", "kind": "python"}), actor=None, from_web=True)
    with pytest.raises(InvalidInput, match="policies already"):
        save_collection(spec=CollectionSpec(name="Poli cies"), actor=None)


def test_what_cannot_go_says_why_and_what_to_do(desk, site):
    desk.with_policy()
    for key, name, verb, said in [
        ("users", "reviewer", "delete", "Deactivate them instead"),
        ("users", "reviewer", "rename", "Change their first and last name instead"),
        ("collections", "policies", "delete", "Take away its readers instead"),
        ("connectors", "store", "delete", "Delete them first"),
    ]:
        assert said in site.text(site.client.get(f"{site.url(key, name)}{verb}/"))


@pytest.mark.integration
def test_renaming_in_a_browser(chromium, transactional_db, desk, admin, page_as):
    apply_text(TITLES)
    when = "'support' in user.groups"
    apply_data({"rules": [{"name": "two", "tool": "refund_order", "when": when, "effect": "review", "quorum": 2}]})
    waiting = desk.decide(desk.refund())
    page = page_as(admin)
    page.goto("/admin/tools/")
    check_page(page)
    page.get_by_role("link", name="Pay a customer back").click()
    page.get_by_role("link", name="Rename…").click()
    expect(page.get_by_text("The rule “two”")).to_be_visible()
    page.get_by_label("New name").fill("Get_Order")
    page.get_by_role("button", name="Rename").click()
    expect(page.get_by_text("There is a tool get_order already")).to_be_visible()
    check_page(page)
    page.get_by_label("New name").fill("pay_back")
    page.get_by_role("button", name="Rename").click()
    expect(page.get_by_text("The tool refund_order is renamed to pay_back.")).to_be_visible()
    expect(page.get_by_text("refund_order", exact=True)).to_be_visible()  # In its history.
    assert Action.objects.get().tool_name == "pay_back"
    assert desk.execute(desk.decide(waiting, desk.second_reviewer)).status == "succeeded"

    page.goto(f"/admin/users/{desk.reviewer.pk}/rename/")
    expect(page.get_by_text("A username cannot be changed")).to_be_visible()
    check_page(page)
    page.get_by_role("link", name="Go back").click()
    page.get_by_role("link", name="Delete…").click()
    expect(page.get_by_text("Deactivate them instead")).to_be_visible()
    check_page(page)
