"""Keeping an eye on the targets."""

import logging

from agentdesk.core.errors import Refusal
from agentdesk.core.work import Queue, job
from connectors import credentials
from connectors.health import check_connection
from connectors.importing.catalogue import read_catalogue
from connectors.models import Connector, Kind

logger = logging.getLogger(__name__)


@job("connectors.check_health", Queue.UPKEEP, every=300)
def check_health() -> None:
    """Only where an admin named a path that is meant for it. Other connectors report through their calls."""
    for connector in Connector.objects.all():
        if connector.settings.get("health_path"):
            check_connection(connector=connector, user=None)


@job("connectors.compare_upstream", Queue.UPKEEP, every=3600)
def compare_upstream() -> None:
    for connector in Connector.objects.all():
        served = connector.kind == Kind.MCP and not credentials.is_personal(connector)
        can_ask = served or connector.kind == Kind.PYTHON or "openapi_url" in connector.settings
        if can_ask and any(tool.upstream for tool in connector.tools.all()):
            try:
                read_catalogue(connector=connector, user=None)
            except Refusal as refusal:
                logger.warning("Could not compare the tools of %s: %s", connector.name, refusal)
