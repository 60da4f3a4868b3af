"""Keeping an embed's spec in its rows, with the secrets apart and encrypted, and finding it again."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.contrib.auth.models import Group
from django.utils.crypto import salted_hmac
from django.utils.functional import cached_property
from pydantic import SecretStr

from agentdesk.chat.embedded.specs import SHORTEST_SECRET, EmbedSpec, as_origin
from agentdesk.chat.models import Embed
from agentdesk.core import snapshot
from agentdesk.core.encryption import decrypt, encrypt
from agentdesk.core.errors import InvalidInput
from agentdesk.core.models import Audience, User
from approvals.models import Agent
from connectors.specs.values import FromEnvironment, Stored, peek

SECRETS = ("secret", "previous_secret")
_IN_COLUMNS = {"name", "title", "agent", "groups", "anonymous_groups"}


class Site:
    """An embed as this process runs it: with its secrets, and with what its variables hold here."""

    def __init__(self, row: Embed) -> None:
        self.row, self.agent = row, row.agent
        self._entry = describe(row)

    @cached_property
    def spec(self) -> EmbedSpec:
        return EmbedSpec.model_validate(self._entry | stored_secrets(self.row))

    @cached_property
    def _without_secrets(self) -> EmbedSpec:
        """Every call asks for every embed's origins, so one secret that cannot be decrypted must not stop them all."""
        return EmbedSpec.model_validate(self._entry)

    @property
    def keys(self) -> list[str]:
        return [key for name in SECRETS if len(key := peek(getattr(self.spec, name))) >= SHORTEST_SECRET]

    @property
    def origins(self) -> list[str]:
        found = []
        for each in self._without_secrets.origins:
            with suppress(ValueError):  # A variable that is unset or wrong lets nobody in.
                found.append(as_origin(peek(each)))
        return found


@snapshot.kept
def running() -> Mapping[str, Site]:
    """Those that are turned on, by name."""
    rows = Embed.objects.select_related("agent", "customers", "visitors")
    return {row.name: Site(row) for row in rows if row.definition.get("enabled", True)}


def of_audience(audience_id: int | None) -> Site | None:
    return next(
        (each for each in running().values() if audience_id in (each.row.customers_id, each.row.visitors_id)), None
    )


def describe(row: Embed) -> dict[str, Any]:
    columns = {
        "name": row.name,
        "title": row.title,
        "agent": row.agent.name,
        "groups": sorted(group.name for group in row.customers.groups.all()),
        "anonymous_groups": sorted(group.name for group in row.visitors.groups.all()),
    }
    return {**{key: value for key, value in columns.items() if value}, **row.definition}


def stored_secrets(row: Embed) -> dict[str, str]:
    return dict(decrypt(row.secrets)) if row.secrets else {}


def mark_of(secret: str) -> str:
    """Tells secrets apart where they must not be stored. It is made with the audit key, which never changes."""
    keyed = salted_hmac("embed secret", secret, secret=settings.AUDIT_KEY, algorithm="sha256")
    return f"secret {keyed.hexdigest()[:16]}"


def save(*, spec: EmbedSpec, from_web: bool, actor: User | None) -> Embed:
    row = Embed.objects.select_for_update().filter(name=spec.name).first() or Embed(
        name=spec.name, customers=Audience.objects.create(), visitors=Audience.objects.create(is_anonymous=True)
    )
    if from_web:
        _refuse_new_variables(spec, row.definition)
    row.title, row.agent = spec.title, Agent.objects.get(name=spec.agent)
    row.definition = spec.model_dump(mode="json", exclude=_IN_COLUMNS, exclude_defaults=True)
    secrets = _secrets_after(spec, before := stored_secrets(row))
    new = {mark_of(each): actor.pk for each in secrets.values() if actor and each not in before.values()}
    kept = set(map(mark_of, secrets.values()))
    row.customers.secret_makers = {mark: pk for mark, pk in row.customers.secret_makers.items() if mark in kept} | new
    row.definition |= {name: {"stored": True} for name in secrets}
    row.secrets = encrypt(secrets) if secrets else ""
    row.save()
    for audience, groups in ((row.customers, spec.groups), (row.visitors, spec.anonymous_groups)):
        audience.agent_id = row.agent_id if spec.enabled else None
        audience.save()
        audience.groups.set(Group.objects.filter(name__in=groups))
    return row


def delete(row: Embed) -> None:
    """Its people stay, shut out for good: an embed that is later given the same name has people of its own."""
    for audience in (row.customers, row.visitors):
        audience.agent_id = None
        audience.save()
        audience.groups.clear()
    row.delete()


def _secrets_after(spec: EmbedSpec, saved: Mapping[str, str]) -> dict[str, str]:
    secrets = {}
    for name in SECRETS:
        match getattr(spec, name):
            case SecretStr() as given:
                secrets[name] = given.get_secret_value()
            case Stored() if name in saved:
                secrets[name] = saved[name]
            case Stored():
                message = f"{spec.name} has no such secret saved. Give it, or name it with {{env: NAME}}."
                raise InvalidInput(message, fields={name: message})
    return secrets


def _refuse_new_variables(spec: EmbedSpec, saved: Mapping[str, Any]) -> None:
    """A secret's variable may become the previous secret's. As an origin, its value would be shown to anyone."""
    were_secrets = [saved.get(name) for name in SECRETS]
    given = [(name, getattr(spec, name), were_secrets) for name in SECRETS]
    for key, value, known in [*given, *(("origins", each, saved.get("origins", [])) for each in spec.origins)]:
        if isinstance(value, FromEnvironment) and value.model_dump() not in known:
            message = "Only a workspace file that the operator applies can name an environment variable."
            raise InvalidInput(message, fields={key: message})
