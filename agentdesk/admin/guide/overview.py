"""A tool in a few sentences, each beside the step that changes it."""

from collections.abc import Iterator

from django.utils.text import capfirst

from agentdesk.workspace.changes import Entry
from approvals.contract.spec import contract_of
from approvals.display.cards import label_of
from approvals.policy.conditions import catalogue
from approvals.policy.conditions.drafts import Type
from approvals.policy.words import condition_in_words, value_in_words
from connectors.finding import tool_named
from connectors.models import Tool


def facts(tool: Tool, entry: Entry) -> Iterator[tuple[str, str, list[str]]]:
    """A heading, the step that it belongs to, and its lines."""
    contract, fields, currency = contract_of(tool), catalogue.of_tool(tool), catalogue.currency_of(tool)
    types = {field.path: field.type for field in fields}
    if tool.writes:
        reads = [(name, read, tool_named(read.tool)) for name, read in contract.state.items()]
        found = [f"{label_of(name)}, read with “{reader.shown_name}”" for name, _, reader in reads if reader]
        yield "Acts on", "record", found or ["No record, so it is not checked against live state"]
        watched = [f"{label_of(name)}: {_watched(read.watch)}" for name, read, _ in reads]
        yield "Stops if this changes", "fields", watched
    checks = [capfirst(condition_in_words(check.that, currency, fields)) for check in contract.requires]
    yield "Goes ahead only if", "checks", checks
    if tool.writes:
        changes = []
        for path, source in contract.changes.items():
            value = value_in_words(source, types.get(f"state.{path}", Type(kind="unknown")), fields)
            changes.append(f"{label_of(path)} becomes {value}")
        yield "Changes", "checks", changes
        yield "Policy text", "wording", [f"“{contract.evidence.query}”"] if contract.evidence else []
    yield "Used by", "people", [", ".join(entry["used_by"])] if "used_by" in entry else []
    if tool.writes:
        yield "Reviewed by", "people", [", ".join(entry["reviewed_by"])] if "reviewed_by" in entry else []


def _watched(watch: list[str] | None) -> str:
    named = (f"`{entry}`" if "(" in entry else label_of(entry).lower() for entry in watch or [])
    return ", ".join(named) or "any field"
