"""An operator's reranker orders what the chat shows, gets only what the reader may see, and may fail."""

import pytest

from retrieval import reranking
from retrieval.answers import NOT_RERANKED
from retrieval.models import Collection
from tests.connectors.peers import Peer
from tests.support.documents import add_document

QUESTION = "where can visitors park?"
OFFICES = "# Offices\n\n## North\n\nVisitors may park in mill street.\n\n## South\n\nVisitors may park in river street."


def add(name, text, collection="policies"):
    collection = Collection.objects.get_or_create(name=collection)[0]
    add_document(collection=collection, name=name, content=text.encode(), actor=None)
    return collection


def preferring(word, high=0.98, low=0.001):
    """Cohere's reply: the documents' places, best first."""

    def answer(request):
        scores = [high if word in text else low for text in request.json["documents"]]
        rows = [{"index": place, "relevance_score": score} for place, score in enumerate(scores)]
        return 200, {"results": sorted(rows, key=lambda row: -row["relevance_score"])}

    return answer


@pytest.fixture
def api(store, settings):
    add("offices.md", OFFICES)
    with Peer() as peer:
        settings.RERANKER, settings.RERANKER_URL, settings.RERANKER_KEY = "ranker", f"{peer.url}/v2", "key-1"
        yield peer


def test_a_cross_encoder_in_a_folder_tells_an_answer_from_its_topic(settings, tmp_path):

    from tests.support import cross_encoder  # Slow to import.

    cross_encoder.write(tmp_path)
    settings.RERANKER = str(tmp_path)

    texts = ["The library is a fine old building.", "Doors are unlocked at 9 am.", "The library opens at nine. " * 200]
    topic, _, answer = reranking.log_odds("When does the library open?", texts)

    assert answer > topic + 3


@pytest.mark.parametrize(("word", "scale"), [("mill", ()), ("river", ()), ("river", (6.5, -4.0))])
def test_the_rerankers_choice_is_what_the_chat_shows(ask, api, word, scale):
    api.answer = preferring(word, *scale)

    turn = ask(QUESTION)

    assert (turn.grounding, word in turn.answer, len(turn.citations)) == ("answered", True, 1)
    (request,) = api.received
    assert (request.path, request.headers["Authorization"]) == ("/v2/rerank", "Bearer key-1")
    assert (request.json["model"], request.json["query"]) == ("ranker", QUESTION)


def test_the_reranker_gets_nothing_that_the_reader_may_not_see(ask, api, store):
    store.agent.collections.add(add("board.md", "Visitors to the board park in the vault.", "board"))
    api.answer = preferring("river")

    ask(QUESTION)

    sent = " ".join(api.received[0].json["documents"])
    assert ("river" in sent, "vault" in sent) == (True, False)


@pytest.mark.parametrize(
    "reply", [(503, {}), (200, b"<html>"), (200, {"results": [{"index": 0, "relevance_score": "high"}]}), None]
)
def test_the_reply_says_when_the_reranker_fails_and_goes_on(ask, api, settings, tmp_path, reply):
    api.answer = lambda request: reply
    if reply is None:
        settings.RERANKER, settings.RERANKER_URL = str(tmp_path), ""

    turn = ask(QUESTION)

    assert (turn.grounding, "river" in turn.answer, turn.run.notices) == ("closest", True, [NOT_RERANKED])
