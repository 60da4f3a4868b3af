import pytest

from agentdesk.notifications import news
from agentdesk.notifications.tasks import deliver
from agentdesk.slack import tasks
from agentdesk.slack.reviewing import switch


@pytest.fixture
def sweep(slack, drain):
    """What the workers do within a few seconds. It leaves out the slow round in which every post is drawn again."""

    def run():
        deliver(news.CHANNEL)
        tasks.watch_cards()
        tasks.sweep()
        drain()

    return run


@pytest.fixture
def person(slack, desk, sweep):
    """The reviewer in Slack, with deciding turned on."""
    switch.turn(on=True, actor=None)
    linked = slack.link(desk.reviewer)
    sweep()
    return linked


@pytest.fixture
def waiting(desk, person, sweep):
    """A refund that cites the policy, with its card."""
    desk.with_policy()
    action = desk.refund(request_text="It arrived broken.")
    sweep()
    return action
