"""A message such as "stop the refund" has all the words of "refund it", and asks for the opposite."""

import re
from functools import lru_cache

from agentdesk.planning.capabilities import Capability, Catalogue
from agentdesk.planning.routing.ranking import KEPT_CATALOGUES
from agentdesk.planning.routing.utterances import Utterance
from agentdesk.planning.words import spaced, stems

_STOPS = r"stop|cancel|halt|abort|block|prevent|pause|hold|undo|reverse|revert|withdraw|void|call off|take back"
_STOPPING = re.compile(
    rf"(?:{_STOPS})\s+(?:(?:the|this|that|my|our|their|his|her|any|all|pending|last)\s+)*(?P<thing>[a-z]+)"
)
_ENDS_SOMETHING = re.compile(rf"(?:{_STOPS}|close|delete|remove|release|lift|end|revoke|disable|un\w+)\b", re.I)
_SUFFIXES = re.compile(r"(?:ment|lation|ation|al)s?$")


def stoppers(utterance: Utterance, available: Catalogue) -> list[Capability] | None:
    """The tools that can stop the write that the message wants stopped. None if it wants no such thing."""
    if not (found := _STOPPING.match(utterance.core)):
        return None
    thing = stems(found["thing"]) | stems(_SUFFIXES.sub("", found["thing"]))
    topics, enders = _writes_of(available)
    if not thing & topics:
        return None
    # One whose own verb is the thing is what does it.
    return [each for each, verb, ends in enders if not (thing.isdisjoint(ends) or thing & verb)]


@lru_cache(maxsize=KEPT_CATALOGUES)
def _writes_of(catalogue: Catalogue) -> tuple[set[str], list[tuple[Capability, set[str], set[str]]]]:
    """The stems of their names, and each write with its verb and what it can end."""
    writes = [each for each in catalogue.all if each.writes]
    enders = [(each, stems(spaced(each.name).partition(" ")[0]), _ends(each)) for each in writes]
    return {stem for each in writes for stem in each.topic}, enders


def _ends(capability: Capability) -> set[str]:
    """It says that it ends such things, or it takes one's id, as a tool that sets an order's status does."""
    phrases = [spaced(capability.name), capability.description, *capability.examples]
    endings = [phrase[found.end() :].split()[:3] for phrase in phrases if (found := _ENDS_SOMETHING.match(phrase))]
    if _ENDS_SOMETHING.match(spaced(capability.name)):
        endings += [example.split()[:5] for example in capability.examples]
    ids = [spaced(name) for name in capability.properties if spaced(name).endswith((" id", " ids", " number"))]
    return stems(" ".join([*ids, *(word for ending in endings for word in ending)]))
