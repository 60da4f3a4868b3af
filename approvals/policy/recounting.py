"""A new or edited limit counts the calls that have already happened in its window, and those that are open."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from functools import partial
from itertools import chain
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from agentdesk.core import snapshot, timeouts
from agentdesk.core.expressions import ExpressionError, Scope
from agentdesk.core.models import AuditEvent, User
from agentdesk.core.specs import duration
from approvals.contract.facts import setting
from approvals.contract.identity import Identity
from approvals.models import Action, GatePass, Limit, Reservation, Status
from approvals.models.actions import OPEN, UNSENT
from approvals.policy import limits, past_calls, remembering
from approvals.policy.rules import restored
from approvals.policy.specs import LimitSpec
from connectors.models import Risk, Tool
from connectors.names import name_today

BATCH = 1000
_LONGEST_GATE = timedelta(minutes=10)


@dataclass(frozen=True)
class _Call:
    action: Action
    context: Mapping[str, Any] | None
    """None once it has been erased."""


def recount(limit: Limit, before: Mapping[str, Any] | None) -> None:
    """Call it in the transaction that saves the limit."""
    spec, started = LimitSpec.model_validate(limit.definition), timezone.now()
    since = started - duration(spec.window)
    _lock_open_actions(spec)
    reservations = Reservation.objects.filter(limit=limit)
    if before and before.get("sum") != spec.sum:
        reservations.update(amount=None)
    if not spec.enabled:
        return
    current = reservations.filter(Q(spent_at=None) | Q(spent_at__gt=since))
    known = dict(current.values_list("action_id", "amount"))
    _forget(current)
    _count(limit, spec, _calls(spec, since), known)
    transaction.on_commit(partial(_catch_up, limit.pk, started), robust=True)


def recount_after_upgrade() -> None:
    """An earlier release named records and measured amounts in other ways, and forgot what came before a limit."""
    for limit_id in Limit.objects.filter(needs_recount=True).values_list("pk", flat=True):
        with transaction.atomic():
            timeouts.allow_long_transaction()
            if Limit.objects.filter(pk=limit_id).update(needs_recount=False):
                limit = Limit.objects.get(pk=limit_id)
                recount(limit, limit.definition)


def count_as_applied(action: Action) -> None:
    """An action that was resolved as not applied gave up its shares, and takes them again once it turns out applied."""
    calls = list(_with_contexts(Action.objects.filter(pk=action.pk)))
    for limit in Limit.objects.all():
        _count(limit, LimitSpec.model_validate(limit.definition), calls, {})


@transaction.atomic
def _catch_up(limit_id: int, since: datetime) -> None:
    """Count the calls that came while the limit was being saved, and so saw only its old form."""
    if limit := Limit.objects.filter(pk=limit_id).first():
        spec = LimitSpec.model_validate(limit.definition)
        _lock_open_actions(spec)
        _forget(Reservation.objects.filter(limit=limit, spent_at__gt=since))
        _count(limit, spec, _calls(spec, since, open_since=since), {})


def _lock_open_actions(spec: LimitSpec) -> None:
    """An action that ended between here and the commit would leave its share open for ever."""
    open_actions = Action.objects.filter(_covered(spec), status__in=OPEN)
    list(open_actions.select_for_update(no_key=True).order_by("pk").values_list("pk"))


def _forget(reservations: QuerySet[Reservation]) -> None:
    """A read that is under way has left no record yet from which it could be counted again, so its share stays."""
    is_recorded = Exists(AuditEvent.objects.filter(action_id=OuterRef("action_id")))
    reservations.filter(Q(spent_at=None) | is_recorded).delete()


def _calls(spec: LimitSpec, since: datetime, *, open_since: datetime | None = None) -> Iterator[_Call]:
    return chain(_reads(spec, since), _actions(spec, since, open_since))


@snapshot.pinned()
def _count(limit: Limit, spec: LimitSpec, calls: Iterable[_Call], known: Mapping[Any, Decimal | None]) -> None:
    tools = {tool.name: tool for tool in Tool.objects.select_related("connector")}
    people = _People()
    found = []
    for call in calls:
        action, tool = call.action, tools.get(call.action.tool_name)
        context = call.context or people.context(action)
        about = {"name": action.tool_name, "risk": action.risk, "record_type": tool.record_type if tool else ""}
        if not spec.applies({**context, "tool": about if tool else context.get("tool", about)}):
            continue
        if "args" in context and not action._state.adding:
            context = remembering.replayed(context, action, [spec])
        scope = _scope(spec, context, tool)
        if _may_hold(spec.when, scope):
            share = limits.reservation_of(limit.pk, spec, action, _records(spec, call, tools))
            share.amount = _amount(spec, scope, known.get(action.pk))
            share.spent_at = None if action.is_open else action.finished_at
            found.append(share)
    # Only earlier shares count against an action at its re-check, so the order of the rows matters.
    Reservation.objects.bulk_create(found, batch_size=BATCH, ignore_conflicts=True)


def _covered(spec: LimitSpec) -> Q:
    return Q(tool_name__in=spec.tool) if spec.tool else ~Q(risk=Risk.READ)


def _actions(spec: LimitSpec, since: datetime, open_since: datetime | None) -> Iterator[_Call]:
    """What has happened, then what may have, then what waits."""
    applied = Q(status=Status.SUCCEEDED) | Q(warnings__has_key="late_reply") | Q(risk=Risk.READ, status=Status.FAILED)
    waiting = Q(status__in=UNSENT) & (Q(created_at__gt=open_since - _LONGEST_GATE) if open_since else Q())
    for group in (applied & Q(finished_at__gt=since), Q(status__in=set(OPEN) - set(UNSENT)), waiting):
        yield from _with_contexts(Action.objects.filter(_covered(spec), group))


def _with_contexts(actions: QuerySet[Action]) -> Iterator[_Call]:
    newest = GatePass.objects.filter(action=OuterRef("pk")).order_by("-pk").values("context")[:1]
    for action in actions.annotate(context=Subquery(newest)).order_by("created_at").iterator(BATCH):
        yield _Call(action, action.context)


def _reads(spec: LimitSpec, since: datetime) -> Iterator[_Call]:
    """A read that needed nobody has no row, so the audit record is all that there is of it."""
    people = _People()
    for tool in Tool.objects.filter(name__in=spec.tool or [], risk=Risk.READ):
        events = AuditEvent.objects.filter(kind="read", at__gt=since, refs__contains=[f"tool:{tool.pk}"])
        for event in events.select_related("payload").order_by("at").iterator(BATCH):
            said = event.payload.data if hasattr(event, "payload") else {}
            if said.get("status") == Status.DENIED:
                continue
            keys = [ref.removeprefix("record:") for ref in event.refs if ref.startswith("record:")]
            action = Action(
                id=event.action_id,
                status=Status.SUCCEEDED,
                requester_id=event.actor_id,
                tool_name=tool.name,
                risk=Risk.READ,
                agent_name=name_today("agent", said.get("agent", ""), event.at),
                channel=said.get("channel", ""),
                outside_agent=said.get("outside_agent", False),
                created_at=event.at,
                finished_at=event.at,
                main_records=[{"keys": keys}],
            )
            yield _Call(action, {**people.context(action), "args": said["arguments"]} if said else None)


class _People:
    """Stands in for a context that was not kept: who asked and when, with that person's groups of today."""

    def __init__(self) -> None:
        self._seen: dict[int, dict[str, Any]] = {}

    def context(self, action: Action) -> dict[str, Any]:
        if action.requester_id not in self._seen:
            user = User.everyone.get(pk=action.requester_id)
            whole = setting(user=user, agent_name="", channel="", subject=None, now=action.created_at, key="")
            self._seen[user.pk] = whole.variables["user"]
        return {
            "user": self._seen[action.requester_id],
            "agent": action.agent_name,
            "channel": action.channel,
            "outside_agent": action.outside_agent,
            "now": action.created_at.isoformat(),
        }


def _scope(spec: LimitSpec, context: Mapping[str, Any], tool: Tool | None) -> Scope:
    if tool and "args" in context:
        try:
            return past_calls.facts_in(context, tool).over(*filter(None, [spec.when, spec.sum]))
        except ExpressionError:  # Its contract has moved on, and the values of the time may still serve.
            pass
    return restored(context, [])[0]


def _may_hold(condition: str | None, scope: Scope) -> bool:
    """A call counts unless it is known not to."""
    try:
        return condition is None or scope.holds(condition)
    except ExpressionError:
        return True


def _amount(spec: LimitSpec, scope: Scope, counted_before: Decimal | None) -> Decimal | None:
    try:
        return limits.amount_of(spec, scope)
    except ExpressionError:
        return counted_before


def _records(spec: LimitSpec, call: _Call, tools: Mapping[str, Tool]) -> Sequence[Identity]:
    if "record" not in spec.per:
        return []
    if (stored := call.action.main_records) is not None:
        return [Identity(tuple(each["keys"]), each.get("within", {})) for each in stored]
    found = past_calls.records_of(call.action, call.context, tools)
    return found.main if found else [Identity(tuple(call.action.records[:1]))]
