"""Two people have one form open. Each saves only what they changed, and a real conflict is asked about."""

from datetime import date
from urllib.parse import urljoin

import lxml.html
import pytest
from django.contrib.auth.models import Group
from django.test import Client

from agentdesk.admin.forms.entry import EntryForm
from agentdesk.core import access
from agentdesk.core.encryption import decrypt
from agentdesk.notifications.models import Endpoint, Preference
from agentdesk.workspace.applying import apply_text
from approvals.autonomy.models import Appetite
from approvals.console.models import Absence
from approvals.models import Agent
from connectors.models import Connector, Tool
from retrieval.models import Collection, Document, Source
from tests.connectors.conftest import other_peer, peer  # noqa: F401
from tests.support.documents import add_document
from tests.support.editing import save_page
from tests.support.furnished import furnish
from tests.test_routes import address, read_table


class Tab:
    """One form of a page, sent as a browser would send it. A reply that shows the form again takes its place."""

    def __init__(self, client, url, field):
        self.client, self.url, self.field = client, url, field
        self._show(client.get(url))

    def _show(self, response):
        page = lxml.html.fromstring(response.text)
        self.html, self.text = response.text, " ".join(page.text_content().split())
        self.form = next(form for form in page.forms if self.field in form.inputs)
        self.values = {}
        for name, value in self.form.form_values():
            self.values.setdefault(name, []).append(value.removeprefix("\n").replace("\n", "\r\n"))

    def save(self, **typed):
        response = self.client.post(urljoin(self.url, self.form.action), {**self.values, **typed})
        if response.status_code != 302:
            self._show(response)
        return response.status_code == 302

    def choose(self, words):
        for radio in self.form.xpath(f'.//label[contains(., "{words}")]/input[@type="radio"]'):
            self.values[radio.name] = radio.get("value")
        return self


@pytest.fixture
def tabs(client, admin, make_user):
    """The same form, opened by Ada and then by the admin."""
    ada = Client()
    ada.force_login(make_user("ada", is_superuser=True))
    client.force_login(admin)
    return lambda url, field: (Tab(ada, url, field), Tab(client, url, field))


def pk(name):
    return Group.objects.get_or_create(name=name)[0].pk


def test_saving_a_date_leaves_a_documents_restriction(example, tabs):
    document = add_document(collection=Collection.objects.get(), name="pay.md", content=b"Pay bands.", actor=None)
    ada, older = tabs(f"/knowledge/documents/{document.pk}/settings/", "expires_on")
    assert ada.save(restricted="on", groups=[pk("finance")], people="reviewer")
    assert older.save(expires_on="2099-01-01")
    document.refresh_from_db()
    assert (document.restricted, document.expires_on) == (True, date(2099, 1, 1))
    assert [user.username for user in access.holders("read_document", document)] == ["reviewer"]


def test_a_collections_readers_merge_by_what_was_added_and_removed(example, tabs, site):
    legal = pk("legal")
    ada, older = tabs(f"/knowledge/collections/{Collection.objects.get().pk}/settings/", "max_age")
    assert ada.save(groups=[pk("finance")], people="reviewer")
    assert older.save(description="Ours.", groups=[*older.values["groups"], legal], people="requester")
    assert site.saved("collections", "policies")["read_by"] == ["finance", "legal", "user:requester", "user:reviewer"]


def test_a_tools_grants_stay_as_the_grid_left_them(example, tabs, site):
    _, older = tabs(site.url("tools", "refund_order"), "description")
    tool = Tool.objects.get(name="refund_order")
    site.client.post(f"/admin/grants/{tool.pk}/used_by/{pk('support')}/")
    site.client.post(f"/admin/grants/{tool.pk}/reviewed_by/{pk('legal')}/", {"on": "on"})
    assert older.save(description="Reworded.")
    saved = site.saved("tools", "refund_order")
    assert (saved["description"], saved.get("used_by"), saved["reviewed_by"]) == (
        "Reworded.",
        None,
        ["finance", "legal"],
    )


def test_a_change_that_lands_while_an_entry_is_being_saved_stays(example, tabs, site, monkeypatch):
    _, older = tabs(site.url("tools", "refund_order"), "description")
    entry, meanwhile = EntryForm.entry, ["tools: [{name: refund_order, used_by: []}]"]

    def overtaken(form):
        while meanwhile:
            apply_text(meanwhile.pop())
        return entry(form)

    monkeypatch.setattr(EntryForm, "entry", overtaken)
    assert older.save(used_by=["support", "finance"])
    assert site.saved("tools", "refund_order")["used_by"] == ["finance"]


@pytest.mark.parametrize(("choice", "wins"), [("Keep what", "Ada's."), ("with mine", "Mine.")])
def test_a_conflict_saves_nothing_until_it_is_settled(example, tabs, site, choice, wins):
    ada, older = tabs(site.url("tools", "refund_order"), "description")
    assert ada.save(description="Ada's.", used_by=[])
    before = site.saved("tools", "refund_order")
    assert not older.save(description="Mine.", examples="money back")
    assert not older.save()
    assert "Keep what ada savedAda's." in older.text
    assert (older.values["description"], site.saved("tools", "refund_order")) == (["Mine."], before)
    apply_text("tools: [{name: refund_order, reviewed_by: [support]}]")
    assert older.choose(choice).save()
    now = site.saved("tools", "refund_order")
    assert now == {**before, "description": wins, "examples": ["money back"], "reviewed_by": ["support"]}


def test_choosing_ones_own_replaces_only_the_value_that_was_shown(example, tabs, site):
    ada, older = tabs(site.url("tools", "refund_order"), "description")
    ada.save(description="Ada's.")
    older.save(description="Mine.")
    apply_text("tools: [{name: refund_order, description: A third.}]")
    assert not older.choose("with mine").save()
    assert "A third." in older.text


def test_the_same_change_twice_is_no_conflict(example, tabs, site):
    ada, older = tabs(site.url("tools", "refund_order"), "description")
    assert ada.save(description="Reworded.")
    assert older.save(description="Reworded.")


def test_two_removals_do_not_widen_a_rule_to_everyone(example, tabs, site):
    apply_text("rules: [{name: small, tool: get_order, effect: allow, groups: [support, finance]}]")
    ada, older = tabs(site.url("rules", "small"), "groups")
    assert ada.save(groups=["support"])
    assert not older.save(groups=["finance"])
    assert site.saved("rules", "small")["groups"] == ["support"]


def test_a_damaged_baseline_asks_about_every_difference(example, tabs, site):
    ada, older = tabs(site.url("tools", "refund_order"), "description")
    ada.save(used_by=[])
    assert not older.save(baseline="dämaged")
    assert older.choose("Keep what").save()
    assert "used_by" not in site.saved("tools", "refund_order")


@pytest.mark.parametrize("absent", [["baseline"], ["baseline", "csrfmiddlewaretoken"]])
def test_a_post_without_a_baseline_lifts_no_restriction(example, tabs, absent):
    document = add_document(collection=Collection.objects.get(), name="pay.md", content=b"Pay bands.", actor=None)
    ada, older = tabs(f"/knowledge/documents/{document.pk}/settings/", "expires_on")
    assert ada.save(restricted="on", groups=[pk("finance")])
    for name in absent:
        del older.values[name]
    assert not older.save(expires_on="2099-01-01")
    assert (Document.objects.get().restricted, "This page is too old" in older.text) == (True, True)
    older.choose("Keep what").values["keep-expires_on"] = older.form.inputs["keep-expires_on"].value_options[1]
    assert older.save()
    assert list(Document.objects.values_list("restricted", "expires_on")) == [(True, date(2099, 1, 1))]


def test_a_page_from_before_the_upgrade_still_adds_something_new(tabs):
    _, older = tabs("/knowledge/collections/new/", "max_age")
    del older.values["baseline"]
    assert older.save(name="handbook")


@pytest.fixture
def reachable(settings, peer, other_peer):  # noqa: F811
    settings.OUTBOUND_ALLOW = [peer.address, other_peer.address]


@pytest.fixture
def shop(site, reachable, peer):  # noqa: F811
    site.client.post("/connections/connectors/add/http/", {"name": "shop", "base_url": peer.url})
    return f"/connections/connectors/{Connector.objects.get().pk}/edit/"


def test_a_connector_keeps_the_token_that_another_gave_it(shop, tabs):
    ada, older = tabs(shop, "base_url")
    assert ada.save(sign_in="bearer", auth__bearer="adas-token")
    assert older.save(timeout_seconds="3")
    connector = Connector.objects.get()
    assert (decrypt(connector.secrets), connector.timeout_seconds) == ({"auth.bearer": "adas-token"}, 3)


def test_two_new_tokens_conflict_and_neither_is_shown_or_lost(shop, tabs):
    ada, older = tabs(shop, "base_url")
    ada.save(sign_in="bearer", auth__bearer="adas-token")
    assert not older.save(sign_in="bearer", auth__bearer="my-token")
    assert ("adas-token" in older.html, "my-token" in older.html) == (False, False)
    assert older.choose("with mine").save()
    assert decrypt(Connector.objects.get().secrets) == {"auth.bearer": "my-token"}


def test_a_token_does_not_go_to_an_address_that_its_giver_never_saw(shop, tabs, other_peer):  # noqa: F811
    ada, older = tabs(shop, "base_url")
    assert ada.save(base_url=other_peer.url)
    assert not older.save(sign_in="bearer", auth__bearer="my-token")
    assert (other_peer.url in older.text, Connector.objects.get().secrets) == (True, "")


def test_a_source_keeps_anothers_pages_and_webhook(example, tabs, peer):  # noqa: F811
    a, b, c = (f"{peer.url}/{name}" for name in "abc")
    apply_text(f"collections: [{{name: policies, sources: [{{name: help, kind: web, urls: ['{a}', '{b}']}}]}}]")
    ada, older = tabs(f"/knowledge/sources/{Source.objects.get().pk}/", "every")
    ada.client.post(ada.url, {**ada.values, "urls": a, "webhook": "new"})
    assert older.save(every="2h", urls=f"{a}\r\n{b}\r\n{c}")
    source = Source.objects.get()
    assert (source.every, source.options["urls"], list(decrypt(source.secrets))) == ("2h", [a, c], ["webhook_secret"])


def test_an_endpoint_stays_switched_off(tabs, site, reachable, peer):  # noqa: F811
    form = {"name": "Pager", "url": peer.url, "kinds": ["waiting", "failed"], "enabled": "on"}
    site.client.post("/notifications/endpoints/new/slack/?shared", form)
    ada, older = tabs(f"/notifications/endpoints/{Endpoint.objects.get().pk}/", "kinds")
    assert ada.save(enabled=[], kinds=["failed"])
    assert older.save(name="Renamed")
    assert list(Endpoint.objects.values_list("name", "enabled", "kinds")) == [("Renamed", False, ["failed"])]


def test_ones_own_two_tabs_merge_too(site, admin):
    first, second = (Tab(site.client, "/notifications/preferences/", "email") for _ in range(2))
    assert first.save(email=first.values["email"][1:])
    assert second.save(email=second.values["email"][:-1])
    assert Preference.objects.get().not_by_email == ["waiting", "notice"]

    save_page(site.client, "/review/away/", {"first_day": "2099-01-01", "last_day": "2099-01-09"})
    first, second = (Tab(site.client, "/review/away/", "last_day") for _ in range(2))
    assert first.save(first_day="2099-01-02")
    assert second.save(last_day="2099-01-08")
    assert list(Absence.objects.values_list("first_day", "last_day")) == [(date(2099, 1, 2), date(2099, 1, 8))]


def test_a_stage_and_the_tolerated_error_are_not_put_back(example, tabs):
    ada, older = tabs("/autonomy/ladder/", "stage")
    assert ada.save(stage="off")
    assert older.save()
    assert not older.save(stage="autonomous")
    assert Agent.objects.get().stage == "off"
    assert older.choose("with mine").save()
    assert Agent.objects.get().stage == "autonomous"

    ada, older = tabs("/autonomy/ladder/", "tolerance")
    assert ada.save(tolerance="1")
    assert older.save(sampled_share="50")
    assert (Appetite.current().tolerance, Appetite.current().sampled_share) == (0.01, 0.5)


def test_an_older_export_keeps_what_was_changed_since_unless_told_otherwise(example, tabs, site):
    exported = site.client.get("/admin/file/export/").text
    apply_text("tools: [{name: refund_order, used_by: [finance]}]")
    _, page = tabs("/admin/file/", "text")
    for wording in ("Find an order.", "Find one order."):
        page.save(text=exported.replace("Look up one order.", wording), apply="yes")
        assert site.saved("tools", "get_order")["description"] == wording
        assert site.saved("tools", "refund_order")["used_by"] == ["finance"]
        assert "those changes stay: The tool refund_order (used_by)" in page.text
    page.save(apply="yes", replace="on")
    assert site.saved("tools", "refund_order")["used_by"] == ["support"]


def test_a_file_is_merged_with_what_changed_after_its_difference_was_shown(example, tabs, site):
    _, page = tabs("/admin/file/", "text")
    page.save(text="tools: [{name: refund_order, description: Mine., used_by: [support, finance]}]")
    ada, _ = tabs(site.url("tools", "refund_order"), "description")
    ada.save(description="Ada's.", used_by=[])
    page.save(apply="yes")
    assert ("Keep what ada savedAda's." in page.text, "used_by" in site.saved("tools", "refund_order")) == (True, False)
    page.choose("with mine").save()
    page.save(apply="yes")
    assert [site.saved("tools", "refund_order")[key] for key in ("description", "used_by")] == ["Mine.", ["finance"]]


# Forms that come filled in, and yet can undo nobody's change.
_NOT_EDITS = {
    "/accounts/tokens/new/": "It adds a token.",
    "/admin/stops/": "It adds a stop.",
    "/admin/tools/<int:pk>/try/": "It asks the gate, and saves nothing.",
    "/chat/<uuid:pk>/": "It renames a conversation, which only its owner can.",
    "/connections/packs/<slug:name>/": "It adds a connector, under a name that is not taken.",
    "/review/<uuid:pk>/edit/": "It adds an action, under the digest of the one that it replaces.",
    "/review/plans/<uuid:run_id>/": "It decides actions, each under its digest.",
    "/runs/<uuid:pk>/forms/<int:step_id>/": "It proposes an action.",
}


@pytest.mark.integration
def test_every_form_that_comes_filled_in_carries_a_baseline(desk, admin, client, api, monkeypatch):
    api(desk.requester)  # The page of tokens needs one.
    monkeypatch.setattr("django.db.connections.close_all", lambda: None)
    values, found = furnish(desk), set()
    for user in (admin, desk.requester, desk.reviewer):
        for route in read_table():
            client.force_login(user)
            if route.startswith(("/api/", "/mcp", "/events")):
                continue
            page = client.get(address(route, values))
            if page.status_code == 200 and not page.streaming and "<form" in page.text:
                found |= {route for form in lxml.html.fromstring(page.text).forms if _could_overwrite(form)}
    assert not found - _NOT_EDITS.keys(), "A form that edits something stored must be an EditForm."
    assert not _NOT_EDITS.keys() - found


def _could_overwrite(form):
    shown = {each.name for each in form.inputs if each.get("type") != "hidden"}
    is_filled = any(name in shown and value.strip() for name, value in form.form_values())
    return (form.method == "POST" or form.get("hx-post")) and is_filled and "baseline" not in form.inputs
