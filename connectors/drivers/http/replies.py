"""What an HTTP response means."""

import json
import re
from http import HTTPStatus
from typing import Any

import httpx2

from agentdesk.core import long_numbers
from agentdesk.core.values import clean, clean_text
from connectors.outbound import Response
from connectors.outcomes import CallFailed, Cause, Reply

_LONGEST_READ_TEXT = 200_000
_LONGEST_OTHER_TEXT = 20_000
_IN_FLIGHT = re.compile(rb"idempoten|in.?flight|in.?progress|processing|processed|outstanding|concurrent", re.I)
_CAUSES = {
    404: Cause.NOT_FOUND,
    410: Cause.NOT_FOUND,
    412: Cause.PRECONDITION,
    425: Cause.UNAVAILABLE,
    429: Cause.UNAVAILABLE,
}
_MEANINGS = {
    Cause.NOT_FOUND: "has no such record",
    Cause.PRECONDITION: "says that the record has changed",
    Cause.UNAVAILABLE: "cannot answer now",
    Cause.UNCERTAIN: "did not say whether it made the change",
    Cause.REFUSED: "refused the request",
}


def interpret(name: str, response: Response, *, writes: bool, keyed: bool = False, resend: bool = False) -> Reply:
    reply = _reply(response, _LONGEST_READ_TEXT if response.ok and not writes else _LONGEST_OTHER_TEXT)
    if response.ok:
        if response.too_large and not writes:
            raise CallFailed(f"The reply from {name} is too large to read.", cause=Cause.REFUSED)
        if response.cut_off and not writes:
            raise CallFailed(f"The reply from {name} was cut off.", cause=Cause.UNAVAILABLE)
        return reply
    cause = _cause(response, writes=writes, keyed=keyed, resend=resend)
    meaning = _MEANINGS[cause]
    if response.status == 401:
        meaning = "does not accept the credentials"
    elif response.status == 403:
        meaning = "does not let this account do that"
    elif response.status < 400 and not writes:
        meaning = "redirected to another system, which a connector may not reach"
    message = f"{name} {meaning} ({_status(response.status)})."
    raise CallFailed(message, cause=cause, reply=reply, retry_after=response.retry_after)


def _cause(response: Response, *, writes: bool, keyed: bool, resend: bool) -> Cause:
    if response.status >= 500 or response.status == 408:  # Proxies also say 408 when the work behind them is slow.
        return Cause.UNCERTAIN if writes else Cause.UNAVAILABLE
    if response.status < 400:
        return Cause.UNCERTAIN if writes else Cause.REFUSED
    # Under a key, 409 is how a target says that an earlier copy of this request is still running.
    in_flight = resend or response.retry_after is not None or _IN_FLIGHT.search(response.content[:4096])
    if response.status == 409 and writes and keyed and in_flight:
        return Cause.UNCERTAIN
    return _CAUSES.get(response.status, Cause.REFUSED)


def _status(code: int) -> str:
    try:
        return f"HTTP {code} {HTTPStatus(code).phrase}"
    except ValueError:
        return f"HTTP {code}"


def _reply(response: Response, longest: int) -> Reply:
    version = clean_text(response.headers.get("etag", ""))
    text = _decoded(response)
    if not response.truncated:
        try:
            body: Any = clean(json.loads(text, strict=False, parse_float=long_numbers.number)) if text.strip() else None
            return Reply(body, response.status, version)
        except (ValueError, RecursionError):
            pass  # It is kept as text.
    return Reply(clean_text(text[:longest]), response.status, version, response.truncated or len(text) > longest)


def _decoded(response: Response) -> str:
    headers = [(name, value) for name, value in response.headers.raw if name.lower() == b"content-type"]
    reply = httpx2.Response(200, headers=headers, content=response.content, default_encoding=json.detect_encoding)
    try:
        return reply.text.removeprefix("\ufeff")
    except (UnicodeError, AssertionError):  # A charset that cannot be used must not lose the outcome of a write.
        return response.content.decode(json.detect_encoding(response.content), "replace")
