import httpx2
import pytest


@pytest.fixture
def store(demo_stack):
    """The sample store's own API, to see what really happened."""
    with httpx2.Client(base_url=demo_stack.services["store_url"], trust_env=False) as client:
        yield client
