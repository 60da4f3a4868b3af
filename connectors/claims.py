"""What a reply with a success status says became of the request. It is only a claim: the read-back is the evidence."""

import re
from collections.abc import Iterator
from http import HTTPStatus
from typing import Any

from agentdesk.core.expressions import ExpressionError, Scope
from agentdesk.core.values import canonical
from connectors.outcomes import CallFailed, Cause, Claim, Reply
from connectors.specs.calls import Call, HttpCall

_FLAGS = {"ok", "success", "succeeded", "successful", "issuccess"}
_COMPLAINTS = {"error", "errors", "usererrors", "errormessage", "errormessages", "fault", "haserrors", "iserror"}
_ERROR_CODES = {"errorcode", "errcode", "errno"}
_VERDICTS = {"status", "result", "outcome", "state", "code", "statuscode", "ack"}
_BAD_VERDICT = re.compile(r"(error|fail|declin|den|reject|refus)(|ed|ied|ure)", re.IGNORECASE)
_NO_COMPLAINT = {"", "0", "none", "null", "false", "ok", "success"}
_WRAPPERS = {"data", "result", "results", "response", "responses", "meta"}
_PAGE = re.compile(r"\s*(<!--.*?-->\s*|<\?xml[^>]*>\s*)?<(!doctype\s+html|html|head|body|form|title)\b", re.I | re.S)
_BAD_PAGE = re.compile(
    r"type\s*=\s*.?password|<(title|h1)\b[^>]*>[^<]*\b(sign.?(in|on)|log.?(in|on)|error|denied|maintenance|expired)",
    re.IGNORECASE,
)
_BAD_TEXT = re.compile(
    r"^\W*(error|failed|failure|denied|unauthori[sz]ed|forbidden)\b|<(\w+:)?(fault|error)>\s*\S", re.I
)


def of_write(call: Call, reply: Reply, request: dict[str, Any]) -> tuple[Claim, str]:
    """The claim and, unless it is that the write is done, why. Give the reply before it is shaped."""
    stated = _by_the_tool(call, reply, request)
    if stated and stated[0] is not Claim.UNCLEAR:
        return stated
    if isinstance(reply.body, str) and _PAGE.match(reply.body):
        posts_a_form = not isinstance(call, HttpCall) or call.encoding != "json"
        if _BAD_PAGE.search(reply.body):
            return Claim.ERROR, "answered with an error page or one for signing in"
        if not posts_a_form:
            return Claim.UNCLEAR, "answered with a web page, and not with a result"
    elif not _is_a_new_record(reply) and reports_failure(reply.body, echoing=canonical(request).lower()):
        return Claim.ERROR, "answered with a success status, but its reply reports a failure"
    if stated:
        return stated
    if reply.status == HTTPStatus.MULTI_STATUS:
        return Claim.UNCLEAR, "answered that parts of the request may have failed (HTTP 207)"
    if reply.status == HTTPStatus.ACCEPTED:
        return Claim.ACCEPTED, "accepted the request, and did not say that it is done"
    return Claim.DONE, ""


def require_good_read(name: str, call: Call, reply: Reply, request: dict[str, Any]) -> None:
    """A record may well describe a failure, so a read is judged only by what its tool declares."""
    if (stated := _by_the_tool(call, reply, request)) and stated[0] is not Claim.DONE:
        raise CallFailed(f"{name} {stated[1]}.", cause=Cause.REFUSED, reply=reply)


def reports_failure(body: Any, *, echoing: str = "") -> bool:
    """Whether a body says so in one of the usual ways. Words that the request itself sent say nothing."""
    if isinstance(body, str):
        return bool(_BAD_TEXT.search(body))
    return body is False or any(_is_bad(name, value, echoing) for name, value in _fields(body))


def _is_a_new_record(reply: Reply) -> bool:
    """One that was created may have a field called `error`. One whose own status is bad still reports a failure."""
    if reply.status != HTTPStatus.CREATED or not isinstance(reply.body, dict) or not reply.body.get("id"):
        return False
    return not any(_is_bad(name, value, "") for name, value in _fields(reply.body) if name not in _COMPLAINTS)


def _by_the_tool(call: Call, reply: Reply, request: dict[str, Any]) -> tuple[Claim, str] | None:
    if not (call.succeeded_if or call.failed_if):
        return None
    scope = Scope({"result": reply.body, "request": request})
    succeeded, failed = (_test(scope, condition) for condition in (call.succeeded_if, call.failed_if))
    if failed and not succeeded:
        return Claim.DECLINED, "answered that the request failed"
    if succeeded and not failed:
        return Claim.DONE, ""
    if call.succeeded_if or failed is None:
        return Claim.UNCLEAR, "answered, but not with what this tool counts as a success"
    return None


def _test(scope: Scope, condition: str | None) -> bool | None:
    """None where the reply does not have the shape that the condition expects."""
    try:
        return condition is not None and scope.holds(condition)
    except ExpressionError:
        return None


def _fields(body: Any, depth: int = 0, *, payloads: bool = False) -> Iterator[tuple[str, Any]]:
    """The fields of the body and its envelopes. GraphQL puts each mutation's result under its own name in `data`."""
    if depth > 4:
        return
    if isinstance(body, list):
        for item in body:
            yield from _fields(item, depth + 1)
    elif isinstance(body, dict):
        for name, value in body.items():
            plain = re.sub(r"[\W_]", "", name).lower()
            yield plain, value
            if payloads or plain in _WRAPPERS:
                yield from _fields(value, depth + 1, payloads=plain == "data" and _is_graphql(value))


def _is_graphql(data: Any) -> bool:
    return isinstance(data, dict) and all(isinstance(value, dict | None) for value in data.values())


def _complains(value: Any) -> bool:
    """Some targets always fill the place for an error, with a code of 0 or a count of none."""
    if isinstance(value, dict):
        return any(map(_complains, [value["code"]] if value.get("code") in (0, "0") else value.values()))
    return bool(value) and str(value).strip().lower() not in _NO_COMPLAINT


def _is_bad(name: str, value: Any, echoing: str) -> bool:
    word = str(value).strip().lower()
    if name in _FLAGS:
        return word in ("false", "0", "no") and f'"{name}":{word}' not in echoing
    if name in _COMPLAINTS or name in _ERROR_CODES:
        return _complains(value) and f'"{name}":{canonical(value).lower()}' not in echoing
    if name not in _VERDICTS:
        return False
    if found := _BAD_VERDICT.fullmatch(word):
        return not re.search(rf"(?<![a-z]){found[1]}(|e|y|ed|ied|ure)(?![a-z])", echoing)
    return bool(re.fullmatch(r"[45]\d\d", word)) and f'"{name}":{canonical(value)}' not in echoing
