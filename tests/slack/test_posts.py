"""Messages that are kept current, whatever Slack answers."""

from datetime import timedelta

import pytest
from django.utils import timezone

from agentdesk.core.errors import Conflict
from agentdesk.slack import blocks, interactions, posts, tasks
from agentdesk.slack.models import Post, Trouble
from tests.support.slack import lost_reply, not_ok, rate_limit, refusal, words
from tests.support.target import Fault, lost_request


@pytest.fixture
def texts(monkeypatch):
    texts = {"a": "First", "b": "Second"}

    def draw(link, key):
        row = blocks.actions(blocks.button("Open", "sample-open", key), blocks.button("Do", "sample-do", key))
        return texts[key] and posts.Content(texts[key], [*blocks.sections(texts[key]), row])

    monkeypatch.setitem(posts._kinds, "sample", draw)
    return texts


@pytest.fixture
def person(slack, requester, texts):
    return slack.link(requester)


@pytest.fixture
def keep(person, drain):
    return lambda *keys: (posts.keep(person.link, "sample", *keys), drain())


@pytest.fixture
def later(drain):
    def sweep():
        Post.objects.exclude(due_at=None).update(due_at=timezone.now())
        Trouble.objects.update(paused_until=timezone.now())
        tasks.sweep()
        drain()

    return sweep


def said(person):
    return [each["text"] for each in person.messages]


def test_it_is_posted_once_and_updated_only_when_it_changes(slack, person, keep, texts):
    keep("a")
    keep("a")
    texts["a"] = "Changed"
    keep("a")

    assert said(person) == ["Changed"]
    assert [name for name, _ in slack.requests] == ["chat.postMessage", "chat.update"]
    assert person.messages[0]["unfurl_links"] is person.messages[0]["unfurl_media"] is False


def test_it_is_blanked_unasked_when_it_may_not_be_shown(person, keep, texts, drain):
    keep("a")
    texts["a"] = None
    Post.objects.update(check_at=timezone.now())
    tasks.check()
    drain()

    assert said(person) == [posts.BLANK.text]
    assert "First" not in words(person.messages)


def test_a_rate_limit_is_waited_out_by_everyone_and_the_order_is_kept(slack, person, keep, later):
    slack.fail("chat.postMessage", rate_limit(90))
    keep("a", "b")
    assert Post.objects.get(key="a").due_at > timezone.now() + timedelta(seconds=80)
    keep("a", "b")
    assert len(slack.calls("chat.postMessage")) == 1

    later()
    assert said(person) == ["First", "Second"]
    assert not Trouble.objects.exists()


@pytest.mark.parametrize("fault", [lost_reply(), lost_request(), refusal(503), not_ok("internal_error")])
def test_a_passing_fault_leaves_one_message_that_is_still_kept_current(slack, person, keep, later, texts, fault):
    slack.fail("chat.postMessage", fault)
    keep("a")
    texts["a"] = "Changed"
    later()

    assert said(person) == ["Changed"]
    assert not posts.failed().exists()


def test_a_lasting_refusal_is_given_up_and_holds_nothing_up(slack, person, keep, later):
    slack.fail("chat.postMessage", not_ok("restricted_action"))
    keep("a", "b")
    tasks.check()
    later()

    assert said(person) == ["Second"]
    assert posts.failed().get().problem == "Slack's chat.postMessage failed: restricted_action."


def test_blocks_that_slack_refuses_become_a_pointer(slack, person, keep):
    slack.fail("chat.postMessage", not_ok("invalid_blocks"))
    keep("a")

    assert words(person.messages) == "Slack cannot show this message.\nOpen agentdesk"


def test_a_message_that_is_cut_short_loses_its_buttons(person, keep, texts):
    texts["a"] = "word " * 5000
    keep("a")

    assert words(person.messages).endswith("The rest is too long for Slack. Open agentdesk")


def test_long_and_hostile_text_stays_whole_and_stays_text(person, keep, texts):
    texts["a"] = "<!channel> &amp; <https://example.com|here> " * 80 + "&" * 700
    keep("a")

    assert "<" not in str(person.messages)
    assert words(person.messages).replace("\n", "") == texts["a"] + "OpenDo"


def test_handlers_get_the_person_and_what_they_entered_once(slack, person, keep, monkeypatch, requester):
    def refuse(click):
        raise Conflict("Too late.")

    def ask(click):
        why = blocks.field("why", "Why", blocks.text_box())
        return blocks.modal("Sample", [why], name="sample-send", value=click.value, submit="Send")

    sent = []
    handlers = {"sample-do": refuse, "sample-open": ask, "sample-send": lambda click: sent.append(click)}
    monkeypatch.setattr(interactions, "handlers", handlers)
    monkeypatch.setattr(interactions, "opening", {"sample-open"})
    keep("a")
    person.press("Do")
    person.press("Open")
    person.submit({"Why": "Because"})
    slack.deliver(slack.delivered[-1])

    assert words(person.whispers) == "Too late."
    assert [(each.user, each.value, each.text("why")) for each in sent] == [(requester, "a", "Because")]


def test_an_update_whose_reply_was_lost_is_still_blanked(slack, person, keep, texts):
    slack.fail("chat.update", Fault(), lost_reply())
    for text in ("Guarded", None, "Guarded", None):
        texts["a"] = text
        keep("a")

    assert said(person) == [posts.BLANK.text]
