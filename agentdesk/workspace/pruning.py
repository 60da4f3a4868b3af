"""Removing the rules, limits, playbooks, tools and agents that a file does not name."""

from collections.abc import Collection, Iterator
from copy import copy
from typing import Any

from django.db.models import Model
from django.template.defaultfilters import pluralize
from django.utils import timezone

from agentdesk.chat.models import Run
from agentdesk.chat.models.runs import UNFINISHED
from agentdesk.core import audit
from agentdesk.runs import control
from agentdesk.workspace import mentions, removal
from agentdesk.workspace.changes import Change, Entry
from agentdesk.workspace.consistency import problems_around
from agentdesk.workspace.entries import entry_of
from agentdesk.workspace.problems import InvalidWorkspace, Problem, refuse
from agentdesk.workspace.reconciling import named_in
from agentdesk.workspace.section import AnySection, Author
from agentdesk.workspace.sections import all_sections
from approvals.autonomy.models import Promotion
from approvals.models import Action, Agent, Rule
from approvals.models.actions import OPEN, WAITING
from approvals.policy.changes import save_rule
from approvals.policy.specs import RuleSpec
from connectors.models import Tool

PRUNED = ("rules", "limits", "playbooks", "agents", "tools")
"""Each goes before those that it may refer to."""


def unnamed_in(data: Any) -> dict[str, tuple[AnySection, str]]:
    """By `section/name`."""
    named = {place for place, _, _ in named_in(data)}
    every = ((all_sections()[key], name) for key in PRUNED for name in all_sections()[key].names())
    return {place: (section, name) for section, name in every if (place := f"{section.key}/{name}") not in named}


def left_out(data: Any) -> list[str]:
    """The sections that would be emptied although the file has no list for them. It may have been cut off."""
    return [key for key in PRUNED if isinstance(data, dict) and data.get(key) is None and all_sections()[key].names()]


def prune(data: dict[str, Any], author: Author, new_tools: Collection[str]) -> list[Change]:
    """Call it once the file's entries are saved, in their transaction. A refusal must roll that back."""
    if all(data.get(key) is None for key in PRUNED) and (keys := left_out(data)):
        raise refuse(
            f"This file has none of {', '.join(f'`{key}`' for key in PRUNED)}, so pruning would remove them all. "
            f"If you mean that, write `{keys[0]}: []`."
        )
    unnamed = list(unnamed_in(data).values())
    # A proposal's commit waits for these locks. So it is either seen below, or finds its tool gone and stores nothing.
    going = [
        (section, row)
        for section in map(all_sections().__getitem__, PRUNED)
        for row in section.rows().filter(name__in=_names(unnamed, section.key)).select_for_update(of=["self"])
    ]
    if not going:
        return []
    _refuse_any([*(each for section, row in going for each in _open_actions(section, row)), *_listing(unnamed)])
    _refuse_any([each for _, row in going if isinstance(row, Tool) for each in _renamed_by_mistake(row, new_tools)])
    revoked = _revoke_promotions(_names(unnamed, "rules"), data, author)
    names = [name for _, name in unnamed]
    old_problems = set(problems_around(names))
    changes = [_remove(section, row, author, revoked) for section, row in going]
    # What refers only to others that go is gone by now, so all that is found here stays.
    broken, texts = [each for each in problems_around(names) if each not in old_problems], mentions.all_texts()
    problems = [Problem(each.path, each.message, f"pruning would break the {each.entry}", None) for each in broken]
    for section, row in going:
        problems += [_needed(section, row.name, by) for by in removal.needing(section, row, texts)]
    _refuse_any(problems)
    audit.record("workspace.pruned", actor=author.actor, payload={key: _names(unnamed, key) for key in PRUNED})
    return changes


def _open_actions(section: AnySection, row: Model) -> Iterator[Problem]:
    if section.key in ("agents", "tools") and (
        count := Action.objects.filter(**{section.noun: row}, status__in=OPEN).count()
    ):
        why = f"it has {count} open action{pluralize(count)}, which must be decided, cancelled or resolved first"
        yield _kept(section, section.name_of(row), why)


def _renamed_by_mistake(tool: Tool, new_tools: Collection[str]) -> Iterator[Problem]:
    """A reverted or misspelt `renamed_from` would otherwise let everything that was done once be done again."""

    def operation(each: Tool) -> list[Any]:
        return [each.call.get(key) for key in ("method", "path", "statement", "tool", "function", "action")]

    for new in Tool.objects.filter(name__in=new_tools, connector=tool.connector_id):
        if tool.writes and operation(new) == operation(tool) and Action.objects.filter(tool=tool).exists():
            why = (
                f"the new tool {new.name} makes the same call, and its earlier actions would stop counting. "
                f"Give {new.name} `renamed_from: {tool.name}`, or, to start afresh, add it in an earlier `apply`"
            )
            yield _kept(all_sections()["tools"], tool.name, why)


def _listing(unnamed: list[tuple[AnySection, str]]) -> Iterator[Problem]:
    """The entries that stay, and name one that goes in a key such as an agent's `tools`."""
    for section in map(all_sections().__getitem__, (*PRUNED, "embeds")):
        for row in section.rows().exclude(name__in=_names(unnamed, section.key)):
            entry = section.describe(row)
            for key, target in section.references.items():
                listed = entry[key] if isinstance(entry.get(key), list) else [entry.get(key)]
                for name in (name for name in _names(unnamed, target) if name in listed):
                    yield _needed(all_sections()[target], name, f"{section.noun} {row.name}, in `{key}`")


def _revoke_promotions(rules: Collection[str], data: dict[str, Any], author: Author) -> dict[str, list[str]]:
    """A promotion narrowed other rules to make room for its own. Returns what was done, by the name of that rule."""
    written: dict[str, Entry] = {place: given for place, _, given in named_in(data)}
    said: dict[str, list[str]] = {}
    for promotion in Promotion.objects.filter(rule_name__in=rules, revoked_at=None).order_by("-pk"):
        said[promotion.rule_name] = [f"The promotion of “{promotion.words}” is revoked."]
        for change in promotion.amended:
            before = RuleSpec.model_validate(change["before"])
            given = written.get(f"rules/{before.name}")
            key = "when" if change["before"].get("when") != change["after"].get("when") else "enabled"
            is_narrowed = Rule.objects.filter(name=before.name, definition=change["after"]).exists()
            # What the file states stands. An `allow` rule stays narrowed, since the tool's stage stays raised.
            if is_narrowed and given and key not in given and before.effect != "allow":
                save_rule(spec=before, actor=author.actor)
                said[promotion.rule_name].append(f"The rule {before.name} covers those calls again.")
        promotion.revoked_at = timezone.now()
        promotion.save(update_fields=["revoked_at"])
    return said


def _remove(section: AnySection, row: Any, author: Author, revoked: dict[str, list[str]]) -> Change:
    before, losses = entry_of(section, row), removal.losses_with(section, row)
    if section.key == "rules":
        losses += revoked.get(row.name, [])
    if section.key in ("rules", "limits"):
        losses += _still_waiting(before)
    if section.key == "agents":
        losses += _stop_runs(row)
    section.record("deleted", row, author, before=before, after=None, losses=losses)
    section.delete(copy(row), author)  # Deleting takes away a row's id, which is needed afterwards.
    return Change(section.noun, row.name, before, {}, consequences=losses, is_removal=True)


def _still_waiting(entry: Entry) -> Iterator[str]:
    selected = {f"{key}_name__in": entry[key] for key in ("tool", "agent") if key in entry}
    if count := Action.objects.filter(status__in=WAITING, **selected).count():
        yield (
            f"It may cover {count} waiting action{pluralize(count)}, "
            f"which still need{pluralize(count, 's,')} every approval that was asked for."
        )


def _stop_runs(agent: Agent) -> list[str]:
    """One that waits for a reply would wait for ever."""
    runs = list(Run.objects.filter(conversation__agent=agent, status__in=UNFINISHED))
    for run in runs:
        control.stop(run=run)
    return [f"{len(runs)} unfinished run{pluralize(runs)} will be stopped."] if runs else []


def _names(unnamed: list[tuple[AnySection, str]], key: str) -> list[str]:
    return [name for section, name in unnamed if section.key == key]


def _needed(section: AnySection, name: str, by: str) -> Problem:
    return _kept(section, name, f"it is needed by the {by}")


def _kept(section: AnySection, name: str, why: str) -> Problem:
    return Problem((), f"The {section.noun} {name} cannot be pruned: {why}.", origin=None)


def _refuse_any(problems: list[Problem]) -> None:
    if problems:
        raise InvalidWorkspace(problems)
