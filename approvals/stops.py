"""Stop switches. While one is on, new calls are denied, and approved actions wait."""

from django.db import transaction
from django.db.models.functions import Now

from agentdesk.core import audit, snapshot
from agentdesk.core.errors import InvalidInput
from agentdesk.core.models import User
from agentdesk.core.plain import PAUSED, Explained, joined
from approvals.models import Action, Agent, Status, Stop, StopScope
from connectors.models import Connector, Tool

_TARGETS: dict[str, type[Agent | Connector | Tool]] = {"agent": Agent, "connector": Connector, "tool": Tool}


def reason(*, tool: Tool, agent_name: str = "") -> str:
    """Why this call is stopped, or "" when it is not."""
    names = {"everything": "", "agent": agent_name, "connector": tool.connector.name, "tool": tool.name}
    for stop in _switched_on():
        if names[stop.scope] == stop.name:
            paused = Explained(f"An admin has stopped {stop}.", PAUSED)
            return joined([paused, stop.reason])
    return ""


@snapshot.kept
def _switched_on() -> list[Stop]:
    return list(Stop.objects.order_by("pk"))


@transaction.atomic
def turn_on(*, scope: StopScope | str, name: str = "", reason: str = "", actor: User | None) -> None:
    if scope not in StopScope.values or (scope == StopScope.EVERYTHING and name):
        raise InvalidInput("Stop `everything`, or one agent, connector or tool by its name.")
    if scope != StopScope.EVERYTHING and not _TARGETS[scope].objects.filter(name=name).exists():
        raise InvalidInput(f"There is no {scope} named {name!r}.")
    if Stop.objects.get_or_create(scope=scope, name=name, defaults={"reason": reason})[1]:
        audit.record("stop.on", actor=actor, payload={"scope": scope, "name": name, "reason": reason})


@transaction.atomic
def turn_off(*, scope: StopScope | str, name: str = "", actor: User | None) -> bool:
    """Return whether it was on."""
    if not Stop.objects.filter(scope=scope, name=name).delete()[0]:
        return False
    audit.record("stop.off", actor=actor, payload={"scope": scope, "name": name})
    Action.objects.filter(status=Status.APPROVED).update(due_at=Now())
    return True
