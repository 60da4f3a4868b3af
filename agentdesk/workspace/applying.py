"""Applying a workspace, all or nothing. Files, packs and the admin pages all come through here."""

import operator
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path as FilePath
from typing import Any

from django.db import transaction

from agentdesk.core import live, snapshot
from agentdesk.core.errors import InvalidInput, Refusal
from agentdesk.core.models import User
from agentdesk.core.twins import Twins
from agentdesk.workspace import entries, leftovers, pruning, reading
from agentdesk.workspace.changes import Change, Report
from agentdesk.workspace.consistency import lock_workspace, problems_around, problems_with
from agentdesk.workspace.entries import Draft
from agentdesk.workspace.problems import InvalidWorkspace, Path, Problem, problems_of, refuse
from agentdesk.workspace.renaming.files import as_saved, rename_all
from agentdesk.workspace.section import AnySection, Author
from agentdesk.workspace.sections import all_sections
from agentdesk.workspace.validation import unknown_key

FREE_KEYS = ("x-", "$schema")
"""Top-level keys that start like this are not read. They can hold anchors."""


def apply_file(path: str | FilePath, *, actor: User | None = None, check: bool = False, prune: bool = False) -> Report:
    """The path `-` is standard input."""
    try:
        with sys.stdin.buffer if path == "-" else FilePath(path).open("rb") as file:
            content = file.read(reading.LARGEST + 1)
    except OSError as error:
        raise InvalidInput(f"{path} cannot be read: {error.strerror}.") from None
    try:
        document = reading.read(reading.decode(content))
        if prune and path == "-" and (keys := pruning.left_out(document.data)):
            raise refuse(
                f"The input has no `{keys[0]}`, and a pipe can break off unnoticed. "
                f"To remove them all, write `{keys[0]}: []`."
            )
        name = "" if path == "-" else FilePath(path).name
        return apply_document(document, actor=actor, check=check, from_web=False, file=name, prune=prune)
    except InvalidWorkspace as error:
        raise InvalidWorkspace(error.problems, source="" if path == "-" else str(path)) from None


def apply_text(text: str, *, actor: User | None = None, check: bool = False, from_web: bool = False) -> Report:
    return apply_document(reading.read(text), actor=actor, check=check, from_web=from_web)


def apply_document(
    document: reading.Document,
    *,
    actor: User | None,
    check: bool,
    from_web: bool,
    file: str = "",
    prune: bool = False,
    precondition: Callable[[], None] = lambda: None,
    around: Callable[[Callable[[], Report]], Report] = operator.call,
) -> Report:
    try:
        report = apply_data(
            document.data,
            actor=actor,
            check=check,
            from_web=from_web,
            file=file,
            prune=prune,
            precondition=precondition,
            around=around,
        )
    except InvalidWorkspace as error:
        placed = [_placed(each, document) for each in error.problems]
        raise InvalidWorkspace(sorted(placed, key=lambda each: each.line or sys.maxsize)) from None
    return replace(report, warnings=[*document.warnings, *report.warnings])


def apply_data(
    data: Any,
    *,
    actor: User | None = None,
    check: bool = False,
    from_web: bool = False,
    file: str | None = None,
    prune: bool = False,
    precondition: Callable[[], None] = lambda: None,
    around: Callable[[Callable[[], Report]], Report] = operator.call,
) -> Report:
    """With `check`, everything is done and then rolled back, so the answer is the one that applying would give.

    `precondition` may refuse, and is asked once more under the workspace's lock. `file` is the name of the file that
    the data was read from: empty if it has none, and None if the data is no file's. `around` is given the part
    that makes no network call, so it may run that in a transaction of its own.
    """
    precondition()
    if from_web:
        _check_addresses(_drafts(as_saved(data)))
    return around(lambda: _apply(data, Author(actor, from_web), check, precondition, file, prune))


@transaction.atomic
def _apply(
    data: Any, author: Author, check: bool, precondition: Callable[[], None], file: str | None, prune: bool
) -> Report:
    lock_workspace()
    precondition()
    renames = rename_all(data, author)
    drafts, passed_over = [], []
    for draft in _drafts(data):
        if file is not None and draft.before is None and (why := draft.section.why_no_file_adds(draft.name)):
            passed_over.append(why)
        else:
            drafts.append(draft)
    _refuse_twins([draft for draft in drafts if draft.before is None])
    reworked = [draft.name for draft in drafts if draft.is_reworked]
    old_problems = set(problems_around(reworked))
    changes = _save(drafts, author)
    new_tools = [draft.name for draft in drafts if draft.before is None and draft.section.key == "tools"]
    removals = pruning.prune(data, author, new_tools) if prune else []
    _check([draft for draft in drafts if draft.before is None or draft.is_reworked], changes)
    broken = [problem for problem in problems_around(reworked) if problem not in old_problems]
    _raise_any([replace(problem, entry=f"this would break the {problem.entry}") for problem in broken])
    warnings = [*passed_over, *([] if file is None else leftovers.note_keys(file, drafts))]
    if changes or removals or file is None:
        with snapshot.pinned():
            warnings += [each for draft in drafts for each in draft.section.warnings(draft.section.find(draft.name))]
    if changes or removals:
        live.announce("inbox")  # Who reviews what may have changed.
    transaction.set_rollback(check)
    return Report([*renames, *changes.values(), *removals], list(dict.fromkeys(warnings)), is_applied=not check)


def _placed(problem: Problem, document: reading.Document) -> Problem:
    if problem.origin is None:
        return problem
    message = problem.message
    # YAML takes off one pair of quotes, so `status: 'closed'` reaches the expression as a bare name.
    if found := re.fullmatch(r"`(\w+)` uses `\1`, .*put it in quotes.*", message):
        message = f"""{message} YAML takes off the outer pair, so write "'{found[1]}'"."""
    return replace(problem, message=message, line=document.line_of((*problem.origin, *problem.path)))


def _drafts(data: Any) -> list[Draft]:
    if not isinstance(data, dict):
        start = "The workspace is empty" if data is None else "A workspace is a mapping"
        raise refuse(f"{start}. Its keys are: {', '.join(all_sections())}.")
    problems = [
        Problem((key,), unknown_key(key, all_sections()))
        for key in data
        if key not in all_sections() and not key.startswith(FREE_KEYS)
    ]
    drafts: list[Draft] = []
    for key, section in all_sections().items():
        if isinstance(data.get(key), list | None):
            drafts += _section_drafts(section, data.get(key) or [], problems)
        else:
            problems.append(Problem((key,), f"This must be a list: start each {section.noun} with a dash."))
    _raise_any(problems)
    return drafts


def _section_drafts(section: AnySection, written: list[Any], problems: list[Problem]) -> Iterable[Draft]:
    drafts: dict[str, Draft] = {}
    for index, given in enumerate(map(section.expand, written)):
        origin = (section.key, index)
        if not isinstance(given, dict):
            problems.append(Problem(origin, f"Each {section.noun} is a mapping, with a `{section.identity}`."))
            continue
        name = given.get(section.identity)
        with _collecting(problems, f"{section.noun} {name if isinstance(name, str) else index + 1}", origin):
            draft = entries.draft(section, given, origin)
            if not draft.name.isprintable():
                raise refuse("A name is one line of visible characters.", section.identity)
            if drafts.setdefault(draft.name, draft) is not draft:
                raise refuse(f"An earlier {section.noun} in the file has this name too.", section.identity)
    return drafts.values()


def _refuse_twins(new: list[Draft]) -> None:
    problems: list[Problem] = []
    known = {section: Twins(section.noun, section.names()) for section in {draft.section for draft in new}}
    for draft in new:
        with _collecting(problems, f"{draft.section.noun} {draft.name}", draft.origin):
            known[draft.section].add(draft.name, field=draft.section.identity)
    _raise_any(problems)


def _check_addresses(drafts: list[Draft]) -> None:
    problems: list[Problem] = []
    for draft in drafts:
        with _collecting(problems, f"{draft.section.noun} {draft.name}", draft.origin):
            draft.section.check_addresses(draft.spec)
    _raise_any(problems)


def _save(drafts: list[Draft], author: Author) -> dict[Path, Change]:
    changes: dict[Path, Change] = {}
    problems: list[Problem] = []
    for section in all_sections().values():
        for draft in (draft for draft in drafts if draft.section is section):
            with _collecting(problems, f"{section.noun} {draft.name}", draft.origin):
                if change := entries.save(draft, author):
                    changes[draft.origin] = change
        _raise_any(problems)  # Later sections would only complain about what this one could not save.
    return changes


@snapshot.pinned()
def _check(drafts: list[Draft], changes: dict[Path, Change]) -> None:
    problems: list[Problem] = []
    for draft in drafts:
        section = draft.section
        with _collecting(problems, f"{section.noun} {draft.name}", draft.origin):
            found = problems_with(section, section.find(draft.name))
            _raise_any([*found, *(section.check_change(changes[draft.origin]) if draft.origin in changes else ())])
    _raise_any(problems)


@contextmanager
def _collecting(problems: list[Problem], entry: str, origin: Path) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        problems += [replace(problem, entry=entry, origin=origin) for problem in problems_of(refusal)]


def _raise_any(problems: list[Problem]) -> None:
    if problems:
        raise InvalidWorkspace(problems)
