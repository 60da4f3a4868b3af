"""Setting up an embed in the browser, its secret, and what its page says that people outside the company get."""

from datetime import timedelta

import lxml.html
import pytest

from agentdesk.admin.embeds import rotation
from agentdesk.admin.embeds.exposure import is_tied
from agentdesk.chat.embedded import limits
from agentdesk.core.models import AuditEvent
from agentdesk.workspace.applying import apply_data, apply_text
from tests.support.customers import SECRET, assertion

OWN = {"that": "result.customer == user.attributes.id"}


def overview(site, name="site"):
    return site.client.get(f"{site.url('embeds', name)}overview/")


def ticket(site):
    return {"ticket": lxml.html.fromstring(overview(site).text).get_element_by_id("secret").fields["ticket"]}


def press(site, sent):
    return site.client.post(f"{site.url('embeds', 'site')}secret/", sent, follow=True)


def works(shop, secret):
    return shop.knock(assertion=assertion(secret=secret)).status_code == 201


def test_an_embed_needs_no_file_and_its_saving_says_who_gains(shop, site):
    typed = {"name": "help", "agent": "desk", "groups": ["customers"], "colour": "#0a7d5a", "impact": ""}
    typed["origins"] = "https://Help.example/\r\nhttp://localhost:8001"
    wrong = site.submit("/admin/embeds/new/", {**typed, "origins": "help.example/chat"})
    assert wrong.status_code == 400 and "help.example/chat" in site.text(wrong, "field-origins")
    held = site.submit("/admin/embeds/new/", typed)
    assert held.status_code == 409 and "outside the company gain rights Customers of Help" in site.text(held)
    [mark] = lxml.html.fromstring(held.text).xpath("//button[@name='impact']/@value")
    page = site.client.post("/admin/embeds/new/", {**site.values(held), "impact": mark}, follow=True)
    assert site.saved("embeds", "help") == {
        **{key: typed[key] for key in ("name", "agent", "groups", "colour")},
        "origins": ["https://help.example", "http://localhost:8001"],
    }
    assert '/embed/help/launcher.js" data-assertion-url="/chat-assertion" async></script>' in site.text(page)
    assert "Make the secret" in site.text(page)


def test_a_secret_is_rotated_in_two_audited_steps_and_shown_once(shop, site, admin):
    reply = press(site, ticket(site))
    new = site.text(reply, "made")
    assert "no-store" in reply["Cache-Control"] and works(shop, new) and works(shop, SECRET)
    retiring = {**ticket(site), "retire": ""}
    for _ in range(2):
        assert "The old secret is retired" in press(site, retiring).text
    assert works(shop, new) and not works(shop, SECRET)
    events = AuditEvent.objects.filter(kind__startswith="embed.secret", actor_id=admin.pk).order_by("pk")
    assert [each.kind for each in events] == ["embed.secret_made", "embed.secret_retired"]
    assert not AuditEvent.objects.filter(payload__text__contains=new).exists()
    assert new not in overview(site).text + site.client.get(site.url("embeds", "site")).text


def test_a_double_click_a_reload_and_an_old_page_make_no_other_secret(shop, site, monkeypatch):
    first, other_tab = ticket(site), ticket(site)
    monkeypatch.setattr(rotation, "SECOND_CLICK", timedelta(hours=1))
    new = site.text(press(site, first), "made")
    assert site.text(press(site, first), "made") == new
    monkeypatch.setattr(rotation, "SECOND_CLICK", timedelta(0))
    reloaded = press(site, first).text
    assert "is not shown again" in reloaded and new not in reloaded
    for sent in (other_tab, {**other_tab, "retire": ""}, {"ticket": "nonsense"}, {}):
        assert "Nothing was changed" in press(site, sent).text
    assert works(shop, new) and works(shop, SECRET)


def test_a_lost_new_secret_is_replaced_and_the_one_in_use_stays(shop, site):
    lost, new = (site.text(press(site, ticket(site)), "made") for _ in range(2))
    assert [works(shop, each) for each in (SECRET, lost, new)] == [True, False, True]


def test_what_comes_from_the_environment_is_kept_and_explained(shop, site):
    keys = {"secret": {"env": "EMBED_SECRET"}, "origins": [{"env": "SHOP_URL"}], "colour": "#0a7"}
    apply_data({"embeds": [{"name": "site", **keys}]})
    assert "read from EMBED_SECRET" in site.text(overview(site), "secret")
    assert "only the operator can change it" in press(site, ticket(site)).text
    url = site.url("embeds", "site")
    assert site.submit(url, {"greeting": "Hello", "origins": "{env: SHOP_URL}\nhttps://b.example"}).status_code == 302
    saved = site.saved("embeds", "site")
    assert {key: saved[key] for key in keys} == {**keys, "origins": [{"env": "SHOP_URL"}, "https://b.example"]}
    assert "Only a workspace file" in site.text(site.submit(url, {"origins": "{env: DATABASE_URL}"}))


def test_its_page_lists_what_customers_and_visitors_get(shop, site, desk):
    desk.with_policy(read_by=["customers", "visitors"])
    apply_text("""
        collections: [{name: faq, public: true}, {name: elsewhere, public: true}, {name: internal, read_by: [finance]}]
        agents: [{name: desk, collections: [faq, policies, internal]}]
        embeds: [{name: site, anonymous_groups: [visitors]}]
    """)
    customers, visitors = (site.text(overview(site), who) for who in ("customers", "visitors"))
    assert all(words in customers for words in ("Faq", "Policies", "Any customer could read", "could change"))
    assert "Internal" not in customers and "Elsewhere" not in customers
    assert "Faq" in visitors and "No tools" in visitors and "Policies" not in visitors
    desk.define("get_order", requires=[OWN])
    assert "Not tied" not in site.text(overview(site), "customers")


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, False),
        ({"requires": [OWN]}, True),
        ({"bind": {"order_id": "user.attributes['order']"}}, True),
        ({"bind": {"order_id": "'ORD-1'"}}, False),
        ({"bind": {"order_id": "subject.id"}}, True),
        ({"let": {"me": "user.attributes.id"}, "filter": "row.owner == me"}, True),
        ({"call": {"method": "GET", "path": "/orders", "query": {"owner": "user.attributes.id"}}}, True),
        ({"requires": [{"that": "user.attributes.tier == 'gold'"}]}, False),
        ({"requires": [{"that": "result.team in user.groups"}]}, False),
        ({"requires": [{"that": "result.kind == 'user.id'"}]}, False),
    ],
)
def test_a_tool_is_tied_to_the_person_by_itself_or_by_its_state(desk, keys, expected):
    desk.agent.options = {"subject": {"tool": "get_customer", "arguments": {"id": "user.attributes.id"}}}
    assert is_tied(desk.define("get_order", **keys), desk.agent) == expected
    assert is_tied(desk.tool("refund_order"), desk.agent) == expected
    optional = desk.define("refund_order", state={"order": {"tool": "get_order", "optional": True}})
    assert not is_tied(optional, desk.agent)


def test_the_admin_is_told_what_a_model_is_given_where_they_choose_it(shop, site, desk):
    agent = site.client.get(site.url("agents", "desk"))
    assert "get the model to repeat it" in site.text(agent, "field-instructions")
    assert all("readable by that person" in site.text(agent, f"field-{key}") for key in ("tools", "collections"))
    assert "Customers of Site" in site.text(agent)
    assert "readable by them" in site.text(site.client.get(site.url("embeds", "site")), "field-agent")
    tool = site.url("tools", "refund_order")
    for url in (tool, f"{tool}steps/wording/"):
        assert "Neither the requester nor the agent needs it" in site.text(site.client.get(url))


def test_the_gate_is_tried_as_a_customer_with_given_attributes(shop, site, desk):
    desk.define("get_order", requires=[OWN])
    shop.visitor()

    def ask(user, attributes):
        url = f"/admin/try/?user={user}&agent=desk&tool=refund_order&attributes={attributes}"
        return site.text(site.client.post(url, {"argument-order_id": "ORD-1", "argument-amount_cents": "4"}))

    assert "Yes, once it has been reviewed" in ask("customers:site", "id: c1")
    assert "No. It would be denied" in ask("customers:site", "id: c2")
    assert "may not use the tool" in ask("visitors:site", "id: c1")
    assert "Write a name, a colon and a value" in ask("customers:site", "c1")
    assert "No customers yet" in site.text(site.client.get(f"{site.url('embeds', 'site')}customers/"))


def test_a_playbook_is_tried_as_a_customer(shop, site, desk):
    desk.define("get_order", requires=[OWN])
    desk.with_policy()
    steps = [
        {"id": "policy", "do": "search", "query": "refund policy"},
        {"id": "pay", "do": "call", "tool": "refund_order", "arguments": {"order_id": "'ORD-1'", "amount_cents": "5"}},
    ]
    apply_data({"playbooks": [{"name": "pay", "agent": "desk", "steps": steps}]})
    url = site.url("playbooks", "pay")

    def tried(attributes):
        sent = {"do": "try", "trial-as": "customers:site", "trial-attributes": attributes}
        return site.text(site.client.post(f"{url}cards/", {**site.values(site.client.get(url)), **sent}), "trial")

    assert "Would need review" in tried("id: c1") and "Would be denied" in tried("id: c2")
    assert site.client.get("/traces/").status_code == 200


def test_the_builder_offers_the_attributes_of_customers(shop, site):
    shop.customer(attributes={"loyalty_tier": "gold"})
    assert "user.attributes.loyalty_tier" in site.client.get("/admin/rules/new/").text


def test_todays_use_is_shown_against_the_limits(shop, site):
    limits.count_message(shop.customer().user, is_for_staff=False)
    assert "Signed customers Messages1 of 10,000" in site.text(overview(site))


def test_customers_are_found_blocked_unblocked_and_erased(shop, site, desk):
    user = shop.customer("c-1", name="<i>Sample</i>").user
    shop.customer("c-2")
    url = f"{site.url('embeds', 'site')}customers/"

    def do(verb, pk=user.pk):
        return site.client.post(f"{url}{pk}/?q=sample", {"do": verb}, follow=True)

    blocked = site.text(do("block"))
    assert "<i>Sample</i> (customer) Blocked c-1" in blocked and "c-2" not in blocked and not works(shop, SECRET)
    assert "may chat again" in do("unblock").text and works(shop, SECRET)
    assert "Choose to block" in do("promote").text and do("erase", desk.requester.pk).status_code == 404
    assert "They are erased" in do("erase").text
    left = site.text(site.client.get(url))
    assert "c-2" in left and "1 so far" in left and "Sample" not in left
