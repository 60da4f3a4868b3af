import zlib

import numpy as np
import pytest
from django.db import connection

from retrieval import embedding, tasks
from retrieval.embedding import EmbedderUnavailable, local
from retrieval.index import spaces
from retrieval.models import Embedding, Space
from retrieval.search import vectors
from tests.connectors.peers import Peer


def bag_of_words(request):
    def vector(text):
        return np.bincount([zlib.crc32(word.encode()) % 32 for word in text.lower().split()], minlength=32).tolist()

    return 200, {
        "data": [{"index": place, "embedding": vector(text)} for place, text in enumerate(request.json["input"])]
    }


@pytest.fixture
def endpoint():
    with Peer() as peer:
        peer.answer = bag_of_words
        yield peer


def use(settings, endpoint):
    settings.EMBEDDER, settings.EMBEDDER_URL, settings.EMBEDDER_KEY = "words", f"{endpoint.url}/v1", "key-1"


def test_vectors_are_normalised_and_carry_meaning():
    refund, money_back, weather = embedding.load(embedding.configured()).embed(
        ["I want a refund", "Give me my money back", "Will it rain?"]
    )
    assert np.linalg.norm(refund) == pytest.approx(1, abs=1e-4)
    assert refund @ money_back > refund @ weather + 0.3


def test_a_folder_can_hold_the_model(settings, tmp_path):
    expected = embedding.load(embedding.configured()).embed(["refund"])
    for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
        (tmp_path / name.removeprefix("onnx/")).symlink_to(local._find(settings.EMBEDDER, [name]))
    settings.EMBEDDER = str(tmp_path)
    assert np.array_equal(embedding.load(embedding.configured()).embed(["refund"]), expected)
    settings.EMBEDDER = str(tmp_path / "missing")
    with pytest.raises(EmbedderUnavailable, match=r"has no tokenizer\.json"):
        embedding.load(embedding.configured()).embed(["refund"])


def test_changing_the_embedder_reindexes_while_search_goes_on(refunds, add, find, settings, endpoint):
    use(settings, endpoint)
    spaces.fill(spaces.configured_space())
    add("parking.md", "Parking is free.")
    assert (spaces.active_space().dimensions, spaces.progress()) == (384, (2, 3))
    assert find("can I get my money back").hits[0].document == "refunds.md"

    tasks.embed()
    assert list(Space.objects.values_list("dimensions", "active")) == [(32, True)]
    assert Embedding.objects.count() == 3
    assert find("parking is free").notes == ()
    assert (endpoint.received[-1].path, endpoint.received[-1].headers["Authorization"]) == (
        "/v1/embeddings",
        "Bearer key-1",
    )


@pytest.mark.parametrize("fault", [(500, {}), (200, {"data": []}), (200, b"<html>")])
def test_documents_added_while_the_embedder_fails_are_embedded_later(add, find, settings, endpoint, fault):
    use(settings, endpoint)
    add("parking.md", "Parking is free.")
    endpoint.always(*fault)
    add("refunds.md", "Refunds are allowed.")
    results = find("refunds allowed")
    assert results.sufficient
    assert results.notes[0].startswith("Only keywords were searched. The embedder")
    endpoint.answer = bag_of_words
    tasks.embed()
    assert spaces.progress() == (2, 2)


def test_the_graph_index_is_used_and_still_filters_by_rights(
    add, make_collection, find, settings, endpoint, monkeypatch, requester
):
    use(settings, endpoint)
    monkeypatch.setattr(spaces, "EXACT_UP_TO", 1)
    monkeypatch.setattr(vectors, "EXACT_UP_TO", 1)
    add("rows.csv", "Item,Shelf\n" + "".join(f"lamp {n},row {n}\n" for n in range(300)), make_collection("secret"))
    add("open.csv", "Thing,Place\nchair,hall\ndesk,attic\n")
    spaces.build_graph(space := spaces.active_space())
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL enable_sort = off")  # So few rows would otherwise just be sorted.
        assert [hit.document for hit in find("lamp shelf", requester).hits] == ["open.csv", "open.csv"]
        cursor.execute("SELECT pg_stat_get_xact_numscans(%s::regclass)", [f"retrieval_hnsw_{space.pk}"])
        assert cursor.fetchone()[0] > 0
