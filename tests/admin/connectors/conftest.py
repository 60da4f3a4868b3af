from tests.connectors.conftest import connector, other_peer, peer  # noqa: F401
