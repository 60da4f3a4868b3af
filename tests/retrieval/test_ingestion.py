from datetime import timedelta
from io import StringIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.db import DatabaseError, transaction
from django.utils import timezone

from agentdesk.core.errors import InvalidInput, NotFound
from retrieval import tasks
from retrieval.citations import Shown, Standing, show, standing
from retrieval.collections import describe_collection, save_collection
from retrieval.documents import delete_documents, read_document, set_dates, set_readers
from retrieval.models import Document, Embedding, Passage, Posting, Upload
from retrieval.specs import CollectionSpec
from tests.retrieval.conftest import REFUNDS
from tests.support.leasing import lease_until


def passage_ids(document):
    return list(document.current.passages.order_by("position").values_list("pk", flat=True))


def test_a_new_version_replaces_the_old_and_embeds_only_what_changed(refunds, add, find, embedded, requester):
    window, damaged = passage_ids(refunds)
    assert add("refunds.md", REFUNDS).current == refunds.current
    assert standing([window]) == {window: Standing.CURRENT}

    assert add("refunds.md", REFUNDS.replace("30 days", "14 days")).current.number == 2
    assert [text.count("14 days") for text in embedded] == [1]
    assert not any("30 days" in hit.text for hit in find("refunds allowed 30 days").hits)
    assert not Posting.objects.filter(passage_id__in=[window, damaged]).exists()
    assert standing([window, damaged, 0]) == {window: "gone", damaged: "document_changed", 0: "gone"}
    [cited] = show(viewer=requester, passage_ids=[window])
    assert (cited.version, "30 days" in cited.text) == (1, True)


def test_a_deleted_document_leaves_search_and_stays_citable(refunds, add, find, requester):
    cited = passage_ids(refunds)
    delete_documents(documents=Document.objects.all(), actor=None)
    assert find("refund policy").hits == ()
    assert (Posting.objects.count(), Embedding.objects.count()) == (0, 0)
    assert set(standing(cited).values()) == {Standing.GONE}
    assert [shown.passage_id for shown in show(viewer=requester, passage_ids=cited[::-1]) if shown.text] == cited[::-1]
    assert add("refunds.md", REFUNDS).current.number == 2


def test_expiry_ends_a_citation_and_follows_the_file(add):
    document = add("a.md", "---\nexpires: 2020-01-01\n---\nOld rule.")
    assert set(standing(passage_ids(document)).values()) == {Standing.GONE}
    document = add("a.md", "New rule.")
    assert document.expires_on is None
    set_dates(document=document, effective_on=None, expires_on=timezone.localdate() + timedelta(9), actor=None)
    assert add("a.md", "Newer rule.").expires_on == timezone.localdate() + timedelta(9)


def test_a_passage_cannot_be_changed(refunds):
    with pytest.raises(DatabaseError, match="never change"), transaction.atomic():
        Passage.objects.update(text="Refunds are allowed for ever.")


def test_citations_and_whole_documents_follow_rights(refunds, policies, requester, reviewer, admin):
    first = passage_ids(refunds)[0]
    set_readers(document=refunds, restricted=True, users=[reviewer], actor=None)
    assert not show(viewer=reviewer, passage_ids=[first])[0].withheld
    assert "## Damaged goods" in read_document(reader=reviewer, collections=[policies], name="Refund Policy").text
    for person in (requester, admin):
        assert show(viewer=person, passage_ids=[first]) == [Shown(first, withheld=True)]
        with pytest.raises(NotFound):
            read_document(reader=person, collections=[policies], name="refunds.md")


def test_a_bad_new_version_leaves_the_old_one_in_search(refunds, add, find):
    with pytest.raises(InvalidInput, match=r"refunds\.md cannot be read\. It holds binary data"):
        add("refunds.md", "\x01\x02\x03" * 50)
    assert find("refund policy").sufficient
    assert Document.objects.get().problem


def test_changing_the_language_indexes_the_words_again(settings, add, policies, find):
    settings.EMBEDDER = "none"
    add("a.txt", "Die Kantinen schließen früh.")
    assert find("Kantine").hits == ()
    save_collection(spec=CollectionSpec(name="policies", language="German"), actor=None)
    assert len(find("Kantine").hits) == 1
    policies.refresh_from_db()
    assert describe_collection(policies) == {
        "name": "policies",
        "read_by": ["finance", "support"],
        "language": "german",
    }


def ingest(*paths, collection="policies"):
    call_command("ingest", *map(str, paths), collection=collection, stdout=(output := StringIO()))
    return output.getvalue()


def test_the_command_names_files_by_their_folder_and_goes_on_after_a_failure(policies, tmp_path, find):
    (tmp_path / "help").mkdir()
    files = {"help/refunds.md": REFUNDS, "blank.md": "\n", "plan.dwg": "x", ".hidden.md": "x", "help/~$lock.docx": "x"}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    assert "policies: 1 empty, 1 added." in ingest(tmp_path)
    assert find("refund policy").hits[0].document == "help/refunds.md"

    (tmp_path / "a-broken.docx").write_text("x")
    (tmp_path / "z.txt").write_text("Parking is free.")
    with pytest.raises(CommandError, match=r"1 of 4 files could not be read.\na-broken.docx: It is corrupt"):
        ingest(tmp_path)
    assert find("parking").hits[0].document == "z.txt"


def test_the_command_refuses_what_does_not_exist(policies, tmp_path):
    with pytest.raises(CommandError, match=r"no collection called “polices”\. There are: policies"):
        ingest(tmp_path, collection="polices")
    with pytest.raises(CommandError, match="no file or folder"):
        ingest(tmp_path / "missing")


def test_uploads_by_api_are_read_by_a_worker_even_if_the_message_is_lost(policies, api, admin, drain, find):
    def send(client):
        files = [SimpleUploadedFile("refunds.md", REFUNDS.encode()), SimpleUploadedFile("bad.png", b"x")]
        return client.post("/api/v1/collections/policies/uploads/", {"file": files, "folder": "help"}, "multipart")

    assert send(api(admin, "use")).status_code == 403
    client = api(admin, "admin")
    queued = send(client).json()["results"]
    assert [upload["status"] for upload in queued] == ["waiting", "waiting"]
    Upload.objects.update(status="reading")
    for upload in Upload.objects.all():
        lease_until(upload, timezone.now())  # A worker took them, and died.
    tasks.sweep()
    drain()
    assert [client.get(f"/api/v1/uploads/{upload['id']}/").json()["status"] for upload in queued] == ["added", "failed"]
    assert find("refund policy").hits[0].document == "help/refunds.md"
    assert client.delete("/api/v1/collections/policies/documents/help/refunds.md/").status_code == 204
    assert find("refund policy").hits == ()
