"""Whom a typed username or email address stands for."""

from agentdesk.core.models import User


def person_named(typed: str) -> User | None:
    """The closest kind of match decides. Where that fits two people, it is nobody: a guess could be the wrong one."""
    active = User.objects.filter(is_active=True)
    for people in (
        User.objects.filter(username=typed),
        active.filter(username__iexact=typed),
        active.filter(email=typed),
        active.filter(email__iexact=typed),
    ):
        if typed and (found := list(people[:2])):
            return found[0] if len(found) == 1 else None
    return None
