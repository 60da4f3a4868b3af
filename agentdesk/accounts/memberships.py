"""Who is in which group. Every change goes through here, so that a group's history is whole."""

from collections.abc import Iterable

from django.contrib.auth.models import Group

from agentdesk.core import audit
from agentdesk.core.models import User

JOINED, LEFT = "group.member_added", "group.member_removed"


def set_groups(*, user: User, groups: Iterable[Group], actor: User | None, by_provider: bool = False) -> None:
    """Call it in the transaction of the change."""
    before, after = set(user.groups.all()), set(groups)
    user.groups.set(after)
    for group in sorted(before ^ after, key=lambda each: each.name):
        payload = {"name": group.name, "member": user.username, **({"by": "single sign-on"} if by_provider else {})}
        refs = [audit.ref(group), audit.ref(user)]
        audit.record(JOINED if group in after else LEFT, actor=actor, payload=payload, refs=refs)
