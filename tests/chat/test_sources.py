"""Sources and attached files, as they open beside the chat."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from agentdesk.chat import conversations
from agentdesk.chat.models import Attachment, Handover
from agentdesk.chat.showing.markers import linked
from agentdesk.chat.showing.quoted import quoted_in
from agentdesk.chat.showing.sources import Source
from agentdesk.core import access
from retrieval.models import Collection, Passage
from tests.approvals.console.pages import signed_in
from tests.runs.steps import answer, call, search
from tests.support.desk import POLICY, groups

RULE = "Under the refund policy, a delivered order can be refunded within 30 days."
PASSAGE = "Refunds take 5 days. A refund above $500 needs two reviewers. Gift cards are never refunded."


def links(page):
    return re.findall(r'class="source-chip" href="([^"]+)"', page)


def marks(page):
    return re.findall(r"<mark>(.*?)</mark>", page)


def cite(chat, text, holding="30 days"):
    cited = Passage.objects.get(text__contains=holding).pk
    chat.script([search()], [answer(text, citations=[cited])])
    chat.say("How long?")
    return links(chat.page())[0]


def attach(chat, name, content, text="see attached"):
    chat.post(f"/chat/{chat.conversation.pk}/messages/", text=text, files=SimpleUploadedFile(name, content))
    return f"/chat/{chat.conversation.pk}/files/{Attachment.objects.last().pk}/"


@pytest.mark.parametrize(
    ("said", "marked", "is_verbatim"),
    [
        ("> A refund above \\$500 needs two reviewers. [1]", ["A refund above $500 needs two reviewers."], True),
        ("It says “above $500 needs two” people [1].", ["above $500 needs two"], True),
        ("Two reviewers must approve a large refund [1].", ["A refund above $500 needs two reviewers."], False),
        ("Refunds take 5 days [2]. Gift cards are never refunded [1].", ["Gift cards are never refunded."], True),
        ("It says [1]:\n\n> Refunds take 5 days.", ["Refunds take 5 days."], True),
        ("**Gift cards**\n> Refunds take 5 days. [2][1]", ["Refunds take 5 days."], True),
        ("> Refunds take … never refunded. [1]", ["Refunds take", "never refunded."], True),
        ("> 5\\. Gift cards are never refunded. [1]", ["Gift cards are never refunded."], True),
        ("Lamps ship on Mondays [1].", [], False),
    ],
)
def test_the_words_that_an_answer_took_are_found(said, marked, is_verbatim):
    quoted = quoted_in(PASSAGE, said, 1)
    assert ([PASSAGE[start:end] for start, end in quoted.spans], quoted.is_verbatim) == (marked, is_verbatim)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("So [1], and so [1][1].", 3),
        ("| a |\n| - |\n| b [1] |", 1),
        ("`rows[1]`", 0),
        ("```\n[1]\n```", 0),
        ("[see [1] here](https://example.com)", 0),
        ("[1](https://example.com)", 0),
        ("You wrote “\\[1\\]”", 0),
        ("Nothing has [2]", 0),
    ],
)
def test_only_a_citations_number_becomes_a_link(text, count):
    html = linked(text, [Source(1, "/one/", '"><b>', citation=object())])
    assert (html.count('href="/one/"'), "<b>" in html) == (count, False)
    assert ("example.com" in text) == ('<a href="https://example.com">' in html)


def test_a_guided_quote_opens_marked_among_its_neighbours(guided):
    guided.say("Within how many days can a delivered order be refunded? [1]")
    page = guided.page()
    assert (page.count('<a class="marker"'), "refunded? [1]</p>" in page) == (1, True)
    source = guided.client.get(links(page)[0]).text
    assert marks(source) == [RULE]
    for words in ("Refund policy", "Refunds", "version 1", "office plants", "#cited"):
        assert words in source


def test_a_quoted_row_is_marked(chat):
    chat.desk.with_policy(text="# Refund policy\n\n| Item | Days |\n| - | - |\n| Lamp | 30 |\n| Desk | 14 |\n")
    source = chat.client.get(cite(chat, "> Item: Desk \\| Days: 14 [1]", holding="Desk")).text
    assert (marks(source), "Lamp" in source) == (["Desk", "14"], True)


def test_a_source_that_was_read_from_a_scan_says_so(guided):
    scanned = Passage.objects.create(version=Passage.objects.first().version, position=9, text="Pay 40.", ocr=True)
    guided.script([answer("Pay 40. [1]")])
    guided.say("How much?").steps.update(passage_ids=[scanned.pk])
    page = guided.page()
    assert all("Read from a scan" in each for each in (page, guided.client.get(links(page)[0]).text))


def test_a_source_shows_the_version_that_was_cited(guided):
    path = cite(guided, "You have 30 days to refund an order [1].")
    assert "changed since" not in guided.client.get(path).text
    guided.desk.with_policy(aside="Water them daily.")
    source = guided.client.get(path).text
    assert ("still stands word for word" in source, "on Mondays" in source, "daily" in source) == (True, True, False)
    guided.desk.with_policy(text=POLICY.replace("30", "14"))
    source = guided.client.get(path).text
    assert ("This passage has changed since" in source, marks(source), "14 days" in source) == (True, [RULE], False)


def test_a_source_is_checked_against_the_readers_rights_when_opened(guided):
    path, staff = cite(guided, f"{RULE} [1]"), signed_in(guided.desk.reviewer)

    def statuses():
        return [each.get(path).status_code for each in (guided.client, staff)]

    assert statuses() == [200, 404]
    Handover.objects.create(conversation=guided.conversation, run=guided.conversation.runs.get(), groups=["finance"])
    assert statuses() == [200, 200]
    access.set_grants("read_collection", Collection.objects.get(), groups=groups("support"))
    assert statuses() == [200, 404]
    access.set_grants("read_collection", Collection.objects.get(), groups=groups("finance"))
    assert statuses() == [404, 200]


def test_a_quoted_attachment_is_a_source(guided):
    text = b"The serial number is 4471.\n\nDescale the kettle every three months."
    attach(guided, "a & b_.txt", text, "How often should I descale the kettle?")
    page = guided.page()
    assert page.count('<a class="marker"') == 1
    assert "Descale the kettle every three months." in marks(guided.client.get(links(page)[0]).text)


def test_a_file_that_a_model_read_is_a_source(chat):
    chat.script([{"id": "r", "do": "read", "document": "NOTE.txt"}], [answer("Descale your kettle quarterly.")])
    attach(chat, "note.txt", b"It is red. Descale the kettle every three months.")
    assert marks(chat.client.get(links(chat.page())[0]).text) == ["Descale the kettle every three months."]


def test_an_attached_page_is_only_text_or_a_download(chat):
    chat.script([answer()])
    content = b"<html><script>alert(1)</script><p>Write &lt;script&gt;x&lt;/script&gt; here</p></html>"
    path = attach(chat, "page.html", content)
    assert "Write &lt;script&gt;x" in chat.client.get(path).text
    file = chat.client.get(f"{path}original/")
    assert (file.content, file["Content-Type"]) == (content, "application/octet-stream")
    assert (file["Content-Disposition"], file["X-Content-Type-Options"]) == (
        'attachment; filename="page.html"',
        "nosniff",
    )
    assert "sandbox" in file["Content-Security-Policy"]


def test_a_file_opens_only_for_those_who_may_see_its_conversation(chat, admin):
    chat.script([answer()])
    path = attach(chat, "note.txt", b"A note")
    people = [chat.client, signed_in(chat.desk.reviewer), signed_in(admin)]

    def statuses():
        return [{each.get(path + end).status_code for end in ("", "original/")} for each in people]

    assert statuses() == [{200}, {404}, {404}]
    Handover.objects.create(conversation=chat.conversation, run=chat.conversation.runs.get(), groups=["finance"])
    assert statuses() == [{200}, {200}, {404}]
    chat.post(f"/chat/{chat.conversation.pk}/take-back/")
    assert statuses() == [{200}, {404}, {404}]
    own = conversations.start(user=admin, agent=chat.desk.agent, channel="chat")
    assert people[2].get(path.replace(str(chat.conversation.pk), str(own.pk))).status_code == 404


def test_a_file_of_which_only_the_text_is_kept_opens(chat):
    chat.script([answer()])
    path = attach(chat, "note.txt", b"A note")
    Attachment.objects.update(content=None)
    page = chat.client.get(path).text
    assert ("A note" in page, "Download" in page, chat.client.get(f"{path}original/").status_code) == (True, False, 404)


def test_a_secret_that_was_taken_from_a_file_is_gone_from_it(chat):
    parameters = chat.desk.definitions["refund_order"]["parameters"]
    properties = {**parameters["properties"], "pin": {"type": "string", "writeOnly": True}}
    chat.desk.define("refund_order", parameters={**parameters, "properties": properties})
    chat.script([call("pay", "refund_order", {"order_id": "ORD-1", "amount_cents": 100, "pin": "tulip-4471"})])
    path = attach(chat, "note.txt", b"Refund $1 on ORD-1. The PIN is tulip-4471")
    page = chat.client.get(path).text
    assert "The PIN is" in page and "tulip" not in page
    assert chat.client.get(f"{path}original/").status_code == 404
