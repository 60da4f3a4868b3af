"""Counts and sums over a time window."""

from dataclasses import dataclass
from decimal import Decimal
from uuid import UUID

from django.db.models import Q, QuerySet, Sum
from django.utils import timezone

from agentdesk.core.expressions import ExpressionError, Scope
from agentdesk.core.locks import lock
from agentdesk.core.prepared import prepared
from agentdesk.core.specs import duration
from agentdesk.core.sql import rows_of
from agentdesk.core.values import digest
from approvals.contract.facts import describe
from approvals.lines import Denial
from approvals.models import Action, Effect, Reservation
from approvals.policy.rules import Floor
from approvals.policy.specs import LimitSpec


@dataclass(frozen=True)
class Share:
    limit_id: int
    spec: LimitSpec
    bucket: str
    amount: Decimal
    complaint: str


def shares_of(action: Action, scope: Scope, record: str) -> list[Share]:
    shares = []
    for limit_id, definition in rows_of("SELECT id, definition::text FROM approvals_limit ORDER BY name"):
        spec = LimitSpec.model_validate_json(definition)
        try:
            if spec.applies(scope.variables) and (spec.when is None or scope.holds(spec.when)):
                shares.append(
                    Share(
                        limit_id,
                        spec,
                        _bucket(limit_id, spec, action, record),
                        _amount(spec, scope),
                        _complaint(spec, scope),
                    )
                )
        except ExpressionError as error:
            raise Denial(f"The limit “{spec.name}” is broken, so it denies: {error}") from error
    return shares


def exceeded(action: Action, shares: list[Share]) -> list[Floor]:
    """The limits that this action goes over. Once it has a reservation, only earlier ones count against it."""
    floors = []
    for share in shares:
        reservations = Reservation.objects.filter(bucket=share.bucket)
        counted = reservations.filter(Q(spent_at=None) | Q(spent_at__gt=timezone.now() - duration(share.spec.window)))
        if own := reservations.filter(action_id=action.pk).first():
            counted = counted.filter(pk__lt=own.pk)
        if action.editor_id and action.replaces_id:
            counted = counted.exclude(action_id=action.replaces_id)
        used = counted.aggregate(total=Sum("amount"))["total"] or 0
        if used + share.amount > Decimal(str(share.spec.max)):
            effect = Effect(share.spec.effect)
            floors.append(Floor(effect, share.complaint, needs_requester=effect == Effect.CONFIRM))
    return floors


def reserve(action: Action, shares: list[Share]) -> list[Floor]:
    """Take the action's shares under a lock that lasts to the end of the transaction, and say what it goes over."""
    if not shares:
        return []
    lock(f"limit {share.bucket}" for share in shares)
    for share in shares:
        # A share that has moved to another total, or changed its size, goes to the back of the queue.
        own = Reservation.objects.filter(action_id=action.pk, limit_id=share.limit_id)
        if not own.filter(bucket=share.bucket, amount=share.amount).exists():
            own.delete()
            Reservation.objects.create(
                limit_id=share.limit_id, bucket=share.bucket, action_id=action.pk, amount=share.amount
            )
    return exceeded(action, shares)


def spend(action_id: UUID) -> None:
    _reserved_for(action_id).update(spent_at=timezone.now())


def release(action_id: UUID) -> None:
    """Only for an action that certainly did not happen."""
    Reservation.objects.filter(action_id=action_id).delete()


@prepared
def _reserved_for(action_id: UUID) -> QuerySet[Reservation]:
    return Reservation.objects.filter(action_id=action_id)


def _bucket(limit_id: int, spec: LimitSpec, action: Action, record: str) -> str:
    owners = {
        "user": action.requester_id,
        "agent": action.agent_name,
        "tool": action.tool_name,
        "record": record,
    }
    return digest([limit_id, {per: owners[per] for per in spec.per}])


def _amount(spec: LimitSpec, scope: Scope) -> Decimal:
    amount = scope.evaluate(spec.sum) if spec.sum else 1
    if isinstance(amount, bool) or not isinstance(amount, int | float) or not 0 <= amount < 1e18:
        raise ExpressionError(f"`{spec.sum}` must be a number from 0 to 10^18.")
    return round(Decimal(str(amount)), 6)


def _complaint(spec: LimitSpec, scope: Scope) -> str:
    return f"{describe(scope, spec.message, {}).public} This would go over the limit “{spec.name}”.".strip()
