"""A worker's half of a delivery: finding out who sent it, doing what it asks, and answering in its modal."""

import json
import logging
import time
from datetime import timedelta
from typing import Any

from django.db import OperationalError
from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from agentdesk.core import encryption, leases, outbox
from agentdesk.core.errors import Refusal
from agentdesk.core.plain import OUR_FAULT, plain
from agentdesk.slack import api, asking, blocks, interactions, linking, markup
from agentdesk.slack.models import Delivery, Link

logger = logging.getLogger(__name__)

HANDLE = "slack.handle"
KEPT = timedelta(days=2)
"""Slack repeats a delivery for a day at most."""
_WAITS = (2, 10, 30, 120, 600)
_NOT_LINKED = "Your Slack account is not linked to agentdesk. Send the app a message to link it."


def due() -> QuerySet[Delivery]:
    """One that only waits to fill its modal holds up no other."""
    earlier = Delivery.objects.filter(sender=OuterRef("sender"), pk__lt=OuterRef("pk"), due_at__isnull=False, view="")
    return Delivery.objects.filter(~Exists(earlier), due_at__lte=timezone.now())


def handle_due(sender: str) -> None:
    while ticket := leases.take(
        due().filter(sender=sender).order_by("pk"), outbox.LEASE_SECONDS, attempts=F("attempts") + 1
    ):
        with ticket.renewing():
            _attempt(Delivery.objects.get(pk=ticket.key))
        ticket.drop()


def _attempt(delivery: Delivery) -> None:
    row = Delivery.objects.filter(pk=delivery.pk)
    try:
        if delivery.attempts > len(_WAITS) + 1:
            raise RuntimeError("Each worker that took it has died.")
        body = json.loads(encryption.decrypt(delivery.body))
        if not delivery.view and (view := _answer(delivery, body)):
            delivery.view = encryption.encrypt(json.dumps(view))
            row.update(view=delivery.view)
        if delivery.view and not _is_overtaken(delivery):
            _show(delivery, body)
    except OperationalError:  # It stays due.
        raise
    except api.Failed as failure:
        if failure.may_retry and delivery.attempts <= len(_WAITS):
            wait = max(failure.retry_after or 0, _WAITS[delivery.attempts - 1])
            row.update(due_at=timezone.now() + timedelta(seconds=wait))
            return
    except Exception:  # One that cannot be read must not hold up those behind it.
        logger.exception("Could not deal with a delivery from Slack")
    row.update(due_at=None, sender="", body="", view="")


def _answer(delivery: Delivery, body: dict[str, Any]) -> blocks.Block | None:
    event = body.get("event")
    team = (event.get("user_team") or event.get("team") or body["team_id"]) if event else body["user"]["team_id"]
    if team != api.identity()["team_id"]:  # Someone of another company, in a shared channel.
        return None
    links = Link.objects.select_related("user").filter(user__is_active=True)
    link = links.filter(team_id=team, slack_user_id=delivery.sender).first()
    try:
        if event:
            _hear(event, link, delivery.key)
            return None
        if link is None:
            raise Refusal(_NOT_LINKED)
        return interactions.handlers[interactions.name_in(body)](interactions.click_in(body, link, delivery.key))
    except (api.Failed, OperationalError):
        raise
    except Refusal as refusal:
        said = plain(refusal) or OUR_FAULT
    except Exception:
        logger.exception("Could not do what was asked in Slack")
        said = OUR_FAULT
    if event and link:
        api.tell(link.channel, said)
    elif not event and ("view" in body or interactions.name_in(body) in interactions.opening):
        return blocks.notice(said)
    else:
        api.whisper(event["channel"] if event else body["channel"]["id"], delivery.sender, said)
    return None


def _hear(event: dict[str, Any], link: Link | None, key: str) -> None:
    if link is None:
        linking.greet(event["user"], event.get("text", ""))
    else:
        asking.hear(link, markup.as_typed(event.get("text", "")), key=key, has_files=bool(event.get("files")))
    if not event["channel"].startswith("D"):
        api.whisper(event["channel"], event["user"], "I reply in our direct messages, where only you can read it.")


def _is_overtaken(delivery: Delivery) -> bool:
    """The answer to a later delivery from the same modal must not be covered."""
    return bool(delivery.modal) and Delivery.objects.filter(modal=delivery.modal, pk__gt=delivery.pk).exists()


def _show(delivery: Delivery, body: dict[str, Any]) -> None:
    """The modal that says to wait must be there first, or it would cover the answer. It has the delivery's key."""
    view = json.loads(encryption.decrypt(delivery.view))
    is_inside = "view" in body and "actions" in body
    for pause in () if is_inside else (0, 0.3, 0.7, 2):
        time.sleep(pause)
        try:
            api.call("views.update", external_id=delivery.key, view=view)
            return
        except api.Failed as failure:
            if failure.error != "not_found":
                raise
    if "view" in body:
        api.call("views.update", view_id=body["view"]["id"], view=view)
    else:
        api.whisper(body["channel"]["id"], delivery.sender, "If no form opened, press the button again.")
