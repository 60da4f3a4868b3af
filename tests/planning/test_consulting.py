"""What the documents have on a question: an answer, the closest passages or nothing, and how follow-ups fare."""

import pytest

from agentdesk.core.sentences import fixed
from agentdesk.demo.install import DOCUMENTS
from agentdesk.planning.guided.consulting import consult
from agentdesk.planning.plans import Situation, Turn
from retrieval.answers import scored
from retrieval.files import files_in
from retrieval.ingestion import ingest
from retrieval.models import Collection, Gap
from retrieval.search import search
from tests.support.documents import add_document


@pytest.fixture
def talk(db):
    """Ask the demo's policies each question in turn. The last finding's grounding, and the words of its quotes."""
    collection = Collection.objects.create(name="sample")
    list(ingest(collection=collection, files=files_in(DOCUMENTS / "policies"), actor=None))

    def searcher(query, limit):
        return search(query=query, collections=[collection], reader=None, limit=limit)

    def ask(*questions):
        turns = []
        for question in questions:
            finding = consult(question, Situation(user=None, agent=None, message=question, turns=turns), searcher)
            turns.append(Turn(message=question, remembered=finding.remember))
        ask.remembered = finding.remember
        return finding.grounding, [each.text for each in finding.quotes]

    return ask


def test_an_everyday_question_is_answered_only_from_a_passage_that_stands_out(talk):
    grounding, (quote,) = talk("can customers just keep cheap stuff that showed up damaged")
    assert (grounding, "less than $100" in quote) == ("answered", True)

    grounding, quotes = talk("how long do customers have to send something back?")
    assert any("within 30 days of delivery" in each for each in quotes)
    assert grounding == "closest" or "within 30 days of delivery" in quotes[0]


@pytest.mark.parametrize("before", [[], ["how long does a refund take?"]])
@pytest.mark.parametrize("message", ["who won the world cup", "tell me a joke", "pancakes?", "?"])
def test_what_is_off_topic_gets_nothing(talk, before, message):
    assert talk(*before, message) == ("none", [])


@pytest.mark.parametrize(
    ("questions", "words"),
    [
        (["how long is the refund window?", "and after that?"], "repair or a replacement"),
        (["how long does a refund take?", "is that business days?"], "5 to 7 business days"),
        (["who has to approve a refund?", "what about over $500?"], "two reviewers"),
        (["what do we do when an item arrives broken?", "do they have to send it back?"], "less than $100"),
        (["can a customer return an item?", "for how long?"], "within 30 days"),
        (["what is the refund window?", "and after that?", "why?"], "repair or a replacement"),
    ],
)
def test_a_follow_up_keeps_its_topic(talk, questions, words):
    assert words in talk(*questions)[1][0]


@pytest.mark.parametrize(
    "question",
    ["what credit score does a new company need?", "how long does delivery take?", "are gift cards refunded?"],
)
def test_a_new_question_is_not_dragged_to_the_old_topic(talk, question):
    assert talk("who has to approve a refund?", question) == talk(question)


def test_a_follow_up_is_not_given_the_earlier_answer_as_its_own(talk):
    assert talk("how long does a refund take?")[0] == "answered"
    assert talk("how long does a refund take?", "why?")[0] == "closest"


def test_only_the_users_own_words_are_remembered(talk):
    talk("how long is the refund window?", "and after that?")

    assert talk.remembered == {"topic": ["how long is the refund window?", "and after that?"]}


def test_closest_passages_have_headings_and_a_warning_and_are_a_gap(store, ask):
    offices = (
        "# Offices\n\n## North\n\nVisitors may park in mill street.\n\n## South\n\nVisitors may park in river street."
    )
    add_document(collection=Collection.objects.get(name="policies"), name="a.md", content=offices.encode(), actor=None)

    turn = ask("where can visitors park?")

    assert (turn.grounding, turn.answer.startswith(fixed("reply.closest")), len(turn.citations)) == ("closest", True, 2)
    assert "**Offices › South**\n> Visitors may park in river street." in turn.answer
    assert ask("where can visitors park at the south office?").grounding == "answered"
    assert [gap.question for gap in Gap.objects.all()] == ["where can visitors park?"]


def test_an_excerpt_uses_its_spare_room_for_the_lines_around_its_best_sentence(store, ask):
    text = "\n\n".join(
        f"## {side}\n\nVisitors may park in {street} street.\n\nThe gate code is {code}."
        for side, street, code in [("North", "mill", 4471), ("South", "river", 9920)]
    )
    add_document(collection=Collection.objects.get(name="policies"), name="a.md", content=text.encode(), actor=None)

    turn = ask("where can visitors park?")

    assert (turn.grounding, "4471" in turn.answer, "9920" in turn.answer) == ("closest", True, True)


def test_a_passage_with_many_sentences_does_not_crowd_out_its_rival(db):
    bays = "\n\n".join(f"Visitors may park in bay {number}." for number in range(1, 19))
    text = f"## Visitors' parking\n\n{bays}\n\n## Guests' cars\n\nGuests can leave their cars in the parking garage."
    collection, question = Collection.objects.create(name="sample"), "where can visitors park?"
    add_document(collection=collection, name="a.md", content=text.encode(), actor=None)

    scores = scored(question, search(query=question, collections=[collection], reader=None).hits)

    assert any("garage" in each.text for each in scores)
