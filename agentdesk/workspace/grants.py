"""The holders of a right, as a file writes them: groups by name, and people as `user:NAME`."""

from collections.abc import Iterable

from django.contrib.auth.models import Group
from django.db.models import Model

from agentdesk.core import access
from agentdesk.core.models import User

PERSON = "user:"


def holders(right: str, row: Model) -> list[str]:
    people = access.granted_users(right, row).values_list("username", flat=True)
    return [*access.granted_groups(right, row).values_list("name", flat=True), *(PERSON + name for name in people)]


def person(holder: str) -> str | None:
    return holder.removeprefix(PERSON).strip() if holder.startswith(PERSON) else None


def set_holders(right: str, row: Model, names: Iterable[str]) -> None:
    names = list(names)
    people = User.objects.filter(username__in=[name for name in map(person, names) if name])
    access.set_grants(right, row, groups=Group.objects.filter(name__in=names), users=people)
