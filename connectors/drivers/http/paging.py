"""Reading a list that comes in pages."""

import copy
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any
from urllib.parse import urljoin

from django.conf import settings

from connectors.outbound import Response
from connectors.outcomes import CallFailed, Cause, Reply
from connectors.specs.calls import Paging

_NEXT_LINK = re.compile(r'<([^>]*)>[^<]*?;\s*rel="?(?:[^";,]*\s)?next\b', re.IGNORECASE)


def collect(paging: Paging, request: dict[str, Any], get_page: Callable[..., tuple[Reply, Response]]) -> Reply:
    """All the items as one list, marked truncated if there may be more."""
    items: list[Any] = []
    url, size, previous = "", 0, None
    for _ in range(paging.max_pages):
        reply, response = get_page(request, url)
        page = _at(reply.body, paging.items)
        if not isinstance(page, list):
            raise CallFailed(f"The reply has no list at `{paging.items or '.'}` to page through.", cause=Cause.REFUSED)
        if page == previous:  # The target ignores the parameter, and would repeat itself for ever.
            return replace(reply, body=items, version="")
        items += page
        size, previous = size + len(response.content), page
        onward = _onward(paging, request, reply, response, len(page))
        if onward in (None, ""):
            return replace(reply, body=items, version="")
        if size > settings.OUTBOUND_MAX_REPLY_BYTES:
            break
        if paging.style in {"link", "url"}:
            url = urljoin(response.url, str(onward))
        else:
            request = _with_parameter(request, paging.parameter, onward)
    return replace(reply, body=items, version="", truncated=True)


def _at(value: Any, path: str) -> Any:
    for step in filter(None, path.split(".")):
        value = value.get(step) if isinstance(value, dict) else None
    return value


def _onward(paging: Paging, request: dict[str, Any], reply: Reply, response: Response, count: int) -> Any:
    if paging.style == "link":
        found = _NEXT_LINK.search(response.headers.get("link", ""))
        return found and found[1]
    if paging.style in {"url", "cursor"}:
        return _at(reply.body, paging.next)
    if not count:
        return None
    now = _at(request["body"], paging.parameter) if "body" in request else dict(request["query"]).get(paging.parameter)
    return int(1 if now is None else now) + 1 if paging.style == "page" else int(now or 0) + count


def _with_parameter(request: dict[str, Any], name: str, value: Any) -> dict[str, Any]:
    request = copy.deepcopy(request)
    if "body" in request:
        *parents, last = name.split(".")
        holder = request["body"]
        for parent in parents:
            holder = holder.setdefault(parent, {})
        holder[last] = value
    else:
        request["query"] = [*(pair for pair in request["query"] if pair[0] != name), [name, str(value)]]
    return request
