"""Two people edit one thing at once. This joins what each changed, and words what cannot be joined."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Model
from django.utils.crypto import salted_hmac

from agentdesk.core import audit
from agentdesk.core.models import AuditEvent, User
from agentdesk.core.values import canonical

KEEP_STORED = "stored"
UNSETTLED = "Someone changed the same thing after you opened this page. Choose which value to keep, and save again."

_EDITS = "(saved|changed|renamed|created|indexed|promoted|demoted|_set|away|back|rotated|gone|accepted|deleted)$"


@dataclass(frozen=True)
class Clash:
    """One value that two people changed in different ways. The page asks which to keep."""

    name: str
    label: str
    stored: str
    typed: str
    version: str
    """Of the stored value. Choosing one's own replaces that value only, never one that is stored later."""
    authors: str = ""

    @property
    def input_name(self) -> str:
        return question(self.name)


def question(name: str) -> str:
    """The input that settles a clash. Its answer is KEEP_STORED, or the version of the value that may be replaced."""
    return f"keep-{name}"


def version_of(stored: Any) -> str:
    """Keyed, since a secret may be behind it."""
    return salted_hmac(__name__, canonical(stored), algorithm="sha256").hexdigest()[:16]


def merge_lists(shown: Sequence[str], typed: Sequence[str], stored: Sequence[str]) -> list[str]:
    """What either side added is in, and what either side removed is out."""
    kept = [item for item in typed if item in stored or item not in shown]
    return [*kept, *(item for item in stored if item not in shown and item not in typed)]


def authors(row: Model | None, *, since: datetime) -> str:
    """Who has edited a row since then, by the audit record."""
    if row is None:
        return ""
    events = AuditEvent.objects.filter(refs__contains=[audit.ref(row)], at__gte=since, kind__regex=_EDITS)
    if row._meta.model_name != "document":  # A collection is also named by the events of all its documents.
        events = events.exclude(kind__startswith="document.")
    ids = set(events.values_list("actor_id", flat=True))
    names = sorted(user.display_name for user in User.objects.filter(pk__in=[pk for pk in ids if pk]))
    return " and ".join([*names, *["a command or a background job"] * (None in ids)])
