from typing import Any

from agentdesk.core.encryption import decrypt
from agentdesk.core.expressions import suggest
from agentdesk.workspace.changes import Entry
from agentdesk.workspace.problems import refuse
from agentdesk.workspace.section import Author, Section
from agentdesk.workspace.validation import validate
from connectors.models import Connector
from connectors.specs import CONNECTOR_SPECS, AnyConnector, delete_connector, describe_connector
from connectors.specs.kinds import HttpConnector
from connectors.specs.saving import check_addresses, store_connector


def _kind(entry: Entry, default: str) -> str:
    return str(entry.get("kind") or default).strip().lower()


class Connectors(Section[Connector, AnyConnector]):
    key = "connectors"
    noun = "connector"
    order = 40
    model = Connector
    spec = HttpConnector
    audits_itself = True

    def describe(self, row: Connector) -> Entry:
        return describe_connector(row)

    def keys(self) -> list[str]:
        return ["name", "title", "kind", *(key for spec in CONNECTOR_SPECS.values() for key in spec.model_fields)]

    def inherited(self, saved: Entry, given: Entry) -> Entry:
        return saved if _kind(given, saved["kind"]) == saved["kind"] else {}

    def parse(self, entry: Entry) -> AnyConnector:
        if (kind := _kind(entry, "http")) not in CONNECTOR_SPECS:
            raise refuse(f"This must be one of {', '.join(CONNECTOR_SPECS)}. {suggest(kind, CONNECTOR_SPECS)}", "kind")
        return validate(CONNECTOR_SPECS[kind], {**entry, "kind": kind})

    def shape(self) -> Any:
        return AnyConnector

    def check_addresses(self, spec: AnyConnector) -> None:
        check_addresses(spec)

    def save(self, spec: AnyConnector, author: Author) -> Connector:
        return store_connector(spec=spec, actor=author.actor, from_web=author.from_web)

    def secrets(self, row: Connector) -> Any:
        return decrypt(row.secrets) if row.secrets else {}

    def delete(self, row: Connector, author: Author) -> None:
        delete_connector(connector=row, actor=author.actor)


section = Connectors()
