"""Where the operator asks for it, a high-stakes approval needs a recent sign-in."""

import time
from urllib.parse import urlencode

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from approvals.models import Action
from connectors.models import Risk


def confirm_url(request: HttpRequest, action: Action, back_to: str) -> str:
    """Where to sign in again before approving or confirming this action, or "" when there is no need."""
    age = time.time() - request.session.get("signed_in_at", 0)
    if action.risk == Risk.HIGH_STAKES and 0 < settings.REAUTHENTICATION_SECONDS < age:
        return f"{reverse('accounts:confirm')}?{urlencode({'next': back_to})}"
    return ""
