"""Limits on guessing. They are kept in PostgreSQL, so they hold across web processes and while Redis is down."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Count, QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from agentdesk.accounts.models import Attempt
from agentdesk.core.errors import Refusal
from agentdesk.core.locks import lock
from agentdesk.core.models import User

WINDOW = timedelta(minutes=15)
# The first is the tightest, so that one stranger cannot lock a person out from everywhere.
PER_ACCOUNT_AND_ADDRESS = 5
PER_ACCOUNT = 20
PER_ADDRESS = 100


class TooManyAttempts(Refusal):
    status = 429


@transaction.atomic
def count_attempt(*, purpose: str, who: User | str, address: str) -> None:
    """Count a try before it is judged, so that tries made at the same moment are all counted."""
    account = _account(purpose, who)
    lock([f"attempts on {account}", f"attempts from {address}"])
    recent = Attempt.objects.filter(at__gt=timezone.now() - WINDOW)
    if (
        recent.filter(account=account, address=address).count() >= PER_ACCOUNT_AND_ADDRESS
        or recent.filter(account=account).count() >= PER_ACCOUNT
        or recent.filter(address=address).count() >= PER_ADDRESS
    ):
        raise TooManyAttempts(f"Too many attempts. Wait {WINDOW.seconds // 60} minutes, then try again.")
    Attempt.objects.create(account=account, address=address)


def forgive(*, purpose: str, who: User | str, address: str) -> None:
    Attempt.objects.filter(account=_account(purpose, who), address=address).delete()


def is_locked_out(user: User) -> bool:
    """From at least one address."""
    recent = _signing_in(user).filter(at__gt=timezone.now() - WINDOW)
    return (
        recent.values("account", "address")
        .annotate(tries=Count("pk"))
        .filter(tries__gte=PER_ACCOUNT_AND_ADDRESS)
        .exists()
        or recent.values("account").annotate(tries=Count("pk")).filter(tries__gte=PER_ACCOUNT).exists()
    )


def unlock(user: User) -> None:
    _signing_in(user).delete()


def forget_old_attempts() -> None:
    Attempt.objects.filter(at__lte=timezone.now() - WINDOW).delete()


def _signing_in(user: User) -> QuerySet[Attempt]:
    return Attempt.objects.filter(account__in=[_account("password", user), _account("code", user)])


def _account(purpose: str, who: User | str) -> str:
    """A person has one count, however their name or address was typed."""
    key = f"person {who.pk}" if isinstance(who, User) else f"typed {who.casefold()}"
    return salted_hmac(purpose, key, algorithm="sha256").hexdigest()
