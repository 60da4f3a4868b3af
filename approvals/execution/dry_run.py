"""The re-check's own steps, taken for an action that still waits. Nothing is reserved, recorded or sent.

The real one ends at its first objection. This goes on, so that a reviewer learns of them all.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from typing import Any

from agentdesk.core.errors import Refusal
from agentdesk.core.expressions import ExpressionError
from approvals.contract import reading
from approvals.contract.facts import facts_of
from approvals.contract.identity import Identity
from approvals.contract.reading import Reader, Snapshot, Unreadable
from approvals.contract.records import Records
from approvals.display.outlook import Code, Outlook
from approvals.execution import recheck
from approvals.gate import admission, drift
from approvals.gate.assessment import findings_of
from approvals.gate.disclosure import consent
from approvals.gate.rewording import BROKEN, in_a_reviewers_words
from approvals.models import Action
from approvals.policy import limits, reviewers
from approvals.policy.rules import Requirement
from approvals.text.masking import scrub
from approvals.text.sentences import Denial, Sentence
from connectors.models import Tool


def read(action: Action, reader: Reader) -> dict[str, Any]:
    """Its `last_read`, from the live records. Where they cannot or may not be read, that stays as it is."""
    if action.tool is None or consent.was_asked_first(action):
        return dict(action.last_read)
    try:
        recheck.require_same_call(action, action.tool)
    except (Denial, drift.Stale, Refusal):
        return dict(action.last_read)
    try:
        findings = recheck.examine_records(copy(action), action.tool, reader)
    except Unreadable:
        return dict(action.last_read)
    except drift.Stale as stale:
        if str(stale) == recheck.PASSAGE_GONE:
            return {}
        return {"notes": {Code.RECORD: in_a_reviewers_words(action, stale.reasons)}, "differences": stale.differences}
    except (Denial, ExpressionError) as objection:
        return {"notes": {Code.CHECKS: _objection(action, objection)}}
    state = scrub(findings.snapshot.state, action.secrets())
    return {} if state == action.state else {"state": state}


def outlook(action: Action, policy: Sequence[Mapping[str, Any]]) -> Outlook:
    """On the records as they were last read, so no target is called."""
    notes: dict[str, str] = {}
    requirements: list[Requirement] = []
    with _noting(action, notes, Code.RIGHTS):
        recheck.require_rights(action)
    if action.tool is not None and action.agent is not None:
        with _noting(action, notes, Code.SETUP):
            recheck.require_same_call(action, action.tool)
        if not (notes.keys() & {Code.SETUP, Code.CHECKS} or consent.was_asked_first(action)):
            notes |= action.last_read.get("notes", {})
            requirements = _judge(action, action.tool, notes)
    with _noting(action, notes, Code.PASSAGE):
        recheck.require_same_passages(copy(action))
    if policy and Code.PASSAGE not in notes:
        notes[Code.POLICY] = "The policy has changed since this was proposed."
    if obstacles := Outlook(notes).obstacles:  # Then it does not matter what else it would wait for.
        notes, requirements = {code: notes[code] for code in notes if code in (*obstacles, Code.POLICY)}, []
    return Outlook(notes, requirements, policy)


def _judge(action: Action, tool: Tool, notes: dict[str, str]) -> list[Requirement]:
    """Test the checks, the limits and the rules. Returns today's requirements, if they ask for more."""
    reader, state = recheck.reader_for(action), action.last_read.get("state", action.state)
    facts = facts_of(action, tool, reader.base).learn(state)
    for lookup in action.lookups:
        with _noting(action, notes, Code.CHECKS):
            reading.state_tool(lookup["tool"])
    if not action.secret_arguments:  # Stored state has them masked, so only a live read can test it against them.
        with _noting(action, notes, Code.CHECKS):
            reading.require_checks(facts)
    main = tuple(Identity(tuple(each["keys"]), each.get("within", {})) for each in action.main_records or ())
    with _noting(action, notes, Code.RULES):
        findings = findings_of(action, facts, Snapshot(state, records=Records(main=main)), reader)
        floors = [*findings.floors, *limits.exceeded(action, findings.shares)]
        demands = recheck.demands(action, findings, admission.ruling_on(action, findings, floors))
        if isinstance(demands, Denial):
            raise demands
        return _compare(action, demands, notes)
    return []


def _compare(action: Action, demands: recheck.NeedsReview, notes: dict[str, str]) -> list[Requirement]:
    then, why = reviewers.requirements_of(action), in_a_reviewers_words(action, demands.ruling.reasons)
    is_stricter = _asks_more(demands.requirements, then)
    if demands.confirmation_first:
        notes[Code.CONFIRMATION] = "The requester now has to confirm it as well, and is asked once it is approved."
    if is_stricter:
        notes[Code.STRICTER] = f"It needs more approval than when it was proposed. {why}".strip()
    elif _asks_more(then, demands.requirements) and not demands.confirmation_first:
        notes[Code.LAXER] = "A new request would need less approval. This one keeps what it needed when proposed."
    return demands.requirements if is_stricter else []


def _asks_more(these: Iterable[Requirement], than: Sequence[Requirement]) -> bool:
    return not all(
        any(set(other.groups) == set(each.groups) and other.quorum >= each.quorum for other in than) for each in these
    )


@contextmanager
def _noting(action: Action, notes: dict[str, str], code: Code) -> Iterator[None]:
    """Note an objection under the code, or under the one that says what the executor would do about it."""
    try:
        yield
    except recheck.Stopped as stopped:
        notes[Code.PAUSED] = in_a_reviewers_words(action, [Sentence(str(stopped))])
    except Unreadable:
        notes.setdefault(Code.PAUSED, "An admin has switched off the reading of its record.")
    except (Denial, ExpressionError) as objection:
        notes.setdefault(Code.CHECKS if code == Code.SETUP else code, _objection(action, objection))
    except drift.Stale as stale:
        notes[code] = in_a_reviewers_words(action, stale.reasons)
    except Refusal:
        notes[Code.PAUSED] = "The system that it goes to is not set up properly. An admin has to look into it."


def _objection(action: Action, objection: Denial | ExpressionError) -> str:
    return in_a_reviewers_words(action, objection.reasons) if isinstance(objection, Denial) else BROKEN
