"""Chaining committed events under a key that the database does not hold."""

import hmac
from datetime import UTC

from django.conf import settings
from django.db import transaction

from agentdesk.core.locks import lock
from agentdesk.core.models import AuditEvent, AuditSeal, UnsealedEvent
from agentdesk.core.values import canonical

BATCH = 2000


def link(previous: str, position: int, event: AuditEvent) -> str:
    fields = [event.pk, event.at.astimezone(UTC), event.kind, event.actor_id, event.action_id, event.run_id, event.refs]
    message = canonical([previous, position, *fields, event.payload_hash])
    return hmac.new(settings.AUDIT_KEY.encode(), message.encode(), "sha256").hexdigest()


def head() -> AuditSeal | None:
    return AuditSeal.objects.order_by("position").last()


def seal() -> None:
    while UnsealedEvent.objects.exists():
        if _seal_batch() < BATCH:
            return


@transaction.atomic
def _seal_batch() -> int:
    lock(["audit sealer"])
    ids = list(UnsealedEvent.objects.order_by("pk").values_list("pk", flat=True)[:BATCH])
    last = head() or AuditSeal(position=0, link="")
    seals = []
    for event in AuditEvent.objects.filter(pk__in=ids).order_by("pk"):
        position = last.position + 1
        last = AuditSeal(position=position, event_id=event.pk, link=link(last.link, position, event))
        seals.append(last)
    AuditSeal.objects.bulk_create(seals)
    UnsealedEvent.objects.filter(pk__in=ids).delete()
    return len(ids)
