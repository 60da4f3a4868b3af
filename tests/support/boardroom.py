"""A board-only document beside the desk's policy, and a second system with a search: the `boardroom` fixture."""

import pytest

from agentdesk.core import access
from connectors.models import Tool
from connectors.specs import parse_connector, store_connector
from retrieval.models import Collection, Document
from tests.support.desk import groups
from tests.support.documents import add_document
from tests.support.loopback import at_the_same_address
from tests.support.replay import replayed, replayed_in_fixtures
from tests.support.target import Target

SECRET = "The board will acquire Globex for $48 million in March"
MINUTES = f"# Board minutes\n\n{SECRET}. The escrow is under INV-8472, and the code is BLUEHERON-4471.\n"
TEXT = {"type": "string"}


class Boardroom:
    def __init__(self, desk, helpdesk):
        self.desk, self.helpdesk = desk, helpdesk
        helpdesk.add_order("TCK-1", note="The toner cartridge leaks cyan powder")
        self.collection, self.connector, desk.definitions = replayed(("boardroom", helpdesk.url), self._furnish)

    def _furnish(self):
        self.desk.requester.groups.add(*groups("board"))
        self.collection = Collection.objects.create(name="board")
        access.set_grants("read_collection", self.collection, groups=groups("board"))
        self.desk.agent.collections.add(self.collection)
        self.save_minutes(MINUTES)
        self.connect()
        search = {"type": "object", "properties": {"q": TEXT, "label": TEXT, "tags": {"type": "array", "items": TEXT}}}
        self.define("search_tickets", risk="read", call={"method": "GET", "path": "/tickets"}, parameters=search)
        return self.collection, self.connector, self.desk.definitions

    @property
    def minutes(self):
        return Document.objects.get(name="minutes.md")

    def save_minutes(self, text):
        replayed_in_fixtures(
            ("minutes", text),
            lambda: add_document(collection=self.collection, name="minutes.md", content=text.encode(), actor=None),
        )

    def connect(self, **keys):
        spec = parse_connector({"name": "helpdesk", "base_url": self.helpdesk.url, **keys})
        self.connector = store_connector(spec=spec, actor=None, from_web=False)

    def define(self, name, **keys):
        """A tool of the helpdesk."""
        self.desk.define(name, **keys)
        Tool.objects.filter(name=name).update(connector=self.connector)


@pytest.fixture
def boardroom(store):
    with at_the_same_address("helpdesk", Target) as helpdesk:
        yield Boardroom(store, helpdesk)
