"""Counts and sums over a time window."""

import json
from dataclasses import dataclass, replace
from decimal import Decimal
from uuid import UUID

from django.db import transaction
from django.db.models import Count, Q, QuerySet, Sum
from django.utils import timezone

from agentdesk.core.expressions import ExpressionError, Scope
from agentdesk.core.locks import lock
from agentdesk.core.prepared import prepared
from agentdesk.core.specs import duration
from agentdesk.core.sql import rows_of
from agentdesk.core.values import digest
from approvals.contract.facts import describe
from approvals.contract.identity import Identity
from approvals.lines import Denial
from approvals.models import Action, Effect, Limit, Reservation
from approvals.policy.rules import Floor
from approvals.policy.specs import LimitSpec


@dataclass(frozen=True)
class Share:
    limit_id: int
    definition: str
    spec: LimitSpec
    record: Identity
    amount: Decimal
    complaint: str


def shares_of(scope: Scope, record: Identity) -> list[Share]:
    shares = []
    for limit_id, definition in rows_of("SELECT id, definition::text FROM approvals_limit ORDER BY name"):
        spec = LimitSpec.model_validate_json(definition)
        try:
            if spec.applies(scope.variables) and (spec.when is None or scope.holds(spec.when)):
                amount = amount_of(spec, scope)
                shares.append(Share(limit_id, definition, spec, record, amount, _complaint(spec, scope)))
        except ExpressionError as error:
            raise Denial(f"The limit “{spec.name}” is broken, so it denies: {error}") from error
    return shares


def exceeded(action: Action, shares: list[Share]) -> list[Floor]:
    """The limits that this action goes over. Once it has a reservation, those that wait behind it do not count."""
    floors = []
    for share in shares:
        wanted = _reservation(action, share)
        reservations = Reservation.objects.filter(limit_id=share.limit_id, buckets__overlap=wanted.buckets)
        counted = reservations.filter(Q(spent_at=None) | Q(spent_at__gt=timezone.now() - duration(share.spec.window)))
        for place, value in wanted.within.items():
            counted = counted.filter(~Q(within__has_key=place) | Q(within__contains={place: value}))
        if own := reservations.filter(action_id=action.pk).first():
            # A limit that denies is a ceiling, so it also counts what came later and has already run.
            overtook = Q(pk__gt=own.pk, spent_at__isnull=False) if share.spec.effect == "deny" else Q()
            counted = counted.filter(Q(pk__lt=own.pk) | overtook)
        if action.editor_id and action.replaces_id:
            counted = counted.exclude(action_id=action.replaces_id)
        used = counted.aggregate(total=Sum("amount"), unmeasured=Count("pk", filter=Q(amount=None)))
        effect = Effect(share.spec.effect)
        if (used["total"] or 0) + share.amount > Decimal(str(share.spec.max)):
            floors.append(Floor(effect, share.complaint, needs_requester=effect == Effect.CONFIRM))
        elif used["unmeasured"]:
            why = f"The limit “{share.spec.name}” cannot be checked: an earlier amount in its total is no longer known."
            floors.append(Floor(Effect.CONFIRM if effect == Effect.CONFIRM else Effect.REVIEW, why))
    return floors


def reserve(action: Action, shares: list[Share]) -> list[Floor]:
    """Take the action's shares under a lock that lasts to the end of the transaction, and say what it goes over."""
    if not shares:
        return []
    wanted = [_reservation(action, share) for share in shares]
    lock(f"limit {bucket}" for each in wanted for bucket in each.buckets)
    held = {each.limit_id: each for each in Reservation.objects.filter(action_id=action.pk)}
    for share, new in zip(shares, wanted, strict=True):
        old = held.get(share.limit_id)
        if old and old.amount == new.amount and set(new.buckets) <= set(old.buckets):
            continue
        # A limit that was edited meanwhile has counted the action afresh, or will at the re-check.
        if Limit.objects.filter(pk=share.limit_id, definition=json.loads(share.definition)).exists():
            if old:  # A share that has moved to another total, or changed its size, goes to the back of the queue.
                new.spent_at = old.spent_at
                old.delete()
            new.save()
    return exceeded(action, shares)


def settle_read(action: Action, shares: list[Share], record: Identity) -> None:
    """Count a read under the record that it turned out to be. Raises Denial if that goes over a limit."""
    if not (per_record := [replace(share, record=record) for share in shares if "record" in share.spec.per]):
        return
    with transaction.atomic():
        over = [
            floor for floor in reserve(action, per_record) if floor.effect.strictness > Effect(action.effect).strictness
        ]
        if over:
            release(action.pk)
    if over:
        raise Denial(*(floor.reason for floor in over))


def spend(action_id: UUID) -> None:
    _reserved_for(action_id).update(spent_at=timezone.now())


def release(action_id: UUID) -> None:
    """Only for an action that certainly did not happen."""
    Reservation.objects.filter(action_id=action_id).delete()


def buckets_of(limit_id: int, spec: LimitSpec, action: Action, record: Identity) -> list[str]:
    """The names of the total that the action belongs to. It has one for each of a record's keys."""
    owners = {"user": action.requester_id, "agent": action.agent_name, "tool": action.tool_name}
    keys = record.keys if "record" in spec.per and record.keys else [""]
    return [digest([limit_id, {per: {**owners, "record": key}[per] for per in spec.per}]) for key in keys]


def reservation_of(limit_id: int, spec: LimitSpec, action: Action, record: Identity) -> Reservation:
    within = dict(record.within) if "record" in spec.per else {}
    buckets = buckets_of(limit_id, spec, action, record)
    return Reservation(limit_id=limit_id, buckets=buckets, within=within, action_id=action.pk)


def amount_of(spec: LimitSpec, scope: Scope) -> Decimal:
    amount = scope.evaluate(spec.sum) if spec.sum else 1
    if isinstance(amount, bool) or not isinstance(amount, int | float) or not 0 <= amount < 1e18:
        raise ExpressionError(f"`{spec.sum}` must be a number from 0 to 10^18.")
    return round(Decimal(str(amount)), 6)


def _reservation(action: Action, share: Share) -> Reservation:
    reservation = reservation_of(share.limit_id, share.spec, action, share.record)
    reservation.amount = share.amount
    return reservation


@prepared
def _reserved_for(action_id: UUID) -> QuerySet[Reservation]:
    return Reservation.objects.filter(action_id=action_id)


def _complaint(spec: LimitSpec, scope: Scope) -> str:
    return f"{describe(scope, spec.message, {}).public} This would go over the limit “{spec.name}”.".strip()
