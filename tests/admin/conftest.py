from pathlib import Path

import lxml.html
import pytest

from agentdesk.workspace.applying import apply_file
from agentdesk.workspace.entries import entry_of
from agentdesk.workspace.sections import all_sections
from tests.support.replay import aside, replayed


@pytest.fixture
def example(db):
    replayed("example file", lambda: apply_file(Path(__file__).parents[1] / "workspace/example.yaml"))


class Site:
    """The admin pages, used as a browser would: a form is sent with everything that it shows."""

    def __init__(self, client):
        self.client = client

    def url(self, key, name):
        return f"/admin/{key}/{all_sections()[key].find(name).pk}/"

    def saved(self, key, name):
        section = all_sections()[key]
        return entry_of(section, section.find(name))

    def values(self, response):
        values = {}
        for name, value in lxml.html.fromstring(response.text).get_element_by_id("entry").form_values():
            values.setdefault(name, []).append(value.removeprefix("\n").replace("\n", "\r\n"))
        return values

    def submit(self, url, typed, **options):
        return self.client.post(url, {**self.values(self.client.get(url)), **typed}, **options)

    def text(self, response, element="main"):
        return " ".join(lxml.html.fromstring(response.text).get_element_by_id(element).text_content().split())


@pytest.fixture
def site(client, admin):
    with aside():
        client.force_login(admin)
    return Site(client)
