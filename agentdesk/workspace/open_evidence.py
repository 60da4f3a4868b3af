"""Policy that serves as a tool's evidence is usually internal, so an admin is told when outsiders can read it."""

from collections.abc import Iterator

from django.db.models import QuerySet

from agentdesk.chat.models import Embed
from agentdesk.core import access
from approvals.contract.spec import contract_of
from connectors.models import Tool
from retrieval.models import Collection
from retrieval.rights import READ_COLLECTION

_REMEDY = "Keep internal policy in a collection that only staff may read."


def of_tool(tool: Tool) -> Iterator[str]:
    if evidence := contract_of(tool).evidence:
        for collection in Collection.objects.filter(name=evidence.collection):
            yield from of_collection(collection)


def of_embed(embed: Embed) -> Iterator[str]:
    for collection in Collection.objects.all():
        if embed in _embeds_that_read(collection):
            yield from of_collection(collection)


def of_collection(collection: Collection) -> Iterator[str]:
    reasons = ["it is public"] if collection.public else []
    reasons += [f"the customers of the embed {embed.name} may read it" for embed in _embeds_that_read(collection)]
    if reasons and (tools := _tools_that_cite(collection)):
        yield f"The collection {collection.name} is the evidence for {tools}, and {' and '.join(reasons)}. {_REMEDY}"


def _embeds_that_read(collection: Collection) -> QuerySet[Embed]:
    return Embed.objects.filter(customers__groups__in=access.granted_groups(READ_COLLECTION, collection)).distinct()


def _tools_that_cite(collection: Collection) -> str:
    contracts = Tool.objects.order_by("name").values_list("name", "contract")
    names = [name for name, each in contracts if (each.get("evidence") or {}).get("collection") == collection.name]
    return names[0] + (f" and {len(names) - 1} more" if names[1:] else "") if names else ""
