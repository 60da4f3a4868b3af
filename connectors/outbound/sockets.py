"""The sockets under the HTTP client. They keep its deadline, check each address, and note whether anything left."""

import ssl
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import httpcore2

from connectors.outbound.addresses import resolve
from connectors.outbound.deadlines import Deadline

_PIECE = 16384


@dataclass
class Exchange:
    deadline: Deadline
    connected: bool = False
    """A connection was opened for it, rather than reused."""
    sent: bool = False


current: ContextVar[Exchange] = ContextVar("exchange")


def _left(expired: type[Exception]) -> float:
    deadline = current.get().deadline
    if deadline.passed:
        raise expired
    return deadline.left()


class _Stream(httpcore2.NetworkStream):
    def __init__(self, inner: httpcore2.NetworkStream) -> None:
        self._inner = inner

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._inner.read(max_bytes, _left(httpcore2.ReadTimeout))

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        for start in range(0, len(buffer), _PIECE):
            left = _left(httpcore2.WriteTimeout)
            current.get().sent = True
            self._inner.write(buffer[start : start + _PIECE], left)

    def close(self) -> None:
        self._inner.close()

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore2.NetworkStream:
        return _Stream(self._inner.start_tls(ssl_context, server_hostname, _left(httpcore2.ConnectTimeout)))

    def get_extra_info(self, info: str) -> Any:
        return self._inner.get_extra_info(info)


class Backend(httpcore2.SyncBackend):
    def __init__(self, *, trusted: bool) -> None:
        self._trusted = trusted

    def connect_tcp(self, host: str, port: int, *unused: Any, **options: Any) -> httpcore2.NetworkStream:
        exchange = current.get()
        exchange.connected = True
        *others, last = resolve(host, port, trusted=self._trusted, deadline=exchange.deadline)
        for address in others:
            try:
                return _Stream(super().connect_tcp(address, port, _left(httpcore2.ConnectTimeout) / 2))
            except (httpcore2.ConnectError, httpcore2.ConnectTimeout):
                continue
        return _Stream(super().connect_tcp(last, port, _left(httpcore2.ConnectTimeout)))
