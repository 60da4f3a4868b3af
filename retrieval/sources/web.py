"""Web pages, named one by one or by a sitemap."""

import mimetypes
import re
import zlib
from collections.abc import Iterator
from functools import partial
from urllib.parse import urldefrag, urlsplit

from defusedxml import ElementTree

from agentdesk.core.errors import Refusal, Unavailable
from connectors.outbound import Response, same_origin
from connectors.specs.values import reveal
from retrieval.ingestion import Incoming
from retrieval.parsing import most_bytes
from retrieval.parsing.decoding import decode
from retrieval.parsing.formats import PARSER_OF, suffix_of
from retrieval.sources.fetching import body_of, get
from retrieval.sources.listing import Listing
from retrieval.sources.outages import without_notices
from retrieval.specs import WebSource

_MOST_SITEMAPS = 100
_MOST_PAGES = 50_000
_GONE = (404, 410)
_CLOSED = re.compile(r"/(log[-_]?[io]n|sign[-_]?in|sso|saml2?|auth|authorize|maintenance)(/|\.\w+$|$)", re.IGNORECASE)
_PASSWORD_FIELD = re.compile(rb"<input[^<>]*\stype=[\"']?password", re.IGNORECASE)
_SUFFIXES = {"text/html": ".html", "application/xhtml+xml": ".html", "text/markdown": ".md"}


def list_pages(spec: WebSource, listing: Listing) -> Iterator[Incoming]:
    return without_notices(_fetched(spec, listing), listing)


def _fetched(spec: WebSource, listing: Listing) -> Iterator[Incoming]:
    urls = [*map(reveal, spec.urls), *(_sitemap(reveal(spec.sitemap), listing.trusted) if spec.sitemap else ())]
    for url in dict.fromkeys(urldefrag(url).url for url in urls):
        listing.keep_alive()
        marker = listing.markers.get(url, "")
        condition, _, value = marker.partition(": ")
        try:
            reply = get(url, trusted=listing.trusted, headers={condition: value} if value else {}, may_leave=True)
            _check_arrival(url, reply)
        except Refusal as failure:
            yield Incoming.failing(url, failure)
            continue
        if reply.status == 304:
            yield Incoming(url, partial(body_of, reply), marker)
        elif reply.status not in _GONE or url not in listing.markers:
            yield Incoming(url, partial(_content, reply), _marker(reply) if reply.ok else "", _suffix(reply))


def _check_arrival(url: str, reply: Response) -> None:
    """A site that is closed sends every address to one page, which must not replace them all."""
    asked, reached = urlsplit(url).path, urlsplit(reply.url).path
    if asked.rstrip("/") == reached.rstrip("/") or _CLOSED.search(asked):
        return
    if _CLOSED.search(reached) or _PASSWORD_FIELD.search(reply.content):
        raise Unavailable("It leads to a page for signing in, or about maintenance.")


def _content(reply: Response) -> bytes:
    """A charset that only the header names would be lost, so such text is passed on as marked UTF-8."""
    charset = reply.charset if reply.headers.get("content-type", "").lower().startswith("text/") else None
    return decode(body_of(reply), declared=charset).encode("utf-8-sig") if charset else body_of(reply)


def _marker(reply: Response) -> str:
    """The header that asks whether the page has changed since this reply."""
    for given, condition in (("etag", "If-None-Match"), ("last-modified", "If-Modified-Since")):
        if value := reply.headers.get(given):
            return f"{condition}: {value}"
    return ""


def _suffix(reply: Response) -> str:
    media_type = reply.headers.get("content-type", "").partition(";")[0].strip().lower()
    named = suffix_of(urlsplit(reply.url).path)
    if media_type in _SUFFIXES or not named or named not in PARSER_OF:
        return _SUFFIXES.get(media_type) or mimetypes.guess_extension(media_type) or ".html"
    return named


def _sitemap(root: str, trusted: bool) -> list[str]:
    """A sitemap is the site's own word, so it can name only that site's pages."""
    sitemaps, pages = [root], []
    for url in sitemaps:
        is_index, places = _read_sitemap(url, body_of(get(url, trusted=trusted, may_leave=True)))
        own = [place for place in places if same_origin(place, root)]
        if is_index:
            sitemaps += [place for place in dict.fromkeys(own) if place not in sitemaps]
        else:
            pages += own
        if places and not own:
            raise Unavailable(f"The sitemap {url} lists only pages of another site, such as {places[0][:100]}.")
        if len(sitemaps) > _MOST_SITEMAPS or len(pages) > _MOST_PAGES:
            raise Unavailable(f"The sitemap leads to more than {_MOST_SITEMAPS} sitemaps or {_MOST_PAGES:,} pages.")
    if not pages:
        raise Unavailable(f"The sitemap {root} lists no pages.")
    return pages


def _read_sitemap(url: str, content: bytes) -> tuple[bool, list[str]]:
    try:
        if content.startswith(b"\x1f\x8b"):
            content = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(content, most_bytes())
        tree = ElementTree.fromstring(content.lstrip())
    except (ElementTree.ParseError, ValueError, zlib.error) as error:
        raise Unavailable(f"{url} is not a sitemap: it is not valid XML.") from error
    if not tree.tag.endswith(("urlset", "sitemapindex")):
        raise Unavailable(f"{url} is not a sitemap: it is XML of another kind.")
    places = [place.text.strip() for place in tree.findall("*/{*}loc") if place.text]
    return tree.tag.endswith("sitemapindex"), places
