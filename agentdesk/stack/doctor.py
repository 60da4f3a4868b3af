"""What is wrong with this installation, and how to mend it."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.db import connection
from django.utils import timezone

from agentdesk import home
from agentdesk.accounts import oidc
from agentdesk.chat.embedded import embeds
from agentdesk.chat.embedded.specs import SHORTEST_SECRET, as_origin
from agentdesk.core.audit import sealing
from agentdesk.core.errors import Refusal
from agentdesk.core.models import AuditEvent, AuditSeal, OutboxMessage, UnsealedEvent, User
from agentdesk.stack import backing, health, keys, schema
from approvals.models import Action, Status, Stop
from connectors.specs.values import FromEnvironment, peek

_LEAST_FREE_BYTES = 2**30
_MOST_CLOCK_SKEW = timedelta(seconds=5)


@dataclass(frozen=True)
class Finding:
    problem: str
    remedy: str
    is_fault: bool = True


Check = Callable[[], Iterator[Finding]]


def examine() -> Iterator[tuple[str, list[Finding]]]:
    """Each area with its findings. An area is left out while something that it needs is broken."""
    needs: dict[str, tuple[Check, tuple[str, ...]]] = {
        "Home folder": (_home_folder, ()),
        "Access": (_access, ()),
        "PostgreSQL": (_database, ()),
        "Redis": (_broker, ()),
        "Workers": (_workers, ("PostgreSQL", "Redis")),
        "Keys": (_keys, ("PostgreSQL", "Redis")),
        "Embeds": (_embeds, ("PostgreSQL", "Keys")),
        "Work": (_work, ("PostgreSQL",)),
    }
    sound: set[str] = set()
    for area, (check, needed) in needs.items():
        if sound.issuperset(needed):
            findings = list(check())
            if not any(finding.is_fault for finding in findings):
                sound.add(area)
            yield area, findings


def _home_folder() -> Iterator[Finding]:
    if (settings.HOME / home.UNFINISHED_RESTORE).exists():
        yield Finding("A restore did not finish.", "Run `agentdesk restore` again.")
    secrets = settings.HOME / home.SECRETS
    if secrets.exists() and secrets.stat().st_mode & 0o077:
        yield Finding(f"Other users can read {secrets}.", f"Run `chmod 600 {secrets}`.")
    if settings.HOME.exists() and (free := shutil.disk_usage(settings.HOME).free) < _LEAST_FREE_BYTES:
        yield Finding(f"Its disk has {free // 2**20} MB left.", "Free some: PostgreSQL stops on a full disk.", False)


def _access() -> Iterator[Finding]:
    public = urlsplit(settings.PUBLIC_URL)
    if public.scheme == "http" and public.hostname not in ("127.0.0.1", "localhost"):
        yield Finding(
            "Passwords and tokens travel unencrypted.", "Serve over TLS, and set AGENTDESK_URL to https.", False
        )
    if settings.OIDC_ISSUER:
        try:
            oidc.require_reachable()
        except Refusal:
            yield Finding(f"{settings.OIDC_ISSUER} gives no OpenID configuration.", "Check AGENTDESK_OIDC_ISSUER.")


def _database() -> Iterator[Finding]:
    if not settings.DATABASE_URL:
        yield Finding(f"No `agentdesk up` is running in {settings.HOME}.", "Start it, or set DATABASE_URL.")
        return
    if problem := backing.database_problem(settings.DATABASE_URL):
        yield Finding(f"It cannot be used: {problem}", "Check that the server runs, and DATABASE_URL.")
        return
    if pending := schema.pending_migrations():
        yield Finding(f"Migrations are not applied ({pending}).", "Run `agentdesk migrate`.")
    if _ask("SHOW fsync") != "on":
        yield Finding("fsync is off, so a power cut could lose the record of a write.", "Turn it on.", False)
    wanted = sum(settings.WORKER_THREADS.values()) + settings.WEB_CONNECTIONS
    if (allowed := int(_ask("SHOW max_connections"))) < wanted:
        problem = f"It allows {allowed} connections, and one process of each kind can use {wanted}."
        yield Finding(problem, "Raise max_connections, or lower AGENTDESK_PLANNING_THREADS.", False)
    if abs(_ask("SELECT clock_timestamp()") - timezone.now()) > _MOST_CLOCK_SKEW:
        yield Finding("Its clock differs from this machine's, which upsets leases and expiry.", "Run NTP on both.")


def _broker() -> Iterator[Finding]:
    if not settings.REDIS_URL:
        yield Finding("No Redis is known.", "Start `agentdesk up`, or set REDIS_URL.")
    elif problem := backing.redis_problem(settings.REDIS_URL):
        yield Finding(f"It cannot be used: {problem}", "Check that the server runs, and REDIS_URL.")


def _workers() -> Iterator[Finding]:
    for part, alive in health.parts().items():
        if not alive and (queue := part.partition(":")[2]):
            yield Finding(f"No worker serves the {queue} queue.", f"Run `agentdesk worker {queue}`, or `agentdesk up`.")
    unsealed = AuditEvent.objects.filter(pk__in=UnsealedEvent.objects.values("pk"))
    if unsealed.filter(at__lt=timezone.now() - timedelta(minutes=1)).exists():
        yield Finding("Periodic jobs are not running: audit events wait to be sealed.", "Run `agentdesk beat`.")


def _keys() -> Iterator[Finding]:
    if queues := health.workers_with_other_keys():
        problem = f"Workers have other keys than this command ({', '.join(queues)})."
        yield Finding(problem, "Give every process the same keys, and restart them.")
    if fields := keys.unreadable_secrets():
        problem = f"No key decrypts a secret in {', '.join(fields)}."
        yield Finding(problem, "Put the old key back in AGENTDESK_ENCRYPTION_KEYS or secrets.json.")
    first = AuditSeal.objects.filter(position=1).first()
    event = AuditEvent.objects.filter(pk=first.event_id).first() if first else None
    if first and event and sealing.link("", 1, event) != first.link:
        remedy = "Put the old key back in AGENTDESK_AUDIT_KEY or secrets.json, then run `agentdesk audit verify`."
        yield Finding("The audit record was not begun under this audit key.", remedy)


def _embeds() -> Iterator[Finding]:
    """Only warnings, since the server may have variables that this command has not. `up --demo` makes its own."""
    for name, site in embeds.running().items():
        for secret in _variables([site.spec.secret, site.spec.previous_secret]):
            if len(peek(secret)) < SHORTEST_SECRET:
                problem = f"The embed {name} has a secret in {secret.env}, which is unset or too short here."
                yield Finding(problem, f"Give every web process {SHORTEST_SECRET} or more characters in it.", False)
        for origin in _variables(site.spec.origins):
            try:
                as_origin(peek(origin))
            except ValueError:
                problem = f"The embed {name} has an origin in {origin.env}, which is unset or holds no origin here."
                yield Finding(problem, "Give every web process one in it, such as https://shop.example.", False)


def _variables(values: Iterable[object]) -> list[FromEnvironment]:
    return [each for each in values if isinstance(each, FromEnvironment) and not each.env.startswith("AGENTDESK_DEMO_")]


def _work() -> Iterator[Finding]:
    if not User.objects.filter(is_superuser=True, is_active=True).exists():
        yield Finding("There is no admin.", "Run `agentdesk link`, and open the link.", False)
    if Stop.objects.exists():
        yield Finding("A stop switch is on.", "Turn it off in the admin pages when its reason has passed.", False)
    if unknown := Action.objects.filter(status=Status.UNKNOWN).count():
        yield Finding(
            f"Actions have an unknown outcome ({unknown}).", "Have a reviewer resolve them in the inbox.", False
        )
    if stuck := OutboxMessage.objects.filter(delivered_at=None, attempts__gte=3).order_by("pk").last():
        problem = f"A notification by {stuck.channel} keeps failing: {stuck.last_error}"
        yield Finding(problem, "Check that channel's settings.", False)


def _ask(sql: str) -> Any:
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchone()[0]
