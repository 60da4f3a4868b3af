"""A message such as "stop the refund" has all the words of "refund it", and asks for the opposite."""

import re
from collections.abc import Sequence

from agentdesk.planning.capabilities import Capability
from agentdesk.planning.routing.moods import Utterance
from agentdesk.planning.words import spaced, stems, without_values

_STOPS = r"stop|cancel|halt|abort|block|prevent|pause|hold|undo|reverse|revert|withdraw|void|call off|take back"
_STOPPING = re.compile(
    rf"(?:{_STOPS})\s+(?:(?:the|this|that|my|our|their|his|her|any|all|pending|last)\s+)*(?P<thing>[a-z]+)"
)
_ENDS_SOMETHING = re.compile(rf"(?:{_STOPS}|close|delete|remove|release|lift|end|revoke|disable|un\w+)\b", re.I)
_SUFFIXES = re.compile(r"(?:ment|lation|ation|al)s?$")


def stoppers(utterance: Utterance, available: Sequence[Capability]) -> list[Capability] | None:
    """The tools that can stop the write that the message wants stopped. None if it wants no such thing."""
    if not (found := _STOPPING.match(without_values(utterance.core))):
        return None
    thing = stems(found["thing"]) | stems(_SUFFIXES.sub("", found["thing"]))
    writes = [each for each in available if each.writes]
    is_a_write = any(thing & stems(spaced(each.name)) for each in writes)
    return [each for each in writes if _can_end(each, thing)] if is_a_write else None


def _can_end(capability: Capability, thing: set[str]) -> bool:
    """It says that it ends such things, or it takes one's id, as a tool that sets an order's status does."""
    if thing & stems(spaced(capability.name).partition(" ")[0]):  # It is what does the thing.
        return False
    phrases = [spaced(capability.name), capability.description, *capability.examples]
    endings = [phrase[found.end() :].split()[:3] for phrase in phrases if (found := _ENDS_SOMETHING.match(phrase))]
    if _ENDS_SOMETHING.match(spaced(capability.name)):
        endings += [example.split()[:5] for example in capability.examples]
    ids = [spaced(name) for name in capability.properties if spaced(name).endswith((" id", " ids", " number"))]
    return bool(thing & stems(" ".join([*ids, *(word for ending in endings for word in ending)])))
