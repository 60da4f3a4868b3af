"""Marking each argument with the text that it carries, and with the systems that have not yet been sent that text.

The mark is the origin's `carries`, so it follows the argument into an edit, a new proposal and the audit record:

- `basis`: all that it takes words from, and `quotes`: the passages that it repeats at length or takes a name or a
  figure from, as stored Bases;
- `leaves`: for each connector that it would reach, where the text is from, in words.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.utils import timezone

from agentdesk.core import expressions
from agentdesk.core.models import AuditEvent, User
from agentdesk.core.values import canonical
from approvals.contract.facts import expand
from approvals.contract.spec import contract_of
from approvals.gate.disclosure.borrowing import Comparison, Given, texts_in
from approvals.gate.disclosure.words import respellings, words_of
from approvals.models import Action, Status
from approvals.text.basis import Basis, read_key
from approvals.text.masking import leaves
from connectors.finding import tool_named
from connectors.models import Connector, Tool
from connectors.names import name_today, shown_name
from retrieval.handing import HANDED_OUT
from retrieval.models import Passage

_Texts = Sequence[tuple[str, bool]]


@dataclass(frozen=True)
class Authorship:
    """How a planner came to write a call's arguments."""

    written: Mapping[str, Any]
    """For each argument, what the planner put into it. What an admin's playbook puts there is left out."""
    own_words: Sequence[str]
    """The requester's, and the agent's instructions."""
    given: Callable[[], Sequence[Given]]
    """All that it had read. Most calls never need this."""
    alongside: Sequence[Mapping[str, Any]] = ()
    """The arguments of its other calls in this run."""


def carried(action: Action, tool: Tool, arguments: Mapping[str, Any], authorship: Authorship | None) -> dict[str, Any]:
    """The mark of each of these arguments that has one."""
    listed = tool.parameters.get("properties", {})
    written = authorship.written if authorship else arguments
    texts = {name: list(texts_in(name, written[name], listed.get(name))) for name in arguments.keys() & written.keys()}
    marks: dict[str, Any] = {}
    if action.outside_agent:
        wordy = {name: each for name, each in texts.items() if len(words_of(_joined(each)).terms) > 2}
        if wordy and (held := lately_to(action.requester)):
            marks |= _Tracer(tool, [], held, by_a_planner=False).marks(wordy, [])
    if authorship:
        own = "\n".join(authorship.own_words).casefold()
        added = {name: each for name, each in texts.items() if not all(_is_in(own, text) for text, _ in each)}
        if added and (given := authorship.given()):
            elsewhere = [text for each in authorship.alongside for text in texts_in("", list(each.values()), None)]
            found = _Tracer(tool, authorship.own_words, given, by_a_planner=True).marks(added, elsewhere)
            marks |= {name: mark for name, mark in found.items() if "leaves" in mark or name not in marks}
    return marks


def inherited(value: Any, original: Action) -> dict[str, Any]:
    """The mark of an edit's or an undo's argument. Whoever may not read what it repeats may not read it either.

    A person or the admin's contract put it there, so nobody is asked whether it may leave.
    """
    text, marks = " ".join(map(str, leaves(value))), []
    for name, origin in original.origins.items():
        if mark := origin.get("carries"):
            earlier = " ".join(map(str, leaves(original.arguments[name])))
            marks += [mark] if earlier in text or words_of(earlier).phrases & words_of(text).phrases else []
    joined = {part: Basis.joined(Basis.of(mark.get(part)) for mark in marks).stored() for part in ("basis", "quotes")}
    return {part: basis for part, basis in joined.items() if basis}


def state_readers(tool: Tool, name: str) -> list[Connector]:
    """The connectors that the gate would send an argument to, in reading the tool's state."""
    contract, found = contract_of(tool), []
    for read in contract.state.values():
        sources = expand(contract, [*expressions.sources(read.arguments), *([read.each] if read.each else [])])
        if any(_uses(source, name) for source in sources):
            found += _behind(read.tool, set())
    return found


def _behind(tool_name: str, seen: set[str]) -> list[Connector]:
    if tool_name in seen or (tool := tool_named(tool_name)) is None:
        return []
    seen.add(tool_name)
    return [tool.connector, *(each for read in contract_of(tool).state.values() for each in _behind(read.tool, seen))]


def _uses(source: str, name: str) -> bool:
    takes_all = re.search(r"(?<![\w.])args\b(?!\s*\.\s*\w+\b(?!\s*\())", source)
    return name in expressions.fields(source, "args") or bool(takes_all)


def _joined(texts: _Texts) -> str:
    return "\n".join(text for text, _ in texts)


def _is_in(own: str, text: str) -> bool:
    return text.casefold() in own and bool(re.search(rf"(?<!\w){re.escape(text.casefold())}(?!\w)", own))


class _Tracer:
    """The words of an outside agent's user are not known, so only plain quoting counts against such an agent."""

    def __init__(self, tool: Tool, own_words: Sequence[str], given: Sequence[Given], *, by_a_planner: bool) -> None:
        self.tool, self.given, self.by_a_planner = tool, given, by_a_planner
        self.own = "\n".join(own_words)
        self.free = [*own_words, tool.name, tool.description, canonical(tool.parameters)]
        tools = {name: tool_named(name) for name in {each.tool for each in given if each.tool}}
        self.system_of = {name: found.connector.name for name, found in tools.items() if found}

    def marks(self, texts: Mapping[str, _Texts], elsewhere: _Texts) -> dict[str, Any]:
        everything = [*elsewhere, *(text for each in texts.values() for text in each)]
        found = {name: self._mark(name, each, everything) for name, each in texts.items()}
        return {name: mark for name, mark in found.items() if mark}

    def _mark(self, name: str, texts: _Texts, everything: _Texts) -> dict[str, Any]:
        anywhere = Comparison(self.free, self.given)
        sources, is_unexplained = self._sources(anywhere, texts, everything)
        named = anywhere.named(texts)
        if not sources and not named:
            return {}
        leaving = {}
        for connector in [self.tool.connector, *state_readers(self.tool, name)]:
            if not connector.takes_any_text and (what := self._new_to(connector.name, texts, everything)):
                leaving[connector.name] = what
        quoted = [] if is_unexplained else [*anywhere.quoted(texts), *named]
        mark = {
            "basis": Basis.joined(each.basis for each in [*sources, *named]).stored(),
            "quotes": Basis.joined(each.basis for each in quoted if not each.tool).stored(),
            "leaves": leaving,
        }
        return {part: value for part, value in mark.items() if value}

    def _new_to(self, system: str, texts: _Texts, everything: _Texts) -> str:
        """Where the text is from, if that system has neither given it nor been sent it before."""
        there = [each for each in self.given if self.system_of.get(each.tool) == system]
        known = [text for each in there for text in (each.text, *map(str, leaves(each.sent)))]
        others = [each for each in self.given if self.system_of.get(each.tool) != system]
        comparison = Comparison([*self.free, *known, *respellings(_joined(everything), self.own)], others)
        sources, is_unexplained = self._sources(comparison, texts, everything)
        if is_unexplained:
            return "the agent's own text, which may hold what it has read,"
        places = dict.fromkeys(map(self._place, sources))
        return f"text from {' and '.join(places)}" if places else ""

    def _sources(self, comparison: Comparison, texts: _Texts, everything: _Texts) -> tuple[Sequence[Given], bool]:
        if not self.by_a_planner:
            return comparison.quoted(texts), False
        borrowed = comparison.borrowed(texts, new_elsewhere=comparison.new_words(everything))
        return (comparison.protected if borrowed.is_unexplained else borrowed.found_in), borrowed.is_unexplained

    def _place(self, given: Given) -> str:
        """No document is named: others read this too, and may have no right to know of it."""
        if given.tool:
            system = self.system_of.get(given.tool)
            return shown_name(Connector, system) if system else "another system"
        return "a document" if given.basis else "an attachment"


_PERIOD = timedelta(days=1)
_MOST = 200


def lately_to(user: User) -> list[Given]:
    since = timezone.now() - _PERIOD
    events = AuditEvent.objects.filter(actor_id=user.pk, kind__in=[HANDED_OUT, "run.searched", "run.read", "read"])
    latest = events.filter(at__gt=since, payload__isnull=False).select_related("payload").order_by("-pk")[:_MOST]
    given, passage_ids = [], set()
    for event in latest:
        note = event.payload.data
        if event.kind != "read":
            passage_ids.update(note["passage_ids"])
        elif note["status"] == Status.SUCCEEDED:
            tool_name = name_today("tool", note["tool"], event.at)
            basis = Basis(reads=frozenset([read_key(tool_name, note["arguments"], note["channel"])]))
            given.append(Given(note["restricted"]["result"], basis, tool_name, note["arguments"]))
    actions = Action.objects.filter(requester=user, created_at__gt=since, status=Status.SUCCEEDED)
    for action in actions.only("result", "tool_name", "arguments").order_by("-created_at")[:_MOST]:
        given.append(Given(action.result, Basis(results=frozenset([action.key])), action.tool_name, action.arguments))
    passages = Passage.objects.filter(pk__in=passage_ids).values_list("pk", "text")
    return [*given, *(Given(text, Basis(passages=frozenset([pk]))) for pk, text in passages)]
