"""The button that tests a model sends what is in the form."""

from playwright.sync_api import expect

from agentdesk.planning.models import ModelConfig
from tests.admin.test_trying_models import TALK
from tests.support import strict_models as strict
from tests.support.browser import sign_in


def test_a_mistyped_key_is_put_right_before_saving(live_server, open_page, admin, settings):
    page = open_page(live_server.url)
    page.route("**/events/", lambda route: route.fulfill(status=204))  # This server would buffer the stream for ever.
    sign_in(page, "admin", "correct horse").goto("/admin/models/new/")
    button = page.get_by_role("button", name="Test this model")

    button.click()
    expect(page.locator("#tested")).to_contain_text("Nothing was sent.")
    with strict.Azure() as server:
        settings.OUTBOUND_ALLOW = [server.address]
        server.script(*TALK)
        page.get_by_label("Provider").select_option("azure")
        for label, text in {"Name": "main", "Model": "prod-chat", "Base URL": server.url, "API key": "k-old"}.items():
            page.get_by_label(label, exact=True).fill(text)
        button.click()
        expect(page.locator("#tested")).to_contain_text("invalid subscription key")
        page.get_by_label("API key").fill("k-secret")
        button.click()
        expect(page.locator("#tested")).to_contain_text("It works.")

    assert not ModelConfig.objects.exists()
