import re

import lxml.html
import pytest
from django.urls import reverse

from retrieval import urls
from retrieval.documents import set_readers
from retrieval.gaps import note_gap
from retrieval.models import Collection, Gap, Passage, Source
from retrieval.sources.saving import spec_of
from retrieval.views.as_read import Table, stretches
from tests.retrieval.conftest import REFUNDS
from tests.support.editing import save_page

FOR_READERS = {"home", "collection", "document", "version", "passage"}


@pytest.fixture
def visit(client):
    def as_user(user, url, data=None):
        client.force_login(user)
        return client.get(url) if data is None else save_page(client, url, data, follow=True)

    return as_user


def test_passages_show_only_to_those_who_may_read_them(refunds, visit, requester, reviewer, outsider, admin):
    set_readers(document=refunds, restricted=True, users=[reviewer], actor=None)
    pages = [
        "/knowledge/?q=refund+window",
        refunds.get_absolute_url(),
        reverse("retrieval:version", args=[refunds.pk, 1]),
        refunds.current.passages.first().get_absolute_url(),
    ]
    for url in pages:
        seen = {user for user in (requester, reviewer, outsider, admin) if "store credit" in visit(user, url).text}
        assert seen == {reviewer}, url
    listed = [
        user
        for user in (requester, reviewer, admin)
        if "refunds.md" in visit(user, refunds.collection.get_absolute_url()).text
    ]
    assert listed == [reviewer, admin]


def test_every_other_page_is_for_admins(visit, requester):
    for route in (route for route in urls.urlpatterns if route.name not in FOR_READERS):
        url = reverse(f"retrieval:{route.name}", kwargs=dict.fromkeys(route.pattern.converters, 1))
        assert visit(requester, url).status_code == visit(requester, url, {}).status_code == 403, url


def test_an_old_citation_opens_the_words_that_were_cited(refunds, add, visit, requester):
    url = refunds.current.passages.get(position=0).get_absolute_url()
    add("refunds.md", REFUNDS.replace("30 days", "14 days"))
    page = visit(requester, url).text
    assert re.search(r'(?s)id="cited">((?!</div>).)*30 days', page)
    assert "The cited passage no longer stands" in page


def test_rows_are_shown_as_a_table_with_the_cited_one_apart(add, visit, requester):
    document = add("a.csv", "Fees,,\nZone,Note,Fee\nEU,,5\nUS,<b>air</b>,9\nUK,,7\n")

    def rows(url, within):
        page = lxml.html.fromstring(visit(requester, url).text)
        return [[cell.text or "" for cell in row] for row in page.xpath(f"{within}//tr")]

    assert rows(document.get_absolute_url(), "//article") == [
        ["Zone", "Note", "Fee"],
        ["EU", "", "5"],
        ["US", "<b>air</b>", "9"],
        ["UK", "", "7"],
    ]
    last = document.current.passages.latest("position")
    assert rows(last.get_absolute_url(), "//*[@id='cited']") == [["Zone", "Fee"], ["UK", "7"]]


def test_a_document_shows_each_line_and_each_page_once():
    texts = [(1, "For members:\n- Skis"), (2, "For members:\n- Bags\nA: 1 | B: 2\nC: 3 | D: 4"), (1, "Internal")]
    passages = [Passage(pk=pk, page=page, text=text) for pk, (page, text) in enumerate(texts, 1)]
    assert [
        (each.mark, [part.names if isinstance(part, Table) else part for part in each.parts])
        for each in stretches(passages, None)
    ] == [
        ("Page 1", ["For members:\n- Skis"]),
        ("Page 2", ["- Bags", ["A", "B"], ["C", "D"]]),
        ("Page headers and footers", ["Internal"]),
    ]


def test_a_refused_form_keeps_what_was_typed(visit, admin, requester):
    typed = {"name": "hr", "description": "People", "language": "french", "pass_mark": 90, "people": "requester"}
    page = visit(admin, reverse("retrieval:new-collection"), typed | {"max_age": "soon"}).text
    assert ("is not a length of time" in page, 'value="People"' in page, Collection.objects.count()) == (True, True, 0)
    visit(admin, reverse("retrieval:new-collection"), typed | {"max_age": "30d"})
    assert visit(requester, Collection.objects.get(max_age="30d", pass_mark=0.9).get_absolute_url()).status_code == 200


def test_an_admin_restricts_and_deletes_a_document(refunds, visit, admin, requester, reviewer, find):
    visit(admin, reverse("retrieval:document-settings", args=[refunds.pk]), {"restricted": "on", "people": "reviewer"})
    assert [find("refund policy", user).sufficient for user in (requester, reviewer)] == [False, True]
    visit(admin, reverse("retrieval:delete-document", args=[refunds.pk]), {})
    assert not find("refund policy", reviewer).sufficient


def test_a_sources_secrets_are_shown_once_and_kept_on_edit(policies, visit, admin, drain):
    typed = {"name": "docs", "every": "1h", "bucket": "docs", "region": "eu-west-1", "endpoint": "http://127.0.0.1:1"}
    keys = {"access_key_id": "AKID", "secret_access_key": "hunter2", "webhook": "new"}
    assert "whsec_" in visit(admin, reverse("retrieval:new-source", args=[policies.pk, "s3"]), typed | keys).text
    url = reverse("retrieval:source", args=[Source.objects.get().pk])
    assert not re.search(
        "whsec_|hunter2", visit(admin, url).text + visit(admin, url, typed | {"every": "2h", "webhook": "keep"}).text
    )
    spec = spec_of(Source.objects.get())
    assert (spec.every, spec.secret_access_key.get_secret_value()) == ("2h", "hunter2")
    assert (
        "enter the secret again"
        in visit(admin, url, typed | {"endpoint": "http://127.0.0.1:2", "webhook": "keep"}).text
    )


def test_a_dismissed_gap_returns_when_asked_again(policies, visit, admin, requester):
    def ask():
        note_gap(question="Is there a <b>gym</b>?", user=requester, collections=[policies])

    ask()
    assert "gym" not in visit(admin, reverse("retrieval:dismiss-gap", args=[Gap.objects.get().pk]), {}).text
    ask()
    assert "Is there a &lt;b&gt;gym" in visit(admin, reverse("retrieval:gaps")).text
