"""One request, within a time and a size, with a failure that says whether anything was sent."""

import os
import ssl
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from urllib.parse import urljoin

import httpcore2
import httpx2
from django.conf import settings

from agentdesk.core.errors import InvalidInput
from connectors.outbound import sockets
from connectors.outbound.addresses import origin, parse_url, same_origin
from connectors.outbound.deadlines import Deadline
from connectors.outcomes import CallFailed, Cause

SAFE_METHODS = frozenset({"GET", "HEAD", "OPTIONS"})

_REDIRECTS = frozenset({301, 302, 303, 307, 308})
_MOST_REDIRECTS = 5
_BROKEN = (httpcore2.NetworkError, httpcore2.TimeoutException, httpcore2.ProtocolError, OSError)


@dataclass(frozen=True)
class Response:
    url: str
    status: int
    headers: httpx2.Headers
    content: bytes
    too_large: bool = False
    cut_off: bool = False
    """The connection broke, or the time ran out, in the middle of the body."""

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def truncated(self) -> bool:
        return self.too_large or self.cut_off

    @property
    def charset(self) -> str | None:
        return httpx2.Response(self.status, headers=self.headers).charset_encoding

    @property
    def retry_after(self) -> float | None:
        value = self.headers.get("retry-after", "").strip()
        try:
            seconds = int(value) if value.isdigit() else _seconds_until(value)
        except (ValueError, OverflowError):
            return None
        return float(min(max(seconds, 0), 86400))


def _seconds_until(date: str) -> float:
    moment = parsedate_to_datetime(date)
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()


def fetch(
    method: str,
    url: str,
    *,
    trusted: bool,
    headers: Mapping[str, str] | None = None,
    content: bytes | None = None,
    timeout: float = 10,
    max_bytes: int | None = None,
    writes: bool | None = None,
    follow_redirects: bool = True,
) -> Response:
    """Return the reply whatever its status, or raise CallFailed if there is none.

    `trusted` says that the operator gave the address, so it may be internal. A write (by default, any method that is
    not safe) is sent once and never redirected. A read follows redirects within its origin, and returns any other.
    """
    writes = method not in SAFE_METHODS if writes is None else writes
    limit = max_bytes or settings.OUTBOUND_MAX_REPLY_BYTES
    deadline = Deadline(timeout)
    for _ in range(_MOST_REDIRECTS + 1):
        response = _exchange(_request(method, url, headers or {}, content), url, trusted, writes, deadline, limit)
        if writes or not follow_redirects or not (onward := _redirect(response)):
            return response
        if response.status == 303:
            method, content = "GET", None
        url = onward
    raise CallFailed(f"{parse_url(url).host} redirected too many times.", cause=Cause.REFUSED)


def _redirect(response: Response) -> str:
    if response.status not in _REDIRECTS or "location" not in response.headers:
        return ""
    try:
        onward = urljoin(response.url, response.headers["location"])
    except ValueError:
        return ""
    return onward if same_origin(response.url, onward) else ""


def _request(method: str, url: str, headers: Mapping[str, str], content: bytes | None) -> httpcore2.Request:
    try:
        parsed = parse_url(url)
    except InvalidInput as error:
        raise CallFailed(str(error), cause=Cause.REFUSED) from None
    # Compression is not asked for, because servers that compress often weaken their ETags.
    sent = httpx2.Headers({"Host": parsed.netloc.decode(), "User-Agent": "agentdesk", "Accept-Encoding": "identity"})
    sent.update(httpx2.Headers(headers, encoding="utf-8"))
    if content is not None or method in {"POST", "PUT", "PATCH"}:
        sent["Content-Length"] = str(len(content or b""))
    scheme, host, port = origin(parsed)
    target = httpcore2.URL(scheme=scheme, host=host, port=port, target=parsed.raw_path)
    return httpcore2.Request(method, target, headers=sent.raw, content=content)


@cache
def tls_context() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


@cache
def _pool(trusted: bool, writes: bool, tls: bool) -> httpcore2.ConnectionPool:
    # A write gets a new connection: when a reused one breaks, nobody can tell whether the request arrived.
    return httpcore2.ConnectionPool(
        ssl_context=tls_context() if tls else None,
        max_connections=None,
        max_keepalive_connections=0 if writes else 32,
        keepalive_expiry=30,
        network_backend=sockets.Backend(trusted=trusted),
    )


os.register_at_fork(after_in_child=_pool.cache_clear)


def _exchange(
    request: httpcore2.Request, url: str, trusted: bool, writes: bool, deadline: Deadline, limit: int
) -> Response:
    if writes:
        request.headers.append((b"Connection", b"close"))
    while True:
        exchange = sockets.Exchange(deadline)
        token = sockets.current.set(exchange)
        try:
            return _read(_pool(trusted, writes, request.url.scheme == b"https").handle_request(request), url, limit)
        except _BROKEN as error:
            idle_connection_died = exchange.sent and not exchange.connected and not deadline.passed
            if writes or not idle_connection_died:
                raise _failure(error, request, exchange, writes) from None
        finally:
            sockets.current.reset(token)


def _read(reply: httpcore2.Response, url: str, limit: int) -> Response:
    headers = httpx2.Headers(reply.headers)
    packed = headers.get("content-encoding", "").lower() in {"gzip", "deflate"}
    unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)
    body, cut_off = bytearray(), False
    try:
        for piece in reply.iter_stream():
            body += unpacker.decompress(piece, limit + 1 - len(body)) if packed else piece
            if len(body) > limit or unpacker.unused_data:
                break
    except (*_BROKEN, zlib.error):
        cut_off = True
    finally:
        reply.close()
    return Response(url, reply.status, headers, bytes(body[:limit]), too_large=len(body) > limit, cut_off=cut_off)


def _failure(error: Exception, request: httpcore2.Request, exchange: sockets.Exchange, writes: bool) -> CallFailed:
    place = f"{request.url.host.decode()}:{request.url.port}"
    if isinstance(error, httpcore2.LocalProtocolError) and not exchange.sent:
        return CallFailed("A header holds characters that HTTP does not allow.", cause=Cause.REFUSED)
    if isinstance(error, httpcore2.TimeoutException):
        message = f"{place} did not answer within {round(exchange.deadline.seconds, 1):g} s."
    elif exchange.sent:
        message = f"The connection to {place} broke before a reply came."
    elif "CERTIFICATE_VERIFY_FAILED" in str(error):
        message = f"The certificate of {place} is not trusted."
    else:
        message = f"{place} could not be reached."
    return CallFailed(message, cause=Cause.UNCERTAIN if writes and exchange.sent else Cause.UNAVAILABLE)
