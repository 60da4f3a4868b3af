"""Text from OCR, and a document that was read in part, are marked wherever they are cited."""

import pytest

from agentdesk.chat import messages
from retrieval.cautions import PARTLY_READ, SCAN
from retrieval.documents import read_document
from retrieval.index.splitting import Draft
from retrieval.models import Collection
from tests.gateway.test_gateway import call, post  # noqa: F401
from tests.planning.conftest import chat, configure, model  # noqa: F401
from tests.runs.test_playbooks import save, start  # noqa: F401
from tests.support.documents import add_document
from tests.support.readers import readers  # noqa: F401
from tests.support.scripted_model import says

# ruff: noqa: F811

QUESTION = "What is the refund policy?"
TEXT = b"# Refund policy\n\nUnder the refund policy, a delivered order can be refunded within 14 days."


@pytest.fixture
def policy(chat, readers):
    chat.desk.with_policy()

    def read(*, ocr=True, warnings=("Page 2 was not read.",)):
        readers.ocr, readers.warnings = ocr, warnings
        return add_document(collection=Collection.objects.get(), name="refunds.md", content=TEXT, actor=None)

    return read


@pytest.mark.parametrize(("ocr", "partly_read"), [(True, False), (False, True)])
def test_every_page_and_reply_that_cites_it_says_so(policy, chat, client, api, call, make_user, ocr, partly_read):
    document = policy(ocr=ocr, warnings=["Page 2 was not read."] * partly_read)
    run, action = chat.say(QUESTION), chat.desk.refund()
    pages = [chat.page(), client.get("/knowledge/", {"q": QUESTION}).text]
    client.force_login(make_user("overseer", "finance", is_superuser=True))
    paths = [f"/review/{action.pk}/", f"/traces/runs/{run.pk}/", f"/traces/actions/{action.pk}/"]
    paths += [document.get_absolute_url(), document.current.passages.get().get_absolute_url()]
    for page in pages + [client.get(path).text for path in paths]:
        assert ("Read from a scan" in page, "Read in part" in page) == (ocr, partly_read)

    program = api(chat.user)
    answered = program.get(f"/api/v1/runs/{run.pk}/").json()
    assert ("[1] (read from a scan)" in answered["answer"], answered["warnings"]) == (ocr, [])
    for [cited] in (
        answered["citations"],
        program.post("/api/v1/search/", {"query": QUESTION}).json()["results"],
        program.get(f"/api/v1/actions/{action.pk}/").json()["evidence"],
        call("search", {"query": QUESTION})["results"],
    ):
        assert (cited.get("ocr", False), cited.get("partly_read", False)) == (ocr, partly_read)


def test_a_model_is_told(policy, chat, model, configure):
    collection = policy().collection
    configure(model.entry())
    chat.desk.agent.model_name = "main"
    chat.desk.agent.save()
    model.script(says("Within 14 days [1]."))
    chat.say(QUESTION)
    assert f"refunds.md, Refund policy ({SCAN} {PARTLY_READ})" in model.heard[0].everything
    whole = read_document(reader=chat.user, collections=[collection], name="refunds.md")
    assert whole.text.startswith(f"# {PARTLY_READ}\n\n## {SCAN}\nUnder the refund policy")


def test_a_playbooks_quote_is_marked(policy, start):
    policy()
    search = {"id": "policy", "do": "search", "query": "refund policy"}
    save(search, {"id": "file", "do": "compose", "filename": "r.txt", "template": "{{ steps.policy.quote }}"})
    assert start.read(start())["reports"][0]["text"].endswith("14 days. (read from a scan)")


def test_an_attachment_is_marked(chat, readers):
    readers.ocr, readers.warnings = True, ["Page 2 was not read."]
    run = chat.say("Summarise the attached file", attachments=messages.read_files([("scan.md", TEXT)]))
    heading, *_, quoted = run.steps.get(kind="answer").value.splitlines()
    assert heading.endswith("from a scan, so check its figures. Page 2 was not read.)")
    assert quoted.startswith("- Under the refund policy")


def test_a_neighbour_from_a_scan_marks_its_hit_and_the_page_keeps_nesting(add, find, client, requester, monkeypatch):
    drafts = [Draft("", 1, "Gold members:\n  - park free"), Draft("", 2, "Lunch costs 9.", ocr=True)]
    monkeypatch.setattr("retrieval.ingestion.split", lambda parsed, **limits: drafts)
    document = add("perks.txt", "Perks")
    assert [find("gold members park", neighbours=reach).hits[0].ocr for reach in (0, 1)] == [False, True]
    client.force_login(requester)
    page = client.get(document.get_absolute_url()).text
    assert "Gold members:\n  - park free" in page and page.count("Read from a scan") == 1
