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


@pytest.fixture
def stop_programs():
    """Ends the stdio servers that a test started, which would otherwise idle for a minute."""
    from connectors.drivers.mcp.sessions import programs

    def stop():
        while programs:
            programs.popitem()[1].retire()

    yield stop
    stop()
