"""An entry's latest changes, from the audit record, in words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby
from typing import Any

from django.db.models import Model

from agentdesk.accounts.memberships import JOINED, LEFT
from agentdesk.core import audit
from agentdesk.core.models import AuditEvent, User
from agentdesk.core.templatetags.ui import label
from agentdesk.workspace.differences import Difference
from agentdesk.workspace.section import AnySection

_EVENTS_READ = 300
_EDITS_SHOWN = 10
_MEMBERS = {JOINED: "Members added", LEFT: "Members removed"}
_ACCOUNT = {
    "user.provisioned": "Changed",
    "user.invited": "Invited",
    "user.password_link_made": "Sign-in link made",
    "user.admin_link_used": "Entered through a link made",
    "user.vouched_for": "Vouched for",
    "user.unlocked": "Lockout lifted",
    "user.password_changed": "Password set",
    "user.authenticator_added": "Two-step sign-in turned on",
    "user.authenticator_removed": "Two-step sign-in turned off",
    "user.linked": "Linked to single sign-on",
}
_SWITCHES = {"true": "yes", "false": "no"}


@dataclass(frozen=True)
class Edit:
    at: datetime
    what: str
    author: str
    differences: Sequence[Difference] = ()
    members: Sequence[str] = ()


def history_of(section: AnySection, row: Model) -> list[Edit]:
    verbs = {section.event_kind(verb): "Changed" for verb in ("saved", "created", "changed", "renamed")}
    verbs |= {"users": _ACCOUNT, "groups": _MEMBERS}.get(section.key, {})
    found = AuditEvent.objects.filter(kind__in=verbs, refs__contains=[audit.ref(row)]).select_related("payload")
    events = list(found.order_by("-pk")[:_EVENTS_READ])
    # From the people's rows, since erasure and retention take an event's payload.
    ids = {each for event in events for each in (event.actor_id, _person_in(event)) if each}
    names = dict(User.objects.filter(pk__in=ids).values_list("pk", "username"))
    edits: list[Edit] = []
    for _, together in groupby(events, _occasion):
        first, *rest = together
        by_provider = first.kind == "user.provisioned" or "by" in _data(first)
        author = names.get(first.actor_id or 0) or ("single sign-on" if by_provider else "the operator")
        edit = Edit(first.at, verbs[first.kind], author)
        if first.kind in _MEMBERS:
            edit = replace(edit, members=sorted({names[_person_in(each)] for each in (first, *rest)}))
        elif edit.what == "Changed":
            edit = _with_differences(edit, section, _data(first))
        edits.append(edit)
        if len(edits) == _EDITS_SHOWN:
            break
    return edits


def _occasion(event: AuditEvent) -> object:
    """The members that one person added or removed within a minute read as one change."""
    return (event.kind, event.actor_id, f"{event.at:%F %R}") if event.kind in _MEMBERS else event.pk


def _person_in(event: AuditEvent) -> int:
    return next((int(ref.removeprefix("user:")) for ref in event.refs if ref.startswith("user:")), 0)


def _data(event: AuditEvent) -> dict[str, Any]:
    return event.payload.data if hasattr(event, "payload") else {}


def _with_differences(edit: Edit, section: AnySection, data: dict[str, Any]) -> Edit:
    if not data.get("before"):
        return replace(edit, what="Created") if data else edit
    secret_changed = bool(data.get("secret_changed") or data.get("secrets_changed"))
    found = section.differences(data["before"], data.get("after") or {}, secret_changed=secret_changed)
    return replace(edit, differences=[_in_words(each) for each in found])


def _in_words(found: Difference) -> Difference:
    key = " › ".join(map(label, re.sub(r"\[(\d+)\]", lambda place: f" {int(place[1]) + 1}", found.key).split(".")))
    before, after = (_SWITCHES.get(each, each) for each in (found.before, found.after))
    removed, added = ([_SWITCHES.get(each, each) for each in some] for some in (found.removed, found.added))
    return Difference(key, before, after, removed, added, found.note)
