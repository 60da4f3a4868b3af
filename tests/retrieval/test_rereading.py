"""When the readers improve, documents are read again. The stand-in readers make "thirty days" of "30 days"."""

import json
from datetime import timedelta
from io import StringIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.db import DatabaseError, transaction
from django.utils import timezone

from approvals.gate import admission
from approvals.models import Action
from retrieval import tasks, uploads
from retrieval.audit import run_audit
from retrieval.audit.golden import save_question
from retrieval.citations import standing
from retrieval.documents import delete_documents, set_dates, set_readers
from retrieval.models import Collection, Document, DocumentVersion, Source, Upload
from retrieval.outcomes import POSTPONED
from tests.retrieval.conftest import REFUNDS
from tests.retrieval.test_record_source import helpdesk  # noqa: F401
from tests.retrieval.test_restrictions import OPEN, PAY, limit, sees
from tests.retrieval.test_sources import connect, resync, site  # noqa: F401
from tests.support.desk import POLICY
from tests.support.proposing import approve
from tests.support.readers import readers  # noqa: F401

# ruff: noqa: F811

BETTER = ("30 days", "thirty days")
TODAY = timezone.localdate()


def text_of(name="refunds.md"):
    passages = Document.objects.get(name=name).current.passages.order_by("position")
    return " ".join(passages.values_list("text", flat=True))


def versions():
    return list(DocumentVersion.objects.order_by("pk").values_list("number", "edition", "is_reread"))


def ingest(*paths):
    call_command("ingest", *map(str, paths), collection="policies", stdout=(output := StringIO()))
    return output.getvalue()


@pytest.fixture
def folder(tmp_path, policies):
    (tmp_path / "refunds.md").write_text(REFUNDS)
    return tmp_path


@pytest.fixture
def tick(drain):
    def run():
        tasks.reread()
        tasks.sweep()
        drain()

    return run


@pytest.fixture
def upload(admin, drain):
    def send(text=REFUNDS):
        files = [SimpleUploadedFile("refunds.md", text.encode())]
        [sent] = uploads.queue_uploads(collection=Collection.objects.get(), files=files, actor=admin)
        drain()
        return Upload.objects.get(pk=sent.pk)

    return send


def test_a_source_is_read_again_unasked_and_only_changed_passages_are_embedded(
    readers, folder, connect, resync, tick, embedded
):
    connect(kind="folder", path=str(folder))
    readers.improve(*BETTER)
    tick()
    assert (Source.objects.get().summary, versions()) == ("1 reread", [(1, 1, False), (2, 2, True)])
    assert ["thirty days" in text for text in embedded[2:]] == [True]
    assert (resync().summary, readers.read) == ("1 unchanged", ["refunds.md"])


def test_a_page_is_fetched_again_though_its_site_would_answer_304(readers, connect, resync, site):
    page = (200, b"<p>Refunds take 30 days.</p>", {"Content-Type": "text/html", "ETag": '"one"'})
    site.answer = lambda request: (304, b"", {}) if "if-none-match" in map(str.lower, request.headers) else page
    connect(kind="web", urls=[f"{site.url}/refunds"])
    readers.improve(*BETTER)
    assert [resync().summary, resync().summary] == ["1 reread", "1 unchanged"]
    assert text_of(f"{site.url}/refunds") == "Refunds take thirty days."


def test_an_object_is_fetched_again_though_its_etag_is_the_same(readers, connect, resync, site):
    listing = b"<ListBucketResult><Contents><Key>refunds.md</Key><ETag>1</ETag></Contents></ListBucketResult>"
    site.answer = lambda request: (200, listing if "?" in request.target else REFUNDS.encode(), {})
    connect(kind="s3", bucket="docs", endpoint=site.url)
    readers.improve(*BETTER)
    assert [resync().summary, resync().summary, "thirty days" in text_of()] == ["1 reread", "1 unchanged", True]


def test_only_records_whose_text_would_change_get_a_version(readers, helpdesk, tick):
    readers.improve("badge", "pass")
    tick()
    assert dict(Document.objects.values_list("name", "current__number")) == {"solved/T-101": 1, "solved/T-102": 2}


def test_the_same_passages_make_no_version_but_gain_the_new_warnings(readers, folder, connect, resync):
    connect(kind="folder", path=str(folder))
    readers.improve()
    readers.warnings = ["A figure on page 2 was not read."]
    assert [resync().summary, resync().summary] == ["1 reread, 1 read in part", "1 unchanged, 1 read in part"]
    assert (DocumentVersion.objects.get().warnings, readers.read) == (readers.warnings, ["refunds.md"])
    with pytest.raises(DatabaseError, match="never change"), transaction.atomic():
        DocumentVersion.objects.update(title="Another")


def test_a_reading_that_fails_leaves_the_old_one_current_and_is_tried_next_day(readers, folder, connect, resync, find):
    connect(kind="folder", path=str(folder))
    checked = Document.objects.get().checked_at
    readers.improve(*BETTER)
    readers.fail("It crashed the parser.")
    for _ in range(2):
        source = resync()
        assert (source.summary, source.problem) == ("1 unchanged, 1 could not be read again", "")
    assert readers.read == ["refunds.md"] and Document.objects.get().checked_at > checked
    assert "30 days" in find("refund window").hits[0].text
    [finding] = run_audit(collection=source.collection).findings
    assert (finding["kind"], finding["detail"].endswith("It crashed the parser.")) == ("not_read_again", True)
    readers.recover()
    Document.objects.update(retry_at=timezone.now())
    assert (resync().summary, "thirty days" in text_of()) == ("1 reread", True)


def test_an_ingested_folder_is_read_again_and_its_documents_grow_no_younger(readers, folder, tick):
    ingest(folder)
    Document.objects.update(checked_at=(checked := timezone.now() - timedelta(9)))
    readers.improve(*BETTER)
    assert not Document.objects.to_upload_again().exists()
    tick()
    assert ("thirty days" in text_of(), Document.objects.get().checked_at) == (True, checked)


@pytest.mark.parametrize("change", [lambda path: path.write_text("Nothing is refunded."), lambda path: path.unlink()])
def test_a_folder_that_no_longer_has_the_bytes_leaves_the_document_to_be_uploaded(readers, folder, tick, change):
    ingest(folder)
    change(folder / "refunds.md")
    readers.improve(*BETTER)
    tick()
    assert (readers.read, "30 days" in text_of()) == ([], True)
    assert Document.objects.to_upload_again().get().problem == ""


@pytest.mark.parametrize(("has_hash", "is_touched", "is_read"), [(1, 1, True), (0, 0, True), (0, 1, False)])
def test_a_file_that_failed_is_tried_by_the_new_readers(readers, folder, tick, has_hash, is_touched, is_read):
    readers.fail("It is a scan.")
    with pytest.raises(CommandError):
        ingest(folder)
    if not has_hash:
        Document.objects.update(failed_hash="")
    if is_touched:
        Document.objects.update(checked_at=timezone.now() - timedelta(1))
    readers.recover()
    readers.improve()
    tick()
    assert Document.objects.get().problem == ("" if is_read else "It is a scan.")
    assert Document.objects.to_upload_again().exists() != is_read


def test_uploads_are_listed_without_failing_the_audit_and_read_again_when_sent_again(
    readers, policies, upload, admin_client, tick
):
    assert [upload().status, upload().status] == ["added", "unchanged"]
    save_question(collection=policies, question="What is the refund window?", expected=["refunds.md"], actor=None)
    readers.improve(*BETTER)
    tick()
    report = run_audit(collection=policies)
    assert (report.passed, [each["kind"] for each in report.findings]) == (True, ["upload_again"])
    assert "See what to upload again" in admin_client.get(policies.get_absolute_url()).text
    assert "refunds.md" in admin_client.get(policies.get_absolute_url(), {"show": "upload_again"}).text
    assert [upload().status, upload().status, "thirty days" in text_of()] == ["reread", "unchanged", True]
    report = run_audit(collection=policies)
    assert (report.passed, report.findings) == (True, [])


def test_a_file_that_ran_out_of_time_is_read_again_once_it_has_more(readers, folder, settings):
    readers.is_cut_short, readers.warnings, readers.words = True, ["Time ran out."], ("in full", "")
    ingest(folder)
    assert "unchanged refunds.md: Time ran out." in ingest(folder)
    settings.PARSE_SECONDS *= 2
    readers.is_cut_short, readers.warnings, readers.words = False, [], ("", "")
    assert "reread refunds.md\n" in ingest(folder) and "in full" in text_of()


def test_a_slow_reading_with_a_warning_is_not_taken_for_one_that_was_cut_short(readers, folder, settings):
    settings.PARSE_SECONDS, readers.warnings = 1e-9, ["A figure was not read."]
    ingest(folder)
    assert Document.objects.get().time_limit is None


def test_a_reading_that_runs_out_of_time_does_not_replace_a_longer_one(readers, folder):
    ingest(folder)
    readers.improve("in full", "")
    readers.is_cut_short = True
    with pytest.raises(CommandError, match="less of it was read than before"):
        ingest(folder)
    assert "in full" in text_of()


def test_dates_and_readers_come_through(readers, folder, find, requester, reviewer):
    ingest(folder)
    document = Document.objects.get()
    set_dates(document=document, effective_on=TODAY - timedelta(9), expires_on=TODAY + timedelta(9), actor=None)
    set_readers(document=document, restricted=True, users=[reviewer], actor=None)
    readers.improve(*BETTER)
    ingest(folder)
    document.refresh_from_db()
    assert (document.effective_on, document.expires_on) == (TODAY - timedelta(9), TODAY + timedelta(9))
    assert (document.previous, find("refund window", requester).hits) == (None, ())
    assert "thirty days" in find("refund window", reviewer).hits[0].text


@pytest.mark.parametrize("dated_by", ["file", "admin"])
def test_a_waiting_version_goes_on_waiting_behind_its_predecessor(readers, add, find, dated_by):
    first = add("refunds.md", REFUNDS.replace("30 days", "14 days")).current
    day = TODAY + timedelta(9)
    text = f"---\neffective: {day}\n---\n{REFUNDS}" if dated_by == "file" else REFUNDS
    add("refunds.md", text)
    readers.improve(*BETTER)
    document = add("refunds.md", text)
    if dated_by == "admin":
        set_dates(document=document, effective_on=day, expires_on=None, actor=None)
    document.refresh_from_db()
    assert (document.current.number, document.previous, document.effective_on) == (3, first, day)
    assert {hit.version_id for hit in find("refund window").hits} == {first.pk}
    set_dates(document=document, effective_on=TODAY, expires_on=None, actor=None)
    assert "thirty days" in find("refund window").hits[0].text


def test_a_passage_that_outlived_a_change_is_not_ended_by_reading_again(readers, add):
    window, damaged = add("refunds.md", REFUNDS).current.passages.order_by("position").values_list("pk", flat=True)
    add("refunds.md", edited := REFUNDS.replace("in full", "by half"))
    readers.improve(*BETTER)
    assert add("refunds.md", edited).current.number == 3
    assert standing([window, damaged]) == {window: "document_changed", damaged: "gone"}


def test_a_dated_file_that_moves_as_it_is_read_again_stays_the_same_document(readers, folder, connect, resync):
    connect(kind="folder", path=str(folder))
    set_dates(document=Document.objects.get(), effective_on=None, expires_on=TODAY + timedelta(9), actor=None)
    (folder / "refunds.md").rename(folder / "returns.md")
    readers.improve(*BETTER)
    assert (resync().summary, "thirty days" in text_of("returns.md")) == ("1 reread", True)
    assert Document.objects.get().expires_on == TODAY + timedelta(9)


def test_a_document_that_is_deleted_while_it_is_read_again_stays_deleted(readers, folder, tick):
    ingest(folder)
    readers.improve(*BETTER)
    readers.meanwhile = lambda name, progress: delete_documents(documents=Document.objects.all(), actor=None)
    tick()
    assert (Document.objects.get().current, versions()) == (None, [(1, 1, False)])


def test_an_edited_copy_is_known_though_its_original_was_read_otherwise(add, readers, requester):
    names = [first + last for first in ("Ann", "Bob", "Cy", "Di", "Ed", "Flo") for last in ("Lee", "Ray", "Fox", "Orr")]
    staff = [{"name": name, "pay": 50_000 + place} for place, name in enumerate(names)]
    add("pay.txt", " | ".join(f"staff.name: {each['name']} | staff.pay: {each['pay']}" for each in staff))
    limit("pay.txt", "finance")
    readers.improve()
    add("export.json", json.dumps({"staff": staff[1:]}))
    add("rota.txt", "AnnLee and BobRay are the staff who pay for lunch.")
    assert sees(requester) == {"rota.txt"}


@pytest.mark.parametrize("way", ["source", "folder"])
def test_a_copy_that_could_not_be_read_is_restricted_once_it_can(
    tmp_path, policies, readers, requester, connect, resync, way
):
    (tmp_path / "menu.txt").write_text(OPEN["menu.txt"])
    readers.meanwhile = lambda name, progress: name == "menu.txt" or readers.parse("a.txt", b"")
    connect(kind="folder", path=str(tmp_path)) if way == "source" else None
    for name in ("pay.txt", "archive.txt"):
        (tmp_path / name).write_text(PAY)
        resync() if way == "source" else ingest(tmp_path)
        limit("pay.txt", "finance")
    readers.recover()
    readers.improve()
    resync() if way == "source" else tasks.reread()
    assert (Document.objects.filter(current=None).count(), sees(requester)) == (0, set())


class TestOpenActions:
    TEXT = POLICY.format(aside="Water the office plants on Mondays.")

    @pytest.fixture
    def folder(self, tmp_path, policies, desk):
        desk.with_policy()
        (tmp_path / "refunds.md").write_text(self.TEXT)
        return tmp_path

    def finish(self, action, drain):
        approve(action, "reviewer")
        drain()
        return Action.objects.get(pk=action.pk)

    @pytest.mark.parametrize("way", ["source", "folder", "file", "upload"])
    def test_reading_again_waits_for_them(self, readers, folder, desk, connect, resync, upload, tick, drain, way):
        if way == "source":
            connect(kind="folder", path=str(folder))
        elif way == "folder":
            ingest(folder)
        action = desk.refund()
        readers.improve(*BETTER)
        if way == "source":
            assert resync().summary == "1 postponed"
        elif way == "file":
            assert f"postponed refunds.md: {POSTPONED}" in ingest(folder / "refunds.md")
        elif way == "upload":
            assert (upload(self.TEXT).status, Upload.objects.get().problem) == ("postponed", POSTPONED)
        tick()
        assert (readers.read, Document.objects.to_upload_again().count()) == ([], 0)
        assert self.finish(action, drain).status == "succeeded"
        tick()
        assert ("thirty days" in text_of(), readers.read) == (True, ["refunds.md"])
        assert set(standing(action.passage_ids).values()) == {"reread"}

    def test_a_real_change_is_stored_at_once_and_a_postponed_upload_does_not_undo_it(
        self, readers, folder, desk, upload, tick, drain
    ):
        action = desk.refund()
        readers.improve(*BETTER)
        upload(self.TEXT)
        (folder / "refunds.md").write_text(self.TEXT.replace("30 days", "14 days"))
        assert "updated refunds.md" in ingest(folder)
        assert self.finish(action, drain).status == "stale"
        tick()
        assert ("14 days" in text_of(), Upload.objects.get().status) == (True, "unchanged")

    def test_one_that_is_proposed_during_the_reading_keeps_it_from_being_stored(self, readers, folder, desk):
        readers.improve(*BETTER)
        readers.meanwhile = lambda name, progress: desk.refund()
        assert "postponed refunds.md" in ingest(folder) and "30 days" in text_of()

    def test_one_that_is_stored_just_too_late_is_not_made_stale(self, readers, folder, desk, drain, monkeypatch):
        readers.improve(*BETTER)
        save = admission.save
        monkeypatch.setattr(admission, "save", lambda *parts: ingest(folder) and save(*parts))
        action = self.finish(desk.refund(), drain)
        assert ("thirty days" in text_of(), action.status) == (True, "succeeded")
        assert list(action.warnings) == ["document_reread"]

    def test_an_old_citation_opens_and_is_not_called_changed(self, readers, folder, desk, drain, client, reviewer):
        action = self.finish(desk.refund(), drain)
        readers.improve(*BETTER)
        ingest(folder)
        client.force_login(reviewer)
        for path in (f"/review/{action.pk}/", f"/knowledge/passages/{action.passage_ids[0]}/"):
            page = client.get(path).text
            assert "30 days" in page and "The file has not changed, but was read again since" in page
            assert "changed or removed" not in page and "no longer stands" not in page
