"""What a workspace file or an admin page says about a connector and about a tool's call."""

from connectors.specs.checking import call_expressions, call_state_names, call_warnings, check_call
from connectors.specs.kinds import CONNECTOR_SPECS, AnyConnector, ConnectorSpec, parse_connector
from connectors.specs.saving import delete_connector, describe_connector, differs, store_connector

__all__ = [
    "CONNECTOR_SPECS",
    "AnyConnector",
    "ConnectorSpec",
    "call_expressions",
    "call_state_names",
    "call_warnings",
    "check_call",
    "delete_connector",
    "describe_connector",
    "differs",
    "parse_connector",
    "store_connector",
]
