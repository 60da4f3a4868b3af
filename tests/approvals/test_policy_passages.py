"""The gate remembers a tool's policy passages, and whatever could change them shows on the very next proposal."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone

from approvals.contract.spec import Evidence
from approvals.gate import evidence
from approvals.models import Action
from retrieval.documents import delete_documents, set_dates, set_readers
from retrieval.embedding import EmbedderUnavailable
from retrieval.models import Collection, Document, Embedding, Passage, Posting, Space
from tests.support.documents import add_document

WANTED = Evidence(collection="policies", query="refund policy")


def write(days, header=""):
    text = f"{header}# Refund policy\n\nAn order can be refunded within {days} days."
    collection = Collection.objects.get_or_create(name="policies")[0]
    return add_document(collection=collection, name="refunds.md", content=text.encode(), actor=None)


def attached():
    evidence.attach(action := Action(), WANTED)
    return action


def days_in(action):
    return [int(passage.text.split()[-2]) for passage in Passage.objects.filter(pk__in=action.passage_ids)]


def elsewhere(change):
    def run():
        try:
            return change()
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(run).result()


@pytest.fixture
def searches(monkeypatch):
    made, search = [], evidence.search
    monkeypatch.setattr(evidence, "search", lambda **keys: made.append(keys) or search(**keys))
    return made


@pytest.fixture
def cited(desk):
    write(30)
    desk.define("refund_order", evidence=WANTED.model_dump())
    amounts = iter(range(100, 200))
    return lambda: days_in(desk.refund(next(amounts)))


@pytest.fixture
def go_to(monkeypatch):
    now = timezone.now
    return lambda **later: monkeypatch.setattr(timezone, "now", lambda: now() + timedelta(**later))


def test_a_second_proposal_costs_one_statement(db, searches, django_assert_num_queries):
    write(30)
    other = Collection.objects.create(name="other")
    first = attached()
    add_document(collection=other, name="parking.md", content=b"Parking is free.", actor=None)
    with django_assert_num_queries(1):
        second = attached()
    assert (second.passage_ids, second.evidence, len(searches)) == (first.passage_ids, first.evidence, 1)


def test_a_new_version_and_a_deletion_show_at_once(cited):
    assert cited() == [30]
    write(14)
    assert cited() == [14]
    delete_documents(documents=Document.objects.all(), actor=None)
    assert cited() == []


def test_a_restriction_hides_a_remembered_passage(desk):
    desk.with_policy()
    assert not desk.view(desk.refund(100)).evidence[0].withheld
    set_readers(document=Document.objects.get(), restricted=True, actor=None)
    assert desk.view(desk.refund(200)).evidence[0].withheld


def test_a_version_takes_effect_and_expires_with_no_write(cited, go_to):
    today = timezone.localdate()
    document = write(14, f"---\neffective: {today + timedelta(2)}\n---\n")
    set_dates(document=document, effective_on=today + timedelta(2), expires_on=today + timedelta(4), actor=None)
    assert cited() == [30]
    go_to(days=2)
    assert cited() == [14]
    go_to(days=4)
    assert cited() == []


def test_a_document_ages_with_no_write(cited, go_to, searches, monkeypatch):
    today = timezone.localdate()
    monkeypatch.setattr(timezone, "localdate", lambda *_: today)
    Collection.objects.update(max_age="1h")
    assert cited() == [30]
    go_to(minutes=50)
    assert (cited(), len(searches)) == ([30], 1)
    go_to(minutes=61)
    assert cited() == []
    write(30)
    assert cited() == [30]


@pytest.mark.parametrize(
    "change",
    [
        lambda: Embedding.objects.all().delete(),
        lambda: Posting.objects.update(count=2),
        lambda: Space.objects.update(active=False),
        lambda: Collection.objects.update(language="german"),
        lambda: Document.objects.update(name="renamed.md"),
    ],
    ids=["vectors", "postings", "space", "settings", "name"],
)
def test_no_way_of_writing_is_missed(db, searches, change):
    write(30)
    attached()
    change()
    attached()
    assert len(searches) == 2


def test_a_search_without_its_embedder_is_not_remembered(db, monkeypatch, searches):
    def fail(*_):
        raise EmbedderUnavailable("It is down.")

    write(30)
    with monkeypatch.context() as patch:
        patch.setattr("retrieval.search.embed_query", fail)
        attached()
    attached()
    attached()
    assert len(searches) == 2


def test_what_is_rolled_back_is_forgotten(transactional_db):
    write(30)
    with transaction.atomic():
        write(14)
        with transaction.atomic():
            write(7)
            assert days_in(attached()) == [7]
            transaction.set_rollback(True)
        assert days_in(attached()) == [14]
        transaction.set_rollback(True)
    assert days_in(attached()) == [30]


def test_changes_by_another_process_show_even_if_they_come_during_the_search(transactional_db, monkeypatch):
    def overtaken(**keys):
        found = search(**keys)
        elsewhere(lambda: write(14))
        return found

    write(30)
    search = evidence.search
    with monkeypatch.context() as patch:
        patch.setattr(evidence, "search", overtaken)
        assert days_in(attached()) == [30]
    assert days_in(attached()) == [14]
    elsewhere(lambda: write(7))
    assert days_in(attached()) == [7]
