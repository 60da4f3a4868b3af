"""Drafts, which can be discarded, and mail, which cannot be taken back."""

import re
from typing import Any

from agentdesk.core.errors import InvalidInput
from connectors.drivers import smtp
from connectors.drivers.base import Inputs, Target
from connectors.models import EmailDraft, Tool
from connectors.outcomes import CallFailed, Cause, Reply
from connectors.specs.calls import EmailCall
from connectors.specs.kinds import EmailConnector
from connectors.specs.values import peek

_ADDRESS = re.compile(r"[A-Za-z0-9#$&'*+/=?^_`{|}~.-]+@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*")
# The mail library decodes these, line breaks included, so another header would be sent than the one that was approved.
_ENCODED_WORD = re.compile(r"=\?[^?]*\?[bq]\?", re.IGNORECASE)
Status = EmailDraft.Status


def prepare(call: EmailCall, inputs: Inputs) -> dict[str, Any]:
    given = inputs.passed_on(call)
    request = {"action": call.action, "key": inputs.key}
    if call.action in {"draft", "send"}:
        return {**request, "message": _message(given)}
    if not re.fullmatch(r"[0-9]{1,18}", str(given.get("draft_id"))):
        raise InvalidInput("draft_id must be a draft's number.", fields={"draft_id": "It must be a number."})
    return {**request, "draft_id": int(given["draft_id"])}


def _message(given: dict[str, Any]) -> dict[str, Any]:
    message: dict[str, Any] = {name: _addresses(name, given.get(name) or []) for name in ("to", "cc")}
    message |= {name: str(given.get(name) or "") for name in ("subject", "body")}
    if not message["to"]:
        raise InvalidInput("to is required.", fields={"to": "It is required."})
    if "".join(message["subject"].splitlines()) != message["subject"]:
        raise InvalidInput("subject must be one line.", fields={"subject": "It must be one line."})
    for name in ("to", "cc", "subject"):
        if _ENCODED_WORD.search(str(message[name])):
            problem = f"{name} must be plain text, without MIME encoding such as =?utf-8?q?…?=."
            raise InvalidInput(problem, fields={name: problem})
    return message


def _addresses(name: str, value: Any) -> list[str]:
    addresses = [str(address) for address in (value if isinstance(value, list) else [value])]
    if not all(_ADDRESS.fullmatch(address) for address in addresses):
        message = f"{name} must hold plain email addresses, like ann@example.com."
        raise InvalidInput(message, fields={name: message})
    return addresses


def send(target: Target[EmailConnector], tool: Tool, call: EmailCall, request: dict[str, Any]) -> Reply:
    if "message" in request:
        _check_domains(target, request["message"])
    if call.action == "send":
        return Reply({"status": Status.SENT.value, **smtp.deliver(target, request["message"], request["key"])})
    if call.action == "draft":
        defaults = {"connector": target.connector, "owner": target.user, "message": request["message"]}
        return _shown(EmailDraft.objects.get_or_create(key=request["key"], defaults=defaults)[0])
    draft = EmailDraft.objects.filter(pk=request["draft_id"], connector=target.connector, owner=target.user).first()
    if draft is None:
        raise CallFailed("You have no such draft.", cause=Cause.NOT_FOUND)
    if call.action == "discard_draft" and draft.status != Status.DISCARDED:
        _move(draft, Status.DRAFT, Status.DISCARDED)
    elif call.action == "send_draft":
        _send_draft(target, draft, request["key"])
    return _shown(draft)


def _send_draft(target: Target[EmailConnector], draft: EmailDraft, key: str) -> None:
    """A draft whose fate is uncertain stays `sending`, so that it cannot go out a second time."""
    _check_domains(target, draft.message)
    _move(draft, Status.DRAFT, Status.SENDING)
    try:
        smtp.deliver(target, draft.message, key)
    except CallFailed as failure:
        if not failure.may_have_applied:
            _move(draft, Status.SENDING, Status.DRAFT)
        raise
    _move(draft, Status.SENDING, Status.SENT)


def _move(draft: EmailDraft, before: str, after: str) -> None:
    if not EmailDraft.objects.filter(pk=draft.pk, status=before).update(status=after):
        raise CallFailed("That draft has already been sent or discarded.", cause=Cause.PRECONDITION)
    draft.status = str(after)


def _shown(draft: EmailDraft) -> Reply:
    fields = {name: draft.message[name] for name in ("to", "cc", "subject", "body")}
    return Reply({"id": draft.pk, "status": str(draft.status), **fields})


def _check_domains(target: Target[EmailConnector], message: dict[str, Any]) -> None:
    allowed = [domain.lower() for domain in target.spec.allowed_domains]
    if allowed and any(address.rpartition("@")[2].lower() not in allowed for address in message["to"] + message["cc"]):
        raise CallFailed(f"{target.name} sends only to {', '.join(allowed)}.", cause=Cause.REFUSED)


def probe(target: Target[EmailConnector]) -> str:
    with smtp.session(target):
        return "The mail server answers, and accepts the sign-in." if target.spec.username else "The server answers."


def identify(spec: EmailConnector) -> tuple[Any, Any]:
    address = {"host": peek(spec.host), "port": spec.port, "security": spec.security, "sender": peek(spec.sender)}
    return address, [spec.username, spec.password] if spec.username else None
