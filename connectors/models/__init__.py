from connectors.models.connections import Connection
from connectors.models.connectors import Connector, Health, Kind
from connectors.models.fields import OrderedJSONField
from connectors.models.tools import RecordType, Risk, Tool, ToolGroupGrant, ToolUserGrant

__all__ = [
    "Connection",
    "Connector",
    "Health",
    "Kind",
    "OrderedJSONField",
    "RecordType",
    "Risk",
    "Tool",
    "ToolGroupGrant",
    "ToolUserGrant",
]
