"""The access review and the impact of a change know an embed's customers and visitors, as one line each."""

from urllib.parse import urlencode

import lxml.html
import pytest
from asgiref.sync import async_to_sync

from agentdesk.admin.impact import Fate, foresee
from agentdesk.workspace import removal
from agentdesk.workspace.applying import apply_text
from agentdesk.workspace.sections import all_sections
from retrieval.models import Collection

FORM = "application/x-www-form-urlencoded"


def gained(found):
    return {
        (person.display_name, verb, name)
        for shift in found.outside_gains
        for person in shift.people
        for verb, names, _ in shift.rights
        for name in names
    }


@pytest.fixture
def company(shop, desk):
    desk.with_policy()
    apply_text("agents: [{name: other, tools: [get_order], used_by: [support]}]")


CUSTOMERS, VISITORS = "Customers of Site", "Visitors of Site"


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("collections: [{name: policies, read_by: [customers]}]", {(CUSTOMERS, "Read", "Policies")}),
        ("collections: [{name: policies, public: true}]", {(CUSTOMERS, "Read", "Policies")}),
        ("embeds: [{name: site, groups: [customers, finance]}]", {(CUSTOMERS, "Read", "Policies")}),
        ("embeds: [{name: site, anonymous_groups: [visitors]}]", {(VISITORS, "Chat with", "Desk")}),
        ("embeds: [{name: site, anonymous_groups: [finance]}]", set()),
        ("agents: [{name: other, used_by: [support, customers]}]", set()),
        ("tools: [{name: refund_order, reviewed_by: [finance, customers], audited_by: [customers]}]", set()),
        ("embeds: [{name: shop, renamed_from: site}]", set()),
    ],
)
def test_the_impact_says_what_people_outside_gain(company, admin, change, expected):
    found = foresee(lambda: apply_text(change), admin=admin)
    assert gained(found) == expected and not found.outside_losses
    assert found.is_serious or not expected


@pytest.mark.parametrize("key", ["groups: []", "enabled: false", "agent: other", None])
def test_shutting_customers_out_shows_their_loss_and_their_waiting_actions(company, shop, desk, admin, key):
    action = desk.refund(user=shop.customer().user, channel="chat")
    desk.refund(order_id="ORD-2")

    def change():
        if key:
            return apply_text(f"embeds: [{{name: site, {key}}}]")
        return removal.remove(section=all_sections()["embeds"], name="site", actor=None)

    found = foresee(change, admin=admin)
    assert [person.display_name for shift in found.outside_losses for person in shift.people] == [CUSTOMERS]
    assert {fate: [view.action.pk for view, _ in rows] for fate, rows in found.fates.items()} == {
        Fate.DENIED: [action.pk]
    }


def test_a_tick_and_a_public_collection_ask_first(company, shop, site, desk):
    shop.visitor()
    tool, group = desk.tool("get_order"), shop.embed.visitors.groups.get()
    asked = site.client.post(f"/admin/grants/{tool.pk}/used_by/{group.pk}/", {"on": "on", "impact": ""})
    assert "People outside the company gain rights" in asked.text and f"{VISITORS} (1 so far)" in asked.text
    assert "visitors" not in site.saved("tools", "get_order")["used_by"]

    url = f"/knowledge/collections/{Collection.objects.get().pk}/settings/"
    shown = lxml.html.fromstring(site.client.get(url).text).get_element_by_id("settings").form_values()
    asked = site.client.post(url, urlencode([*shown, ("public", "on"), ("impact", "")]), FORM)
    assert asked.status_code == 409 and VISITORS in asked.text and not Collection.objects.get().public


def test_the_review_shows_each_audience_once_with_its_count(company, shop, site, desk):
    for sub in "abc":
        shop.customer(sub)
    shop.visitor()
    apply_text("collections: [{name: policies, read_by: [visitors]}, {name: faq, public: true}]")
    apply_text("agents: [{name: desk, collections: [policies, faq]}]")
    group, line = shop.embed.customers.groups.get(), f"{CUSTOMERS} 3 so far"

    def text(path):
        return site.text(site.client.get(f"/admin/{path}"))

    for path in ("access/", f"access/tools/{desk.tool('refund_order').pk}/", f"access/groups/{group.pk}/"):
        assert text(path).count(line) == 1
    assert line in text(f"groups/{group.pk}/") and CUSTOMERS in text("groups/")
    visitors = f"access/audiences/{shop.embed.visitors_id}/"
    assert "Faq Desk Has the public collection" in text(f"{visitors}?tab=read")
    assert "Policies" not in text(f"{visitors}?tab=read")
    assert "Visitors read only public collections" in text(f"{visitors}?tab=cannot")
    assert "Has the public collection" in text(f"access/users/{desk.requester.pk}/?tab=read")

    async def whole(response):
        return b"".join([chunk async for chunk in response.streaming_content]).decode()

    exported = async_to_sync(whole)(site.client.get("/admin/access/export.csv"))
    assert exported.replace('"', "").count(f"{CUSTOMERS},,,,yes,Use,Refund order") == 1
