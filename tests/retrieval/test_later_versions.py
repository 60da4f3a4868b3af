"""Today's version holds until a later one takes effect, and they change over with no write."""

from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.utils import timezone

from retrieval import tasks
from retrieval.citations import standing
from retrieval.collections import save_collection
from retrieval.documents import delete_documents, read_document, set_dates
from retrieval.index import postings
from retrieval.models import Collection, Document, IndexedPassage, Posting
from retrieval.specs import CollectionSpec
from tests.retrieval.conftest import REFUNDS
from tests.retrieval.test_ingestion import passage_ids
from tests.retrieval.test_sources import connect, resync  # noqa: F401
from tests.support.documents import add_document

TODAY = timezone.localdate()


def later(days, *, window):
    return f"---\neffective: {TODAY + timedelta(days)}\n---\n" + REFUNDS.replace("30 days", window)


@pytest.fixture
def go_to(monkeypatch):
    return lambda days: monkeypatch.setattr(timezone, "localdate", lambda: TODAY + timedelta(days))


@pytest.fixture
def windows(find):
    return lambda: [hit.text.split()[4] for hit in find("refunds allowed after delivery").hits if "days" in hit.text]


def test_the_versions_change_over_on_the_day(refunds, add, policies, requester, windows, go_to, client):
    old = passage_ids(refunds)
    new = passage_ids(add("refunds.md", later(5, window="14 days")))
    assert windows() == ["30"]
    assert list(standing([*old, new[0]]).values()) == ["current", "current", "gone"]
    assert "30 days" in read_document(reader=requester, collections=[policies], name="refunds.md").text
    client.force_login(requester)
    assert "30 days" in client.get(refunds.get_absolute_url()).text

    go_to(5)
    assert windows() == ["14"]
    assert list(standing([*old, new[0]]).values()) == ["gone", "document_changed", "current"]
    assert "14 days" in read_document(reader=requester, collections=[policies], name="refunds.md").text
    tasks.settle_versions()
    assert (windows(), set(IndexedPassage.objects.values_list("pk", flat=True))) == (["14"], set(new))


def test_a_waiting_version_can_be_corrected_or_withdrawn(refunds, add, windows, go_to):
    add("refunds.md", later(5, window="14 days"))
    add("refunds.md", later(9, window="15 days"))
    save_collection(spec=CollectionSpec(name="policies", language="other"), actor=None)
    go_to(5)
    assert (windows(), IndexedPassage.objects.count()) == (["30"], 4)
    add("refunds.md", REFUNDS.replace("30 days", "31 days"))
    go_to(9)
    assert (windows(), IndexedPassage.objects.count()) == (["31"], 2)


def test_todays_version_keeps_its_own_expiry(refunds, add, windows, go_to):
    set_dates(document=refunds, effective_on=None, expires_on=TODAY + timedelta(3), actor=None)
    add("refunds.md", later(5, window="14 days"))
    for days, found in [(2, ["30"]), (3, []), (5, ["14"])]:
        go_to(days)
        assert windows() == found


def test_a_day_set_on_the_page_brings_todays_version_back(refunds, add, windows, go_to):
    old = passage_ids(refunds)
    add("refunds.md", REFUNDS.replace("30 days", "14 days"))
    set_dates(document=refunds, effective_on=TODAY + timedelta(5), expires_on=None, actor=None)
    assert (windows(), set(standing(old).values())) == (["30"], {"current"})
    go_to(5)
    assert windows() == ["14"]


def test_a_deleted_version_does_not_come_back(refunds, add, windows):
    add("refunds.md", later(5, window="14 days"))
    delete_documents(documents=Document.objects.all(), actor=None)
    assert not Posting.objects.exists()
    add("refunds.md", later(5, window="15 days"))
    assert windows() == []


def test_a_moved_file_takes_todays_version_along(connect, resync, tmp_path, windows):  # noqa: F811
    (tmp_path / "refunds.md").write_text(REFUNDS)
    connect(kind="folder", path=str(tmp_path))
    (tmp_path / "refunds.md").write_text(later(5, window="14 days"))
    resync()
    (tmp_path / "refunds.md").rename(tmp_path / "returns.md")
    assert (resync().problem, windows(), Document.objects.get().name) == ("", ["30"], "returns.md")


def test_an_upgrade_brings_back_a_version_that_was_pushed_out(refunds, add, windows):
    document = add("refunds.md", later(5, window="14 days"))
    postings.remove([document.pk], but=[document.current_id])
    Document.objects.update(previous=None, previous_passage_count=0, previous_term_count=0)
    assert windows() == []
    import_module("retrieval.migrations.0006_versions_that_hold_meanwhile").bring_back_todays_versions(apps, None)
    tasks.settle_versions()
    assert windows() == ["30"]


@pytest.mark.parametrize(("days", "status"), [(0, "succeeded"), (5, "stale")])
def test_a_waiting_action_rests_on_todays_version(desk, go_to, days, status):
    desk.with_policy()
    action, document = desk.refund(), Document.objects.get()
    assert action.passage_ids
    content = f"---\neffective: {TODAY + timedelta(5)}\n---\n# Refund policy\n\nNothing is refunded.".encode()
    add_document(collection=Collection.objects.get(), name=document.name, content=content, actor=None)
    go_to(days)
    assert desk.run(action).status == status
