"""The steps that set up a tool, and the builders in them and in rules, as forms."""

import html
import json
from pathlib import Path

import lxml.html
import pytest

from agentdesk.admin.builder.widgets import DRAFT, written
from agentdesk.admin.guide.views import STEPS
from agentdesk.core.models import AuditEvent, AuditPayload
from agentdesk.demo.store.app import create_app
from agentdesk.demo.store.database import Database
from agentdesk.workspace.applying import apply_data, apply_file, apply_text
from agentdesk.workspace.exporting import export_text
from agentdesk.workspace.problems import InvalidWorkspace
from approvals.models import Action, Limit, Rule
from connectors.importing.catalogue import read_catalogue
from connectors.models import Connector, Tool
from tests.support.serving import serving

ROOT = Path(__file__).parents[2]
REFUND = "POST /orders/{order_id}/refunds"
DOLLARS = {"kind": "money", "currency": "USD", "minor": True, "whole": True}


def over(amount, field="args.amount_cents"):
    row = {"type": DOLLARS, "left": [{"field": field}], "comparison": "over", "right": [{"text": amount}]}
    return DRAFT + json.dumps({"join": "all", "rows": [row]})


def builders(response):
    for element in lxml.html.fromstring(response.text).xpath("//expression-builder[not(ancestor::template)]"):
        box = element.find("textarea")
        yield box.get("name"), (box.text or "").removeprefix("\n"), json.loads(element.get("data-settings"))


@pytest.fixture
def store(db, tmp_path, requester, reviewer):
    database = Database(tmp_path)
    with serving(create_app(database)) as url:
        connector = {"name": "store", "kind": "http", "base_url": url, "openapi_url": f"{url}/openapi.json"}
        apply_data({"connectors": [connector], "agents": [{"name": "desk", "used_by": ["support"]}]})
        read_catalogue(connector=Connector.objects.get(), user=None)
        yield database
    database.close()


def step(name, slug):
    return f"/admin/tools/{Tool.objects.get(name=name).pk}/steps/{slug}/"


@pytest.fixture
def refund(site, store):
    """With its record chosen, as the description suggests."""
    response = site.client.post("/admin/tools/set-up/", {"operation": REFUND, "risk": "high_stakes"})
    assert response.url == step("refund_order", "record")
    assert site.submit(response.url, {}).url == step("refund_order", "fields")
    return Tool.objects.get(name="refund_order")


def test_the_record_is_read_by_a_tool_that_nobody_holds(site, refund):
    entry, read = site.saved("tools", "refund_order"), site.saved("tools", "get_order")

    assert entry["state"] == {"order": {"tool": "get_order", "arguments": {"order_id": "args.order_id"}}}
    assert (entry["call"]["idempotency_header"], entry["call"]["if_match"]) == ("Idempotency-Key", "order")
    assert entry["enabled"] is False
    assert (read["risk"], "used_by" in read, "total_cents" in read["returns"]["properties"]) == ("read", False, True)


def test_a_read_that_was_written_by_hand_is_suggested_and_not_made_again(site, store):
    call = {"method": "GET", "path": "/orders/{order_id}"}
    parameters = {"type": "object", "required": ["order_id"], "properties": {"order_id": {"type": "string"}}}
    apply_data(
        {"tools": [{"name": "show", "connector": "store", "risk": "read", "call": call, "parameters": parameters}]}
    )
    url = site.client.post("/admin/tools/set-up/", {"operation": REFUND, "risk": "high_stakes"}).url
    site.submit(site.submit(url, {"if_match": []}).url, {})

    entry = site.saved("tools", "refund_order")
    assert entry["state"]["order"]["tool"] == "show" and "if_match" not in entry["call"]
    assert entry["state"]["order"]["watch"] == ["status", "total_cents", "refunded_cents"]
    assert Tool.objects.count() == 2 and "total_cents" in site.saved("tools", "show")["returns"]["properties"]


def test_a_sample_needs_the_admins_own_right_and_leaves_no_value_behind(site, refund):
    url, asked = f"/admin/tools/{refund.pk}/sample/", site.values(site.client.get(step("refund_order", "fields")))
    asked |= {"record": "order", "sample-order-order_id": "ORD-2210", "currency": "EUR", "watch.order.address": "on"}
    refused = site.client.post(url, asked)
    assert refused.status_code == 400 and "Example Street" not in refused.text

    site.client.post(f"{url}?grant=yes", asked)
    shown = site.client.post(url, asked)
    assert "102 Example Street" in site.text(shown) and "18200, read as €182.00" in site.text(shown)
    assert (site.values(shown)["currency"], site.values(shown)["watch.order.address"]) == (["EUR"], ["on"])
    assert "price_cents" in site.saved("tools", "get_order")["returns"]["properties"]["items"]["items"]["properties"]
    assert "Example Street" not in export_text()
    assert site.client.post(url, {**asked, "sample-order-order_id": "ORD-0"}).status_code == 400


def test_a_field_that_is_left_out_can_be_brought_back(site, refund):
    before = site.saved("tools", "refund_order")["parameters"]
    site.submit(step("refund_order", "fields"), {"asked.reference": "never", "impact": ""})
    assert list(site.saved("tools", "refund_order")["parameters"]["properties"]) == [
        "order_id",
        "amount_cents",
        "reason",
    ]

    site.submit(step("refund_order", "fields"), {"asked.reference": "optional"})
    assert site.saved("tools", "refund_order")["parameters"] == before


def test_steps_keep_what_an_admin_decided_before_they_turned_the_tool_off(site, refund):
    site.submit(step("refund_order", "fields"), {})
    parameters = {"type": "object", "required": ["order_id"], "properties": {"order_id": {"type": "string"}}}
    call = {"method": "POST", "path": "/orders/{order_id}/refunds"}
    call["body"] = {"amount_cents": "state.order.total_cents", "reference": "user.username"}
    state = {"order": {"tool": "get_order", "arguments": {"order_id": "args.order_id"}}}
    apply_data({"tools": [{"name": "refund_order", "parameters": parameters, "call": call, "state": state}]})
    before = export_text()

    for slug in STEPS:
        assert site.submit(step("refund_order", slug), {"impact": ""}).status_code == 302
    site.client.post("/admin/tools/set-up/", {"operation": REFUND, "risk": "read"})

    assert export_text() == before


def test_a_read_that_was_turned_off_is_not_turned_on_again(site, refund):
    apply_data(
        {"tools": [{"name": "refund_order", "state": None, "call": {"method": "POST", "path": "/orders/{order_id}"}}]}
    )
    apply_data({"tools": [{"name": "get_order", "enabled": False, "used_by": ["support"]}]})
    read = "operation GET /orders/{order_id}"

    assert site.submit(f"{step('refund_order', 'record')}?read={read}", {"read": read}).status_code == 400
    assert not Tool.objects.get(name="get_order").enabled


def test_amounts_are_typed_and_shown_in_the_confirmed_currency(site, refund):
    assert "three letters" in site.text(site.submit(step("refund_order", "fields"), {"currency": "YEN"}))
    site.submit(step("refund_order", "fields"), {"currency": "jpy"})
    apply_data(
        {"rules": [{"name": "big", "tool": "refund_order", "when": "args.amount_cents > 500", "effect": "deny"}]}
    )

    page = site.client.get(site.url("rules", "big"))
    draft = next(settings["draft"] for name, _, settings in builders(page) if name == "when")
    assert draft["rows"][0]["right"][0]["text"] == "¥500" and "is over ¥500" in site.text(page)


def test_people_rules_and_limits_are_saved_together_or_not_at_all(site, refund):
    typed = {"used_by": "support", "reviewed_by": "finance", "agents": "desk", "when": over("$500")}
    typed |= {"sum": "args.amount_cents", "max": DRAFT + json.dumps({"type": DOLLARS, "terms": [{"text": "1,000"}]})}

    refused = site.submit(step("refund_order", "people"), {**typed, "quorum": "0"})
    assert refused.status_code == 400 and "used_by" not in site.saved("tools", "refund_order")
    assert (
        next(each["draft"] for name, _, each in builders(refused) if name == "max")["terms"][0]["text"] == "$1,000.00"
    )
    site.submit(step("refund_order", "people"), typed)

    assert Rule.objects.get().definition | {"name": ""} == {
        "name": "",
        "tool": ["refund_order"],
        "when": "args.amount_cents > 50000",
        "effect": "review",
        "quorum": 2,
    }
    assert (Limit.objects.get().definition["max"], Limit.objects.get().definition["per"]) == (100000, ["user"])
    assert site.saved("agents", "desk")["tools"] == ["refund_order"] and "used_by" not in site.saved(
        "tools", "get_order"
    )


@pytest.fixture
def tried(site, refund, requester):
    contract = {"changes": {"order.refunded_cents": "state.order.refunded_cents + args.amount_cents"}}
    apply_data({"tools": [{"name": "refund_order", "used_by": ["support"], "reviewed_by": ["finance"], **contract}]})
    apply_data({"agents": [{"name": "desk", "tools": ["refund_order"]}]})
    asked = {
        "asker": f"{requester.pk} {refund.agents.get().pk}",
        "argument-order_id": "ORD-2210",
        "argument-amount_cents": "5",
    }
    return lambda on, **more: site.text(
        site.client.post(f"/admin/tools/{refund.pk}/try/?on={on}", asked | more), "verdict"
    )


def test_a_tool_that_is_off_is_tried_on_an_example_and_stays_off(tried, store):
    assert "Order refunded$20.00$25.00" in tried("example", **{"example-order.refunded_cents": "20"})
    assert not (store.ledger() or Action.objects.exists() or Tool.objects.get(name="refund_order").enabled)


def test_a_summary_outlives_an_optional_field_that_is_left_out(tried):
    summary = "Refund {{ args.amount_cents }} for {{ args.reason }} ({{ money_cents(state.order.total_cents) }})"
    apply_data({"tools": [{"name": "refund_order", "summary": summary}]})

    assert "Refund $5.00 for — (—)" in tried("example", **{"example-order.refunded_cents": "20"})


def test_a_small_object_is_asked_for_field_by_field(site, refund, tried):
    bank = {"type": "object", "properties": {"iban": {"type": "string"}, "isJoint": {"type": "boolean"}}}
    refund.parameters["properties"]["bank"] = bank
    apply_data({"tools": [{"name": "refund_order", "parameters": refund.parameters}]})

    assert 'name="argument-bank.iban"' in site.client.get(f"/admin/tools/{refund.pk}/try/").text
    tried("live", **{"argument-bank.iban": "DE02 1203", "argument-bank.isJoint": "false"})
    sent = AuditPayload.objects.get(event__kind="gate.tried").data["arguments"]
    assert sent["bank"] == {"iban": "DE02 1203", "isJoint": False}


def test_a_currency_that_descriptions_name_is_proposed(site, refund):
    refund.parameters["properties"]["heldBack"] = {"type": "number", "description": "Kept, in euros."}
    apply_data({"tools": [{"name": "refund_order", "parameters": refund.parameters}]})
    site.submit(step("refund_order", "fields"), {})

    saved = site.saved("tools", "refund_order")["parameters"]["properties"]["heldBack"]
    assert (saved["format"], saved["currency"]) == ("money", "EUR")


def test_a_live_try_withholds_what_the_admin_may_not_read(tried):
    said = tried("live")

    assert "once it has been reviewed" in said and "withheld" in said and "Example Street" not in said
    assert AuditEvent.objects.filter(kind="gate.tried").count() == 1


def test_a_row_that_is_not_finished_is_named_and_kept(site, refund):
    response = site.submit(step("refund_order", "checks"), {"requires-left": over("€5"), "requires-right": "No."})

    assert response.status_code == 400 and "Check 1:" in site.text(response) and "USD" in site.text(response)
    assert next(builders(response))[2]["draft"]["rows"][0]["right"][0]["text"] == "€5"


def test_what_an_admin_types_stays_text(site, refund):
    response = site.submit(step("refund_order", "checks"), {"requires-left": over("<b>5"), "requires-right": "<i>"})

    assert "<b>" not in response.text and "<i>" not in response.text and "<i>" in html.unescape(response.text)


@pytest.mark.parametrize(
    ("workspace", "hint"),
    [
        ("rules: [{name: r, tool: refund_order, when: state.order.total > 5, effect: deny}]", "`total_cents`"),
        ("rules: [{name: r, tool: refund_order, when: \"state.order['stats'] == 'a'\", effect: deny}]", "`status`"),
        ("rules: [{name: r, tool: refund_order, when: amount_cents > 5, effect: deny}]", "`args.amount_cents`"),
        ("rules: [{name: r, tool: refund_order, when: total_cents > 5, effect: deny}]", "`state.order.total_cents`"),
        ("limits: [{name: l, tool: refund_order, sum: state.order.amount, max: 1, window: 1d}]", "It has: id, status"),
        ("tools: [{name: refund_order, requires: [{that: state.order.refunded < 5}]}]", "`refunded_cents`"),
        ("tools: [{name: refund_order, changes: {order.refunded: '1'}}]", "`refunded_cents`"),
        ("tools: [{name: refund_order, proof: 'size(after.order.refund) > 0'}]", "`refunds`"),
        ("tools: [{name: refund_order, summary: '{{ state.order.custmer }}'}]", "`customer`"),
        (
            "rules: [{name: r, tool: refund_order, when: \"timestamp('2026-03-01T10:00') < now\", effect: deny}]",
            "its zone",
        ),
        (
            "rules: [{name: r, tool: refund_order, when: \"times_done('refund_order', 'user')\", effect: deny}]",
            "a number",
        ),
        ("tools: [{name: get_order, says: '{{ result.state }}'}]", "`status`"),
        (
            "tools: [{name: refund_order, state: {order: {tool: get_order, watch: [totl]}}}]",
            "no field `totl`",
        ),
    ],
)
def test_a_field_that_the_reply_lacks_is_caught_on_saving(refund, workspace, hint):
    with pytest.raises(InvalidWorkspace, match=hint):
        apply_text(workspace)


@pytest.mark.parametrize(
    "when",
    [
        "has(state.order.vip) && state.order.vip",
        "given(state.order, 'vip') ? state.order.vip : false",
        "state.order.status.size() > 1",
    ],
)
def test_a_field_that_is_asked_about_first_may_be_missing(refund, when):
    assert apply_data({"rules": [{"name": "r", "tool": "refund_order", "when": when, "effect": "deny"}]}).changes


def test_another_call_forgets_what_the_old_one_returned(site, refund):
    apply_data({"tools": [{"name": "get_order", "call": {"method": "GET", "path": "/v2/orders/{order_id}"}}]})

    assert "returns" not in site.saved("tools", "get_order")


def test_a_rules_fields_follow_its_tools(site, refund):
    def fields(query):
        return {field["source"]: field for field in site.client.get(f"/admin/builder/fields/?{query}").json()["fields"]}

    assert "args.amount_cents" not in fields("") and fields("")["user.groups"]["choices"].keys() == {
        "finance",
        "support",
    }
    assert "is_optional" not in fields("tool=refund_order")["args.amount_cents"]
    assert fields("tool=refund_order&tool=get_order")["args.amount_cents"]["is_optional"]
    assert set(fields("for=sum&tool=refund_order")) == {
        "args.amount_cents",
        "state.order.total_cents",
        "state.order.refunded_cents",
    }


@pytest.mark.parametrize("file", ["agentdesk/demo/workspace.yaml", "docs/examples/retail.yaml"])
def test_every_rule_and_check_survives_being_opened_and_saved(site, file):
    """First as it is shown, and then as if each of its builders had been touched."""
    apply_file(ROOT / file)
    before, read = export_text(), 0
    urls = [
        site.url(key, row.name)
        for key, model in {"rules": Rule, "limits": Limit}.items()
        for row in model.objects.all()
    ]
    checked = [tool for tool in Tool.objects.all() if tool.contract.keys() & {"requires", "changes"}]
    urls += [step(tool.name, "checks") for tool in checked]
    urls += [step(next(tool.name for tool in checked if tool.writes), slug) for slug in STEPS]
    for url in urls:
        page = site.client.get(url)
        saved = site.client.post(url, site.values(page))
        assert saved.status_code == 302, (url, site.text(saved)[:600])
        for _, source, settings in builders(page):
            if source and settings.get("draft"):
                read += 1
                assert written(DRAFT + json.dumps(settings["draft"])).split() == source.split(), url
    assert export_text() == before and read > 10
