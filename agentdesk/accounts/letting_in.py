"""An admin lets a locked-out person back in. The admin could use the link instead, so none of it is done quietly.

The admin is named by username, which unlike their name they cannot change.
"""

from datetime import timedelta

from django.contrib.auth.hashers import check_password
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from agentdesk.accounts import authenticators, passwords, sessions, throttling
from agentdesk.accounts.deactivation import revoke_tokens
from agentdesk.core import admin_links, audit
from agentdesk.core.errors import Conflict, Forbidden
from agentdesk.core.models import AdminLink, AuditPayload, User
from agentdesk.notifications.models import Kind
from agentdesk.notifications.news import News, notify
from agentdesk.slack import linking

LIFETIME = timedelta(hours=1)
_OLD_PASSWORD_KEPT = timedelta(days=60)


def obstacle(user: User, admin: User) -> str:
    """Why this admin cannot help this person in, or "" when they can."""
    if user == admin:
        return "This is your own account. Change how you sign in under Your account."
    if not user.is_active:
        return f"{user.display_name} is deactivated."
    if any(not (link.is_invitation or link.is_vouched_for) for link in admin_links.into(admin.pk)):
        return "Your own account was lately entered through an admin's link, so another admin must do this."
    return ""


@transaction.atomic
def make_link(*, user: User, admin: User, removes_authenticator: bool) -> str:
    """Nothing about the account changes until the link is used."""
    _require_allowed(user, admin)
    if not passwords.with_passwords().filter(pk=user.pk).exists():
        raise Conflict(f"{user.display_name} signs in through single sign-on, and has no password here.")
    made_at = passwords.end_links(user)
    AdminLink.objects.create(user=user, admin=admin, made_at=made_at, removes_authenticator=removes_authenticator)
    _record("user.password_link_made", user, admin, removes_authenticator=removes_authenticator)
    _tell(user, admin, f"{admin.username} made a sign-in link for {user.display_name}")
    return passwords.reset_link(user)


def current_link(user: User) -> AdminLink | None:
    """If the password link that works now is an admin's. Each new link moves `links_ended_at` and signs it."""
    since = user.links_ended_at
    return user.admin_links.filter(is_invitation=False, made_at=since).first() if since else None


def is_usable(link: AdminLink) -> bool:
    return link.used_at is None and timezone.now() < link.made_at + LIFETIME and link.admin.is_admin


@transaction.atomic
def use_link(*, link: AdminLink, password: str) -> None:
    """Whoever holds the link gets the account, but nothing that its owner had unlocked."""
    user = User.objects.select_for_update(no_key=True).get(pk=link.user_id)
    if link.made_at != user.links_ended_at:  # It was used or replaced at the same moment.
        raise Conflict("This link no longer works. Ask for another.")
    link.used_at, link.old_password = timezone.now(), user.password
    link.save(update_fields=["used_at", "old_password"])
    slack_links = linking.end(user=user, actor=link.admin)
    passwords.set_password(user=user, password=password)
    passwords.end_links(user)
    if link.removes_authenticator:
        authenticators.remove(user=user, actor=link.admin)
    throttling.unlock(user)
    ended = {
        "sessions": sessions.end_all(user),
        "tokens": revoke_tokens(user, link.admin),
        "Slack links": slack_links,
        "connected accounts": user.connections.all().delete()[0],
    }
    _note_use(link, ended=ended)


def note_way_in(*, user: User, admin: User) -> bool:
    """The admin has an invitation to an unused account, or chose where its links go. Return whether that ties them."""
    saves = AuditPayload.objects.filter(event__kind="user.saved", event__refs__contains=[audit.ref(user)])
    first = saves.filter(event__actor_id=admin.pk).order_by("pk").first()
    if first and first.data["before"] is None:  # An account that they made themselves was nobody else's.
        return False
    AdminLink.objects.get_or_create(user=user, admin=admin, is_invitation=True, used_at=None)
    return True


@transaction.atomic
def note_sign_in(user: User, **_: object) -> None:
    """An invitation can end in a password, a mailed reset or single sign-on. Each of them ends here."""
    for link in user.admin_links.filter(is_invitation=True, used_at=None):
        link.used_at = timezone.now()
        link.save(update_fields=["used_at"])
        _note_use(link)


@transaction.atomic
def unlock(*, user: User, admin: User) -> None:
    _require_allowed(user, admin)
    throttling.unlock(user)
    _record("user.unlocked", user, admin)
    _tell(user, admin, f"{admin.username} lifted the sign-in lockout of {user.display_name}")


@transaction.atomic
def remove_authenticator(*, user: User, admin: User) -> None:
    """Only under single sign-on, where the provider still stands between the admin and the account."""
    _require_allowed(user, admin)
    if passwords.with_passwords().filter(pk=user.pk).exists():
        raise Conflict(f"{user.display_name} signs in with a password, so this takes a sign-in link.")
    authenticators.remove(user=user, actor=admin)
    throttling.unlock(user)
    _tell(user, admin, f"{admin.username} turned off two-step sign-in for {user.display_name}")


def may_vouch(user: User, admin: User) -> bool:
    return admin_links.had_no_part(admin.pk, user.pk) and not obstacle(user, admin)


@transaction.atomic
def vouch(*, user: User, admin: User | None) -> None:
    """Someone who had no part in it, or the operator, has checked that the account is in its owner's hands."""
    if admin and not may_vouch(user, admin):
        raise Forbidden(
            "Only an admin who had no part in the link can vouch for who used it. "
            "Nor can one whose account was lately set up by someone who had a part in it."
        )
    if user.admin_links.filter(is_vouched_for=False).exclude(used_at=None).update(is_vouched_for=True):
        _record("user.vouched_for", user, admin)
        title = f"{admin.username if admin else 'The operator'} vouched that {user.display_name} holds their account"
        _tell(user, admin, title)


def what_replaced(user: User, password: str) -> str:
    """Its owner knows the old password, and can be told this way even while someone else holds the account."""
    for link in user.admin_links.exclude(old_password="").order_by("pk"):
        if check_password(password, link.old_password):
            return (
                f"This password was replaced on {link.used_at:%d %b %Y}, through a link that "
                f"{link.admin.username} made. If you did not use that link, tell another admin or an auditor."
            )
    return ""


def forget_old_passwords() -> None:
    AdminLink.objects.filter(used_at__lt=timezone.now() - _OLD_PASSWORD_KEPT).update(old_password="")


def _require_allowed(user: User, admin: User) -> None:
    if why := obstacle(user, admin):
        raise Forbidden(why)


def _note_use(link: AdminLink, **payload: object) -> None:
    _record("user.admin_link_used", link.user, link.admin, **payload)
    title = f"The account of {link.user.display_name} was entered through a link that {link.admin.username} made"
    _tell(link.user, link.admin, title)


def _record(kind: str, user: User, admin: User | None, **payload: object) -> None:
    audit.record(kind, actor=admin, payload={"name": user.username, **payload}, refs=[audit.ref(user)])


def _tell(user: User, admin: User | None, title: str) -> None:
    """The person and the other admins."""
    theirs, ours = reverse("accounts:account"), reverse("admin:edit", args=["users", user.pk])
    advice = "If you did not ask for this, tell another admin or an auditor."
    actor_id = admin.pk if admin else None
    notify(News(kind=Kind.NOTICE, title=title, text=advice, path=theirs, user_id=user.pk, actor_id=actor_id))
    notify(News(kind=Kind.NOTICE, title=title, text="Check that they asked for this.", path=ours, actor_id=actor_id))
