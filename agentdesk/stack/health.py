"""Whether the database, the broker and a worker for every queue are alive."""

import hashlib
from contextlib import suppress
from functools import lru_cache

from django.conf import settings
from django.db import Error, connection
from redis import Redis, RedisError

from agentdesk.core.work import Queue

HEARTBEAT_SECONDS = 1
SILENCE_SECONDS = 4


@lru_cache(maxsize=2)
def _client(url: str) -> Redis:
    return Redis.from_url(url, socket_timeout=2, socket_connect_timeout=1)


def broker() -> Redis:
    if not settings.REDIS_URL:
        raise RedisError("REDIS_URL is not set.")
    return _client(settings.REDIS_URL)


def report_alive(queue: Queue) -> None:
    with suppress(RedisError):
        broker().set(_key(queue), _fingerprint(), ex=SILENCE_SECONDS)


def parts() -> dict[str, bool]:
    try:
        workers = {f"worker:{queue}": bool(broker().exists(_key(queue))) for queue in Queue}
    except RedisError:
        return {"database": _database_answers(), "broker": False}
    return {"database": _database_answers(), "broker": True, **workers}


def workers_with_other_keys() -> list[Queue]:
    return [queue for queue in Queue if broker().get(_key(queue)) not in (None, _fingerprint())]


def _fingerprint() -> bytes:
    keys = f"{settings.SECRET_KEY} {settings.AUDIT_KEY} {settings.ENCRYPTION_KEYS[0]}"
    return hashlib.sha256(keys.encode()).digest()[:8]


def _database_answers() -> bool:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except Error:
        return False
    return True


def _key(queue: Queue) -> str:
    return f"agentdesk.alive.{queue}"
