"""Sending a prepared request to the connector's own origin."""

from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode

import httpx2

from connectors import claims, credentials, outbound
from connectors.drivers.base import Target
from connectors.drivers.http import paging
from connectors.drivers.http.replies import interpret
from connectors.drivers.http.requests import encode_body
from connectors.models import Tool
from connectors.outcomes import CallFailed, Cause, Reply
from connectors.specs.calls import HttpCall
from connectors.specs.kinds import HttpConnector
from connectors.specs.values import peek, reveal


def send(target: Target[HttpConnector], tool: Tool, call: HttpCall, request: dict[str, Any]) -> Reply:
    def get_page(page: dict[str, Any], url: str = "") -> tuple[Reply, outbound.Response]:
        content, headers = encode_body(call, page)
        url = url or _with_query(_url(target, page["path"]), page["query"])
        response = exchange(target, page["method"], url, {**headers, **page["headers"]}, content, writes=tool.writes)
        keyed = call.is_repeatable
        reply = interpret(target.name, response, writes=tool.writes, keyed=keyed, resend=target.resend)
        if call.paging:
            claims.require_good_read(target.name, call, reply, page)
        return reply, response

    if call.paging and not tool.writes:
        return paging.collect(call.paging, request, get_page)
    reply, response = get_page(request)
    is_cut_short = not tool.writes and not call.first_page_only and paging.is_one_of_several(reply, response)
    return replace(reply, truncated=True) if is_cut_short else reply


def exchange(
    target: Target[HttpConnector],
    method: str,
    url: str,
    headers: dict[str, str] | None = None,
    content: bytes | None = None,
    *,
    writes: bool = False,
    max_bytes: int | None = None,
) -> outbound.Response:
    """One signed request. A read whose token has just run out is tried once more, with a new one."""
    if not outbound.same_origin(reveal(target.spec.base_url), url):
        raise CallFailed(f"{target.name} pointed to another system, which it may not reach.", cause=Cause.REFUSED)
    fixed = {name: text if isinstance(text, str) else target.secret(text) for name, text in target.spec.headers.items()}

    def attempt() -> outbound.Response:
        signature = credentials.sign(target, target.spec.auth)
        merged = httpx2.Headers(encoding="utf-8")
        for layer in ({"Accept": "application/json, */*;q=0.5"}, fixed, headers or {}, signature.headers):
            merged.update(httpx2.Headers(layer, encoding="utf-8"))
        return outbound.fetch(
            method,
            _signed(url, signature.query),
            trusted=target.trusted,
            headers={name.decode(): value.decode() for name, value in merged.raw},
            content=content,
            timeout=target.deadline.left(),
            max_bytes=max_bytes,
            writes=writes,
        )

    response = attempt()
    if response.status == 401 and credentials.rejected(target, target.spec.auth):
        if writes:
            raise CallFailed(f"The token for {target.name} had run out.", cause=Cause.UNAVAILABLE, retry_after=0)
        return attempt()
    return response


def _url(target: Target[HttpConnector], path: str) -> str:
    base = reveal(target.spec.base_url)
    if not outbound.same_origin(base, base):  # One from the environment could not be checked when it was saved.
        raise CallFailed(f"The base URL of {target.name} is not an http or https address.", cause=Cause.UNAVAILABLE)
    return base.rstrip("/") + path


def _with_query(url: str, pairs: list[Any]) -> str:
    query = urlencode([tuple(pair) for pair in pairs], quote_via=quote)
    return f"{url}{'&' if '?' in url else '?'}{query}" if query else url


def _signed(url: str, query: dict[str, str]) -> str:
    """Add a key to the query, in place of any parameter of the same name."""
    if not query:
        return url
    path, _, given = url.partition("?")
    others = [pair for pair in parse_qsl(given, keep_blank_values=True) if pair[0] not in query]
    return _with_query(path, [*others, *query.items()])


def probe(target: Target[HttpConnector]) -> str:
    url = _url(target, target.spec.health_path or "/")
    if credentials.is_missing(target.connector, target.user):
        response = outbound.fetch("GET", url, trusted=target.trusted, timeout=target.deadline.left(), max_bytes=4096)
        if response.status < 500:
            return "It answers. Each person signs in with their own account."
    else:
        response = exchange(target, "GET", url, max_bytes=4096)
    if response.ok:
        return "It answers."
    if target.spec.health_path or response.status == 401 or response.status >= 500:
        interpret(target.name, response, writes=False)
    return f"It answers, with HTTP {response.status} at its base URL. Give a health path to test the credentials too."


def identify(spec: HttpConnector) -> tuple[Any, Any]:
    headers = {name: peek(value) for name, value in spec.headers.items()}
    return peek(spec.base_url).rstrip("/"), headers
