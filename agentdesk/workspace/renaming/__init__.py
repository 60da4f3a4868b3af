"""Renaming an entry. Every stored reference follows, and every hash goes on using the name that it began with."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from django.conf import settings
from django.db import transaction
from django.db.models import F, Model, QuerySet, TextField, Value
from django.db.models.functions import Cast, Concat, Greatest
from django.db.models.lookups import Contains

from agentdesk.chat.models import Run, Step
from agentdesk.core import audit, leases, live, rows, timeouts
from agentdesk.core.errors import Conflict, NotFound
from agentdesk.core.twins import Twins
from agentdesk.workspace.changes import Change
from agentdesk.workspace.consistency import lock_workspace, problems_around
from agentdesk.workspace.differences import Difference
from agentdesk.workspace.entries import entry_of
from agentdesk.workspace.problems import refuse
from agentdesk.workspace.renaming.literals import Renaming
from agentdesk.workspace.renaming.places import ENTRIES, RECORDS, VERSIONS, Place, rewritten
from agentdesk.workspace.section import AnySection, Author
from agentdesk.workspace.sections import all_sections
from approvals.autonomy.models import Promotion
from approvals.gate import digests
from approvals.models import Action, Limit, Rule, RuleVersion, Stop
from approvals.text.listing import folded
from connectors.models import Rename, Tool
from connectors.models.names import Hashed
from connectors.names import hashed
from connectors.records import BUILT_IN
from retrieval.models import Source

WHY_NOT_A_USER = (
    "A username cannot be changed. The audit record says by it who did what, and other systems may know the person "
    "by it. Change their first and last name instead, which is what people see."
)
_SECONDS_TO_COMMIT = 5


@dataclass
class Plan:
    following: list[Model] = field(default_factory=list)
    """The other entries that name it, and are rewritten."""
    obstacles: list[str] = field(default_factory=list)


def plan(section: AnySection, row: Any, new: str) -> Plan:
    """It only reads. Until a name is chosen, `new` is empty, and only what holds for every name is found."""
    if section.key == "users":
        return Plan(obstacles=[WHY_NOT_A_USER])
    found, renaming = Plan(), Renaming(section.key, row.name, new)
    for place in (*ENTRIES, *RECORDS):
        if place.in_force is None or not place.paths.may_hold(section.key):
            continue
        for each in place.model._default_manager.filter(place.in_force):
            value = getattr(each, place.column)
            after, doubts = rewritten(value, place.paths, renaming, may_meet=_may_meet(each, section, row))
            found.obstacles += [f"The {described(each)} has {doubt}. Change that first." for doubt in doubts]
            if after != value and place in ENTRIES and each != row and each not in found.following:
                found.following.append(each)
    if section.key == "groups" and any(ours == row.name for _, ours in settings.OIDC_GROUPS):
        found.obstacles.append(
            "Single sign-on fills this group by its name. Have the operator take it out of AGENTDESK_OIDC_GROUPS, "
            "and put it back under the new name afterwards."
        )
    if Stop.objects.filter(scope=section.noun, name=new).exists():
        found.obstacles.append(f"A stop switch is still on for an earlier {section.noun} {new}. Turn it off first.")
    if section.key in ("tools", "agents") and Action.objects.filter(**{f"{section.noun}_name": new}).exists():
        found.obstacles.append(
            f"Requests of an earlier {section.noun} {new} are on record, and rules and limits would count them as "
            "this one's. Choose another name."
        )
    return Plan(found.following, list(dict.fromkeys(found.obstacles)))


def checked_name(section: AnySection, row: Any, new: str) -> str:
    """The new name as it would be saved."""
    new = str(getattr(section.parse({**entry_of(section, row), section.identity: new}), section.identity))
    if not new.isprintable():
        raise refuse("A name is one line of visible characters.", section.identity)
    if new == section.name_of(row):
        raise refuse("That is its name already.", section.identity)
    built_in = BUILT_IN if section.key == "record_types" else ()
    Twins(section.noun, {*section.names(), *built_in} - {section.name_of(row)}).add(new, field=section.identity)
    return new


@transaction.atomic
def rename(*, section: AnySection, old: str, new: str, author: Author) -> Change:
    lock_workspace()
    timeouts.allow_long_transaction()
    if (row := section.find(old)) is None:
        raise NotFound(f"There is no {section.noun} named {old}.")
    new = checked_name(section, row, new)
    if (found := plan(section, row, new)).obstacles:
        raise Conflict(" ".join([f"The {section.noun} {old} cannot be renamed.", *found.obstacles]))
    following = {each: _entry(each) for each in found.following}
    bound = {tool.pk: digests.own_parts(tool) for tool in (row, *following) if isinstance(tool, Tool)}
    old_problems = problems_around([old])

    _mark_versions(section, row, new)
    _rename_row(section, row, new)
    changed = [each for place in (*ENTRIES, *RECORDS) for each in _rewrite(place, Renaming(section.key, old, new))]
    for tool in Tool.objects.filter(pk__in=bound):
        digests.keep_parts(tool, bound[tool.pk])
    if len(problems := problems_around([old, new])) > len(old_problems):
        broken = next(problem for problem in problems if problem not in old_problems)
        raise Conflict(f"The {section.noun} {old} cannot be renamed, since that would break the {broken}")
    _keep_workers_off(changed)

    names = {"before": {"name": old}, "after": {"name": new}}
    payload = {"name": new, **names}
    audit.record(section.event_kind("renamed"), actor=author.actor, payload=payload, refs=[audit.ref(row)])
    for each, before in following.items():
        _record_following(each, before, author)
    live.announce("inbox")
    followed = [f"The {described(each)} follows." for each in following]
    if section.key == "embeds":
        followed.append(f"Its site must sign `aud: {new}`, and load the script from /embed/{quote(new)}/launcher.js.")
    return Change(section.noun, new, names["before"], names["after"], [Difference("name", old, new)], followed)


def described(row: Model) -> str:
    """It follows the word "the"."""
    if isinstance(row, Source):
        return f"source {row.name} of the collection {row.collection.name}"
    if isinstance(row, Step):
        return f"waiting step {row.name} of a run of {row.run.conversation.owner.display_name}'s"
    if isinstance(row, Promotion):
        return f"promotion of {row.tool.name} for “{row.words}”"
    return f"{row._meta.verbose_name} “{row}”"


def _may_meet(holder: Model, section: AnySection, row: Model) -> bool:
    """Whether the holder's expressions are ever evaluated with this entry as their `tool` or their `agent`."""
    if isinstance(holder, Tool) and section.key in ("tools", "record_types"):
        return holder == row or (section.key == "record_types" and holder.record_type == str(row))
    if isinstance(holder, Rule | RuleVersion | Limit) and section.key in ("tools", "agents"):
        return str(row) in holder.definition.get(section.noun, [str(row)])
    return True


def _mark_versions(section: AnySection, row: Any, new: str) -> None:
    """A rule's earlier version prevents no rename, but one whose meaning may change must not come back."""
    renaming = Renaming(section.key, row.name, new)
    for version in RuleVersion.objects.filter(outdated_by="").iterator():
        _, doubts = rewritten(version.definition, VERSIONS.paths, renaming, may_meet=_may_meet(version, section, row))
        if doubts:
            why = f"When the {section.noun} {row.name} was renamed to {new}, this version had {doubts[0]}."
            rows.update(version, outdated_by=why)


def _rename_row(section: AnySection, row: Any, new: str) -> None:
    kept = {"hashed_as": hashed(row)} if isinstance(row, Hashed) else {}
    section.rows().filter(pk=row.pk).update(name=new, **kept)
    Rename.objects.create(kind=row._meta.model_name, old_name=row.name, new_name=new)
    Stop.objects.filter(scope=section.noun, name=row.name).update(name=new)
    if section.key == "record_types":
        Tool.objects.filter(record_type=row.name).update(record_type_hashed_as=hashed(row))
    if section.key == "tools":  # So that a search finds them under both names.
        words = Concat(Value(f"{folded([new])} "), "words", output_field=TextField())
        Action.objects.filter(tool_name=row.name).update(words=words)


def _rewrite(place: Place, renaming: Renaming) -> Iterator[Model]:
    if not place.paths.may_hold(renaming.key):
        return
    for row in _candidates(place, renaming.old).select_for_update(no_key=True).iterator():
        before = getattr(row, place.column)
        if (after := rewritten(before, place.paths, renaming, may_meet=False)[0]) != before:
            rows.update(row, **{place.column: after})
            if isinstance(row, Action | Run | Step):
                yield place.model(pk=row.pk)


def _candidates(place: Place, name: str) -> QuerySet[Any]:
    """Records are many, so they are narrowed by a part of the name that no encoding would escape."""
    every: QuerySet[Any] = place.model._default_manager.only(place.column).order_by("pk")
    if place in ENTRIES:
        return every
    part = max(re.findall(r"[A-Za-z0-9_ -]*", name), key=len)
    return every.filter(Contains(Cast(place.column, TextField()), part))


def _keep_workers_off(changed: list[Model]) -> None:
    """A worker holds the old names in memory. One that is waiting for these rows must not take them up with those."""
    ids: dict[type[Model], set[Any]] = {Action: set(), Run: set(), Step: set()}
    for row in changed:
        ids[type(row)].add(row.pk)
    ids[Run] |= set(Step.objects.filter(pk__in=ids[Step]).values_list("run", flat=True))
    for model in (Action, Run):
        due = model._default_manager.filter(pk__in=ids[model], due_at__isnull=False)
        due.update(due_at=Greatest(F("due_at"), rows.in_seconds(_SECONDS_TO_COMMIT)))
        if model._default_manager.filter(leases.held(model), pk__in=ids[model]).exists():
            raise Conflict("A request that involves it is being carried out at this moment. Try again in a moment.")


def _section_of(row: Model) -> tuple[AnySection, Model]:
    row = row.collection if isinstance(row, Source) else row
    return next(section for section in all_sections().values() if isinstance(row, section.model)), row


def _entry(row: Model) -> dict[str, Any]:
    section, row = _section_of(row)
    return entry_of(section, section.rows().get(pk=row.pk))


def _record_following(row: Model, before: dict[str, Any], author: Author) -> None:
    section, entry = _section_of(row)
    payload = {"name": section.name_of(entry), "before": before, "after": _entry(row)}
    audit.record(section.event_kind("changed"), actor=author.actor, payload=payload, refs=[audit.ref(entry)])
