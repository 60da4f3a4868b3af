"""Whether a connector works, as its last test or call found."""

from contextlib import suppress

from django.db import DatabaseError
from django.utils import timezone

from agentdesk.core.errors import Refusal
from agentdesk.core.models import User
from agentdesk.core.rows import update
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
    update(connector, health=health, health_detail=clean_text(detail), checked_at=timezone.now())


def note_call(connector: Connector, failure: CallFailed | None) -> None:
    """Write only a change, so that calls do not queue on the row. Never at the cost of the call's own outcome."""
    health = Health.FAILING if failure else Health.HEALTHY
    if connector.health != health:
        with suppress(DatabaseError):
            detail = clean_text(str(failure or "Its last call was answered."))
            row = Connector.objects.filter(pk=connector.pk).exclude(health=health)
            row.update(health=health, health_detail=detail, checked_at=timezone.now())
