from pathlib import Path

import pytest

from agentdesk.admin.pages import all_pages
from agentdesk.admin.pages.base import Elsewhere
from agentdesk.admin.urls import urlpatterns
from agentdesk.core.models import AuditEvent
from agentdesk.workspace.applying import apply_data, apply_file
from agentdesk.workspace.exporting import export_text
from approvals.models import Rule

ROOT = Path(__file__).parents[2]
RULE = "large refunds need two reviewers"


def own_pages():
    return [page for page in all_pages().values() if not isinstance(page, Elsewhere)]


def test_only_an_admin_gets_in(example, client, make_user):
    client.force_login(make_user("auditor", is_auditor=True))
    for pattern in urlpatterns:
        parts = [
            "tools" if "slug:" in part else "1" if "int:" in part else part for part in str(pattern.pattern).split("/")
        ]
        url = f"/admin/{'/'.join(parts)}"
        assert (client.get(url).status_code, client.post(url).status_code) == (403, 403), url


def test_every_page_of_an_empty_workspace_opens(site):
    urls = [url for page in own_pages() for url in (page.url, f"{page.url}new/")]
    for url in [*urls, *(f"/admin/{name}" for name in ("", "grants/", "try/", "stops/", "file/", "users/invite/"))]:
        assert site.client.get(url).status_code == 200, url
    assert "0 of 7 done" in site.text(site.client.get("/admin/"))


@pytest.mark.integration
def test_saving_any_page_untouched_changes_nothing(site):
    apply_file(ROOT / "docs/examples/retail.yaml")
    before, events = export_text().splitlines(), AuditEvent.objects.count()
    for page in own_pages():
        assert site.client.get(page.url).status_code == 200
        for row in page.rows() if page.section.key != "groups" else []:
            assert site.submit(page.url_of(row), {}).status_code == 302, row
    assert export_text().splitlines() == before
    assert AuditEvent.objects.count() == events


def test_text_of_several_lines_is_no_edit(example, site):
    check = {"that": "args.amount_cents > 0\n  && args.amount_cents < 9\n", "message": "Too much.\nAsk for less.\n"}
    apply_data({"tools": [{"name": "refund_order", "requires": [check], "let": {"one": "0 +\n1\n"}}]})
    assert "Nothing was changed" in site.submit(site.url("tools", "refund_order"), {}, follow=True).text


def test_a_playbook_needs_no_file(example, site):
    steps = "- {id: order, do: call, tool: get_ordr, arguments: {order_id: \"'ORD-1'\"}}"
    typed = {"name": "look", "agent": "desk", "steps": steps, "yaml": "steps"}
    assert "Line 1" in site.text(site.submit("/admin/playbooks/new/", typed), "field-steps")
    site.submit("/admin/playbooks/new/", {**typed, "steps": steps.replace("ordr", "order")})
    assert site.saved("playbooks", "look")["steps"][0]["tool"] == "get_order"
    assert "Nothing was changed" in site.submit(site.url("playbooks", "look"), {}, follow=True).text


def test_every_key_has_a_field(example, site):
    for page in own_pages():
        form = page.form(None, saved=None, start=page.start({}))
        assert {name.partition(".")[0] for name in form.fields} == set(page.section.keys()) - set(page.left_out)


def test_a_tool_with_its_whole_contract_needs_no_file(example, site):
    typed = {
        "name": "cancel_order",
        "examples": "cancel it\r\n\r\n stop my order ",
        "risk": "reversible",
        "used_by": ["support"],
        "used_by-people": "reviewer",
        "call.method": "POST",
        "call.path": "/orders/{order_id}/cancel",
        "call.body": "reference: action.key",
        "parameters": "type: object\r\nproperties:\r\n  order_id: {type: string}",
        "state": "order: {tool: get_order, arguments: {order_id: args.order_id}}",
        "requires-left": ["state.order.status == 'new'", ""],
        "requires-right": ["It has shipped.", ""],
        "changes-left": ["order.status"],
        "changes-right": ["'cancelled'"],
        "evidence.collection": "policies",
        "evidence.query": "cancelling",
        "undo.tool": "refund_order",
        "undo.arguments": "{order_id: args.order_id, amount_cents: 1}",
    }
    assert site.submit("/admin/tools/new/", typed).status_code == 302
    assert site.saved("tools", "cancel_order") == {
        "name": "cancel_order",
        "connector": "store",
        "examples": ["cancel it", "stop my order"],
        "risk": "reversible",
        "call": {"method": "POST", "path": "/orders/{order_id}/cancel", "body": {"reference": "action.key"}},
        "parameters": {"type": "object", "properties": {"order_id": {"type": "string"}}},
        "used_by": ["support", "user:reviewer"],
        "state": {"order": {"tool": "get_order", "arguments": {"order_id": "args.order_id"}}},
        "requires": [{"that": "state.order.status == 'new'", "message": "It has shipped."}],
        "changes": {"order.status": "'cancelled'"},
        "evidence": {"collection": "policies", "query": "cancelling"},
        "undo": {"tool": "refund_order", "arguments": {"order_id": "args.order_id", "amount_cents": 1}},
    }


def test_emptied_fields_clear_their_keys(example, site):
    before = site.saved("tools", "refund_order")
    typed = {"evidence.collection": "", "evidence.query": "", "call.if_match": "", "used_by": [], "enabled": []}
    response = site.submit(site.url("tools", "refund_order"), typed, follow=True)
    del before["evidence"], before["call"]["if_match"], before["used_by"]
    assert site.saved("tools", "refund_order") == {**before, "enabled": False}
    assert "Changed by admin" in site.text(response)


@pytest.mark.parametrize(
    ("typed", "field", "message"),
    [
        ({"state": "order:\r\n  tool: get_order\r\n  wach: [a]"}, "state", "Line 3, order.wach: There is no key wach"),
        ({"parameters": "a: [b"}, "parameters", "Line 1: This is not valid YAML"),
        ({"requires-left": "args.<b>"}, "requires", "Row 1: args.<b> is not a valid expression"),
        ({"call.path": "orders"}, "call.path", "A path starts with one /"),
        ({"evidence.query": ""}, "evidence.query", "This is required"),
        ({"used_by-people": "nobody"}, "used_by", "There is no user nobody"),
        ({"changes-left": ""}, "changes", "Each row needs a name"),
        ({"expires_after": "soon"}, "expires_after", "not a length of time"),
    ],
)
def test_an_error_stands_by_its_field_and_keeps_what_was_typed(example, site, typed, field, message):
    before, typed = export_text(), {**typed, "description": "Reworded."}
    response = site.submit(site.url("tools", "refund_order"), typed)
    assert message in site.text(response, f"field-{field}")
    assert {name: site.values(response).get(name, [""])[0] for name in typed} == typed
    assert export_text() == before


def test_adding_never_overwrites(example, site):
    response = site.submit("/admin/rules/new/", {"name": f" {RULE} ", "effect": "allow"})
    assert "already" in site.text(response, "field-name")
    assert Rule.objects.get().definition["effect"] == "review"


def test_a_rule_is_checked_and_said_without_being_saved(example, site):
    url, htmx = site.url("rules", RULE), {"headers": {"HX-Request": "true"}}
    assert "is over $900.00" in site.submit(url, {"when": "args.amount_cents > 90000"}, **htmx).text
    assert "Did you mean <code>amount_cents</code>?" in site.submit(url, {"when": "args.amount_cent > 1"}, **htmx).text
    assert Rule.objects.get().version == 1


def test_agents_and_limits(example, site):
    site.submit("/admin/agents/new/", {"name": "books", "tools": ["get_order"], "step_limit": "5", "stage": "draft"})
    assert site.saved("agents", "books") == {"name": "books", "tools": ["get_order"], "stage": "draft", "step_limit": 5}
    limit = {"name": "daily", "tool": ["refund_order"], "per": ["user"], "window": "1d", "sum": "args.amount_cents"}
    assert "without separators" in site.text(site.submit("/admin/limits/new/", {**limit, "max": "1,000"}), "field-max")
    site.submit("/admin/limits/new/", {**limit, "max": "1000"})
    assert site.saved("limits", "daily") == {**limit, "max": 1000}


def test_deleting_says_what_needs_the_entry(example, site):
    tool, rule = site.url("tools", "refund_order"), site.url("rules", RULE)
    assert f"needed by the rule {RULE}" in site.text(site.client.post(f"{tool}delete/", follow=True))
    site.client.post(f"{rule}delete/")
    assert "refund_order is deleted" in site.text(site.client.post(f"{tool}delete/", follow=True))


def test_the_last_admin_cannot_step_down(site):
    assert "the last admin" in site.text(site.submit(site.url("users", "admin"), {"admin": []}), "field-admin")


def test_an_admin_who_steps_down_lands_on_a_page_of_their_own(site, make_user):
    make_user("other", is_superuser=True)
    reply = site.submit(site.url("users", "admin"), {"admin": []}, follow=True)
    assert (reply.status_code, reply.request["PATH_INFO"], "is saved" in reply.text) == (200, "/", True)


def test_search_finds_by_any_column(example, site):
    text = site.text(site.client.get("/admin/tools/?q=PART+store"))
    assert ("refund_order" in text, "get_order" in text) == (True, False)


def test_a_models_key_is_kept_unseen_and_never_passed_on(site):
    site.submit("/admin/models/new/", {"name": "main", "provider": "openai", "model": "a", "api_key": "sample-key"})
    url = site.url("models", "main")
    assert "sample-key" not in site.submit(url, {"model": "b", "profile.stream": []}, follow=True).text
    assert site.saved("models", "main") == {
        "name": "main",
        "provider": "openai",
        "model": "b",
        "api_key": {"stored": True},
        "profile": {"stream": False},
    }
    assert "needs an api_key" in site.text(site.submit(url, {"provider": "anthropic"}))
    site.submit(url, {"provider": "anthropic", "api_key": "another-sample-key"})
    assert [site.saved("models", "main")[key] for key in ("provider", "model")] == ["anthropic", "b"]
