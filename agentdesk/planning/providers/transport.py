"""The connection to a provider: one event loop for the process, and the product's rules on addresses."""

import asyncio
import json
import os
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import wait
from typing import Any, TypeVar

import httpx2
import uvloop

from agentdesk.core import interruptions
from connectors.outbound.addresses import origin, resolve
from connectors.outbound.client import tls_context
from connectors.outbound.deadlines import Deadline

Value = TypeVar("Value")

_TICK_SECONDS = 0.1
_starting = threading.Lock()
_loops: dict[int, asyncio.AbstractEventLoop] = {}


def run(work: Coroutine[Any, Any, Value], *, started: threading.Event, meanwhile: Callable[[], None]) -> Value:
    """The SDKs' clients belong to one loop, so all threads share it.

    Once the work has set `started`, `meanwhile` runs here now and then, and may query. Until then this thread sleeps.
    An interruption cancels the work, which closes its connection.
    """
    with _starting:
        if os.getpid() not in _loops:
            _loops[os.getpid()] = uvloop.new_event_loop()
            threading.Thread(target=_loops[os.getpid()].run_forever, name="models", daemon=True).start()
    future = asyncio.run_coroutine_threadsafe(work, _loops[os.getpid()])
    future.add_done_callback(lambda _: started.set())
    try:
        while not started.wait(interruptions.LOOK_SECONDS):
            interruptions.check()
        while not wait([future], _TICK_SECONDS).done:
            interruptions.check()
            meanwhile()
        return future.result()
    finally:
        future.cancel()


def client(*, trusted: bool, timeout: float) -> httpx2.AsyncClient:
    return httpx2.AsyncClient(transport=_Transport(trusted), timeout=timeout, follow_redirects=False)


class _Transport(httpx2.AsyncHTTPTransport):
    def __init__(self, trusted: bool) -> None:
        super().__init__(verify=tls_context(), limits=httpx2.Limits(max_connections=None, keepalive_expiry=20))
        self._trusted = trusted

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if not self._trusted:
            _, host, port = origin(request.url)
            addresses = await asyncio.to_thread(resolve, host, port, trusted=False, deadline=Deadline(5))
            request.url = request.url.copy_with(host=min(addresses, key=lambda address: ":" in address))
            request.extensions["sni_hostname"] = host
        response = await super().handle_async_request(request)
        is_whole = response.status_code == 200 and "application/json" in response.headers.get("content-type", "")
        if is_whole and request.url.path.endswith("/chat/completions") and json.loads(request.content).get("stream"):
            return _as_stream(await response.aread())
        return response


def _as_stream(content: bytes) -> httpx2.Response:
    """Some gateways ignore `stream` and send the whole completion. It is a stream of one piece."""
    body = json.loads(content)
    for choice in body.get("choices") or ():
        choice["delta"] = choice.pop("message", {})
        for index, call in enumerate(choice["delta"].get("tool_calls") or ()):
            call["index"] = index
    events = f"data: {json.dumps(body)}\n\ndata: [DONE]\n\n"
    return httpx2.Response(200, headers={"content-type": "text/event-stream"}, content=events.encode())
