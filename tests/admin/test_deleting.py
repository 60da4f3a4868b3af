"""Deleting first lists what depends on an entry, and is refused where it would open something up."""

import pytest
from django.contrib.auth.models import Group

from agentdesk.core import access
from agentdesk.core.models import AuditPayload
from agentdesk.workspace.applying import apply_data
from agentdesk.workspace.exporting import export_text
from agentdesk.workspace.sections import all_sections
from approvals.models import Action
from retrieval.models import Collection
from tests.support.documents import add_document
from tests.support.replay import replayed

TEMP = "'temps' in user.groups"


def rule(when=None, **more):
    return {"rules": [{"name": "guard", "tool": "refund_order", "when": when, "effect": "deny", **more}]}


def tool(name="refund_order", **keys):
    return {"tools": [{"name": name, **keys}]}


def playbook(*steps, agent="desk"):
    return {"playbooks": [{"name": "guard", "agent": agent, "steps": list(steps)}]}


def limit(**keys):
    return {"limits": [{"name": "guard", "window": "1d", "max": 1, **keys}]}


def records(**keys):
    source = {"name": "past", "kind": "records", "user": "requester", "agent": "desk", "tool": "get_order", **keys}
    return {"collections": [{"name": "policies", "sources": [source]}]}


@pytest.fixture
def spares(example):
    entries = {
        "groups": ["temps"],
        "agents": [{"name": "night"}],
        "record_types": [{"name": "parcel", "fields": ["id"]}],
        **tool("ping", connector="store", risk="read", call={"method": "GET", "path": "/ping"}),
    }
    replayed("spares", lambda: apply_data(entries))


def refused(site, key, name):
    """What the page says before anyone tries, once trying has been seen to change nothing."""
    url, before = f"{site.url(key, name)}delete/", export_text()
    page = site.text(site.client.get(url))
    assert "cannot be deleted" in page
    assert "is needed by" in site.text(site.client.post(url, follow=True))
    assert export_text() == before
    return page


@pytest.mark.parametrize(
    ("workspace", "dependent"),
    [
        (rule(TEMP), "rule guard"),
        (rule(f"!({TEMP})", effect="allow"), "rule guard"),
        (rule('user.groups.exists(g, g in ["interns", "temps"])', effect="review"), "rule guard"),
        (rule("user['groups'].exists(g, g.upperAscii() == 'TEMPS')"), "rule guard"),
        (rule("user.groups.exists(g, g.startsWith('temp'))"), "rule guard"),
        (rule(r"user.groups.exists(g, g.matches('^t\\w+s$'))"), "rule guard"),
        ({**tool(let={"barred": "['temps']"}), **rule("sets.intersects(barred, user.groups)")}, "rule guard"),
        (rule(groups="temps"), "rule guard"),
        (rule(effect="review", reviewed_by="temps"), "rule guard"),
        (limit(when=TEMP), "limit guard"),
        (limit(sum=f"{TEMP} ? 2 : 1"), "limit guard"),
        (tool(requires=[{"that": f"!({TEMP})", "message": "It isn't for you."}]), "tool refund_order"),
        (tool("ping", filter=f"row.public || !({TEMP})"), "tool ping"),
        (playbook({"id": "staff", "do": "require", "that": f"!({TEMP})", "message": "No."}), "playbook guard"),
        (playbook({"id": "say", "do": "answer", "text": f"It's {{{{ {TEMP} ? 1 : 2 }}}}"}), "playbook guard"),
        ({"agents": [{"name": "desk", "hand_over_to": "temps"}]}, "agent desk"),
    ],
)
def test_a_group_that_something_names_stays(spares, site, workspace, dependent):
    apply_data(workspace)
    assert f"The {dependent}" in refused(site, "groups", "temps")


@pytest.mark.parametrize(
    ("key", "name", "workspace", "dependent"),
    [
        ("agents", "night", rule("agent == 'night'"), "rule guard"),
        ("agents", "night", limit(agent="night"), "limit guard"),
        ("agents", "night", playbook({"id": "say", "do": "answer", "text": "Hi"}, agent="night"), "playbook guard"),
        ("agents", "night", records(agent="night"), "source past"),
        ("tools", "ping", rule("tool.name != 'ping'", tool=None), "rule guard"),
        ("tools", "ping", records(tool="ping"), "source past"),
        ("record_types", "parcel", rule(tool=None, record_type="parcel"), "rule guard"),
        ("record_types", "parcel", rule("tool.record_type == 'parcel'"), "rule guard"),
        ("collections", "policies", {}, "tool refund_order"),
    ],
)
def test_so_does_anything_else_that_is_named(spares, site, key, name, workspace, dependent):
    apply_data(workspace)
    assert f"The {dependent}" in refused(site, key, name)


def test_the_knowledge_pages_delete_a_collection_by_the_same_checks(example, site):
    url = f"/knowledge/collections/{Collection.objects.get().pk}/delete/"
    assert "needed by the tool refund_order" in site.text(site.client.post(url, follow=True))
    apply_data(tool(evidence=None))
    assert "These agents no longer search it: desk." in site.text(site.client.post(url, follow=True))
    assert not Collection.objects.exists()


def test_the_only_readers_of_a_restricted_document_stay(spares, site):
    add_document(collection=(policies := Collection.objects.get()), name="pay.md", content=b"Rates.", actor=None)
    policies.documents.update(restricted=True)
    access.set_grants("read_document", policies.documents.get(), groups=Group.objects.filter(name="temps"))
    assert "The document pay.md" in refused(site, "groups", "temps")
    access.set_grants("read_document", policies.documents.get(), groups=Group.objects.all())
    assert "temps is deleted" in site.text(site.client.post(f"{site.url('groups', 'temps')}delete/", follow=True))


def test_what_an_open_action_needs_stays(desk, site):
    rule = desk.rule(tool="refund_order", effect="review", reviewed_by=["finance"])
    desk.refund()
    rule.delete()
    assert "1 open action that it reviews" in refused(site, "groups", "finance")
    Action.objects.update(status="unknown")
    assert "outcome is not known" in refused(site, "tools", "refund_order")
    assert "outcome is not known" in refused(site, "agents", "desk")


def test_a_string_that_only_looks_like_the_name_is_no_obstacle(spares, site):
    apply_data(rule("state.order.status == 'temps'", message="No temps."))
    apply_data(limit(when="'temps-abroad' in user.groups"))
    site.client.post(f"{site.url('groups', 'temps')}delete/")
    assert all_sections()["groups"].find("temps") is None


def test_the_page_lists_what_goes_with_it_and_deletes_nothing(example, site):
    url = f"{site.url('groups', 'finance')}delete/"
    page = site.text(site.client.get(url))
    assert "These people leave it: reviewer." in page
    assert "Nobody is left to review these tools: refund_order." in page
    assert "no longer read these collections through it: policies." in page
    assert Group.objects.filter(name="finance").exists()
    site.client.post(url)
    assert "These people leave it: reviewer." in AuditPayload.objects.get(event__kind="group.deleted").data["losses"]
