import pytest

from tests.connectors.peers import Peer, connect


@pytest.fixture
def peer():
    with Peer() as server:
        yield server


@pytest.fixture
def other_peer():
    with Peer() as server:
        yield server


@pytest.fixture
def connector(db, peer):
    return connect(base_url=peer.url)
