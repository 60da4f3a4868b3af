"""Checking the chain, and naming what was changed."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import Exists, OuterRef

from agentdesk.core.audit.events import ERASURE, payload_hash
from agentdesk.core.audit.sealing import BATCH, link
from agentdesk.core.models import AuditEvent, AuditPayload, AuditSeal, UnsealedEvent


@dataclass(frozen=True)
class Verification:
    sealed: int
    unsealed: int
    problems: list[str]


def verify(*, known_head: str = "") -> Verification:
    """Check every seal and payload. Only a head exported earlier can show that the chain's tail was cut."""
    problems = [*_chain_problems(), *_payload_problems()]
    unsealed = AuditEvent.objects.exclude(Exists(AuditSeal.objects.filter(event_id=OuterRef("pk"))))
    strays = unsealed.exclude(Exists(UnsealedEvent.objects.filter(pk=OuterRef("pk"))))
    problems += [f"Event {event.pk} ({event.kind}) was inserted, or its seal was removed." for event in strays]
    vanished = UnsealedEvent.objects.exclude(Exists(AuditEvent.objects.filter(pk=OuterRef("pk"))))
    problems += [f"Event {queued.pk} was removed before it was sealed." for queued in vanished]
    if known_head:
        position, _, known_link = known_head.partition(":")
        if not AuditSeal.objects.filter(position=int(position), link=known_link).exists():
            problems.append(f"The chain no longer holds the exported head at position {position}: its tail was cut.")
    return Verification(AuditSeal.objects.count(), unsealed.count(), problems)


def _chain_problems() -> Iterator[str]:
    previous = AuditSeal(position=0, link="")
    while seals := list(AuditSeal.objects.filter(position__gt=previous.position).order_by("position")[:BATCH]):
        events = AuditEvent.objects.in_bulk([seal.event_id for seal in seals])
        for seal in seals:
            event = events.get(seal.event_id)
            if seal.position != previous.position + 1:
                yield f"The events sealed between positions {previous.position} and {seal.position} were removed."
            elif event is None:
                yield f"Event {seal.event_id} was removed."
            elif link(previous.link, seal.position, event) != seal.link:
                yield f"Event {event.pk} ({event.kind}) was edited or reordered, or the audit key is another one."
            previous = seal


def _payload_problems() -> Iterator[str]:
    payloads = AuditPayload.objects.values_list("pk", "salt", "text", "event__payload_hash", "event__kind")
    erased: set[int] = set()
    for pk, salt, text, expected, kind in payloads.iterator(BATCH):
        if payload_hash(salt, text) != expected:
            yield f"The payload of event {pk} ({kind}) was edited."
        elif kind == ERASURE:
            erased.update(AuditPayload(text=text).data["events"])
    for pk in AuditEvent.objects.filter(payload__isnull=True).values_list("pk", flat=True).iterator(BATCH):
        if pk not in erased:
            yield f"The payload of event {pk} was removed, with no record of an erasure."
