"""Live pages. A stream carries only the name of what changed; the page then fetches it, under its own rights."""

import logging
from collections.abc import AsyncIterator
from functools import lru_cache

import redis
import redis.asyncio
from asgiref.sync import sync_to_async
from django.conf import settings
from django.db import connections, transaction
from django.http import HttpRequest, StreamingHttpResponse

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 15
POLL_SECONDS = 3
SIGNED_OUT = "signed-out"


@lru_cache(maxsize=2)
def _client(url: str) -> redis.Redis:
    return redis.Redis.from_url(url, socket_timeout=2, socket_connect_timeout=2)


def announce(topic: str, *, user_id: int | None = None) -> None:
    """After commit, raise the `live:TOPIC` event in one person's open pages, or in everyone's."""

    def publish() -> None:
        try:
            _client(settings.REDIS_URL).publish(_channel(user_id), topic)
        except redis.RedisError as error:
            logger.warning("Could not announce %s, so open pages will poll: %s", topic, error)

    transaction.on_commit(publish)


async def stream(request: HttpRequest) -> StreamingHttpResponse:
    user = await request.auser()
    await sync_to_async(connections.close_all)()  # Or the stream would hold a connection for as long as it is open.
    headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
    return StreamingHttpResponse(_events(user.pk), content_type="text/event-stream", headers=headers)


async def _events(user_id: int | None) -> AsyncIterator[str]:
    """When it ends the browser connects again, and so has its session checked again."""
    try:
        async with redis.asyncio.Redis.from_url(settings.REDIS_URL) as client, client.pubsub() as listener:
            await listener.subscribe(_channel(None), _channel(user_id))
            yield "retry: 1000\ndata: *\n\n"  # Anything may have changed while nobody listened.
            while True:
                message = await listener.get_message(ignore_subscribe_messages=True, timeout=HEARTBEAT_SECONDS)
                if (topic := message and message["data"].decode()) == SIGNED_OUT:
                    return
                yield f"data: {topic}\n\n" if topic else ":\n\n"
    except (redis.RedisError, OSError):
        yield f"retry: {POLL_SECONDS * 1000}\ndata: *\n\n"


def _channel(user_id: int | None) -> str:
    return f"agentdesk.live.{user_id or 'everyone'}"
