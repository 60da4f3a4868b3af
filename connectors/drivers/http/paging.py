"""Reading a list that comes in pages. A list is whole only if the target showed its end."""

import copy
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import urljoin

from django.conf import settings

from connectors.outbound import Response
from connectors.outcomes import CallFailed, Cause, Reply
from connectors.specs.calls import Paging

GetPage = Callable[..., tuple[Reply, Response]]

_NEXT_LINK = re.compile(r'<([^>]*)>[^<]*?;\s*rel="?(?:[^";,]*\s)?next\b', re.IGNORECASE)
_ENVELOPES = {"meta", "metadata", "responsemetadata", "paging", "pagination", "pageinfo", "pages", "links"}
_MORE = {"hasmore", "hasnext", "hasnextpage", "moreresults", "istruncated"}
_NEXT = re.compile(r"(odata)?next(link|cursor|page|pagetoken|pageurl|token|url|recordsurl)")
_TOTALS = {"totalcount", "totalitems", "totalresults", "totalsize", "totalentries", "totalelements", "odatacount"}
_PAGE_COUNTS = {"totalpages", "pagecount", "numpages", "pages"}
_PAGE_NUMBERS = {"page", "currentpage", "pagenumber"}


def collect(paging: Paging, request: dict[str, Any], get_page: GetPage) -> Reply:
    """All the items as one list, marked truncated if there may be more."""
    reply, response = get_page(request)
    page = _items(paging, reply)
    items, size, pages = list(page), len(response.content), 1
    while (onward := _onward(paging, request, reply, response, page)) is not None:
        if paging.is_counted and pages == _page_count(reply, response):
            break
        if pages >= paging.max_pages or size > settings.OUTBOUND_MAX_REPLY_BYTES:
            return _joined(reply, items, truncated=True)
        is_url = paging.style in {"link", "url"}
        is_a_guess = paging.style == "page" and _page_number(paging, request, reply) is None
        request = request if is_url else _with_parameter(request, paging.parameter, onward)
        try:
            reply, response = get_page(request, urljoin(response.url, str(onward)) if is_url else "")
        except CallFailed as failure:
            if failure.cause is not Cause.NOT_FOUND:
                raise
            # Some targets have no page past the last. One that was promised is no reason to say "no such record".
            is_past_the_end = paging.is_counted and not says_more(reply, response)
            return _joined(reply, items, truncated=not is_past_the_end or _total(reply, response) > len(items))
        size += len(response.content)
        previous, page = page, _items(paging, reply)
        if is_a_guess and any(item in previous for item in page):
            page = previous  # It counts from 1, so this was the first page again.
        elif page and page == previous:
            # It repeats its last page for ever, or else it ignores the parameter and never gave a second one.
            ended = 0 < _total(reply, response) <= len(items) or (paging.is_counted and pages > 1)
            return _joined(reply, items, truncated=not ended or _total(reply, response) > len(items))
        else:
            items, pages = items + page, pages + 1
    more = bool(page) and says_more(reply, response)
    return _joined(reply, items, truncated=more or _total(reply, response) > len(items))


def says_more(reply: Reply, response: Response) -> bool:
    """Whether a page says, in one of the usual ways, that another follows it."""
    if (stated := _has_more(reply)) is not None:
        return stated
    if _NEXT_LINK.search(response.headers.get("link", "")):
        return True
    return any(
        bool(value) and (_NEXT.fullmatch(name) or (name == "next" and re.search(r"^https?:|\?\w+=", str(value))))
        for name, value in _about(reply.body)
    )


def is_one_of_several(reply: Reply, response: Response) -> bool:
    """Whether a reply that was read with no paging is a page of a longer list."""
    body = reply.body
    lists = [each for each in (body.values() if isinstance(body, dict) else [body]) if isinstance(each, list)]
    if not lists or _has_more(reply) is False:
        return False
    if says_more(reply, response):
        return True
    is_a_record = isinstance(body, dict) and "id" in body  # Its counts are its own, such as a book's pages.
    return not is_a_record and (_page_count(reply, response) > 1 or _total(reply, response) > max(map(len, lists)))


def _joined(last: Reply, items: list[Any], *, truncated: bool) -> Reply:
    return replace(last, body=items, version="", truncated=truncated)


def _items(paging: Paging, reply: Reply) -> list[Any]:
    page = _at(reply.body, paging.items)
    if not isinstance(page, list):
        raise CallFailed(f"The reply has no list at `{paging.items or '.'}` to page through.", cause=Cause.REFUSED)
    return page


def _at(value: Any, path: str) -> Any:
    """A key may itself hold dots, as `@odata.nextLink` does."""
    if not path or not isinstance(value, dict):
        return None if path else value
    inside = (_at(value[key], path[len(key) + 1 :]) for key in value if path == key or path.startswith(f"{key}."))
    return next((found for found in inside if found is not None), None)


def _about(body: Any, *, inside: bool = False) -> Iterator[tuple[str, Any]]:
    """What a page says about the list, under plain names."""
    for name, value in body.items() if isinstance(body, dict) else ():
        plain = re.sub(r"[\W_]", "", name).lower()
        yield ("totalcount" if inside and plain == "total" else plain), value
        if plain in _ENVELOPES:
            yield from _about(value, inside=True)


def _has_more(reply: Reply) -> bool | None:
    return next((value for name, value in _about(reply.body) if name in _MORE and isinstance(value, bool)), None)


def _total(reply: Reply, response: Response) -> int:
    return _count(reply, _TOTALS, response.headers.get("x-total-count"))


def _page_count(reply: Reply, response: Response) -> int:
    return _count(reply, _PAGE_COUNTS, response.headers.get("x-total-pages"))


def _count(reply: Reply, names: set[str], header: str | None) -> int:
    counts = map(str, [*(value for name, value in _about(reply.body) if name in names), header])
    return next((int(count) for count in counts if re.fullmatch(r"[0-9]{1,18}", count)), 0)


def _sent(paging: Paging, request: dict[str, Any]) -> Any:
    return _at(request["body"], paging.parameter) if "body" in request else dict(request["query"]).get(paging.parameter)


def _page_number(paging: Paging, request: dict[str, Any], reply: Reply) -> int | None:
    if (sent := _sent(paging, request)) is not None:
        return int(sent)
    # Only a 0 is believed: a target that counts from 0 may still show people a 1.
    return next((0 for name, value in _about(reply.body) if name in _PAGE_NUMBERS and str(value) == "0"), None)


def _onward(paging: Paging, request: dict[str, Any], reply: Reply, response: Response, page: list[Any]) -> Any:
    """What asks for the next page, or None at the end."""
    if _has_more(reply) is False:
        return None
    if paging.style == "link":
        found = _NEXT_LINK.search(response.headers.get("link", ""))
        return (found and found[1]) or None
    if not paging.is_counted:
        onward = _at(reply.body, paging.next)
        stands_still = not page and paging.style == "cursor" and str(onward) == str(_sent(paging, request))
        return None if onward in (None, "") or onward is False or stands_still else onward
    if not page:
        return None
    if paging.style == "offset":
        return int(_sent(paging, request) or 0) + len(page)
    return (_page_number(paging, request, reply) or 0) + 1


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
