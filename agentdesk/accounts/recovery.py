"""After a restore. A backup does not know which ways in have been ended since, so none of them is left open."""

from django.db import transaction
from django.db.models.functions import Now

from agentdesk.accounts import customers
from agentdesk.accounts.models import Session
from agentdesk.core import audit
from agentdesk.core.models import ApiToken, User
from agentdesk.slack import linking
from agentdesk.slack.reviewing import switch


def hold_after_restore(*, keep_tokens: bool) -> int:
    """End every session, password link and Slack link, and suspend the tokens. Returns how many were suspended."""
    Session.objects.all().delete()
    customers.tokens().delete()  # Their sites let them in again.
    linking.end_all()
    switch.turn(on=False, actor=None)
    User.objects.update(links_ended_at=Now())
    return 0 if keep_tokens else ApiToken.unended().update(is_suspended=True)


@transaction.atomic
def resume_token(*, token: ApiToken, actor: User) -> None:
    if ApiToken.objects.filter(pk=token.pk, is_suspended=True).update(is_suspended=False):
        audit.record("token.resumed", actor=actor, refs=[audit.ref(token), audit.ref(token.user)])
