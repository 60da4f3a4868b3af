"""The SDK's Streamable HTTP, carried by our own client, so that the same limits hold for it."""

import json
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import httpx2
from mcp.client.streamable_http import streamable_http_client

from agentdesk.core import long_numbers
from connectors import outbound
from connectors.credentials.signing import Signature
from connectors.drivers.base import Target
from connectors.drivers.http.replies import interpret
from connectors.outcomes import CallFailed, Cause
from connectors.specs.kinds import McpConnector
from connectors.specs.values import reveal


class Carrier(httpx2.AsyncBaseTransport):
    """It blocks its event loop, which serves this one call and nothing else."""

    def __init__(self, target: Target[McpConnector], signature: Signature) -> None:
        self._target, self._signature = target, signature
        self._url = reveal(target.spec.url)
        self.failure: CallFailed | None = None
        """Why the last request failed, which the SDK's own errors do not tell."""
        self._last_reply = b""

    def exact_structure(self) -> Any:
        """The `structuredContent` of the last reply, which is JSON or a stream of events, with all its digits."""
        events = re.split(rb"(?:\r?\n){2}", self._last_reply)
        for message in (self._last_reply, *(b"\n".join(re.findall(rb"(?m)^data:(.*)", each)) for each in events)):
            with suppress(ValueError, RecursionError, LookupError, TypeError):
                return json.loads(message, parse_float=long_numbers.number)["result"]["structuredContent"]
        return None

    @asynccontextmanager
    async def streams(self) -> AsyncIterator[Any]:
        async with (
            httpx2.AsyncClient(transport=self, trust_env=False) as client,
            streamable_http_client(self._url, http_client=client) as streams,
        ):
            yield streams

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if request.method == "GET":  # The stream of notices is not needed: definitions are read before each call.
            return httpx2.Response(405)
        content = await request.aread()
        is_request = _is_request(content)
        try:
            response = self._fetch(request, content)
            if is_request:
                self._last_reply = response.content
                self._judge(response)
            headers = [pair for pair in response.headers.raw if pair[0].lower() != b"content-encoding"]
            return httpx2.Response(response.status, headers=headers, content=response.content)
        except CallFailed as failure:
            self.failure = failure if is_request else self.failure
            return httpx2.Response(502)

    def _fetch(self, request: httpx2.Request, content: bytes) -> outbound.Response:
        target = self._target
        if not outbound.same_origin(self._url, str(request.url)):
            raise CallFailed(f"{target.name} redirected to another system.", cause=Cause.REFUSED)
        return outbound.fetch(
            request.method,
            str(request.url.copy_merge_params(self._signature.query) if self._signature.query else request.url),
            trusted=target.trusted,
            headers={**request.headers, "accept-encoding": "identity", **self._signature.headers},
            content=content or None,
            timeout=target.deadline.left(),
        )

    def _judge(self, response: outbound.Response) -> None:
        self.failure, name = None, self._target.name
        if response.too_large:
            raise CallFailed(f"The reply from {name} is too large to read.", cause=Cause.UNCERTAIN)
        if not response.ok:
            try:
                interpret(name, response, writes=True)
            except CallFailed as failure:
                self.failure = failure


def _is_request(content: bytes) -> bool:
    """A notice may follow a call that timed out. That the notice was never sent says nothing about the call."""
    return bool(content) and {"id", "method"} <= set(json.loads(content))
