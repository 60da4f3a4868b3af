"""Live reads under a contract: bound arguments, state in order, checks, and screening of what comes back."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from agentdesk.core import expressions
from agentdesk.core.errors import Busy, InvalidInput
from agentdesk.core.expressions import ExpressionError, Scope
from agentdesk.core.models import User
from agentdesk.core.plain import NO_ANSWER, OUR_FAULT, SWITCHED_OFF, Explained, plain
from agentdesk.core.sentences import say
from agentdesk.core.values import canonical
from approvals import stops
from approvals.contract import records, screening
from approvals.contract.facts import Facts, Unmet, remembers, sources_of, states_used, uses_result
from approvals.contract.identity import Identity
from approvals.contract.records import Records
from approvals.contract.spec import Check, StateRead, contract_of
from approvals.contract.watching import refuse_blind_watch
from approvals.text.sentences import Denial, Sentence
from approvals.text.wording import label
from connectors import arguments as tool_arguments
from connectors import calls
from connectors.finding import tool_named
from connectors.models import Tool
from connectors.names import hashed, hashed_name
from connectors.outcomes import CallFailed, Cause, Reply

MOST_REPEATS = 100
DEEPEST_NESTING = 5
_NOT_GIVEN = "The system that handles this would not give the details. If that goes on, tell a member of staff."


class Missing(Denial):
    """The target has no such record."""


class Unreadable(Denial):
    """The target gave no usable answer. Nothing is known about the record."""

    usual_words = NO_ANSWER
    retry_after: float | None = None


class TargetBusy(Unreadable, Busy):
    """The executor waits, as for any unreadable target. The gate stores nothing, and tells its caller to try again."""

    def __init__(self, why: str, retry_after: float | None) -> None:
        self.retry_after, self.wait = retry_after, max(math.ceil(retry_after or 0), 1)
        when = f"Try again {'in a moment' if self.wait < 2 else f'in {self.wait} seconds'}."
        told = say("problem.busy") if self.wait < 2 else say("problem.busy_for", seconds=self.wait)
        super().__init__(Explained(f"{why} {when}", told))


@dataclass(frozen=True)
class Record:
    body: Any
    version: str = ""
    identity: Identity = field(default_factory=Identity)
    truncated: bool = False


@dataclass
class Snapshot:
    """The state of one call. Each lookup is a `name`, a `tool`, and the `calls` made to it."""

    state: dict[str, Any] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    lookups: list[dict[str, Any]] = field(default_factory=list)
    identities: dict[str, list[Identity]] = field(default_factory=dict)
    records: Records = field(default_factory=Records)
    hashed_tools: dict[str, str] = field(default_factory=dict)
    """By name, what the digest knows each tool of the lookups by."""

    def add(self, lookup: dict[str, Any], found: list[Record]) -> None:
        self.lookups.append(lookup)
        self.identities[lookup["name"]] = [record.identity for record in found]
        self.state[lookup["name"]] = [record.body for record in found] if lookup["many"] else found[0].body
        self.versions[lookup["name"]] = "" if lookup["many"] else found[0].version


def bind(tool: Tool, base: Scope, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Add the bound arguments. Another value for one is refused: replacing it would act on an unasked-for record."""
    bound = {}
    for name, source in contract_of(tool).bind.items():
        try:
            bound[name] = base.evaluate(source)
        except ExpressionError as error:
            cause = f"`{name}` is filled in from your account or conversation, which lacks it: {error}"
            raise Denial(Explained(cause, say("problem.not_on_file", field=label(name)))) from error
        if name in arguments and arguments[name] != bound[name]:
            cause = f"`{name}` is filled in by the server, and cannot be set to anything else."
            raise Denial(Explained(cause, say("problem.filled_in_for_you", field=label(name))))
    return {**arguments, **bound}


class Reader:
    """Reads with one person's credentials. Each record is read once, so use a new reader for a fresh look."""

    def __init__(self, user: User, base: Scope) -> None:
        self.user = user
        self.base = base
        self._seen: dict[str, Record] = {}
        self._hashed: dict[str, str] = {}
        self._depth = 0

    def gather(self, facts: Facts, snapshot: Snapshot | None = None) -> Snapshot:
        """Read the contract's state in order, testing each check as soon as what it needs has been read.

        Checks that ask about earlier actions are left for the ruling.
        Pass a snapshot to keep what was read before a denial.
        """
        snapshot = snapshot or Snapshot()
        waiting = _checks(facts)
        for name, read in facts.contract.state.items():
            waiting = _test_ready(facts, waiting)
            try:
                self.read_state(facts, name, read, snapshot)
            except (Denial, ExpressionError):
                _test_ready(facts, waiting, for_message=False)  # One that waited only for its message may say why.
                raise
            snapshot.hashed_tools[read.tool] = self._hashed.get(read.tool) or hashed_name(Tool, read.tool)
        _test_ready(facts, waiting, final=True)
        snapshot.records = records.of_call(facts, snapshot.identities)
        return snapshot

    def read_state(self, facts: Facts, name: str, read: StateRead, snapshot: Snapshot) -> None:
        arguments = _arguments(facts, read)
        found = []
        for item, given in arguments:
            try:
                found.append(self.fetch(read.tool, given))
            except Missing:
                if read.optional:
                    found.append(Record(None, identity=self._missing(read.tool, given)))
                    continue
                if read.not_found and screening.ownership_check(contract_of(state_tool(read.tool))) is None:
                    raise Missing(facts.say(read.not_found, item=item).as_tools_own()) from None
                raise
        given_all = [given for _, given in arguments]
        snapshot.add({"name": name, "tool": read.tool, "calls": given_all, "many": read.each is not None}, found)
        facts.learn(snapshot.state)
        for record in found:
            refuse_blind_watch(facts.contract, name, record.body)

    def again(self, lookups: list[dict[str, Any]], earlier: Mapping[str, Any]) -> Snapshot:
        """Read the same records as before. One that no longer exists is null."""
        snapshot = Snapshot()
        for lookup in lookups:
            found = [self._fetch_or_null(lookup["tool"], given) for given in lookup["calls"]]
            before = earlier[lookup["name"]] if lookup["many"] else [earlier[lookup["name"]]]
            for old, new in zip(before, found, strict=True):
                if isinstance(old, dict | list) and isinstance(new.body, str):  # Such as a maintenance page.
                    raise Unreadable(f"{lookup['tool']} could not be read. It answered with text, and not the record.")
            snapshot.add(lookup, found)
        return snapshot

    def fetch(self, tool_name: str, given: Mapping[str, Any]) -> Record:
        """A read made for another call: it needs no grant, but its own checks apply."""
        memo = canonical([tool_name, given])
        if memo not in self._seen:
            tool = state_tool(tool_name)
            self._hashed[tool_name] = hashed(tool)
            facts = self._facts(tool, given)
            if _checks(facts, remembering=True):
                raise Denial(f"The state cannot be read: a check of {tool_name} asks about earlier actions.")
            if self._depth >= DEEPEST_NESTING:
                raise Denial(f"The reads behind {tool_name} go round in a circle.")
            self._depth += 1
            try:
                record = self.call(facts, self.gather(facts), whole=True)
            except Denial as denial:
                if facts.contract.state:  # Nobody's right to the state behind a state read is ever checked.
                    denial.reasons = [Sentence(reason.public, kind=reason.kind) for reason in denial.reasons]
                raise
            finally:
                self._depth -= 1
            self._seen[memo] = record
        return self._seen[memo]

    def call(self, facts: Facts, snapshot: Snapshot, *, whole: bool = False) -> Record:
        """Send a read whose state has been gathered, and screen the reply before anyone sees it."""
        tool, scope = facts.tool, facts.whole()
        try:
            key, given = scope.variables["action"]["key"], scope.variables["args"]
            request = calls.prepare(tool, arguments=given, scope=scope, key=key, versions=snapshot.versions)
        except InvalidInput as error:
            raise Denial(
                Sentence(f"{tool.name} cannot be called: {error}", f"{tool.name} cannot be called.")
            ) from error
        try:
            reply = self.send(tool, request)
        except CallFailed as failure:
            raise _refusal(facts, failure) from failure
        if whole and reply.truncated:
            raise Unreadable(Explained(f"The reply of {tool.name} was cut short, so it cannot be checked.", OUR_FAULT))
        body = screening.screen(facts, reply.body)
        return Record(body, reply.version, records.of_read(facts, reply.body, reply.unshaped), reply.truncated)

    def send(self, tool: Tool, request: dict[str, Any]) -> Reply:
        return calls.send(tool, request, user=self.user)

    def _fetch_or_null(self, tool_name: str, given: Mapping[str, Any]) -> Record:
        try:
            return self.fetch(tool_name, given)
        except Missing:
            return Record(None)

    def _missing(self, tool_name: str, given: Mapping[str, Any]) -> Identity:
        return records.of_read(self._facts(state_tool(tool_name), given), None)

    def _facts(self, tool: Tool, given: Mapping[str, Any]) -> Facts:
        try:
            arguments = tool_arguments.validate(tool, bind(tool, self.base, given))
        except InvalidInput as error:
            unread = f"{tool.name} cannot be read"
            raise Denial(Sentence(f"{unread}: {error}", f"{unread}.", plain(error), OUR_FAULT)) from error
        return Facts(tool, contract_of(tool), self.base, arguments)


def state_tool(name: str) -> Tool:
    tool = tool_named(name)
    if tool is None or tool.writes:
        raise Denial(f"The state cannot be read: {name} is not a read tool.")
    if not tool.enabled:
        raise Unreadable(Explained(f"The state cannot be read: {name} is turned off.", SWITCHED_OFF))
    if stopped := stops.reason(tool=tool):
        raise Unreadable(stopped)
    return tool


def require_checks(facts: Facts) -> None:
    """Test the contract's checks on state that is at hand."""
    _test_ready(facts, _checks(facts), final=True)


def require_remembering_checks(facts: Facts) -> None:
    _test_ready(facts, _checks(facts, remembering=True), final=True)


def _checks(facts: Facts, *, remembering: bool = False) -> list[Check]:
    checks = (check for check in facts.contract.requires if not uses_result(check))
    return [check for check in checks if remembers(facts.contract, sources_of(check)) == remembering]


def _arguments(facts: Facts, read: StateRead) -> list[tuple[Any, dict[str, Any]]]:
    items = facts.evaluate(read.each) if read.each else [None]
    if not isinstance(items, list):
        raise ExpressionError(f"`{read.each}` must be a list.")
    if len(items) > MOST_REPEATS:
        cause = f"This would read {read.tool} more than {MOST_REPEATS} times."
        raise Denial(Explained(cause, say("problem.covers_too_much", limit=MOST_REPEATS)))
    scope = facts.over(*expressions.sources(read.arguments))
    return [(item, (scope.plus(item=item) if read.each else scope).build(read.arguments)) for item in items]


def _test_ready(facts: Facts, checks: list[Check], *, final: bool = False, for_message: bool = True) -> list[Check]:
    """Test the checks that can be tested, and return the others."""
    failed, later, errors = [], [], []
    for check in checks:
        sources = [check.that, *(expressions.placeholders(check.message) if for_message else [])]
        is_ready = states_used(facts.contract, sources) <= set(facts.state) and not facts.awaits_currency(check.that)
        if not final and not is_ready:
            later.append(check)
            continue
        try:
            if not facts.over(check.that).holds(check.that):
                failed.append(check)
        except ExpressionError as error:
            errors.append(error)  # A check that failed beside it usually says why, and more kindly.
    if failed:
        raise Unmet(facts, failed)
    if errors:
        raise errors[0]
    return later


def _refusal(facts: Facts, failure: CallFailed) -> Denial:
    if failure.cause is Cause.NOT_FOUND:
        return Missing(screening.not_found(facts))
    why = f"{facts.tool.name} could not be read. {failure}"
    if failure.is_busy:
        return TargetBusy(why, failure.retry_after)
    if failure.cause is Cause.NOT_CONNECTED:
        return Unreadable(Explained(why, "Connect your account first, on the Connections page."))
    return Unreadable(Explained(why, _NOT_GIVEN) if failure.cause is Cause.REFUSED else why)
