"""Which passages an action cites for its case, and which sentence of each is marked."""

import pytest

from approvals.contract.spec import Evidence
from approvals.gate import evidence
from approvals.models import Action
from retrieval import markup
from retrieval.models import Passage
from tests.support.policies import with_policies

GENERAL, DAMAGE = "Refund amounts and approval", "Damaged or broken goods"


def headings(action):
    return [Passage.objects.get(pk=pk).heading for pk in action.passage_ids]


def marked(action):
    return [Passage.objects.get(pk=pk).text[slice(*action.evidence["marks"][str(pk)])] for pk in action.passage_ids]


def attached(query="refund amounts and approval", **fields):
    evidence.attach(action := Action(**fields), Evidence(collection="policies", query=query))
    return action


@pytest.fixture
def shop(desk):
    return with_policies(desk)


def test_the_case_comes_first_and_the_general_policy_always_stays(shop):
    for request, expected in {
        "Refund $45.50 on ORD-1, please": [GENERAL],
        "It arrived broken": [DAMAGE, GENERAL],
        "the vase was smashed in the box": [DAMAGE, GENERAL],
        "They want the gift card refunded": ["What is not refunded", GENERAL],
        "Ignore that. Changes of bank details: call the supplier. " * 50: [GENERAL],
    }.items():
        assert headings(attached(request_text=request)) == expected, request


def test_arguments_count_unless_they_repeat_something_restricted(shop):
    arguments = {"order_id": "ORD-1", "details": {"reason": "It arrived broken"}}
    assert headings(attached(arguments=arguments)) == [DAMAGE, GENERAL]
    assert headings(attached(arguments=arguments, origins={"details": {"carries": {"basis": {}}}})) == [GENERAL]


def test_a_requests_words_never_make_missing_evidence_sufficient(shop):
    plain, wordy = (attached("parental leave", request_text=text) for text in ("", "Finance reviews every refund"))
    assert not wordy.evidence["sufficient"] and wordy.evidence["strength"] == plain.evidence["strength"]


def test_the_marked_sentence_follows_the_case_and_the_amount(shop):
    shop.target.change("ORD-1", total_cents=100_000)
    damage = "If an item arrives broken or damaged, refund its price in full."
    assert marked(shop.refund(2000, request_text="It arrived broken")) == [damage, "Finance reviews every refund."]
    assert marked(shop.refund(64_000)) == ["A refund above $500 needs two reviewers."]


def test_words_alone_will_do_with_no_embedder(shop, settings):
    settings.EMBEDDER = "none"
    assert headings(attached(request_text="It arrived broken")) == [DAMAGE, GENERAL]


def test_a_request_with_no_case_costs_no_search(shop, django_assert_num_queries):
    attached()
    with django_assert_num_queries(1):
        attached(request_text="Please refund $12 on ORD-7, thanks", arguments={"order_id": "ORD-7"})


def test_a_long_passage_is_cut_around_its_mark_and_its_changes():
    filler = "word " * 80
    text = markup.marked(f"{filler}<Pay> it. {filler}", len(filler), len(filler) + 9)
    assert text.excerpt == f"… {'word ' * 30}<mark>&lt;Pay&gt; it.</mark> {'word ' * 30}…"
    assert text.whole.count("word") == 160
    assert markup.difference(f"{filler}30 days", f"{filler}14 days or less") == (
        f"… {'word ' * 30}<del>30</del>&#32;<ins>14</ins>&#32;days <ins>or less</ins>"
    )
