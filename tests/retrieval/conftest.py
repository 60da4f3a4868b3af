import pytest
from django.contrib.auth.models import Group

from agentdesk.core import access
from retrieval.models import Collection
from retrieval.search import search
from tests.support.documents import add_document
from tests.support.replay import replayed_in_fixtures

REFUNDS = """# Refund policy

## Window

Refunds are allowed for 30 days after delivery. After that, we offer store credit.

## Damaged goods

An item that arrived broken is refunded in full, shipping included.
"""


@pytest.fixture
def make_collection(db):
    def create(name, groups, fields):
        collection = Collection.objects.create(name=name, **fields)
        readers = [Group.objects.get_or_create(name=group)[0] for group in groups]
        access.set_grants("read_collection", collection, groups=readers)
        return collection

    def make(name, *groups, **fields):
        return replayed_in_fixtures(("collection", name, groups, fields), lambda: create(name, groups, fields))

    return make


@pytest.fixture
def policies(make_collection):
    return make_collection("policies", "support", "finance")


@pytest.fixture
def add(policies):
    def add_text(name, text, collection=policies):
        return replayed_in_fixtures(
            ("document", collection.pk, name, text),
            lambda: add_document(collection=collection, name=name, content=text.encode(), actor=None),
        )

    return add_text


@pytest.fixture
def refunds(add):
    return add("refunds.md", REFUNDS)


@pytest.fixture
def find(db):
    def run(query, reader=None, **options):
        return search(query=query, collections=list(Collection.objects.all()), reader=reader, **options)

    return run


@pytest.fixture
def embedded(monkeypatch):
    """Every text that is embedded as a passage from now on."""
    from retrieval.index import vectors

    texts, embed = [], vectors.embed_passages
    monkeypatch.setattr(vectors, "embed_passages", lambda config, batch: texts.extend(batch) or embed(config, batch))
    return texts
