"""Which of a conversation's requests a message means."""

from collections.abc import Sequence

from django.utils import timezone

from agentdesk.planning.filling.mentions import Kind, mentions
from agentdesk.planning.guided.picking import best_named
from agentdesk.planning.plans import WITHDRAWN, OwnRequest, Situation
from agentdesk.planning.words import words
from approvals.text.masking import leaves

_PLACES = {"first": 0, "earlier": 0, "second": 1, "third": 2, "last": -1, "latest": -1}


def named(text: str, requests: Sequence[OwnRequest]) -> list[OwnRequest]:
    """Those that have the most of the text's words in their name, summary and arguments."""
    return best_named(requests, text, lambda each: " ".join([each.name, each.summary, *_values(each)]))


def meant(text: str, requests: Sequence[OwnRequest]) -> list[OwnRequest]:
    """Those that the text names, or all if it names none. An id that none of them has rules them all out."""
    if codes := {each.text.casefold() for each in mentions(text, timezone.localdate()) if each.kind is Kind.CODE}:
        requests = [each for each in requests if not codes.isdisjoint(_values(each))]
    found = named(text, requests) or list(requests)
    live = [each for each in found if each.may_withdraw]
    if (places := [_PLACES[word] for word in words(text) if word in _PLACES]) and len(live) > max(*places, 0):
        return [live[place] for place in sorted(set(places))]
    return [each for each in found if each.status != WITHDRAWN] or found[-1:]


def newest(requests: Sequence[OwnRequest]) -> list[OwnRequest]:
    """Those of the latest turn that has any."""
    return [each for each in requests if each.age == requests[-1].age]


def is_latest(request: OwnRequest, situation: Situation) -> bool:
    """No other record has come up since, so "it" can mean nothing else."""
    return not any(turn.references for turn in situation.turns[::-1][: request.age])


def _values(request: OwnRequest) -> list[str]:
    return [str(value).casefold() for value in leaves(request.arguments)]
