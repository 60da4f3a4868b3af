"""Asking a target what it offers, and making tools of the operations that an admin chooses."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, replace
from typing import Any

from django.db import transaction

from agentdesk.core.audit import events
from agentdesk.core.errors import InvalidInput, Unavailable
from agentdesk.core.expressions import suggest
from agentdesk.core.locks import lock
from agentdesk.core.models import User
from agentdesk.core.twins import folded
from connectors import credentials, functions, outbound, upstream
from connectors.drivers.base import Target, target_of
from connectors.drivers.http.sending import exchange
from connectors.importing import openapi
from connectors.importing.offers import Offer, checked, tool_name, unused
from connectors.importing.openapi.documents import LARGEST
from connectors.models import Catalogue, Connector, Kind, Risk, Tool
from connectors.outbound.deadlines import Deadline
from connectors.outcomes import CallFailed
from connectors.specs.calls import PLACEHOLDER
from connectors.specs.kinds import HttpConnector
from connectors.specs.values import peek, reveal

IMPORTING_KINDS = (Kind.HTTP, Kind.MCP, Kind.PYTHON)


def read_catalogue(*, connector: Connector, user: User | None, description: bytes | None = None) -> list[Offer]:
    """Keep what the target offers now, and hold whatever has changed in the tools that came from it."""
    if connector.kind not in IMPORTING_KINDS:
        raise InvalidInput(f"A connector of kind {connector.kind} has nothing to import. Write its tools instead.")
    if description is not None and connector.kind != Kind.HTTP:
        raise InvalidInput(f"{connector.name} lists its own tools, and takes no description.")
    target = replace(target_of(connector, user), deadline=Deadline(max(connector.timeout_seconds, 30)))
    try:
        if connector.kind == Kind.HTTP:
            offers, note = _described(target, _fetched(target) if description is None else description)
        else:
            offers, note = _served(target) if connector.kind == Kind.MCP else _registered(), ""
    except CallFailed as failure:
        raise Unavailable(str(failure)) from None
    stored = [asdict(offer) for offer in offers]
    Catalogue.objects.update_or_create(connector=connector, defaults={"offers": stored, "note": note})
    definitions = {offer.id: offer.definition or None for offer in offers}
    for tool in connector.tools.all():
        if tool.upstream:
            upstream.compare(tool, definitions.get(tool.upstream["id"]))
    return offers


def stored_offers(connector: Connector) -> list[Offer]:
    catalogue = Catalogue.objects.filter(connector=connector).first()
    return [Offer(**offer) for offer in catalogue.offers] if catalogue else []


def _fetched(target: Target[HttpConnector]) -> bytes:
    if not (url := reveal(target.spec.openapi_url)):
        raise InvalidInput(f"Give a description file, or set the openapi_url of {target.name}.")
    own = outbound.same_origin(peek(target.spec.base_url), url)
    if own and not credentials.is_missing(target.connector, target.user):
        response = exchange(target, "GET", url, max_bytes=LARGEST)
    else:
        response = outbound.fetch("GET", url, trusted=target.trusted, timeout=target.deadline.left(), max_bytes=LARGEST)
    if not response.ok or response.truncated:
        problem = "it is too large or was cut off" if response.ok else f"HTTP {response.status}"
        raise Unavailable(f"The description of {target.name} could not be fetched: {problem}.")
    return response.content


def _described(target: Target[HttpConnector], content: bytes) -> tuple[list[Offer], str]:
    document = openapi.read_document(content)
    expected = openapi.base_path(document)
    fits = peek(target.spec.base_url).rstrip("/").endswith(expected)
    note = "" if fits else f"The description expects a base URL that ends with {expected}. The connector's does not."
    return openapi.offers_in(document, fixed_headers=target.spec.headers), note


def _served(target: Target[Any]) -> list[Offer]:
    from connectors.drivers.mcp import definitions  # The SDK takes most of a second to import.

    offers = []
    for name, definition in definitions(target).items():
        hint = "Says that it only reads" if definition["hints"].get("readOnlyHint") else ""
        offer = checked(Kind.MCP, Offer(name, tool_name(name), definition, {"tool": name}, hint))
        offers.append(replace(offer, definition=definition))
    return offers


def _registered() -> list[Offer]:
    offers = []
    for name in functions.registered():
        try:
            function = functions.load(name)
            parameters = function.arguments.model_json_schema()
        except (CallFailed, TypeError, RuntimeError) as failure:
            offers.append(Offer(name, tool_name(name), refusal=str(failure)))
        else:
            definition = {"description": function.description, "parameters": parameters}
            offers.append(checked(Kind.PYTHON, Offer(name, tool_name(name), definition, {"function": name})))
    return offers


@transaction.atomic
def import_tools(
    *, connector: Connector, chosen: Collection[str], actor: User | None, prefix: str = "", with_reads: bool = True
) -> list[Tool]:
    """Make a tool of each operation, named by its id or its tool name, and of the reads that their contracts need.

    Each starts disabled and high stakes, and granted to nobody. One that was imported before is left as it is.
    """
    lock(["connectors.import"])
    offers = {offer.id: offer for offer in stored_offers(connector)}
    wanted = [_find(offers, name) for name in chosen]
    wanted += [offers[offer.suggestion["read"]] for offer in wanted if with_reads and "read" in offer.suggestion]
    have = imported_tools(connector)
    taken = set(map(folded, Tool.objects.values_list("name", flat=True)))
    made = []
    for offer in {offer.id: offer for offer in wanted if offer.id not in have}.values():
        name = tool_name(f"{prefix} {offer.name}")
        name = tool_name(f"{connector.name} {name}") if name in taken else name
        made.append(_make(connector, offer, unused(name, taken), actor))
    return made


def imported_tools(connector: Connector) -> dict[str, Tool]:
    """By the id of their operation."""
    return {tool.upstream["id"]: tool for tool in connector.tools.all() if tool.upstream.get("imported")}


def described_reply(tool: Tool) -> dict[str, Any]:
    """What the target's description says of the reply to this tool's call, also if the tool was written by hand."""
    offers = stored_offers(tool.connector)
    return next((offer.returns for offer in offers if makes(tool, offer)), {})


def makes(tool: Tool, offer: Offer) -> bool:
    """Whether a tool of the same connector sends this operation, and passes its reply on as it comes."""

    def operation(call: Mapping[str, Any]) -> tuple[Any, ...]:
        return call.get("method"), PLACEHOLDER.sub("{}", call.get("path", "")), call.get("tool"), call.get("function")

    return operation(tool.call) == operation(offer.call) and tool.call.keys().isdisjoint(("select", "map", "paging"))


def _find(offers: dict[str, Offer], name: str) -> Offer:
    by_name = {offer.name: offer for offer in offers.values()}
    if (offer := offers.get(name) or by_name.get(tool_name(name))) is None:
        raise InvalidInput(f"There is no operation called {name}. {suggest(name, by_name)}".strip())
    if offer.refusal:
        raise InvalidInput(f"{offer.id} cannot be imported. {offer.refusal}")
    return offer


def _make(connector: Connector, offer: Offer, name: str, actor: User | None) -> Tool:
    tool = Tool.objects.create(
        name=name,
        connector=connector,
        description=offer.definition["description"],
        risk=Risk.HIGH_STAKES,
        enabled=False,
        call=offer.call,
        parameters=offer.definition["parameters"],
        upstream={"id": offer.id, "definition": offer.definition, "imported": True},
        returns=offer.returns,
        suggested_contract=offer.suggestion,
    )
    payload = {"name": name, "connector": connector.name, "operation": offer.id, "definition": offer.definition}
    events.record("tool.imported", actor=actor, payload=payload, refs=[events.ref(tool), events.ref(connector)])
    return tool
