"""Ending all that acts in a person's name, so that none of it wakes up if they come back."""

from django.db import transaction
from django.db.models import Q
from django.template.defaultfilters import pluralize
from django.utils import timezone

from agentdesk.accounts import sessions
from agentdesk.chat.models import Handover, Playbook, Schedule
from agentdesk.chat.models.runs import UNFINISHED
from agentdesk.core import audit, live
from agentdesk.core.models import ApiToken, User
from agentdesk.core.tokens import revoke_token
from agentdesk.notifications.models import Endpoint
from agentdesk.runs import control
from agentdesk.slack import linking
from approvals.actions import lifecycle
from approvals.console.models import Claim
from approvals.gate import events
from approvals.models import Action, Decision, Status, Verdict
from approvals.models.actions import UNSENT
from retrieval.models import Source


@transaction.atomic
def end_access(*, user: User, actor: User | None) -> list[str]:
    """Return sentences that say what ended. A write that may have been applied goes on to its outcome."""
    user.access_ended_at = user.links_ended_at = timezone.now()
    user.save(update_fields=["access_ended_at", "links_ended_at"])
    # Everywhere else an action is locked before its run, so all of them are locked before the first run is.
    voted_on = Decision.objects.filter(user=user, is_confirmation=False, verdict=Verdict.APPROVE).values("action")
    unsent = Action.objects.filter(Q(requester=user) | Q(pk__in=voted_on), status__in=UNSENT)
    actions = list(unsent.select_for_update(no_key=True).order_by("pk"))
    sent = Action.objects.filter(requester=user, status__in=(Status.EXECUTING, Status.UNKNOWN))
    counts = {
        "token": revoke_tokens(user, actor),
        "Slack link": linking.end(user=user, actor=actor),
        "session": sessions.end_all(user),
        "waiting request": _cancel([each for each in actions if each.requester_id == user.pk], user, actor),
        "pending approval": _withdraw_votes([each for each in actions if each.requester_id != user.pk], user, actor),
        "run": _stop_runs(user),
        "hand-over": _close_handovers(user),
        "schedule": Schedule.objects.filter(user=user, held=False).update(held=True),
        "playbook webhook": Playbook.objects.filter(webhook_user=user).update(
            webhook_user=None, webhook_secret="", webhook_secret_env=""
        ),
        "records source": _pause_sources(user),
        "notification endpoint": Endpoint.objects.filter(owner=user, enabled=True).update(enabled=False),
        # Reading back a write that was sent needs the account that it was sent with.
        "connected account": user.connections.exclude(connector__tools__in=sent.values("tool")).delete()[0],
    }
    Claim.objects.filter(user=user).delete()
    ended, in_doubt = {noun: count for noun, count in counts.items() if count}, sent.count()
    payload = {"name": user.username, "ended": ended, "writes_already_sent": in_doubt}
    audit.record("user.access_ended", actor=actor, payload=payload, refs=[audit.ref(user)])
    listed = [f"{count} {noun}{pluralize(count)}" for noun, count in ended.items()]
    said = [f"Ended for {user.username}: {', '.join([*listed, 'any invitation or password link'])}."]
    if in_doubt:
        said.append(f"Not cancelled: {in_doubt} write{pluralize(in_doubt)} that may have been applied already.")
    return said


def revoke_tokens(user: User, actor: User | None) -> int:
    tokens = list(ApiToken.unended().filter(user=user))
    for token in tokens:
        revoke_token(token=token, actor=actor)
    return len(tokens)


def _cancel(actions: list[Action], user: User, actor: User | None) -> int:
    why = f"Cancelled, because {user.display_name} was deactivated."
    for action in actions:
        lifecycle.move(action, Status.CANCELLED, actor=actor, reasons=[why])
    return len(actions)


def _withdraw_votes(actions: list[Action], user: User, actor: User | None) -> int:
    """The audit record keeps each vote. An approved action that needed one goes back to review at its re-check."""
    for action in actions:
        action.decisions.filter(user=user).delete()
        note = {"reviewer": user.username}
        events.record(action, "action.vote_withdrawn", actor=actor, note=note, refs=[audit.ref(user)])
        events.tell_inboxes(action)
    return len(actions)


def _stop_runs(user: User) -> int:
    unfinished = list(control.own_runs(user).filter(status__in=UNFINISHED))
    for run in unfinished:
        control.stop(run=run)
    return len(unfinished)


def _close_handovers(user: User) -> int:
    waiting = Handover.objects.filter(closed_at=None)
    waiting.filter(taken_by=user).update(taken_by=None)
    live.announce("handovers")
    return waiting.filter(conversation__owner=user).update(closed_at=timezone.now())


def _pause_sources(user: User) -> int:
    problem = f"It reads as {user.username}, who was deactivated. It is paused until an admin syncs it."
    theirs = Source.objects.filter(kind="records", options__user=user.username).exclude(due_at=None)
    return theirs.update(due_at=None, problem=problem)
