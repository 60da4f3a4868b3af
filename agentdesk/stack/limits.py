"""Rate and size limits. They wrap Django, which would read a whole body and query the database before refusing."""

import json
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from django.conf import settings

from agentdesk.core.api import problems

Message = Mapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

# Tokens can be made up, each with an allowance of its own, so their address has one too. An office may share it.
_ADDRESS_ALLOWANCES = 5


class Limits:
    """Counts by the minute, in this process alone, so that refusing costs no network call."""

    def __init__(self, application: Callable[..., Awaitable[None]]) -> None:
        self._application = application
        self._minute = 0
        self._counts: Counter[int] = Counter()

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        headers = dict(scope.get("headers", []))
        if scope["path"] != "/healthz" and (wait := self._seconds_to_wait(scope, headers)):
            detail = f"The limit is {settings.REQUESTS_PER_MINUTE} requests a minute. Try again in {wait} seconds."
            return await _refuse(send, 429, detail, [(b"retry-after", str(wait).encode())])

        limit = settings.MAX_UPLOAD_BYTES if _is_upload(scope, headers) else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        too_large = f"The body is larger than the limit of {limit / 2**20:g} MB."
        if int(headers.get(b"content-length", 0)) > limit:
            return await _refuse(send, 413, too_large, [])
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received <= limit:
                return message
            await _refuse(send, 413, too_large, [])
            return {"type": "http.disconnect"}

        return await self._application(scope, receive_within_limit, send)

    def _seconds_to_wait(self, scope: Message, headers: Mapping[bytes, bytes]) -> int:
        if not (limit := settings.REQUESTS_PER_MINUTE):
            return 0
        minute, second = divmod(int(time.time()), 60)
        if minute != self._minute:
            self._minute, self._counts = minute, Counter()
        address = (scope.get("client") or [""])[0]
        credential = headers.get(b"authorization", b"").split()[-1:] or [headers.get(b"cookie") or address]
        allowances = {hash(("caller", *credential)): limit, hash(("address", address)): limit * _ADDRESS_ALLOWANCES}
        if any(self._counts[key] >= allowance for key, allowance in allowances.items()):
            return 60 - second
        self._counts.update(allowances.keys())
        return 0


def _is_upload(scope: Message, headers: Mapping[bytes, bytes]) -> bool:
    by_program = b"authorization" in headers and scope["path"].endswith("/uploads/")
    by_browser = b"sessionid=" in headers.get(b"cookie", b"")
    return headers.get(b"content-type", b"").startswith(b"multipart/") and (by_program or by_browser)


async def _refuse(send: Send, status: int, detail: str, headers: list[tuple[bytes, bytes]]) -> None:
    body = json.dumps(problems.document(status, detail)).encode()
    described = [(b"content-type", problems.MEDIA_TYPE.encode()), (b"content-length", str(len(body)).encode())]
    await send({"type": "http.response.start", "status": status, "headers": [*described, *headers]})
    await send({"type": "http.response.body", "body": body})
