import pytest
from django.test import Client

from agentdesk.core import access
from agentdesk.workspace.applying import apply_file
from approvals.models import Agent
from retrieval import rights
from retrieval.collections import save_collection
from retrieval.models import Collection, Passage
from retrieval.restrictions import Readers, restrict_ahead
from retrieval.search import search
from retrieval.search.hits import readable_hits
from retrieval.specs import CollectionSpec
from tests.support.axe import check_page
from tests.support.desk import groups
from tests.support.documents import add_document

BOTH = {"open.md", "secret.md"}


def change(**keys):
    return save_collection(spec=CollectionSpec(name="help", **keys), actor=None)


@pytest.fixture
def help_pages(shop):
    collection = change(public=True)
    shop.desk.agent.collections.add(collection)
    insiders = Readers(groups=groups("support", "visitors"), users=[])
    restrict_ahead(collection=collection, names=["secret.md"], readers=insiders, actor=None)
    add_document(collection=collection, name="open.md", content=b"Parcels are shipped on Mondays.", actor=None)
    add_document(collection=collection, name="secret.md", content=b"Lost parcels are written off.", actor=None)
    return collection


def read_by(user):
    """The documents' names, on which a search, an earlier citation and the pages must agree."""
    found = search(query="parcels", collections=list(Collection.objects.all()), reader=user).hits
    cited = readable_hits(user, Passage.objects.values_list("pk", flat=True)).values()
    listed = set(rights.readable_documents(user).values_list("name", flat=True))
    assert {hit.document for hit in found} == {hit.document for hit in cited} == listed
    assert {each.pk for each in rights.readable_collections(user)} == rights.readable_collection_ids(user)
    return listed


def test_whoever_may_use_an_agent_reads_its_public_collection_but_no_restricted_document(shop, help_pages, outsider):
    assert read_by(shop.customer().user) == read_by(shop.visitor().user) == {"open.md"}
    assert read_by(shop.desk.requester) == BOTH
    assert read_by(outsider) == set()


@pytest.mark.parametrize(
    "end",
    [
        lambda agent: change(public=False),
        lambda agent: agent.collections.clear(),
        lambda agent: Agent.objects.update(enabled=False),
        lambda agent: access.set_grants("use_agent", agent),
    ],
    ids=["not public", "not the agent's", "agent off", "no use of the agent"],
)
def test_it_ends_at_once(shop, help_pages, end):
    people = [shop.customer().user, shop.visitor().user, shop.desk.requester]
    assert all(map(read_by, people))
    end(shop.desk.agent)
    assert not any(map(read_by, people))


def test_an_earlier_answer_is_withheld_once_it_is_not_public(shop, help_pages, drain, settings):
    settings.RUN_PARALLEL_STEPS = 1
    visitor = shop.visitor().client
    visitor.post("/customer/messages/", {"text": "When are parcels shipped?"})
    drain()
    assert "on Mondays" in visitor.get("/customer/chat/").text
    change(public=False)
    assert "on Mondays" not in visitor.get("/customer/chat/").text


def test_a_visitor_reads_nothing_through_a_group_and_nobody_through_another_agent(shop, help_pages):
    other = Agent.objects.create(name="other")
    access.set_grants("use_agent", other, groups=groups("customers", "visitors"))
    help_pages.agents.set([other])
    customer, visitor = shop.customer().user, shop.visitor().user
    assert read_by(customer) == read_by(visitor) == set()
    change(read_by=["customers", "visitors"])
    assert (read_by(customer), read_by(visitor)) == ({"open.md"}, set())


def test_its_settings_say_what_it_means_and_lists_mark_it(admin):
    collection, client = change(), Client()
    client.force_login(admin)
    assert "anyone on the internet" in client.get(f"/knowledge/collections/{collection.pk}/settings/").text
    assert "Public<" not in client.get("/knowledge/").text
    typed = {"name": "faq", "language": "english", "pass_mark": 80, "public": "on"}
    assert "Public<" in client.post("/knowledge/collections/new/", typed, follow=True).text
    assert "Public<" in client.get("/knowledge/").text
    assert [each.name for each in Collection.objects.filter(public=True)] == ["faq"]
    assert "(public)" in client.get("/admin/agents/new/").text


@pytest.mark.integration
def test_its_pages_are_accessible(transactional_db, admin, page_as):
    page, collection = page_as(admin), change(public=True, description="What customers ask most.")
    for address in (f"/knowledge/collections/{collection.pk}/settings/", "/knowledge/"):
        page.goto(address)
        check_page(page)


def test_an_admin_is_warned_of_evidence_that_outsiders_can_read(shop, tmp_path):
    def warnings(text):
        (tmp_path / "workspace.yaml").write_text(text)
        return [each for each in apply_file(tmp_path / "workspace.yaml").warnings if "evidence" in each]

    shop.desk.with_policy()
    assert not warnings("collections: [{name: policies, description: Rules}, {name: help, public: true}]")
    [public] = warnings("collections: [{name: policies, public: true}]\ntools: [{name: refund_order}]")
    assert "policies is the evidence for refund_order, and it is public" in public
    assert warnings("tools: [{name: refund_order, description: Pay back.}]") == [public]
    assert not warnings("collections: [{name: policies, public: false}]")
    [granted] = warnings("embeds: [{name: site, groups: [customers, finance]}]")
    assert "the customers of the embed site may read it" in granted
