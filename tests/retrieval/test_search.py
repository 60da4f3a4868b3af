from datetime import timedelta

import pytest
from django.contrib.auth.models import Group
from django.utils import timezone

from retrieval.documents import set_dates, set_readers
from retrieval.models import Collection, Document, DocumentGroupGrant, Gap, Passage
from retrieval.quoting import highlight, quote
from retrieval.search import bm25, corpus

INVOICES = "Invoice,Customer,Total\n" + "".join(
    f"INV-{number},Acme,{number - 8000}.00\n" for number in range(8465, 8480)
)
TERMS = """# Terms
## 4.2.1 Late fees
A late payment costs two percent a month.
## 4.2.10 Late delivery
A late delivery earns a credit.
"""


def names(results):
    return [hit.document for hit in results.hits]


def test_a_question_finds_its_passage_and_is_answered_by_a_quote(refunds, find, requester):
    query = "How long do I have to ask for a refund?"
    results = find(query, requester)
    assert results.sufficient
    best = quote(query=query, hits=results.hits)[0]
    assert (best.hit.title, best.hit.heading) == ("Refund policy", "Window")
    assert best.text == "Refunds are allowed for 30 days after delivery. After that, we offer store credit."


@pytest.mark.parametrize(
    ("topic", "text"),
    [
        ("refund policy", "# Refund policy\nRefunds are allowed for 30 days."),
        ("refund policy", "Refunds are allowed within 30 days of delivery."),
        ("What is the refund window?", "# Refund policy\nRefunds are allowed within 30 days of delivery."),
        ("cancel pending order", "An order can only be cancelled while its status is pending."),
    ],
)
def test_the_gates_topic_is_supported_by_one_small_document(add, find, topic, text):
    assert not find(topic).sufficient
    add("travel.md", "# Travel policy\nBook flights in economy class, and order a taxi only at night.")
    assert not find(topic).sufficient
    add("a.md", text)
    assert find(topic).sufficient


@pytest.mark.parametrize(
    "query", ["invoice #8472", "INV-8472", "inv 8472", "inv8472", "What is the total of INV-8472?"]
)
def test_an_identifier_finds_its_row_and_not_its_neighbours(add, find, query):
    add("invoices.csv", INVOICES)
    results = find(query)
    assert results.sufficient
    assert [hit.text for hit in results.hits] == ["Invoice: INV-8472 | Customer: Acme | Total: 472.00"]


@pytest.mark.parametrize(
    ("query", "heading"), [("Section 4.2.1", "4.2.1 Late fees"), ("§4.2.10", "4.2.10 Late delivery")]
)
def test_a_section_number_is_exact(add, find, query, heading):
    add("terms.md", TERMS)
    results = find(query)
    assert results.sufficient
    assert [hit.heading for hit in results.hits] == [heading]


@pytest.mark.parametrize("query", ["INV-9999", "invoice #8499", "PO-8472", "Section 4.2.3"])
def test_an_absent_identifier_is_never_sufficient(add, find, query):
    add("invoices.csv", INVOICES)
    add("terms.md", TERMS)
    results = find(query)
    assert not results.sufficient
    assert results.notes[0].startswith("No document mentions")


@pytest.mark.parametrize(
    ("query", "found"),
    [
        *((query, None) for query in ("invoice 418", "invoice 8400", "invoice #7315", "INV-7315")),
        *((query, None) for query in ("invoice #5531", "invoice #6120")),
        ("invoice 417", "a.txt"),
        ("inv 8300", "b.txt"),
        ("purchase order 5531", "c.txt"),
        ("room 6120", "c.txt"),
    ],
)
def test_a_number_of_another_thing_is_not_the_invoice_asked_for(add, find, query, found):
    add("a.txt", "Invoice 417 for Umbrella is paid.")
    add("b.txt", "Invoice 8300 for Hooli is overdue, with $7,315 open.")
    add("c.txt", "Purchase order PO-5531 was approved in room 6120.")
    results = find(query)
    assert (names(results)[0] if results.sufficient else None) == found


@pytest.mark.parametrize(
    "signpost", ["This page outlines how to get a transit benefit.", "Follow the steps below to get a transit benefit."]
)
def test_a_quote_answers_rather_than_announces(add, find, signpost):
    add("transit.md", f"# Transit benefit\n{signpost}\n## Eligibility\nAll who ride the bus to work are eligible.")
    query = "Can I get a transit benefit?"
    quotes = quote(query=query, hits=find(query).hits)
    assert [each.text for each in quotes] == ["All who ride the bus to work are eligible."]


def test_a_quote_is_about_the_place_that_the_question_names(add, find):
    add("sf.md", "# San Francisco\n## Bike parking\nYou can park your bike at the office, by the loading dock.")
    add("capital.md", "# Washington, D.C.\n## Getting here\nThe bike room is down the ramp on E Street.")
    query = "Where can I park my bike at the DC office?"
    assert [each.hit.document for each in quote(query=query, hits=find(query).hits)] == ["capital.md"]


def test_a_typo_is_corrected_and_a_real_word_is_not(refunds, add, find):
    add("glue.md", "Stick the label on the box.")
    results = find("refnd polcy")
    assert (results.sufficient, results.notes) == (True, ("Read “refnd” as “refund”.", "Read “polcy” as “policy”."))
    assert find("stock").notes == ()


def test_an_amount_is_not_an_identifier(refunds, find):
    assert find("Is an item that arrived broken refunded in full if it cost $1,245.50?").notes == ()


@pytest.mark.parametrize(
    ("language", "text", "query"),
    [
        ("french", "Les congés payés sont de cinq semaines.", "CONGE PAYE"),
        ("german", "Die Straße zur Kantine ist gesperrt.", "strasse kantinen"),
        ("russian", "Возврат товара возможен в течение месяца.", "возврата ТОВАРОВ"),
        ("hindi", "धनवापसी की नीति तीस दिन है।", "धनवापसी नीति"),
        ("other", "返品は配達から三十日以内に可能です。", "返品 配達"),
    ],
)
def test_accents_case_and_scripts(make_collection, add, find, language, text, query):
    collection = make_collection("local", language=language)
    add("wanted.txt", text, collection)
    add("other.txt", "Parking is free on Sundays. Le bureau ouvre tôt. Склад закрыт. 会議室は二階です。", collection)
    results = find(query)
    assert names(results)[0] == "wanted.txt"
    assert results.sufficient


def test_nobody_sees_what_they_may_not_read(make_collection, add, find, requester, reviewer, outsider, admin):
    add("limits.md", "The refund limit for managers is 900.", make_collection("finance", "finance"))
    secret = add("secret.md", "The refund limit for directors is 5,000.")
    add("open.md", "The refund limit for agents is 50.")
    set_readers(
        document=secret, restricted=True, groups=[Group.objects.get(name="finance")], users=[outsider], actor=None
    )
    assert names(find("refund limit", requester)) == ["open.md"]
    assert sorted(names(find("refund limit", reviewer))) == ["limits.md", "open.md", "secret.md"]
    assert names(find("refund limit", outsider)) == names(find("refund limit", admin)) == []
    assert len(find("refund limit", None).hits) == 3


def test_a_document_counts_only_between_its_dates(refunds, find):
    today = timezone.localdate()
    for dates, found in [((today, None), True), ((today + timedelta(1), None), False), ((None, today), False)]:
        set_dates(document=refunds, effective_on=dates[0], expires_on=dates[1], actor=None)
        assert find("refund policy").sufficient is found


def test_evidence_past_the_greatest_age_counts_as_missing(policies, refunds, find):
    policies.max_age = "7d"
    policies.save()
    assert find("refund policy").sufficient
    Document.objects.update(checked_at=timezone.now() - timedelta(days=8))
    results = find("refund policy")
    assert (results.sufficient, results.hits) == (False, ())
    assert "greatest age" in results.notes[0]


def test_results_widen_to_their_neighbours(refunds, find):
    hit = find("arrived broken", limit=1, neighbours=1).hits[0]
    assert (hit.before[:19], hit.after) == ("Refunds are allowed", "")


def test_without_an_embedder_keywords_work_and_say_so(settings, add, find):
    settings.EMBEDDER = "none"
    add("refunds.md", "Refunds are allowed for 30 days.")
    results = find("Are refunds allowed?")
    assert results.sufficient
    assert results.notes == ("Only keywords were searched. No embedder is configured.",)
    assert quote(query="Are refunds allowed?", hits=results.hits)[0].text == "Refunds are allowed for 30 days."
    assert not find("Are dogs allowed in the office?").sufficient


def test_a_list_item_is_quoted_with_the_cases_beside_it(add, find):
    cases = "Approval depends on the amount:\n- Up to $500, a team lead approves.\n- Over $500, a director approves."
    add("limits.md", f"Refunds are paid weekly.\n\n{cases}\n\nKeep the receipt.")
    query = "Who approves more than $500?"
    assert [each.text for each in quote(query=query, hits=find(query).hits)] == [cases]


def test_highlighting_keeps_text_as_text():
    assert (
        highlight("<b>Refunds</b> & the rest", "the refund") == "&lt;b&gt;<mark>Refunds</mark>&lt;/b&gt; &amp; the rest"
    )


def test_the_api_searches_under_the_callers_rights(refunds, api, requester, outsider):
    body = {"query": "refund policy", "collections": ["policies"], "limit": 1}
    reply = api(requester).post("/api/v1/search/", body).json()
    assert ([hit["document"] for hit in reply["results"]], reply["sufficient"]) == (["refunds.md"], True)
    assert api(outsider).post("/api/v1/search/", body).status_code == 404
    assert api(outsider).post("/api/v1/search/", {"query": "refund policy"}).json()["results"] == []
    assert api(requester).post("/api/v1/search/", {"query": " "}).status_code == 400


def test_an_unanswered_question_becomes_one_gap(refunds, api, requester):
    for query in ("Where do I park my bicycle?", "where can I park a bicycle"):
        assert not api(requester).post("/api/v1/search/", {"query": query}).json()["sufficient"]
    assert list(Gap.objects.values_list("question", "times")) == [("where can I park a bicycle", 2)]


@pytest.mark.parametrize("sparsest", [0, 200], ids=["list", "bitmap"])
def test_a_change_of_rights_holds_for_the_very_next_search(add, find, requester, reviewer, monkeypatch, sparsest):
    def found(reader):
        # What the queries themselves let through, before the hits are checked again.
        searched = corpus.corpus_for(list(Collection.objects.all()), reader)
        passages = Passage.objects.filter(pk__in=bm25.having_all(searched, ["refund"], limit=20))
        documents = passages.values_list("version__document__name", flat=True)
        assert set(documents) == set(names(find("refund", reader, limit=20)))
        return len(documents)

    monkeypatch.setattr(corpus, "_SPARSEST", sparsest)
    secret = [add(f"{number}.md", f"The refund limit of team {number}.") for number in range(10)][8]
    assert (found(requester), found(reviewer)) == (10, 10)
    set_readers(document=secret, restricted=True, groups=[Group.objects.get(name="finance")], actor=None)
    assert (found(requester), found(reviewer)) == (9, 10)
    requester.groups.add(Group.objects.get(name="finance"))
    assert found(requester) == 10
    DocumentGroupGrant.objects.all().delete()
    assert found(requester) == 9
    requester.groups.clear()
    assert found(requester) == 0
