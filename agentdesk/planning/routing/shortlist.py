"""The tools of a large catalogue that are worth filling in from a message. The rest could hardly come first."""

import re
from collections.abc import Collection, Hashable, Iterable, Iterator
from functools import lru_cache

import numpy as np
from django.utils.functional import cached_property
from numpy.typing import NDArray

from agentdesk.planning.capabilities import Capability, Catalogue
from agentdesk.planning.filling.arguments import prefix_of
from agentdesk.planning.filling.fields import Wants
from agentdesk.planning.filling.mentions import Kind, Mention
from agentdesk.planning.routing.ranking import KEPT_CATALOGUES, best_first, places_by_key
from agentdesk.planning.routing.utterances import Utterance
from agentdesk.planning.words import respelled, spaced, stems
from retrieval.embedding import Vectors

FILLED = 40
MOST_OFFERED = 24
"""No planner looks further down the ranking."""
_TAKERS = {Kind.AMOUNT: Wants.MONEY, Kind.DAY: Wants.DAY, Kind.EMAIL: Wants.EMAIL, Kind.LINK: Wants.LINK}


def shortlist(
    utterance: Utterance, found: list[Mention], scores: Vectors, catalogue: Catalogue, in_play: Collection[str]
) -> list[tuple[int, bool]]:
    """Places in the catalogue, nearest first, each with whether to fill it in. `in_play` names tools that must stay."""
    order = best_first(scores)
    if len(order) <= FILLED:
        return [(place, True) for place in order.tolist()]
    cues, has_code = _cues(catalogue), any(mention.kind is Kind.CODE for mention in found)
    promising = best_first(scores + cues.gains(utterance, found)) if has_code else order
    kept = cues.having(("name", name) for name in in_play)
    kept[promising[:FILLED]] = True
    # A question marks every write down, and "how do I…" offers the tool whose verb it uses.
    kept[promising[cues.having(["read"])[promising]][:MOST_OFFERED]] = True
    kept[promising[cues.having(("first", stem) for stem in stems(utterance.text))[promising]][:3]] = True
    return [(int(order[rank]), has_code or rank < FILLED) for rank in np.flatnonzero(kept[order]).tolist()]


class _Cues:
    def __init__(self, catalogue: Catalogue) -> None:
        self._verbs = {verb for each in catalogue.all for verb in each.verbs}
        self._all, self._places = catalogue.all, places_by_key(map(_cues_of, catalogue.all))

    def having(self, cues: Iterable[Hashable]) -> NDArray[np.bool_]:
        found = np.zeros(len(self._all), dtype=np.bool_)
        for cue in cues:
            if cue in self._places:
                found[self._places[cue]] = True
        return found

    def gains(self, utterance: Utterance, found: list[Mention]) -> Vectors:
        """Roughly what `matching` would add to each score for the message's values and its verb."""
        said, codes = stems(utterance.text), [each.text for each in found if each.kind is Kind.CODE]
        takes_any = self.having(["any id"])
        is_sure = self.having([*(("id", stem) for stem in said), *self._fitting(codes)])
        names_a_record = takes_any | is_sure
        verb = self.having(("verb", stem) for stem in stems(respelled(utterance.verb, self._verbs)))
        choice = self.having(("choice", stem) for stem in said)
        other = self.having(_TAKERS[each.kind] for each in found if each.kind in _TAKERS)
        by_values = np.where(is_sure, 0.3, 0.18 * takes_any) + 0.12 * other
        return np.asarray(by_values + names_a_record * (0.2 * verb + 0.3 * choice), dtype=np.float32)

    def _fitting(self, codes: list[str]) -> Iterator[Hashable]:
        bare = {form.removeprefix("#") for code in codes for form in (code, code.upper(), code.lower())}
        forms, shouted = [*bare, *(f"#{form}" for form in bare)], [form.upper() for form in bare]
        for pattern, prefix in self._patterns:
            letters = prefix.strip("#_-").upper()
            is_of_series = letters and any(form.startswith(letters) for form in shouted)
            if is_of_series or any(map(pattern.search, [prefix + form for form in bare] if letters else forms)):
                yield "pattern", pattern.pattern

    @cached_property
    def _patterns(self) -> list[tuple[re.Pattern[str], str]]:
        patterns = [cue[1] for cue in self._places if isinstance(cue, tuple) and cue[0] == "pattern"]
        return [(re.compile(pattern, re.ASCII), prefix_of(pattern)) for pattern in patterns]


_cues = lru_cache(maxsize=KEPT_CATALOGUES)(_Cues)


def _cues_of(capability: Capability) -> Iterator[Hashable]:
    yield from [("name", capability.name), "write" if capability.writes else "read"]
    yield from (("first", stem) for stem in stems(spaced(capability.name).split(" ")[0]))
    yield from (("verb", stem) for stem in stems(" ".join(capability.verbs)))
    for field in capability.fields:
        yield field.wants
        if field.wants is Wants.PATTERN:
            yield "pattern", field.schema["pattern"]
        elif field.wants is Wants.ID:
            yield from (("id", stem) for stem in field.stems or capability.topic)
            yield from ["any id"] * field.required
        elif field.wants is Wants.CHOICE and field.required:
            yield from (("choice", stem) for value in field.schema["enum"] for stem in stems(spaced(str(value))))
