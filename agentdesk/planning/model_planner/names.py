"""A catalogue as models are told of it: under names that every provider takes, with amounts in words."""

import re
from functools import lru_cache
from typing import Any

from agentdesk.core import money
from agentdesk.core.values import digest
from agentdesk.planning.capabilities import Capability, Catalogue
from agentdesk.planning.providers.messages import Offer
from agentdesk.planning.routing.ranking import KEPT_CATALOGUES
from connectors import amounts

_WIRE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")


class Names:
    def __init__(self, catalogue: Catalogue) -> None:
        self.capabilities: dict[str, Capability] = {}
        self.wire: dict[tuple[str, bool], str] = {}
        """By the workspace's name, and whether it is a playbook."""
        self._offers: dict[str, tuple[Offer, int]] = {}
        for capability in catalogue.all:
            name, key = capability.name, (capability.name, capability.tool is None)
            if not _WIRE_NAME.fullmatch(name) or name in self.capabilities:
                name = f"t_{re.sub(r'[^A-Za-z0-9_-]', '_', name)[:52]}_{digest(list(key))[:6]}"
            self.capabilities[name], self.wire[key] = capability, name

    def offer(self, name: str) -> tuple[Offer, int]:
        """With the room that it takes."""
        if name not in self._offers:
            offer = Offer(name, _description(self.capabilities[name]), _parameters(self.capabilities[name]))
            self._offers[name] = offer, len(str(offer))
        return self._offers[name]


names_of = lru_cache(maxsize=KEPT_CATALOGUES)(Names)


def _description(capability: Capability) -> str:
    kind = " It runs a whole procedure." if capability.tool is None else " It makes a change." * capability.writes
    return (capability.description or f"{capability.label}.")[:1000] + kind


def _parameters(capability: Capability) -> dict[str, Any]:
    properties = dict(capability.parameters.get("properties", {}))
    for name, schema in properties.items():
        if isinstance(schema, dict) and schema.get("format") in ("cents", "money", "text", "markdown"):
            properties[name] = {key: value for key, value in schema.items() if key not in ("format", "currency")}
        if isinstance(schema, dict) and (unit := _unit_in_words(name, capability)):
            properties[name] = {**properties[name], "description": f"{unit} {schema.get('description', '')}".strip()}
    return {**capability.parameters, "type": "object", "properties": properties}


def _unit_in_words(name: str, capability: Capability) -> str:
    schema = capability.properties[name]
    parameters = amounts.schema_of(capability.tool) if capability.tool else capability.parameters
    if (unit := money.unit_of(name, schema, amounts.currency_of(parameters))) is None:
        return ""
    if money.currency_key(capability.properties, name) and not money.declared(name, schema):
        return "In the currency's smallest unit: cents, but whole yen." if unit.is_minor else "In whole currency units."
    if not unit.is_minor or not unit.places:
        return f"In {unit.currency}."
    smallest = "cents" if unit.places == 2 else "minor units"
    return f"In {smallest}, which is the amount in {unit.currency} times {10**unit.places}."
