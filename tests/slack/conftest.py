import pytest

from tests.chat.conftest import chat, guided  # noqa: F401


@pytest.fixture
def asker(slack, chat):  # noqa: F811
    """The desk's requester, in Slack."""
    return slack.link(chat.user)
