import lxml.html
import pytest
from django.contrib.auth.models import Group

from agentdesk.workspace import reading
from connectors.models import Tool
from tests.chat.conftest import chat  # noqa: F401

CENTS = {"type": "integer", "format": "cents"}
ORDER = {
    "type": "object",
    "properties": {
        "id": {"type": "string"},
        "status": {"type": "string", "enum": ["delivered", "on hold"]},
        "total_cents": CENTS,
        "refunded_cents": CENTS,
        "refunds": {"type": "array", "items": {"type": "object", "properties": {"amount_cents": CENTS}}},
    },
}


class Editor:
    """The playbook's page, used as a browser would: each click sends all that the page shows."""

    def __init__(self, client, url="/admin/playbooks/new/"):
        self.client, self.url = client, url
        self._show(client.get(url))

    def _show(self, response):
        assert response.status_code in (200, 400), response.status_code
        self.html, self.page, self.values = response.text, lxml.html.fromstring(response.text), {}
        for form in ("entry", "trial"):
            for name, value in self.page.get_element_by_id(form).form_values():
                self.values.setdefault(name, []).append(value.removeprefix("\n").replace("\n", "\r\n"))
        return self

    def type(self, **typed):
        """Into the card that is open."""
        [prefix] = self.values["open"]
        self.values |= {f"{prefix}-{name.replace('__', '-')}": value for name, value in typed.items()}
        return self

    def fill(self, **typed):
        self.values |= typed
        return self

    def do(self, command):
        address = self.page.get_element_by_id("redraw").get("hx-post")
        return self._show(self.client.post(address, {**self.values, "do": command}))

    def tries(self, person="requester", **inputs):
        self.values |= {"trial-as": person, **{f"trial-input-{name}": value for name, value in inputs.items()}}
        return self.do("try")

    def save(self):
        response = self.client.post(self.url, self.values)
        return response.status_code == 302 or not self._show(response)

    def typed(self, key):
        return reading.read(self.values.get(key, [""])[0]).data

    def text(self, xpath="//main"):
        return [" ".join(each.text_content().split()) for each in self.page.xpath(xpath)]

    @property
    def cards(self):
        return self.text("//ol[contains(@class, 'steps-cards')]//section")

    @property
    def outcome(self):
        return " ".join(self.text("//*[@id='trial-outcome']"))

    @property
    def lines(self):
        return self.text("//ol[@class='trial-lines']/li")


@pytest.fixture
def store(desk, admin):
    """The desk, whose admin may read orders, and whose look-up says what it returns."""
    Tool.objects.filter(name="get_order").update(returns=ORDER)
    admin.groups.add(Group.objects.get(name="support"))
    return desk


@pytest.fixture
def editor(store, site):
    """`editor()` is the page of a new playbook, and `editor(name)` that of a saved one."""
    return lambda name="": Editor(site.client, site.url("playbooks", name)) if name else Editor(site.client)
