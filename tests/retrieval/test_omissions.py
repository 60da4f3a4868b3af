"""What was not read is said everywhere, to those who may know, and a slow file shows how far it is."""

from io import StringIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.urls import reverse

from agentdesk.core import access, leases
from retrieval import uploads
from retrieval.audit import run_audit, running
from retrieval.models import Document, Source, Upload
from retrieval.omissions import WITHHELD
from tests.retrieval.conftest import REFUNDS
from tests.retrieval.test_sources import connect, resync, site  # noqa: F401
from tests.support.readers import readers  # noqa: F401

# ruff: noqa: F811

WARNING = "The sheet Layoffs was not read."
PAGE_3 = "Reading page 3 of 40 with OCR"


@pytest.fixture
def folder(tmp_path, policies, readers):
    readers.warnings = [WARNING]
    for name, text in {"refunds.md": REFUNDS, "plan.dwg": "x", ".hidden": "x"}.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def run(*words, **options):
    call_command(*map(str, words), stdout=(output := StringIO()), **options)
    return output.getvalue()


def send(collection, actor, text=REFUNDS):
    files = [SimpleUploadedFile("refunds.md", text.encode())]
    return uploads.queue_uploads(collection=collection, files=files, actor=actor)[0]


def test_ingest_and_the_audit_command_say_it_every_time(folder):
    for result in ("added", "unchanged"):
        assert run("ingest", folder, collection="policies").splitlines()[1:] == [
            f"[1/1] {result} refunds.md: {WARNING}",
            f"policies: 1 {result}. Note: 1 read in part, 1 skipped.",
        ]
    with pytest.raises(CommandError):  # It has no golden questions.
        call_command("audit_retrieval", stdout=(output := StringIO()))
    assert output.getvalue().splitlines()[-2:] == [
        f"  skipped: {folder}. Not of a kind that can be read: plan.dwg.",
        f"  read in part: refunds.md. {WARNING}",
    ]


def test_a_sync_names_what_it_skips_to_admins_until_it_is_gone(folder, connect, resync, client, admin, requester):
    source = connect(kind="folder", path=str(folder))
    assert source.summary == "1 added, 1 read in part, 1 skipped"
    client.force_login(admin)
    for page in ("collection", "sources", "audit"):
        assert "plan.dwg" in client.get(reverse(f"retrieval:{page}", args=[source.collection_id])).text
    client.force_login(requester)
    assert "plan.dwg" not in client.get(source.collection.get_absolute_url()).text
    (folder / "plan.dwg").unlink()
    assert (resync().summary, source.skipped.count()) == ("1 unchanged, 1 read in part", 0)


def test_a_bucket_notes_skipped_files_but_not_its_folders(connect, site):
    entries = "".join(f"<Contents><Key>{key}</Key></Contents>" for key in ("plans/", "plans/hall.dwg", "plans/.keep"))
    site.always(200, f"<ListBucketResult>{entries}</ListBucketResult>".encode())
    assert connect(kind="s3", bucket="docs", endpoint=site.url).skipped.get().names == ["plans/hall.dwg"]


def test_a_warning_is_for_readers_and_for_whoever_sent_the_file(folder, policies, admin, make_user, client, api, drain):
    other = make_user("other_admin", is_superuser=True)
    upload = send(policies, admin)
    drain()
    run_audit(collection=policies)
    document = Document.objects.get()
    pages = [reverse(f"retrieval:{page}", args=[policies.pk]) for page in ("collection", "upload", "audit")]
    pages.append(document.get_absolute_url())

    def told(user):
        return api(user, "admin").get(f"/api/v1/uploads/{upload.pk}/").json()["warnings"]

    client.force_login(other)
    for page in map(client.get, pages):
        assert WITHHELD in page.text and "Layoffs" not in page.text
    assert reverse("retrieval:collection-settings", args=[policies.pk]) in page.text  # Where to get the grant.
    assert (told(admin), told(other)) == ([WARNING], [WITHHELD])
    access.set_grants("read_collection", policies, users=[other])
    assert all(WARNING in page.text for page in map(client.get, pages)) and told(other) == [WARNING]


def test_files_without_text_are_no_fault_and_are_read_once(readers, tmp_path, connect, resync, policies, monkeypatch):
    for number in range(3):
        (tmp_path / f"logo-{number}.txt").write_text(" ")
    source = connect(kind="folder", path=str(tmp_path))
    assert (source.summary, source.problem) == ("3 empty", "")
    (tmp_path / "logo-0.txt").write_text(" ")  # Its marker changes, and its content does not.
    (tmp_path / "z.txt").write_text("\x01\x02\x03" * 50)
    (tmp_path / "refunds.md").write_text(REFUNDS)
    assert resync().summary == "3 empty, 1 failed, 1 added"
    assert resync().summary == "3 empty, 1 unchanged, 1 failed"
    assert sorted(readers.read) == ["logo-0.txt", "logo-1.txt", "logo-2.txt", "refunds.md", "z.txt"]
    monkeypatch.setattr(running, "_MOST_OF_A_KIND", 1)
    found = [(each["kind"], each["name"]) for each in run_audit(collection=policies).findings]
    assert found == [("empty", "logo-0.txt"), ("empty", "2 more"), ("failed", "z.txt")]
    readers.improve()
    assert (resync().problem, len(readers.read)) == ("", 5)


def test_a_source_whose_files_have_all_become_empty_has_a_fault(tmp_path, connect, resync):
    (tmp_path / "refunds.md").write_text(REFUNDS)
    connect(kind="folder", path=str(tmp_path))
    (tmp_path / "refunds.md").write_text("")
    checked = Document.objects.get().checked_at
    for _ in range(2):
        assert resync().problem.startswith("Nothing in it could be read. refunds.md: It has no text.")
    assert Document.objects.get().checked_at == checked


def test_ingest_shows_progress_sparingly_and_stores_earlier_files_before_a_slow_one(readers, folder, find):
    def slowly(name, progress):
        if name == "scan.txt":
            progress(PAGE_3)
            progress("Reading page 4 of 40 with OCR")
            raise KeyboardInterrupt

    readers.meanwhile = slowly
    (folder / "scan.txt").write_text("x")
    with pytest.raises(KeyboardInterrupt):
        run("ingest", folder, collection="policies", stderr=(errors := StringIO()))
    assert errors.getvalue() == f"scan.txt: {PAGE_3}\n"
    assert find("refund window").hits[0].document == "refunds.md"


def test_an_upload_and_a_sync_show_their_progress(readers, folder, policies, admin, admin_client, api, drain, connect):
    seen = []

    def look(name, progress):
        progress(PAGE_3)
        seen.append(api(admin, "admin").get(f"/api/v1/uploads/{upload.pk}/").json()["progress"])
        for page in ("upload", "sources"):
            seen.append(PAGE_3 in admin_client.get(reverse(f"retrieval:{page}", args=[policies.pk])).text)

    readers.meanwhile = look
    upload = send(policies, admin, "An earlier text.")
    drain()
    connect(kind="folder", path=str(folder))
    assert seen == [PAGE_3, True, False, "", False, True]
    assert Source.objects.get().progress == ""


def test_an_upload_waits_while_an_earlier_one_of_its_name_is_being_read(policies, admin, drain):
    first, second = send(policies, admin, "Slow."), send(policies, admin)
    ticket = leases.take(Upload.objects.filter(pk=first.pk), 300)
    drain()
    assert Upload.objects.get(pk=second.pk).status == "waiting"
    ticket.drop()
    uploads.read_upload(second.pk)
    assert Upload.objects.get(pk=second.pk).status == "added"
