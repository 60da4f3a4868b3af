"""Inviting people. The link is the one where a person chooses a password."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.conf import settings
from django.core.mail import send_mail
from django.db import transaction
from django.db.models import Q
from django.template.loader import render_to_string

from agentdesk.accounts import letting_in, passwords
from agentdesk.core import audit, work
from agentdesk.core.errors import Conflict
from agentdesk.core.models import User
from agentdesk.workspace.applying import apply_data
from agentdesk.workspace.consistency import lock_workspace

SEND = "admin.send_invitation"


@dataclass(frozen=True)
class Invitation:
    user: User
    link: str
    is_mailed: bool
    is_tied: bool


def is_invitable(user: User) -> bool:
    """Only an account that nobody has used: any other has something to lose, and takes a sign-in link."""
    return not passwords.has_joined(user) and passwords.with_passwords().filter(pk=user.pk).exists()


@transaction.atomic
def invite(*, user: User, actor: User) -> Invitation:
    if not is_invitable(user):
        raise Conflict(f"{user.username} has joined already, or is deactivated.")
    audit.record("user.invited", actor=actor, payload={"name": user.username}, refs=[audit.ref(user)])
    is_tied = letting_in.note_way_in(user=user, admin=actor)
    passwords.end_links(user)
    if is_mailed := bool(settings.EMAIL_HOST and user.email):
        work.wake(SEND, work.Queue.UPKEEP, user.pk)
    return Invitation(user, passwords.reset_link(user), is_mailed, is_tied)


@transaction.atomic
def invite_new(*, emails: Sequence[str], groups: Sequence[str], actor: User) -> list[Invitation]:
    """Each address becomes its owner's username."""
    lock_workspace()
    for email in emails:
        if known := User.objects.filter(Q(email__iexact=email) | Q(username__iexact=email)).first():
            raise Conflict(f"{email} has an account already: {known.username}.")
    entries = [{"username": email, "email": email, "groups": list(groups)} for email in emails]
    apply_data({"users": entries}, actor=actor, from_web=True)
    return [invite(user=User.objects.get(username=email), actor=actor) for email in emails]


def send(*, user_id: int) -> None:
    user = User.objects.filter(pk=user_id).first()
    if user and is_invitable(user):
        body = render_to_string("admin/invitation_mail.txt", {"user": user, "link": passwords.reset_link(user)})
        send_mail("You are invited to agentdesk", body, None, [user.email])
