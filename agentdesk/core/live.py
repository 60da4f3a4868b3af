"""Live pages. A stream carries only the name of what changed; the page then fetches it, under its own rights."""

import logging
import math
import time
from collections.abc import AsyncIterator, Iterable

import redis
import redis.asyncio
from asgiref.sync import sync_to_async
from django.conf import settings
from django.db import connections, transaction
from django.http import HttpRequest, StreamingHttpResponse

from agentdesk.core.hooks import Hook
from agentdesk.core.work import broker

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 15
POLL_SECONDS = 3
SIGNED_OUT = "signed-out"

announced: Hook[tuple[str, int]] = Hook()
"""A topic and the one person whom it concerns, for those who follow it elsewhere than on a page."""


def announce(topic: str, *, user_id: int | None = None) -> None:
    """After commit, raise the `live:TOPIC` event in one person's open pages, or in everyone's."""
    transaction.on_commit(lambda: _publish(_channel(user_id), topic))
    if user_id:
        announced.fire((topic, user_id))


def announce_to(topic: str, user_ids: Iterable[int]) -> None:
    """The same for several people, in one message. Each stream passes on only what names its own person."""
    if ids := " ".join(map(str, user_ids)):
        transaction.on_commit(lambda: _publish(_channel(None), f"{topic} {ids} "))


def open_streams(user_id: int) -> int:
    """In all processes. Without Redis none stays open."""
    try:
        [(_, count)] = broker().pubsub_numsub(_channel(user_id))
    except redis.RedisError:
        return 0
    return int(count)


def _publish(channel: str, message: str) -> None:
    try:
        broker().publish(channel, message)
    except redis.RedisError as error:
        logger.warning("Could not announce %s, so open pages will poll: %s", message.partition(" ")[0], error)


async def stream(request: HttpRequest) -> StreamingHttpResponse:
    user = await request.auser()
    await sync_to_async(connections.close_all)()  # Or the stream would hold a connection for as long as it is open.
    return _streaming(_events(user.pk, [_channel(None), _channel(user.pk)]))


def own_stream(user_id: int, *, seconds: float) -> StreamingHttpResponse:
    """For a customer, who must not learn even that other people's things are changing."""
    connections.close_all()
    return _streaming(_events(user_id, [_channel(user_id)], until=time.monotonic() + seconds))


def _streaming(events: AsyncIterator[str]) -> StreamingHttpResponse:
    headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
    return StreamingHttpResponse(events, content_type="text/event-stream", headers=headers)


async def _events(user_id: int | None, channels: list[str], until: float = math.inf) -> AsyncIterator[str]:
    """When it ends the browser connects again, and so has its session checked again."""
    try:
        async with redis.asyncio.Redis.from_url(settings.REDIS_URL) as client, client.pubsub() as listener:
            await listener.subscribe(*channels)
            yield "retry: 1000\ndata: *\n\n"  # Anything may have changed while nobody listened.
            sent_at = time.monotonic()
            while time.monotonic() < until:
                message = await listener.get_message(ignore_subscribe_messages=True, timeout=HEARTBEAT_SECONDS)
                topic, _, people = (message["data"].decode() if message else "").partition(" ")
                if topic == SIGNED_OUT:
                    return
                if topic and (not people or f" {user_id} " in f" {people}"):
                    sent_at = time.monotonic()
                    yield f"data: {topic}\n\n"
                elif time.monotonic() - sent_at >= HEARTBEAT_SECONDS:
                    sent_at = time.monotonic()
                    yield ":\n\n"
    except (redis.RedisError, OSError):
        yield f"retry: {POLL_SECONDS * 1000}\ndata: *\n\n"


def _channel(user_id: int | None) -> str:
    return f"agentdesk.live.{user_id or 'everyone'}"
