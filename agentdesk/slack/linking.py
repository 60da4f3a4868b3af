"""Linking a Slack account to a person here. The proof runs both ways, so a forwarded address links nobody.

Slack's side gets an address. Whoever signs in there is shown a code, and the same Slack account must send that back.
"""

import re
import secrets
from datetime import timedelta

from django.db import transaction
from django.db.models import F, QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from agentdesk.core import audit
from agentdesk.core.errors import NotFound
from agentdesk.core.models import User
from agentdesk.slack import api, blocks, posts
from agentdesk.slack.models import Delivery, Invitation, Link

LIFETIME = timedelta(minutes=10)
MOST_WRONG_CODES = 3
_CODE = re.compile(r"\W*(\d{4})\W?(\d{4})\W*")
_USED_UP = "This address has been used, or has expired. Send the app a message in Slack to get another."
_INVITING = (
    "First link your Slack account to your agentdesk account, and then ask again. "
    "This button works once, for ten minutes, and is only for you."
)
_WELCOME = "You are linked to {}. Ask a question, or say what you need done. Send “new” to start a new conversation."


def greet(slack_user_id: str, text: str) -> None:
    """All that a message from someone unlinked can do."""
    claimed = _open().filter(slack_user_id=slack_user_id, user__is_active=True)
    code = _CODE.fullmatch(re.sub(r"<tel:[^|>]*\|([^>]*)>|<@\w+>", r"\1", text))  # Slack may take it for a number.
    with transaction.atomic():
        if code and (invitation := claimed.select_for_update(of=["self"]).first()):
            _try_code(invitation, code[1] + code[2])
            return
    _invite(slack_user_id)


def unclaimed(secret: str) -> Invitation:
    if (invitation := _open().filter(secret_hash=_hash(secret), user=None).first()) is None:
        raise NotFound(_USED_UP)
    return invitation


def claim(invitation: Invitation, *, user: User) -> str:
    """Return the code, which cannot be had again."""
    code = f"{secrets.randbelow(10**8):08}"
    if not _open().filter(secret_hash=invitation.secret_hash, user=None).update(user=user, code_hash=_hash(code)):
        raise NotFound(_USED_UP)
    return f"{code[:4]} {code[4:]}"


@transaction.atomic
def end(*, user: User, actor: User | None) -> int:
    """End their link and any that is in the making, and have its messages blanked. Returns how many links ended."""
    Invitation.objects.filter(user=user).delete()
    if (link := Link.objects.select_for_update().filter(user=user).first()) is None:
        return 0
    posts.redraw(link.posts.all())
    _record("slack.unlinked", link, actor)
    link.delete()
    return 1


def end_all() -> None:
    """After a restore, when what waited may have been dealt with since."""
    Invitation.objects.all().delete()
    Delivery.objects.update(due_at=None, sender="", body="", view="")
    for link in Link.objects.select_related("user"):
        end(user=link.user, actor=None)


def _invite(slack_user_id: str) -> None:
    person, secret = api.call("users.info", user=slack_user_id)["user"], secrets.token_urlsafe(32)
    channel = api.call("conversations.open", users=slack_user_id)["channel"]["id"]
    with transaction.atomic():
        Invitation.objects.filter(slack_user_id=slack_user_id).delete()
        Invitation.objects.create(
            slack_user_id=slack_user_id,
            slack_name=f"{person.get('real_name', '')} (@{person['name']})".strip(),
            team_name=api.identity()["team"],
            channel=channel,
            secret_hash=_hash(secret),
            expires_at=timezone.now() + LIFETIME,
        )
    button = blocks.link_button("Link my account", reverse("accounts:slack-link", args=[secret]), style="primary")
    content = [blocks.section(_INVITING), blocks.actions(button)]
    api.call("chat.postMessage", channel=channel, text=_INVITING, blocks=content, **api.NO_PREVIEWS)


def _try_code(invitation: Invitation, code: str) -> None:
    assert invitation.user
    if not constant_time_compare(_hash(code), invitation.code_hash):
        Invitation.objects.filter(pk=invitation.pk).update(wrong_codes=F("wrong_codes") + 1)
        api.tell(invitation.channel, "That is not the code. Send it again, or send any word to start over.")
        return
    end(user=invitation.user, actor=invitation.user)
    known = {name: getattr(invitation, name) for name in ("user", "slack_user_id", "slack_name", "channel")}
    link = Link.objects.create(team_id=api.identity()["team_id"], **known)
    _record("slack.linked", link, link.user)
    api.tell(link.channel, _WELCOME.format(link.user.display_name))


def _open() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=timezone.now(), wrong_codes__lt=MOST_WRONG_CODES)


def _record(kind: str, link: Link, actor: User | None) -> None:
    payload = {"user": link.user.username, "team": link.team_id, "slack_user": link.slack_user_id}
    audit.record(kind, actor=actor, payload=payload, refs=[audit.ref(link.user)])


def _hash(secret: str) -> str:
    return salted_hmac("slack.linking", secret, algorithm="sha256").hexdigest()
