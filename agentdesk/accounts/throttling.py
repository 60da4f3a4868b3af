"""Limits on guessing. They are kept in PostgreSQL, so they hold across web processes and while Redis is down."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac

from agentdesk.accounts.models import Attempt
from agentdesk.core.errors import Refusal
from agentdesk.core.locks import lock

WINDOW = timedelta(minutes=15)
# The first is the tightest, so that one stranger cannot lock a person out from everywhere.
PER_ACCOUNT_AND_ADDRESS = 5
PER_ACCOUNT = 20
PER_ADDRESS = 100


class TooManyAttempts(Refusal):
    status = 429


@transaction.atomic
def count_attempt(*, purpose: str, name: str, address: str) -> None:
    """Count a try before it is judged, so that tries made at the same moment are all counted."""
    account = _account(purpose, name)
    lock([f"attempts on {account}", f"attempts from {address}"])
    recent = Attempt.objects.filter(at__gt=timezone.now() - WINDOW)
    if (
        recent.filter(account=account, address=address).count() >= PER_ACCOUNT_AND_ADDRESS
        or recent.filter(account=account).count() >= PER_ACCOUNT
        or recent.filter(address=address).count() >= PER_ADDRESS
    ):
        raise TooManyAttempts(f"Too many attempts. Wait {WINDOW.seconds // 60} minutes, then try again.")
    Attempt.objects.create(account=account, address=address)


def forgive(*, purpose: str, name: str, address: str) -> None:
    Attempt.objects.filter(account=_account(purpose, name), address=address).delete()


def forget_old_attempts() -> None:
    Attempt.objects.filter(at__lte=timezone.now() - WINDOW).delete()


def _account(purpose: str, name: str) -> str:
    return salted_hmac(purpose, name.casefold(), algorithm="sha256").hexdigest()
