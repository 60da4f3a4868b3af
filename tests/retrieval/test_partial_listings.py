"""A listing that is not whole removes nothing, and the admins are told."""

import os

import pytest

from agentdesk.workspace.applying import apply_text
from retrieval.sources import web
from tests.retrieval.test_record_source import helpdesk  # noqa: F401
from tests.retrieval.test_restrictions import told
from tests.retrieval.test_sources import connect, held, resync, site  # noqa: F401

# ruff: noqa: F811


def test_records_beyond_the_last_page_read_stay(helpdesk, admin, resync):
    paging = "{items: items, style: cursor, next: next, parameter: after, max_pages: 1}"
    apply_text(f"tools: [{{name: list_tickets, call: {{method: GET, path: /tickets, paging: {paging}}}}}]")
    source = "{name: solved, kind: records, user: requester, agent: desk, tool: list_tickets}"
    page = {"items": [{"id": "T-103", "subject": "No coffee"}], "next": "more"}
    helpdesk.always(200, page, {"Content-Type": "application/json"})
    apply_text(f"collections: [{{name: tickets, sources: [{source}]}}]")
    problem = resync().problem
    assert set(held()) == {"solved/T-101", "solved/T-102", "solved/T-103"}
    assert "only the first part of its records" in problem
    resync()
    assert told(admin, "text") == [problem]


@pytest.mark.parametrize(
    "second_page",
    ["<Error><Code>SlowDown</Code></Error>", "<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>"],
)
def test_a_buckets_second_page_fails(connect, resync, site, admin, second_page):
    def page(key, more=""):
        return f"<ListBucketResult><Contents><Key>{key}</Key></Contents>{more}</ListBucketResult>"

    def answer(request):
        body = pages["continuation-token" in request.query] if request.query else "A rule."
        return 200, body.encode(), {}

    pages = [
        page("a.txt", "<IsTruncated>true</IsTruncated><NextContinuationToken>2</NextContinuationToken>"),
        page("b.txt"),
    ]
    site.answer = answer
    connect(kind="s3", bucket="docs", endpoint=site.url)
    pages[1] = second_page
    assert (told(admin), [resync().problem] == told(admin, "text"), set(held())) == ([], True, {"a.txt", "b.txt"})


def test_an_unreadable_folder_keeps_its_documents_and_the_rest_goes_on(connect, resync, tmp_path, admin, monkeypatch):
    (tmp_path / "hr").mkdir()
    (tmp_path / "hr/leave.txt").write_text("Rule a.")
    connect(kind="folder", path=str(tmp_path))
    (tmp_path / "new.txt").write_text("Rule b.")
    scandir = os.scandir

    def denied(path):  # Tests may run as root, whom no mode keeps out.
        if path == str(tmp_path / "hr"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", denied)
    assert "hr cannot be read" in resync().problem
    assert (set(held()), len(told(admin))) == ({"hr/leave.txt", "new.txt"}, 1)


def test_a_sitemap_over_the_limit_removes_nothing(connect, resync, site, admin, monkeypatch):
    sitemap = "<urlset>" + "".join(f"<url><loc>{site.url}/{name}</loc></url>" for name in "ab") + "</urlset>"
    site.answer = lambda request: (200, (sitemap if "xml" in request.path else f"Rule {request.path}").encode(), {})
    connect(kind="web", sitemap=f"{site.url}/sitemap.xml")
    monkeypatch.setattr(web, "_MOST_PAGES", 1)
    assert ("more than" in resync().problem, len(held()), len(told(admin))) == (True, 2, 1)
