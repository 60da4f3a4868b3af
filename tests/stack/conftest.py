import pytest

from tests.support.stack import Stack


@pytest.fixture(scope="module")
def stack():
    with Stack() as running:
        yield running


@pytest.fixture
def idle():
    """A stack that has not been started."""
    stack = Stack()
    yield stack
    stack.close()
