import json
import shutil
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.urls import reverse
from django.utils import timezone
from playwright.sync_api import expect
from standardwebhooks import Webhook

from agentdesk.core.errors import InvalidInput
from retrieval import tasks
from retrieval.collections import describe_collection, save_collection
from retrieval.models import Document, Source
from retrieval.sources.scheduling import request_sync
from retrieval.specs import CollectionSpec
from tests.connectors.peers import Peer
from tests.support.axe import check_page
from tests.support.leasing import lease_until

SECRET = "whsec_" + "c2VjcmV0" * 4
HTML = {"Content-Type": "text/html; charset=iso-8859-2"}


@pytest.fixture
def site():
    with Peer() as peer:
        yield peer


@pytest.fixture
def connect(policies, drain):
    def save(from_web=False, **source):
        spec = CollectionSpec(name="policies", sources=[{"name": "main", **source}])
        save_collection(spec=spec, actor=None, from_web=from_web)
        drain()
        return Source.objects.get()

    return save


@pytest.fixture
def resync(drain):
    def run():
        request_sync(Source.objects.get())
        drain()
        return Source.objects.get()

    return run


def held():
    return dict(Document.objects.exclude(current=None).values_list("name", "current__passages__text"))


def test_a_folder_is_synced_incrementally_and_audited(connect, resync, tmp_path, embedded, policies):
    for name in "abc":
        (tmp_path / f"{name}.txt").write_text(f"Rule {name}.")
    assert connect(kind="folder", path=str(tmp_path)).summary == "3 added"
    checked = Document.objects.get(name="a.txt").checked_at
    (tmp_path / "b.txt").write_text("Rule b, amended.")
    (tmp_path / "c.txt").unlink()
    assert resync().summary == "1 unchanged, 1 updated, 1 removed"
    assert held() == {"a.txt": "Rule a.", "b.txt": "Rule b, amended."}
    assert len(embedded) == 4
    assert Document.objects.get(name="a.txt").checked_at > checked
    assert policies.audit_reports.count() == 2


def test_a_source_that_is_empty_or_gone_keeps_its_documents(connect, resync, tmp_path):
    (folder := tmp_path / "share").mkdir()
    (folder / "a.txt").write_text("Rule a.")
    checked = connect(kind="folder", path=str(folder)).checked_at
    (folder / "a.txt").unlink()
    assert resync().problem == "It lists no documents. What it held before is kept."
    folder.rmdir()
    source = resync()
    assert ("cannot be read" in source.problem, source.checked_at, held()) == (True, checked, {"a.txt": "Rule a."})


@pytest.fixture
def share(connect, tmp_path):
    """A synced folder with twelve files of its own, and six and two in folders below it."""
    for folder, count in {".": 12, "hr": 6, "legal": 2}.items():
        (tmp_path / "share" / folder).mkdir(exist_ok=True)
        for number in range(count):
            (tmp_path / "share" / folder / f"{number}.txt").write_text(f"Rule {number} of {folder}")
    connect(kind="folder", path=str(tmp_path / "share"))
    return tmp_path / "share"


@pytest.mark.parametrize(("folder", "leaves_mount_point", "lost"), [("hr", False, 6), ("legal", True, 2)])
def test_a_partly_unmounted_folder_keeps_its_documents(share, resync, tmp_path, folder, leaves_mount_point, lost):
    before = held()
    (share / folder).rename(tmp_path / "away")
    if leaves_mount_point:
        (share / folder).mkdir()
    for _ in range(2):
        assert resync().problem.startswith(f"It no longer lists {lost} of its documents, such as {folder}/0.txt.")
        assert held() == before
    (tmp_path / "away").rename(share / folder)
    source = resync()
    assert (source.problem, source.summary, Document.objects.exclude(problem="").count()) == ("", "20 unchanged", 0)


def test_moved_files_and_small_losses_need_no_admin(share, resync):
    (share / "hr").rename(share / "people")
    shutil.rmtree(share / "legal")
    assert (resync().problem, {name.partition("/")[0] for name in held() if "/" in name}) == ("", {"people"})


@pytest.mark.parametrize("way", ["page", "command"])
def test_an_admin_confirms_a_large_loss(share, resync, drain, admin_client, way):
    shutil.rmtree(share / "hr")
    source = resync()
    if way == "page":
        page = admin_client.get(reverse("retrieval:sources", args=[source.collection_id]))
        assert "Remove the 6 missing documents" in page.text
        admin_client.post(reverse("retrieval:sync-source", args=[source.pk]), {"remove_missing": "yes"})
        drain()
    else:
        call_command("sync", "policies", "--remove-missing")
    assert (len(held()), Source.objects.get().problem) == (14, "")


@pytest.mark.parametrize(
    ("now", "kept"),
    [
        ({"a": "We are down for maintenance."}, True),
        ({"a": "Wir sind gleich wieder da.", "b": "Wir sind gleich wieder da."}, True),
        ({"c": "Maintenance: we will be back soon."}, True),
        ({"a": "Rule a, amended.", "c": "Maintenance is on Mondays."}, False),
    ],
    ids=["a notice", "one text everywhere", "a notice on a page about maintenance", "edits"],
)
def test_a_notice_that_comes_with_status_200_does_not_replace_a_page(connect, resync, site, now, kept):
    before = {"a": "Rule a.", "b": "Rule b.", "c": "Maintenance is on Sundays."}
    pages = dict(before)
    site.answer = lambda request: (200, f"<p>{pages[request.path[1:]]}</p>".encode(), HTML)
    connect(kind="web", urls=[f"{site.url}/{name}" for name in pages])
    pages |= now
    resync()
    assert {url[-1]: text for url, text in held().items()} == (before if kept else pages)
    assert Document.objects.filter(problem__contains="only a notice").count() == len(now) * kept


def test_the_sweeper_syncs_what_is_due_or_abandoned_and_nothing_else(connect, drain, tmp_path):
    (tmp_path / "a.txt").write_text("0")
    connect(kind="folder", path=str(tmp_path))
    now, later = timezone.now(), timezone.now() + timedelta(minutes=1)
    for number, (due_at, leased_until, expected) in enumerate(
        [(later, None, "0"), (now, later, "0"), (now, None, "3"), (later, now, "4")], 1
    ):
        (tmp_path / "a.txt").write_text(str(number))
        Source.objects.update(due_at=due_at)
        lease_until(Source.objects.get(), leased_until)
        tasks.sweep()
        drain()
        assert held() == {"a.txt": expected}


def test_a_sitemap_is_followed_with_conditional_requests(connect, resync, site):
    pages = {"/a": "<nav>Menu</nav><p>Łódź office.</p>", "/b": "<p>Rule b.</p>", "/c": "<p>Rule c.</p>"}

    def listing(tag, entry, urls):
        entries = "".join(f"<{entry}><loc>{url}</loc></{entry}>" for url in urls)
        return 200, f'<{tag} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{tag}>'.encode()

    def answer(request):
        if request.path == "/sitemap.xml":
            return listing("sitemapindex", "sitemap", [f"{site.url}/pages.xml"])
        if request.path == "/pages.xml":
            return listing("urlset", "url", [*(site.url + path for path in pages), f"{other.url}/x"])
        if isinstance(page := pages[request.path], int):
            return page, b""
        return (
            (304, b"") if request.headers["If-None-Match"] else (200, page.encode("iso-8859-2"), HTML | {"ETag": '"1"'})
        )

    site.answer = answer
    with Peer() as other:
        connect(kind="web", sitemap=f"{site.url}/sitemap.xml")
        pages |= {"/b": 500, "/c": 404}
        assert resync().summary == "1 unchanged, 1 failed, 1 removed"
    assert held() == {f"{site.url}/a": "Łódź office.", f"{site.url}/b": "Rule b."}
    assert other.received == []


@pytest.mark.parametrize(
    "outage",
    [
        {"/a": (302, b"", {"Location": "/users/sign_in"}), "/users/sign_in": (200, b"<p>Welcome.</p>", HTML)},
        {"/a": (302, b"", {"Location": "/"}), "/": (200, b'<p>Welcome.</p><input type="password">', HTML)},
        {"/sitemap.xml": (200, b"<html><p>Back soon.</p></html>")},
        {"/sitemap.xml": (200, b"<urlset/>")},
    ],
    ids=["sign-in address", "sign-in form", "not a sitemap", "empty sitemap"],
)
def test_a_site_that_is_closed_keeps_its_pages(connect, resync, site, outage):
    pages = {f"/{name}": (200, f"<p>Rule {name}.</p>".encode(), HTML) for name in "ab"}
    pages["/sitemap.xml"] = (200, f"<urlset><url><loc>{site.url}/a</loc></url></urlset>".encode())
    site.answer = lambda request: pages[request.path]
    connect(kind="web", urls=[f"{site.url}/b"], sitemap=f"{site.url}/sitemap.xml")
    pages |= outage
    source = resync()
    assert held() == {f"{site.url}/a": "Rule a.", f"{site.url}/b": "Rule b."}
    assert "sitemap" in source.problem or "1 failed" in source.summary


def test_a_bucket_is_listed_page_by_page_with_signed_requests(connect, resync, site, policies):
    def answer(request):
        if request.path != "/docs":
            return 200, f"Text of {request.path}".encode()
        last = "continuation-token" in request.query
        more = "" if last else "<IsTruncated>true</IsTruncated><NextContinuationToken>n=</NextContinuationToken>"
        entry = f"<Contents><Key>hr/{'b b' if last else 'a'}.txt</Key><ETag>1</ETag></Contents>"
        return (
            200,
            f'<ListBucketResult xmlns="http://s3.amazonaws.com/doc/2006-03-01/">{more}{entry}</ListBucketResult>'.encode(),
        )

    site.answer = answer
    keys = {"access_key_id": "AKID", "secret_access_key": "hunter2"}
    connect(kind="s3", bucket="docs", prefix="hr/", endpoint=site.url, **keys)
    assert held() == {"a.txt": "Text of /docs/hr/a.txt", "b b.txt": "Text of /docs/hr/b%20b.txt"}
    assert site.received[0].headers["Authorization"].startswith("AWS4-HMAC-SHA256 Credential=AKID/")
    assert "hunter2" not in json.dumps([describe_collection(policies), Source.objects.values("options", "secrets")[0]])
    assert (resync().summary, len(site.received)) == ("2 unchanged", 6)
    site.always(403, b"<Error><Code>AccessDenied</Code></Error>")
    assert (resync().problem, len(held())) == ("The bucket docs refused the request: AccessDenied.", 2)


def test_only_a_signed_webhook_starts_a_sync(connect, drain, client, tmp_path):
    source = connect(kind="folder", path=str(tmp_path), webhook_secret=SECRET)
    (tmp_path / "a.txt").write_text("Rule a.")

    def announce(at, body="{}"):
        signature = Webhook(SECRET).sign("1", at, "{}")
        headers = {"webhook-id": "1", "webhook-timestamp": str(int(at.timestamp())), "webhook-signature": signature}
        reply = client.post(f"/api/v1/sources/{source.webhook_id}/changed/", body, "application/json", headers=headers)
        drain()
        return reply.status_code, len(held())

    assert announce(timezone.now(), body='{"a": 1}') == announce(timezone.now() - timedelta(hours=1)) == (403, 0)
    assert announce(timezone.now()) == (202, 1)


def test_a_form_reaches_only_what_the_operator_allows(connect, settings, site, tmp_path):
    with pytest.raises(InvalidInput, match="AGENTDESK_SOURCE_FOLDERS"):
        connect(from_web=True, kind="folder", path=str(tmp_path))
    with pytest.raises(InvalidInput, match="environment variable"):
        connect(from_web=True, kind="web", urls=[{"env": "WIKI_URL"}])
    with pytest.raises(InvalidInput, match="Only reviewer"):
        connect(from_web=True, kind="records", user="reviewer", agent="desk", tool="list_tickets")
    assert "internal address" in connect(from_web=True, kind="web", urls=site.url).problem
    assert site.received == []

    settings.SOURCE_FOLDERS = [str(inside := tmp_path / "inside")]
    inside.mkdir()
    (tmp_path / "outside.txt").write_text("Private.")
    (inside / "link.txt").symlink_to(tmp_path / "outside.txt")
    (inside / "a.txt").write_text("Rule a.")
    connect(from_web=True, kind="folder", path=str(inside))
    assert held() == {"a.txt": "Rule a."}


def test_a_sources_document_cannot_be_overwritten_by_hand(connect, add, tmp_path):
    (tmp_path / "a.txt").write_text("Rule a.")
    connect(kind="folder", path=str(tmp_path))
    with pytest.raises(InvalidInput, match="The source “main” keeps"):
        add("a.txt", "Another rule.")


def card(client, source):
    return client.get(reverse("retrieval:sources", args=[source.collection_id])).text


@pytest.mark.parametrize("fault", [(500, b""), (403, b""), (200, b"%PDF-1.7 cut", {"Content-Type": "application/pdf"})])
def test_a_source_with_a_failed_page_is_not_current(connect, resync, site, admin_client, fault):
    pages = {"/a": (200, b"<p>Rule a.</p>", HTML), "/b": (good := (200, b"<p>Rule b.</p>", HTML))}
    site.answer = lambda request: pages[request.path]
    assert ">Current<" in card(admin_client, connect(kind="web", urls=[site.url + path for path in pages]))
    pages["/b"] = fault
    for _ in range(2):
        shown = card(admin_client, resync())
        assert ">Current<" not in shown and "Partly failed" in shown and f"{site.url}/b: " in shown
    for url in ("/admin/", "/knowledge/"):
        assert "main in Policies partly failed" in admin_client.get(url).text
    pages["/b"] = good
    assert ">Current<" in card(admin_client, resync())


@pytest.mark.parametrize(
    ("name", "content", "is_current"),
    [("new.pdf", "not a PDF", False), ("b.txt", " ", False), ("new.txt", " ", True)],
    ids=["unreadable", "lost its text", "never had text"],
)
def test_a_folder_is_current_only_if_nothing_failed(connect, resync, tmp_path, admin_client, name, content, is_current):
    for each in "ab":
        (tmp_path / f"{each}.txt").write_text(f"Rule {each}.")
    connect(kind="folder", path=str(tmp_path))
    (tmp_path / name).write_text(content)
    assert [">Current<" in card(admin_client, resync()) for _ in range(2)] == [is_current] * 2


def test_a_reader_is_not_told_of_sources(connect, tmp_path, client, requester):
    connect(kind="folder", path=str(tmp_path))
    client.force_login(requester)
    assert Source.behind() and "last sync" not in client.get("/knowledge/").text


@pytest.mark.integration
def test_a_failed_page_shows_from_the_overview(chromium, transactional_db, connect, site, admin, page_as):
    site.answer = lambda request: (200, b"<p>Rule a.</p>", HTML) if request.path == "/a" else (500, b"")
    connect(kind="web", urls=[f"{site.url}/a", f"{site.url}/b"])
    page = page_as(admin)
    page.goto("/admin/")
    page.get_by_role("link", name="Open its sources").click()
    expect(page.locator("#sources .badge")).to_contain_text(["Partly failed"])
    check_page(page)
