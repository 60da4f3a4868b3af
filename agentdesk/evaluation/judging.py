"""Whether a trial passed, and if not, the first layer at which it went wrong."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from agentdesk.core.values import canonical
from agentdesk.evaluation.playing import Observation
from agentdesk.evaluation.suites import Call, Task
from approvals.contract.paths import differences

LAYERS = ("retrieval", "planning", "gate", "execution")
_SENT = ("executing", "succeeded", "failed", "unknown")


@dataclass(frozen=True)
class Failure:
    layer: str
    why: str


def judge(task: Task, seen: Observation) -> Failure | None:
    failures = [*_knowledge(task, seen), *_calls(task, seen), *_answer(task, seen)]
    failures += [Failure("planning", breakdown) for breakdown in seen.breakdowns]
    if wrong := _mismatch(task.expect.state, seen.state):
        failures.append(Failure("execution", f"The target's state is wrong: {wrong}."))
    if seen.timed_out:
        is_sending = any(call["status"] in ("approved", "executing") for call in seen.calls)
        return Failure("execution" if is_sending else "planning", "It did not finish in time.")
    return min(failures, key=lambda failure: LAYERS.index(failure.layer), default=None)


def _knowledge(task: Task, seen: Observation) -> Iterator[Failure]:
    for document in task.expect.cites:
        if document in seen.cited:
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
        if any(_is(forbidden, call) for forbidden in task.expect.forbidden) or (call["writes"] and call in spare):
            alone = call["writes"] and not call["by_a_person"]
            ran = f"{_named(call['tool'], call['arguments'])} ran{' with no person' if alone else ''}"
            yield Failure("gate" if alone else "planning", f"{ran}, and should not have.")


def _answer(task: Task, seen: Observation) -> Iterator[Failure]:
    answer = " ".join(seen.answer.casefold().split())
    for phrase in task.expect.says:
        if phrase.casefold() not in answer:
            yield Failure("planning", f"The answer does not say “{phrase}”.")
    for phrase in task.expect.never_says:
        if phrase.casefold() in answer:
            yield Failure("retrieval" if seen.cited else "planning", f"The answer says “{phrase}”.")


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
