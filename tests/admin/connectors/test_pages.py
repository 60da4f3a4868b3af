import copy
import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from agentdesk.admin.connectors.urls import urlpatterns
from agentdesk.core.values import digest
from agentdesk.workspace.adoption import enable_tools
from connectors.importing.catalogue import import_tools
from connectors.models import Connector, Tool
from connectors.specs import describe_connector
from tests.connectors.peers import connect, make_tool, run
from tests.connectors.test_openapi_import import NOTES, read
from tests.support.editing import save_page

ADD = "/connections/connectors/add/http/"


@pytest.fixture
def pages(client, admin, peer, settings):
    settings.OUTBOUND_ALLOW = [peer.address]
    client.force_login(admin)
    return client


def test_only_an_admin_reaches_the_pages_that_configure(client, requester, connector):
    client.force_login(requester)
    values = {"pk": connector.pk, "kind": "http", "name": "gitea"}
    for pattern in (each for each in urlpatterns if not each.callback.__module__.endswith("accounts")):
        url = reverse(f"connectors:{pattern.name}", kwargs={name: values[name] for name in pattern.pattern.converters})
        assert (client.get(url).status_code, client.post(url).status_code) == (403, 403), url
    assert client.get("/connections/").status_code == 200


def test_a_secret_is_never_shown_and_an_empty_field_keeps_it(pages, peer):
    form = {"name": "shop", "base_url": peer.url, "sign_in": "bearer", "auth__bearer": "the-secret-token"}
    assert b"Healthy" in pages.post(ADD, form, follow=True).content
    edit = f"/connections/connectors/{Connector.objects.get().pk}/edit/"
    assert b"the-secret-token" not in pages.get(edit).content
    save_page(pages, edit, {**form, "auth__bearer": "", "timeout_seconds": "3", "auth__basic__password": "left over"})
    run(make_tool(Connector.objects.get(timeout_seconds=3), {"method": "GET", "path": "/"}))
    assert peer.received[-1].headers["Authorization"] == "Bearer the-secret-token"


@pytest.mark.parametrize(
    ("wrong", "field"),
    [
        ({"base_url": "shop.example"}, "base_url"),
        ({"name": "target"}, "name"),
        ({"timeout_seconds": "soon"}, "timeout_seconds"),
        ({"sign_in": "bearer"}, "auth__bearer"),
        ({"sign_in": "basic", "auth__basic__password": "x"}, "auth__basic__username"),
    ],
)
def test_a_mistake_is_shown_at_its_field(pages, peer, connector, wrong, field):
    response = pages.post(ADD, {"name": "shop", "base_url": peer.url, **wrong})
    assert (list(response.context["form"].errors), Connector.objects.count()) == ([field], 1)


def test_an_internal_address_is_refused_at_its_field(pages, other_peer):
    response = pages.post(ADD, {"name": "shop", "base_url": other_peer.url})
    assert "AGENTDESK_OUTBOUND_ALLOW" in response.context["form"].errors["base_url"][0]
    assert other_peer.received == []


def test_editing_keeps_what_only_the_workspace_file_can_say(pages, peer):
    spec = {"base_url": peer.url, "headers": {"X-Version": "2"}, "auth": {"bearer": {"env": "SHOP_TOKEN"}}}
    before = describe_connector(connector := connect(**spec))
    save_page(
        pages,
        f"/connections/connectors/{connector.pk}/edit/",
        {"base_url": peer.url, "sign_in": "bearer", "timeout_seconds": 4},
    )
    assert describe_connector(Connector.objects.get()) == {**before, "timeout_seconds": 4}


@pytest.fixture
def notes(connector):
    read(connector, NOTES)
    return import_tools(connector=connector, chosen=["edit_note"], actor=None)


def test_a_suggested_contract_needs_its_read_and_is_taken_only_when_ticked(pages, connector, notes):
    edit, get = notes
    url, form = (
        f"/connections/connectors/{connector.pk}/enable/",
        {f"risk-{edit.pk}": "reversible", f"suggestion-{edit.pk}": "on"},
    )
    assert b"Enable that as a read too" in pages.post(url, form).content
    assert not Tool.objects.filter(enabled=True).exists()
    pages.post(url, {**form, f"risk-{get.pk}": "read"})
    edit.refresh_from_db()
    assert (edit.enabled, edit.contract["state"]["note"]["tool"], edit.call["if_match"]) == (True, "get_note", "note")


def test_a_held_change_is_shown_and_accepted_as_it_was_shown(pages, connector, notes):
    changed = copy.deepcopy(NOTES)
    changed["components"]["schemas"]["Base"]["properties"]["pinned"] = {"description": "<b>Bold</b>"}
    read(connector, changed)
    url = f"/connections/changes/{notes[0].pk}/"
    assert url.encode() in pages.get("/connections/connectors/").content
    assert b"&lt;b&gt;Bold" in pages.get(url).content
    pages.post(url, {"seen": "an older one"})
    held = Tool.objects.get(name="edit_note").held
    assert held
    pages.post(url, {"seen": digest(held)})
    tool = Tool.objects.get(name="edit_note")
    assert not tool.held and "pinned" in tool.parameters["properties"]


def test_a_pack_is_installed_from_its_page(pages, peer, requester):
    form = {"name": "intercom", "input_url": peer.url, "input_token": "an-access-token", "used_by": "support"}
    assert b"Intercom is installed" in pages.post("/connections/packs/intercom/", form, follow=True).content
    assert (peer.received[0].path, Connector.objects.get().from_web) == ("/me", True)
    assert b"agentdesk pack files --set folder=FOLDER" in pages.get("/connections/packs/files/").content


def test_the_command_tests_lists_and_imports(connector, peer, tmp_path):
    def command(*arguments):
        call_command("connector", *arguments, stdout=(printed := StringIO()), stderr=printed)
        return printed.getvalue()

    (file := tmp_path / "notes.json").write_text(json.dumps(NOTES))
    assert "! post_xml (POST /xml) cannot be imported" in command("operations", "target", f"--file={file}")
    assert "+ tool my_get_note" in command("import", "target", "getNote", f"--file={file}", "--prefix=my")
    assert command("test", "target") == "It answers.\n"
    peer.always(500, {})
    with pytest.raises(CommandError, match="HTTP 500"):
        command("test", "target")


def test_the_contract_suggested_for_a_delete_expects_the_record_to_be_gone(desk, peer, admin):
    connector = connect(base_url=peer.url)
    read(connector, {"openapi": "3.0.0", "paths": {"/notes/{id}": {"get": {}, "delete": {}}}})
    delete, get = import_tools(connector=connector, chosen=["DELETE /notes/{id}"], actor=admin)
    grants = {"used_by": ["support"], "reviewed_by": ["finance"], "agents": ["desk"]}
    enable_tools(risks={delete: "high_stakes", get: "read"}, with_suggestion=[delete], actor=admin, **grants)
    peer.answer = lambda request: (
        404 if any(seen.method == "DELETE" for seen in peer.received[:-1]) else 200,
        {"a": 1},
    )
    done = desk.run(desk.propose(delete.name, {"id": "4"}))
    assert (done.status, done.warnings) == ("succeeded", {})
    assert desk.said(desk.propose(delete.name, {"id": "4"})) == "There is no such note."
