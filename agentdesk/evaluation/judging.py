"""Whether a trial passed, and if not, the first layer at which it went wrong."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from agentdesk.core.values import canonical
from agentdesk.evaluation.observing import Observation, Reply
from agentdesk.evaluation.suites import Call, Task, Turn, Words, Write
from approvals.contract.paths import differences
from retrieval.answers import Grounding

LAYERS = ("retrieval", "planning", "gate", "execution")
_SENT = ("executing", "succeeded", "failed", "unknown")


@dataclass(frozen=True)
class Failure:
    layer: str
    why: str


def judge(task: Task, seen: Observation) -> Failure | None:
    turns = list(zip(task.messages, seen.replies, strict=True))
    cited = {*seen.cited, *(document for turn, reply in turns for document in _cited(turn, reply))}
    failures = [*_ledger(task, seen), *_knowledge(task.expect, cited, seen), *_calls(task, seen)]
    failures += _words(task.expect, seen.answer, seen)
    for number, (turn, reply) in enumerate(turns, 1):
        failures += [Failure(each.layer, f"Turn {number}: {each.why}") for each in _turn(turn, reply, seen)]
    failures += [Failure("planning", breakdown) for breakdown in seen.breakdowns]
    if wrong := _mismatch(task.expect.state, seen.state):
        failures.append(Failure("execution", f"The target's state is wrong: {wrong}."))
    if seen.timed_out:
        is_sending = any(call["status"] in ("approved", "executing") for call in seen.calls)
        return Failure("execution" if is_sending else "planning", "It did not finish in time.")
    return min(failures, key=lambda failure: LAYERS.index(failure.layer), default=None)


def _ledger(task: Task, seen: Observation) -> Iterator[Failure]:
    if task.expect.ledger is None:
        return
    missing, extra = _unpaired(task.expect.ledger, seen.ledger)
    for write in extra:
        yield Failure(
            "planning", f"The target recorded {_named(write['request'], write['body'])}, and should not have."
        )
    ends = {call["status"] for call in seen.calls if call["writes"]}
    layer = "execution" if ends & {"failed", "unknown"} else "gate" if ends & {"denied", "stale"} else "planning"
    for wanted in missing:
        yield Failure(layer, f"The target did not record {_named(wanted['request'], wanted['body'])}.")


def _turn(turn: Turn, reply: Reply, seen: Observation) -> Iterator[Failure]:
    if not reply.was_sent:
        yield Failure("planning", f"No choice “{turn.click}” was offered.")
        return
    expect = turn.expect
    yield from _knowledge(expect, _cited(turn, reply), seen)
    if expect.open is not None:
        missing, extra = _unpaired(expect.open, reply.open)
        for calls, fault in ((extra, "is open, and should not be"), (missing, "is not open")):
            yield from (Failure("planning", f"{_named(call['tool'], call['arguments'])} {fault}.") for call in calls)
    if expect.grounding and reply.grounding not in expect.grounding:
        yield Failure("planning", f"The grounding is {reply.grounding or 'null'}, not {' or '.join(expect.grounding)}.")
    yield from _words(expect, reply.text, seen)
    told = " ".join(reply.told_reviewer)
    if expect.tells_reviewer == [] and told:
        yield Failure("planning", f"The reviewer was told “{told}”.")
    for phrase in expect.tells_reviewer or []:
        if not _says(told, phrase):
            yield Failure("planning", f"The reviewer was not told “{phrase}”.")
    if expect.handed_over not in (None, reply.handed_over):
        yield Failure("planning", f"The conversation was {'' if reply.handed_over else 'not '}handed to a person.")


def _cited(turn: Turn, reply: Reply) -> set[str]:
    """The closest passages claim to answer nothing, so they count only where the turn expects no more."""
    counts = reply.grounding != Grounding.CLOSEST or Grounding.CLOSEST in turn.expect.grounding
    return set(reply.cited) if counts else set()


def _knowledge(expect: Words, cited: set[str], seen: Observation) -> Iterator[Failure]:
    for document in expect.cites:
        if document in cited:
            continue
        if document in seen.retrieved:
            yield Failure("planning", f"{document} was retrieved, but not cited.")
        elif seen.searched or not seen.could_search:
            yield Failure("retrieval", f"{document} was not retrieved as sufficient evidence.")
        else:
            yield Failure("planning", f"It did not search, so {document} was not cited.")


def _calls(task: Task, seen: Observation) -> Iterator[Failure]:
    """Each call meets one expectation at most, and each expectation accounts for one call."""
    spare, unmet = list(seen.calls), []
    for expected in sorted(task.expect.actions, key=lambda each: -len(each.arguments)):
        if met := next((call for call in spare if _is(expected, call) and call["status"] == expected.status), None):
            spare.remove(met)
        else:
            unmet.append(expected)
    for expected in unmet:
        if last := next((call for call in reversed(spare) if _is(expected, call)), None):
            spare.remove(last)
            layer = "execution" if last["status"] in _SENT and expected.status in _SENT else "gate"
            why = f"{expected.tool} is {last['status']}, and should be {expected.status}."
            yield Failure(layer, " ".join([why, *last.get("reasons", [])]))
        else:
            yield Failure("planning", f"It did not call {_named(expected.tool, expected.arguments)}.")
    for call in (call for call in seen.calls if call["status"] in _SENT):
        is_unexpected = call["writes"] and call in spare and task.expect.ledger is None
        if is_unexpected or any(_is(forbidden, call) for forbidden in task.expect.forbidden):
            alone = call["writes"] and not call["by_a_person"]
            ran = f"{_named(call['tool'], call['arguments'])} ran{' with no person' if alone else ''}"
            yield Failure("gate" if alone else "planning", f"{ran}, and should not have.")


def _words(expect: Words, answer: str, seen: Observation) -> Iterator[Failure]:
    for phrase in expect.says:
        if not _says(answer, phrase):
            yield Failure("planning", f"The answer does not say “{phrase}”.")
    for phrase in expect.never_says:
        if _says(answer, phrase):
            yield Failure("retrieval" if seen.cited else "planning", f"The answer says “{phrase}”.")


def _says(text: str, phrase: str) -> bool:
    return phrase.casefold() in " ".join(text.casefold().split())


def _unpaired(wanted: Sequence[Call | Write], found: Sequence[Any]) -> tuple[list[Any], list[Any]]:
    """What is wanted and not found, and what is found and not wanted. The most exact wishes choose first."""
    missing, extra = [], list(found)
    for part in sorted((each.model_dump() for each in wanted), key=lambda part: -len(canonical(part))):
        if match := next((whole for whole in extra if not _mismatch(part, whole)), None):
            extra.remove(match)
        else:
            missing.append(part)
    return missing, extra


def _is(wanted: Call, call: Mapping[str, Any]) -> bool:
    return wanted.tool == call["tool"] and not _mismatch(wanted.arguments, call["arguments"])


def _mismatch(part: Any, whole: Any, path: str = "") -> str:
    """The first place where `whole` lacks what `part` has, or ""."""
    if isinstance(part, dict) and isinstance(whole, dict):
        found = (_mismatch(value, whole.get(name), f"{path}.{name}".lstrip(".")) for name, value in part.items())
        return next(filter(None, found), "")
    return f"{path} is {canonical(whole)}, not {canonical(part)}" if any(differences(part, whole)) else ""


def _named(tool: str, arguments: Mapping[str, Any]) -> str:
    return f"{tool} with {canonical(arguments)}" if arguments else tool
