"""Records as a source of documents. They are read through the gate, under a named person's rights."""

from collections.abc import Iterator
from functools import partial
from html import escape
from typing import Any

from agentdesk.core.errors import InvalidInput, Unavailable
from agentdesk.core.expressions import ExpressionError, Scope, as_text
from agentdesk.core.models import User
from approvals import gate
from approvals.gate.proposals import Proposal
from approvals.models import Agent
from approvals.models.actions import Channel
from connectors.models import Tool
from retrieval.ingestion import Incoming
from retrieval.parsing.jsonlines import record_text
from retrieval.sources.listing import Listing
from retrieval.specs import RecordsSource


def list_records(spec: RecordsSource, listing: Listing) -> Iterator[Incoming]:
    records = _evaluate(Scope({"result": _read(spec, listing)}), spec.records)
    if not isinstance(records, list):
        raise InvalidInput(f"`{spec.records}` is not a list. Set `records` to where the list is, such as result.items.")
    for record in records:
        scope = Scope({"record": record})
        name = f"{spec.name}/{as_text(_evaluate(scope, spec.key))}"
        yield Incoming(name, partial(_document, spec, scope), suffix=".html")


def _read(spec: RecordsSource, listing: Listing) -> Any:
    proposal = Proposal(
        requester=_named(User, "user", username=spec.user),
        agent=_named(Agent, "agent", name=spec.agent),
        tool=_named(Tool, "tool", name=spec.tool),
        arguments=spec.arguments,
        channel=Channel.SOURCE,
    )
    if not (reading := gate.read(proposal, may_wait=False)).ok:
        raise Unavailable(
            " ".join([f"Reading {spec.tool} as {spec.user} ended as {reading.status}.", *reading.reasons])
        )
    if gate.TRUNCATED in reading.reasons:
        cut = (
            f"{spec.tool} returned only the first part of its records. Narrow its arguments, or let it read more pages."
        )
        if isinstance(reading.body, str):  # Cut in the middle, so that no record can be read from it.
            raise Unavailable(cut)
        listing.gaps.append(cut)
    return reading.body


def _named(model: Any, noun: str, **name: str) -> Any:
    if (found := model.objects.filter(**name).first()) is None:
        raise InvalidInput(f"There is no {noun} called {next(iter(name.values()))}.")
    return found


def _evaluate(scope: Scope, source: str) -> Any:
    try:
        return scope.evaluate(source)
    except ExpressionError as error:
        raise InvalidInput(str(error)) from error


def _document(spec: RecordsSource, scope: Scope) -> bytes:
    """As HTML, in which a record's own text can be escaped, so that it cannot pass for markup or front matter."""
    try:
        title = scope.render(spec.title) if spec.title else f"{spec.name} {as_text(scope.evaluate(spec.key))}"
        text = scope.render(spec.text) if spec.text else record_text(scope.variables["record"])
    except ExpressionError as error:
        raise InvalidInput(str(error)) from error
    paragraphs = "".join(f"<p>{escape(line)}</p>" for line in text.splitlines())
    return f"<title>{escape(title)}</title><body>{paragraphs}</body>".encode()
