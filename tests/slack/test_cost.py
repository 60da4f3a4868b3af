"""Work that Slack must not cause."""

from datetime import timedelta

from django.utils import timezone

from agentdesk.chat.models import Run
from agentdesk.core import live, work
from agentdesk.slack import following, tasks
from agentdesk.slack.models import Post, Turn
from retrieval.models import Collection
from tests.support.documents import add_document
from tests.support.slack import nodes, words


def test_without_slack_none_of_its_jobs_is_scheduled(drain):
    assert work.beat_schedule() and not [name for name in work.beat_schedule() if name.startswith("slack.")]


def test_only_a_linked_person_is_followed(asker, chat, reviewer, monkeypatch):
    followed = []
    monkeypatch.setattr(following, "catch_up", followed.append)
    for user in (chat.user, reviewer):
        live.announce("chat", user_id=user.pk)
    chat.drain()

    assert followed == [chat.user.pk]


def test_a_document_has_only_the_posts_drawn_again_that_rest_on_documents(asker, guided):
    asker.say("where is my order ORD-1")
    before = list(Post.objects.values_list("pk", flat=True))
    asker.say("new")
    asker.say("Within how many days can a delivered order be refunded?")
    Post.objects.update(check_at=timezone.now() + timedelta(hours=1))
    tasks.check()
    assert before and not Post.objects.exclude(due_at=None)

    add_document(collection=Collection.objects.get(), name="other.md", content=b"Something else.", actor=None)
    tasks.check()
    assert set(Post.objects.exclude(due_at=None)) == set(Post.objects.exclude(pk__in=before)) != set()


def test_an_old_turn_becomes_links_and_is_forgotten(asker, guided):
    asker.say("where is my order ORD-1")
    following.catch_up(guided.user.pk)
    for aged in (Run, Post):
        assert "delivered" in words(asker.messages)
        aged.objects.update(created_at=timezone.now() - following.FOLLOWED_FOR)
        tasks.prune()
        guided.drain()

    assert "delivered" not in str(asker.messages)
    assert any(str(Run.objects.get().conversation_id) in each.get("url", "") for each in nodes(asker.messages))
    assert not (Post.objects.exists() or Turn.objects.exists())
