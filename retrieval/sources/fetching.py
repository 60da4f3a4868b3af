"""Downloads for sources, through the one outbound client."""

from collections.abc import Mapping
from urllib.parse import urljoin, urlsplit

from agentdesk.core.errors import Unavailable
from connectors.outbound import Response, fetch
from connectors.outcomes import CallFailed
from retrieval.parsing import check_size, most_bytes

_SECONDS = 60
_MOST_HOPS = 3


def get(url: str, *, trusted: bool, headers: Mapping[str, str] | None = None, may_leave: bool = False) -> Response:
    """A whole reply of any status. A redirect to another site is followed only if asked, and never trusted."""
    try:
        for _ in range(_MOST_HOPS):
            reply = fetch("GET", url, trusted=trusted, headers=headers, timeout=_SECONDS, max_bytes=most_bytes() + 1)
            if not may_leave or reply.status not in (301, 302, 303, 307, 308) or "location" not in reply.headers:
                break
            url, trusted = urljoin(reply.url, reply.headers["location"]), False
    except (CallFailed, ValueError) as failure:
        raise Unavailable(str(failure)) from failure
    check_size(len(reply.content))
    if reply.cut_off:
        raise Unavailable(f"The reply from {urlsplit(url).hostname} was cut off.")
    return reply


def body_of(reply: Response) -> bytes:
    if not reply.ok:
        raise Unavailable(f"{urlsplit(reply.url).hostname} answered with status {reply.status}.")
    return reply.content
