from connectors.models.connections import Connection
from connectors.models.connectors import Catalogue, Connector, Health, Kind
from connectors.models.drafts import EmailDraft
from connectors.models.fields import OrderedJSONField
from connectors.models.names import Rename
from connectors.models.tools import RecordType, Risk, Tool, ToolGroupGrant, ToolUserGrant

__all__ = [
    "Catalogue",
    "Connection",
    "Connector",
    "EmailDraft",
    "Health",
    "Kind",
    "OrderedJSONField",
    "RecordType",
    "Rename",
    "Risk",
    "Tool",
    "ToolGroupGrant",
    "ToolUserGrant",
]
