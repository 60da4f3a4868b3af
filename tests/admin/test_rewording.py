"""The page of an agent's fixed sentences."""

import pytest
import yaml
from playwright.sync_api import expect

from agentdesk.core import sentences
from agentdesk.workspace.applying import apply_text
from approvals.models import Agent
from tests.support.axe import check_page


@pytest.fixture
def agent(example):
    return Agent.objects.get()


def address(agent):
    return f"/admin/agents/{agent.pk}/sentences/"


def stored():
    return Agent.objects.get().options.get("sentences", {})


def test_a_sentence_is_saved_exported_and_cleared(agent, site):
    own_page = site.url("agents", agent.name)
    assert address(agent) in site.client.get(own_page).text
    before = site.saved("agents", agent.name)
    assert site.submit(address(agent), {"field.required": " Bitte {field}\r\nausfüllen. "}).status_code == 302
    assert site.saved("agents", agent.name) == {**before, "sentences": {"field.required": "Bitte {field}\nausfüllen."}}
    assert "Nothing was changed" in site.submit(address(agent), {}, follow=True).text
    assert "ausfüllen" in site.client.get("/admin/file/export/").text
    assert "Sentences › Field › Required Bitte {field}" in site.text(site.client.get(own_page))

    site.submit(address(agent), {"field.required": ""})
    assert site.saved("agents", agent.name) == before


def test_the_agents_own_form_neither_shows_nor_loses_them(agent, site):
    site.submit(address(agent), {"reply.welcome": "Gern."})
    own_page = site.url("agents", agent.name)
    assert "sentences" not in site.values(site.client.get(own_page))
    site.submit(own_page, {"description": "Other words."})
    assert (Agent.objects.get().description, stored()) == ("Other words.", {"reply.welcome": "Gern."})


@pytest.mark.parametrize(("wrong", "why"), [("{name} fehlt.", "has no {name}"), ("x" * 1001, "1,000 characters")])
def test_an_error_keeps_all_that_was_typed(agent, site, wrong, why):
    page = site.submit(address(agent), {"reply.welcome": "Gern.", "field.required": wrong})
    assert (page.status_code, stored()) == (400, {}) and why in site.text(page)
    assert [site.values(page)[key] for key in ("reply.welcome", "field.required")] == [["Gern."], [wrong]]


def test_two_translators_keep_each_others_work(agent, site):
    older = site.values(site.client.get(address(agent)))
    site.submit(address(agent), {"reply.welcome": "Gern."})
    site.client.post(address(agent), {**older, "value.yes": "Ja"})
    assert stored() == {"reply.welcome": "Gern.", "value.yes": "Ja"}
    clash = site.client.post(address(agent), {**older, "reply.welcome": "Bitte."})
    assert "Replace it with mine" in clash.text and stored()["reply.welcome"] == "Gern."


def test_the_download_is_a_workspace_file_with_every_sentence(agent, site):
    site.submit(address(agent), {"value.yes": "Sí"})
    text = site.client.get(f"{address(agent)}export/").text
    [entry] = yaml.safe_load(text)["agents"]
    every = {key: words for key, words in sentences.english().items() if words} | {"value.yes": "Sí"}
    assert entry == {"name": agent.name, "sentences": every}
    apply_text(text.replace("Sí", "Oui"))
    assert stored() == every | {"value.yes": "Oui"}
    assert "Nothing was changed" in site.submit(address(agent), {}, follow=True).text


@pytest.mark.integration
def test_an_admin_finds_a_sentence_and_rewords_it(chromium, transactional_db, desk, admin, page_as):
    page = page_as(admin)
    page.goto(f"/admin/agents/{desk.agent.pk}/")
    page.get_by_role("link", name="Reword or translate").click()
    check_page(page)
    page.get_by_role("searchbox", name="Find a sentence").fill("zzz")
    expect(page.get_by_text("No sentence matches")).to_be_visible()
    page.get_by_role("searchbox", name="Find a sentence").fill("is required")
    expect(page.locator(".sentence:visible")).to_have_count(1)
    box = page.get_by_role("textbox", name="{field} is required.")
    box.fill("Bitte {feld} ausfüllen.")
    page.get_by_role("button", name="Save").click()
    expect(box).to_have_value("Bitte {feld} ausfüllen.")
    expect(page.get_by_text("has no {feld}")).to_be_visible()
    check_page(page)
    box.fill("Bitte {field} ausfüllen.")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("The sentences are saved")).to_be_visible()
    page.get_by_role("combobox", name="Show").select_option("Reworded")
    expect(page.locator(".sentence:visible textarea")).to_have_value("Bitte {field} ausfüllen.")
