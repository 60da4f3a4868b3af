"""Reading the records again after a write, and saying what they show. This is the evidence that outranks any claim."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from django.utils import timezone

from agentdesk.core.expressions import ExpressionError
from approvals.contract import paths
from approvals.contract.facts import Facts, facts_of, setting_of
from approvals.contract.reading import Reader, Unreadable
from approvals.contract.spec import Contract, contract_of
from approvals.gate import digests, drift
from approvals.models import Action, Attempt
from approvals.policy import rights
from approvals.text.masking import scrub
from approvals.text.sentences import Denial
from connectors import calls, claims
from connectors.finding import tools_named
from connectors.models import Tool
from connectors.names import hashed

_REMOVAL = re.compile(r"delet|remov|discard|purg|eras|trash|destroy|archiv|cancel|revok", re.IGNORECASE)
_REMOVED = re.compile(rf"\w*({_REMOVAL.pattern}|inactive|deactivat|disabl|clos|void|terminat|retir)\w*", re.IGNORECASE)
_LIVE = re.compile(r"active|enabled|exists|visible", re.IGNORECASE)


class Shows(StrEnum):
    PREDICTED = "predicted"
    OTHER = "other"
    """All that should have moved has, but not to what was predicted."""
    PART = "part"
    NO_CHANGE = "no_change"
    UNREAD = "unread"
    NO_PREDICTION = "no_prediction"


_WORDS = {
    Shows.PREDICTED: "The record is as this action predicted.",
    Shows.OTHER: "The record has changed, but not as this action predicted.",
    Shows.PART: "The record shows only part of the predicted change.",
    Shows.NO_CHANGE: "The record does not show the change.",
    Shows.UNREAD: "The record could not be read back.",
    Shows.NO_PREDICTION: "The tool does not say what it changes, so there is nothing to check this against.",
}


@dataclass(frozen=True)
class Finding:
    shows: Shows
    has_moved: bool = False
    """What the write would change is no longer as it was. A write that sets a field to its old value moves nothing."""
    proof: bool | None = None
    """Whether the tool's `proof` holds, if it has one."""
    is_gone: bool = False
    """The write deletes a record, and the target no longer has it."""
    after: Mapping[str, Any] | None = None
    differences: list[dict[str, Any]] = field(default_factory=list)
    """`before` is what was predicted, and `after` what was found."""

    @property
    def is_conclusive(self) -> bool:
        """It settles the write with no word from the target. A matching field does not: anyone may have set it."""
        return bool(self.proof) or (self.is_gone and self.shows is Shows.PREDICTED)

    @property
    def may_be_ours(self) -> bool:
        return self.is_conclusive or (self.has_moved and self.proof is None)

    @property
    def looks_applied(self) -> bool:
        return self.shows is Shows.PREDICTED and self.may_be_ours

    @property
    def words(self) -> str:
        """They hold no state, so anyone who sees the action may read them."""
        if self.proof:
            return "Reading the record back proves that this very action was applied."
        if self.is_conclusive:
            return "The record is gone, as it should be after this action."
        if self.shows is Shows.NO_PREDICTION and self.has_moved:
            return "The record has changed, and the tool does not say what it changes."
        lacks_proof = self.proof is False and self.has_moved
        return f"{_WORDS[self.shows]} It holds no proof of this action." if lacks_proof else _WORDS[self.shows]


def read(action: Action, reader: type[Reader] = Reader) -> dict[str, Any]:
    return read_with(action, reader(action.requester, setting_of(action, timezone.now())))


def read_with(action: Action, reader: Reader) -> dict[str, Any]:
    state = reader.again(action.lookups, action.state).state
    for name, record in state.items():
        if _is_an_error(record, action.state.get(name)):
            raise Unreadable(f"`{name}` could not be read. The target answered with an error, and not the record.")
    return state


def look(action: Action, attempt: Attempt | None) -> Finding:
    """Never raises for what a target does: the write may have happened, and that must be recorded."""
    if not action.lookups:
        return Finding(Shows.NO_PREDICTION)
    if action.tool is None:
        return Finding(Shows.UNREAD)
    try:
        try:
            return weigh(action, attempt, read(action))
        except Unreadable:
            raise
        except Denial:
            # The write may have put the record beyond its requester's checks, as handing a ticket on does.
            return replace(weigh(action, attempt, read(action, _Unchecked)), after=None, differences=[])
    except (Denial, ExpressionError):
        return Finding(Shows.UNREAD if _predicts(action, attempt) else Shows.NO_PREDICTION)


def weigh(action: Action, attempt: Attempt | None, after: Mapping[str, Any]) -> Finding:
    """What this state shows of the write. Without an attempt, as for a draft, it is compared with the proposal's."""
    rights.with_parties(action)  # The connector may have been moved while the write was on its way.
    if action.tool is None:
        return Finding(Shows.UNREAD)
    before, changes, shown = (attempt or action).state, (attempt or action).changes, scrub(after, action.secrets())
    contract = contract_of(action.tool)
    edits = digests.changed(action, digests.tool_parts(action.tool, action.requester))
    if digests.CHANGED["destination"] in edits or (digests.CHANGED["contract"] in edits and not changes):
        return Finding(Shows.UNREAD)  # It would be read from another place, or mean something else.
    if edits:
        contract = Contract(verify=None if digests.CHANGED["contract"] in edits else contract.verify)
    has_proof = contract.proof and action.effect != "draft"  # What is done by hand does not carry our key.
    proof = _holds(contract.proof, action, attempt, after) if contract.proof and has_proof else None

    tests = _of_fields(changes, before, shown)
    if any(test.is_gone for test in tests) and not removes(action.tool, changes):
        return Finding(Shows.UNREAD)
    if contract.verify:
        holds = _holds(contract.verify, action, attempt, after)
        tests.append(_Test(holds, holds and not _holds(contract.verify, action, attempt, before)))
    if not tests and proof is None:
        tests = _of_deletion(action, before, shown)
    if tests:
        shows, has_moved = _overall(tests), any(test.has_moved for test in tests)
    elif proof is not None:
        shows, has_moved = Shows.PREDICTED if proof else Shows.NO_CHANGE, proof
    else:
        shows, has_moved = Shows.NO_PREDICTION, _watched_moved(action, before, shown)
    differences = [difference for test in tests for difference in test.differences][: drift.MOST_DIFFERENCES]
    return Finding(shows, has_moved, proof, any(test.is_gone for test in tests), shown, differences)


def removes(tool: Tool, changes: Mapping[str, Any]) -> bool:
    """Whether a record that is gone afterwards is this write's doing, and not a fault of the read."""
    if calls.deletes(tool) or any("." not in path and change["after"] is None for path, change in changes.items()):
        return True
    marks = [path if change["after"] is True else str(change["after"]) for path, change in changes.items()]
    return any(map(_REMOVAL.search, [hashed(tool), *(mark for mark in marks if " " not in mark)]))


@dataclass(frozen=True)
class _Test:
    is_met: bool
    has_moved: bool
    is_gone: bool = False
    differences: list[dict[str, Any]] = field(default_factory=list)


def _overall(tests: list[_Test]) -> Shows:
    if all(test.is_met for test in tests):
        return Shows.PREDICTED
    if not any(test.has_moved for test in tests):
        return Shows.NO_CHANGE
    return Shows.OTHER if all(test.is_met or test.has_moved for test in tests) else Shows.PART


def _of_fields(changes: Mapping[str, Any], before: Any, after: Any) -> list[_Test]:
    tests = []
    for path, change in changes.items():
        name, found = path.partition(".")[0], paths.follow(after, path)
        differences = drift.between({path: change["after"]}, {path: found})
        if _vanished(before.get(name), after.get(name)):
            tests.append(_Test(is_met=True, has_moved=True, is_gone=True))
        else:
            has_moved = bool(drift.between(change["before"], found))
            # A write may be all about spaces or order, and then the old value is no evidence. It is never about a type.
            may_be_reformed = has_moved or type(change["after"]) is not type(found)
            is_met = not differences or (may_be_reformed and drift.is_as_written(change["after"], found))
            tests.append(_Test(is_met, has_moved, differences=[] if is_met else differences))
    return tests


def _of_deletion(action: Action, before: Any, after: Any) -> list[_Test]:
    """A deletion needs no `changes`: its record should be gone, or else marked as removed."""
    if action.tool is None or not calls.deletes(action.tool):
        return []
    reads = tools_named({lookup["tool"] for lookup in action.lookups})
    own = {read.name for read in reads if calls.share_an_address(action.tool, read)}
    tests = []
    for lookup in action.lookups:
        old, new = before.get(lookup["name"]), after.get(lookup["name"])
        if (is_gone := _vanished(old, new)) or (lookup["tool"] in own and old is not None):
            is_removed = is_gone or any(map(_marks_removal, paths.differences(old, new)))
            tests.append(_Test(is_removed, is_removed, is_gone))
    return [test for test in tests if test.has_moved] or tests  # One tool may read several records, and only one goes.


def _marks_removal(difference: Mapping[str, Any]) -> bool:
    name, value = difference["path"].rpartition(".")[2], difference["after"]
    if value is False:
        return bool(_LIVE.search(name))
    return bool(value and (_REMOVAL.search(name) or (isinstance(value, str) and _REMOVED.fullmatch(value))))


def _vanished(before: Any, after: Any) -> bool:
    if isinstance(before, list) and isinstance(after, list):
        return any(before) and after == [None] * len(before)
    return before is not None and after is None


def _watched_moved(action: Action, before: Any, after: Any) -> bool:
    base = setting_of(action, timezone.now())
    try:
        return bool(drift.between(drift.watched(action, base, before), drift.watched(action, base, after)))
    except ExpressionError:
        return True


def _predicts(action: Action, attempt: Attempt | None) -> bool:
    assert action.tool is not None
    contract = contract_of(action.tool)
    return bool((attempt or action).changes or contract.verify or contract.proof or calls.deletes(action.tool))


def _is_an_error(record: Any, earlier: Any) -> bool:
    """A record may have a failed status of its own. An error in its place has few of its fields."""
    if not isinstance(record, dict) or not earlier or not isinstance(earlier, dict | list):
        return False
    shared = len(record.keys() & earlier.keys()) if isinstance(earlier, dict) else 0
    return not shared or (claims.reports_failure(record) and shared <= len(earlier) / 2)


def _holds(condition: str, action: Action, attempt: Attempt | None, after: Mapping[str, Any]) -> bool:
    assert action.tool is not None
    facts = facts_of(action, action.tool, setting_of(action, timezone.now()))
    try:
        scope = facts.learn((attempt or action).state).over(condition)
        return scope.plus(after=after, result=attempt.reply if attempt else None).holds(condition)
    except ExpressionError:
        return False


class _Unchecked(Reader):
    """What it reads is only compared, and never stored or shown."""

    def _facts(self, tool: Tool, given: Mapping[str, Any]) -> Facts:
        facts = super()._facts(tool, given)
        facts.contract = facts.contract.model_copy(update={"requires": []})
        return facts
