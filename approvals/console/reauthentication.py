"""Where the operator asks for it, a high-stakes approval needs a recent sign-in."""

import time
from urllib.parse import urlencode

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from approvals.models import Action
from connectors.models import Risk


def applies_to(action: Action) -> bool:
    return action.risk == Risk.HIGH_STAKES and settings.REAUTHENTICATION_SECONDS > 0


def confirm_url(request: HttpRequest, action: Action, back_to: str) -> str:
    """Where to sign in again before approving or confirming this action, or "" when there is no need."""
    if action.requester.is_customer and request.user == action.requester:
        return ""  # Their own site signs them in, for a few minutes at a time.
    age = time.time() - request.session.get("signed_in_at", 0)
    if applies_to(action) and age > settings.REAUTHENTICATION_SECONDS:
        return f"{reverse('accounts:confirm')}?{urlencode({'next': back_to})}"
    return ""
