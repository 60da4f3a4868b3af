"""Whether a connector works, as its last test or call found."""

from contextlib import suppress

from django.db import DatabaseError
from django.utils import timezone

from agentdesk.core.errors import Refusal
from agentdesk.core.models import User
from agentdesk.core.values import clean_text
from connectors.drivers import driver_for
from connectors.drivers.base import target_of
from connectors.models import Connector, Health
from connectors.outcomes import CallFailed


def check_connection(*, connector: Connector, user: User | None) -> None:
    """Test the connector without changing anything in the target, and keep the finding on its row."""
    try:
        health, detail = Health.HEALTHY, driver_for(connector.kind).probe(target_of(connector, user))
    except (CallFailed, Refusal) as failure:
        health, detail = Health.FAILING, str(failure)
    _keep(connector, health, detail)


def note_call(connector: Connector, failure: CallFailed | None) -> None:
    """Write only a change, so that calls do not queue on the row. Never at the cost of the call's own outcome."""
    health = Health.FAILING if failure else Health.HEALTHY
    if connector.health != health:
        with suppress(DatabaseError):
            _keep(connector, health, str(failure or "Its last call was answered."))


def _keep(connector: Connector, health: Health, detail: str) -> None:
    connector.health, connector.health_detail, connector.checked_at = health, clean_text(detail), timezone.now()
    Connector.objects.filter(pk=connector.pk).update(
        health=health, health_detail=connector.health_detail, checked_at=connector.checked_at
    )
