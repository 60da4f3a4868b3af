"""Counts and sums over a time window."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import reduce
from operator import or_
from uuid import UUID

from django.db import transaction
from django.db.models import Count, Q, Sum
from django.utils import timezone

from agentdesk.core import snapshot
from agentdesk.core.expressions import ExpressionError, Scope
from agentdesk.core.locks import lock
from agentdesk.core.plain import Explained
from agentdesk.core.rows import query
from agentdesk.core.specs import duration
from agentdesk.core.values import digest
from approvals.contract.facts import describe
from approvals.contract.identity import Identity
from approvals.models import Action, Agent, Effect, Limit, Reservation
from approvals.policy.rules import Floor
from approvals.policy.specs import LimitSpec
from approvals.text.sentences import Denial
from connectors.models import Tool
from connectors.names import hashed_name


@dataclass(frozen=True)
class Share:
    limit_id: int
    definition: str
    spec: LimitSpec
    records: Sequence[Identity]
    amount: Decimal
    complaint: str


def shares_of(scope: Scope, records: Sequence[Identity]) -> list[Share]:
    shares = []
    for limit_id, definition, spec in limits_for(scope.variables["tool"]["name"]):
        try:
            if spec.applies(scope.variables) and (spec.when is None or scope.holds(spec.when)):
                amount = amount_of(spec, scope)
                shares.append(Share(limit_id, definition, spec, records, amount, _complaint(spec, scope)))
        except ExpressionError as error:
            raise Denial(f"The limit “{spec.name}” is broken, so it denies: {error}") from error
    return shares


@snapshot.kept
def limits_for(tool_name: str) -> list[tuple[int, str, LimitSpec]]:
    rows = query("SELECT id, definition::text FROM approvals_limit ORDER BY name")
    limits = [(pk, definition, LimitSpec.model_validate_json(definition)) for pk, definition in rows]
    return [limit for limit in limits if limit[2].tool is None or tool_name in limit[2].tool]


def exceeded(action: Action, shares: list[Share], counted: Mapping[str, Decimal] | None = None) -> list[Floor]:
    """The limits that this action goes over. Once it has a reservation, those that wait behind it do not count."""
    floors = []
    for share in shares:
        totals = list(_totals(action, share)) if counted is None else [(counted.get(share.spec.name, Decimal(0)), 0)]
        effect = Effect(share.spec.effect)
        if max(total for total, _ in totals) + share.amount > Decimal(str(share.spec.max)):
            floors.append(Floor(effect, share.complaint, needs_requester=effect == Effect.CONFIRM))
        elif any(unmeasured for _, unmeasured in totals):
            why = f"The limit “{share.spec.name}” cannot be checked: an earlier amount in its total is no longer known."
            floors.append(Floor(Effect.CONFIRM if effect == Effect.CONFIRM else Effect.REVIEW, why))
    return floors


def _totals(action: Action, share: Share) -> Iterator[tuple[Decimal, int]]:
    """For each total that the share adds to: what is in it already, and how many amounts in it are not known."""
    reservations = Reservation.objects.filter(limit_id=share.limit_id)
    others = reservations.filter(Q(spent_at=None) | Q(spent_at__gt=timezone.now() - duration(share.spec.window)))
    if action.editor_id and action.replaces_id:
        others = others.exclude(action_id=action.replaces_id)
    own = reservations.filter(action_id=action.pk).first()
    for record in _counted_by(share.spec, share.records):
        buckets = _buckets_of(share.limit_id, share.spec, action, record)
        counted = others.filter(buckets__overlap=buckets)
        for place, names in record.within.items():
            same = [Q(within__contains={place: [name]}) for name in names]
            counted = counted.filter(reduce(or_, same, ~Q(within__has_key=place)))
        if own and not set(own.buckets).isdisjoint(buckets):
            # A limit that denies is a ceiling, so it also counts what came later and has already run.
            overtook = Q(pk__gt=own.pk, spent_at__isnull=False) if share.spec.effect == "deny" else Q()
            counted = counted.filter(Q(pk__lt=own.pk) | overtook)
        used = counted.aggregate(total=Sum("amount"), unmeasured=Count("pk", filter=Q(amount=None)))
        yield used["total"] or Decimal(0), used["unmeasured"]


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
    if not (per_record := [replace(share, records=[record]) for share in shares if "record" in share.spec.per]):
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
    query("UPDATE approvals_reservation SET spent_at = %s WHERE action_id = %s", [timezone.now(), action_id])


def release(action_id: UUID) -> None:
    """Only for an action that certainly did not happen."""
    Reservation.objects.filter(action_id=action_id).delete()


def reservation_of(limit_id: int, spec: LimitSpec, action: Action, records: Sequence[Identity]) -> Reservation:
    """One row serves all of a call's records, so it keeps the places that they all have, under all their names."""
    records = _counted_by(spec, records)
    buckets = dict.fromkeys(bucket for each in records for bucket in _buckets_of(limit_id, spec, action, each))
    places = [place for place in records[0].within if all(place in each.within for each in records)]
    within = {place: sorted({name for each in records for name in each.within[place]}) for place in places}
    return Reservation(limit_id=limit_id, buckets=list(buckets), within=within, action_id=action.pk)


def amount_of(spec: LimitSpec, scope: Scope) -> Decimal:
    amount = scope.evaluate(spec.sum) if spec.sum else 1
    if isinstance(amount, bool) or not isinstance(amount, int | float) or not 0 <= amount < 1e18:
        raise ExpressionError(f"`{spec.sum}` must be a number from 0 to 10^18.")
    return round(Decimal(str(amount)), 6)


def _counted_by(spec: LimitSpec, records: Sequence[Identity]) -> Sequence[Identity]:
    return records if records and "record" in spec.per else [Identity()]


def _buckets_of(limit_id: int, spec: LimitSpec, action: Action, record: Identity) -> list[str]:
    """The names of one total. It has one for each of the record's keys."""
    agent, tool = hashed_name(Agent, action.agent_name), hashed_name(Tool, action.tool_name)
    owners = {"user": action.requester_id, "agent": agent, "tool": tool}
    return [
        digest([limit_id, {per: {**owners, "record": key}[per] for per in spec.per}]) for key in record.keys or [""]
    ]


def _reservation(action: Action, share: Share) -> Reservation:
    reservation = reservation_of(share.limit_id, share.spec, action, share.records)
    reservation.amount = share.amount
    return reservation


def _complaint(spec: LimitSpec, scope: Scope) -> str:
    message = describe(scope, spec.message, {}).public
    cause = f"{message} This would go over the limit “{spec.name}”.".strip()
    return Explained(cause, message.strip() or "This goes over a limit on how much can be done in a given time.")
