"""A playbook's form. Its inputs, steps and schedules travel as YAML, and the cards edit that.

So saving, checking and merging with another admin's changes work as they do for any entry.
"""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.functional import cached_property

from agentdesk.admin.forms.entry import EntryForm
from agentdesk.admin.forms.fields import Yaml
from agentdesk.admin.marking import with_code
from agentdesk.admin.playbooks import merging, order
from agentdesk.admin.playbooks.cards import REDRAWS, Card, Plan
from agentdesk.admin.playbooks.inputs import InputCard
from agentdesk.admin.playbooks.schedules import ScheduleCard
from agentdesk.admin.playbooks.steps import Offer, StepCard, offers
from agentdesk.admin.playbooks.trial import TrialForm
from agentdesk.core.errors import Conflict, Refusal
from agentdesk.core.merging import Clash
from agentdesk.workspace.changes import same
from agentdesk.workspace.problems import InvalidWorkspace, Problem, problems_of
from approvals.models import Agent
from connectors.forms import tidy

CARDS: dict[str, type[Card]] = {kind.key: kind for kind in (InputCard, StepCard, ScheduleCard)}
_YAML = Yaml()


@dataclass
class Shelf:
    """The cards of one part, as the page draws them."""

    key: str
    cards: list[Card]
    is_yaml: bool
    menu_at: int | None
    """The place at which the steps that can be added are offered."""
    offers: dict[str, list[Offer]]


class PlaybookForm(EntryForm):
    def __init__(self, data: QueryDict | None, **options: Any) -> None:
        self.as_yaml = set(data.getlist("yaml") if data else ())
        self.menu_at: int | None = None
        self._sent: list[Card] = []
        """The cards that were open."""
        self._open: list[Card] = []
        self._focused: Card | None = None
        super().__init__(data and self._with_cards(data), **options)
        self.fields["agent"].widget.attrs |= REDRAWS
        for key in CARDS:
            self.fields[key].template_name = "admin/playbooks/shelf.html"  # type: ignore[attr-defined]

    @cached_property
    def plan(self) -> Plan:
        """As it is drawn, which is with what others have saved meanwhile."""
        return _plan({key: self[key].value() for key in ("agent", *CARDS)})

    @cached_property
    def shelves(self) -> dict[str, Shelf]:
        found = {}
        for key, kind in CARDS.items():
            is_yaml = key in self.as_yaml or _read(key, self[key].value()) is None
            cards = [] if is_yaml else _cards(kind, self.plan)
            menu_at = (self.menu_at if cards else 0) if kind is StepCard and not is_yaml else None
            found[key] = Shelf(key, cards, is_yaml, menu_at, {} if menu_at is None else offers(self.plan))
            for card in cards:
                self._restore(card)
        return found

    @cached_property
    def trial_form(self) -> TrialForm:
        return TrialForm(self.data, self.plan)

    def clean(self) -> None:
        """A card may stay unfinished until the playbook is saved or tried."""
        is_final, stored = self.data.get("do", "try") == "try", _plan(self.initial)
        for key, shelf in self.shelves.items():
            untouched = {card.name: card.written for card in _cards(CARDS[key], stored)}
            for card in (card for card in shelf.cards if is_final and card.written != untouched.get(card.name)):
                card.require_needed()
        self._mark_parts()

    def _mark_parts(self) -> None:
        for key, shelf in self.shelves.items():
            if key not in self.errors and any(card.errors for card in shelf.cards):
                self.add_error(key, "A marked card needs a change.")

    def blame(self, refusal: Refusal) -> None:
        """Put each problem on the card that it is about."""
        others = []
        for problem in problems_of(refusal):
            card, path = self._card_of(problem)
            if card is None:
                others.append(problem)
            else:
                card.complain(card.field_at(path), with_code(problem.message))
        self._mark_parts()
        if others:
            super().blame(InvalidWorkspace(others) if isinstance(refusal, InvalidWorkspace) else refusal)

    def _card_of(self, problem: Problem) -> tuple[Card | None, tuple[str | int, ...]]:
        key, *path = problem.path or [""]
        cards = self.shelves[str(key)].cards if key in CARDS and problem.origin is not None else []
        if key == InputCard.key:
            return next((card for card in cards if ["properties", card.name] == path[:2]), None), tuple(path[2:])
        return next((card for card in cards if [str(card.place)] == [*map(str, path[:1])]), None), tuple(path[1:])

    def _with_cards(self, data: QueryDict) -> QueryDict:
        """What was sent, with the open cards' edits and the button that was pressed worked into its YAML."""
        plan, data = _plan(data), data.copy()
        before = deepcopy({key: getattr(plan, key) for key in CARDS})
        for key, kind in CARDS.items():
            places = (place for place in range(kind.count(plan)) if f"{key}-{place}" in data.getlist("open"))
            self._sent += [kind(plan, place, data) for place in places]
        for card in self._sent:
            card.open()
        for card, edited in [(card, card.edited()) for card in self._sent]:
            if edited:
                card.apply(edited)
        self._open = list(self._sent)
        verb, key, at, detail, *_ = *data.get("do", "").split(" ", 3), "", "", ""
        if verb == "remove" or not any(card.errors for card in self._sent):
            self._obey(plan, verb, key, at, detail)
        for key in CARDS:
            if not same(getattr(plan, key), before[key]) and _read(key, data.get(key)) is not None:
                data[key] = _YAML.shown(getattr(plan, key))
        return data

    def _obey(self, plan: Plan, verb: str, key: str, at: str, detail: str) -> None:
        if (kind := CARDS.get(key)) is None:
            return
        place = min(int(at), kind.count(plan)) if at.isdecimal() and len(at) < 5 else kind.count(plan)
        if verb == "yaml":
            self.as_yaml ^= {key}
        elif verb == "menu":
            self.menu_at, self._open = place, []
        elif verb == "add":
            kind.insert(plan, place, detail)
            self._open = _cards(kind, plan)[place : place + 1]
            self._focused = next(iter(self._open), None)
        elif place < kind.count(plan):
            self._act_on(kind(plan, place), verb, detail)

    def _act_on(self, card: Card, verb: str, detail: str) -> None:
        self._sent.append(card)
        try:
            if verb in ("open", "close"):
                self._open = [card] if verb == "open" else []
            elif verb == "remove":
                card.remove()
                self._open, self._sent = [], [each for each in self._sent if each.prefix != card.prefix]
            elif isinstance(card, StepCard) and verb == "ask":
                card.ask_for(detail)
            elif isinstance(card, StepCard) and verb in ("up", "down"):
                upper = card.place - (verb == "up")
                if 0 <= upper < len(card.plan.steps) - 1:
                    order.swap(card.plan.steps, upper)
        except Conflict as refusal:
            card.notices.append(str(refusal))

    def _restore(self, card: Card) -> None:
        """Carry over from the page that was sent whether a card is open, and what it had to say."""

        def is_it(other: Card | None) -> bool:
            return other is not None and (other.key, other.name) == (card.key, card.name)

        if any(map(is_it, self._open)):
            card.open()
        card.is_new = is_it(self._focused)
        for sent in filter(is_it, self._sent):
            card.notices += sent.notices
            card.keep_refused(sent)

    def _merge(self, name: str, typed: Any) -> tuple[Any, bool]:
        """Changes to different inputs, steps or fields of one step are joined."""
        mine, is_settled = super()._merge(name, typed)
        if is_settled or name not in CARDS or (shown := self._given.states[name][0]) is None:
            return mine, is_settled
        versions = [_read(name, text) for text in (shown, mine, self._stored[name][0])]
        joined = None if None in versions else merging.joined(name, *versions)
        return (mine, False) if joined is None else (_YAML.shown(joined), True)

    def _clash(self, name: str, typed: Any) -> Clash:
        clash = super()._clash(name, typed)
        if name not in CARDS or name in self.as_yaml:
            return clash
        stored, mine = ("\n".join(self._in_words(name, text)) for text in (self._stored[name][0], typed))
        return replace(clash, stored=stored or "Nothing", typed=mine or "Nothing") if stored != mine else clash

    def _in_words(self, key: str, text: str) -> Iterator[str]:
        for card in _cards(CARDS[key], _plan({**dict(self.data.items()), key: text})):
            yield f"{card.place + 1}. {card.heading}: {card.summary}"


def _read(key: str, text: Any) -> Any:
    """None if the cards cannot show it."""
    try:
        value = _YAML.to_python(tidy(text)) or ({} if key == InputCard.key else [])
    except forms.ValidationError:
        return None
    return value if CARDS[key].can_show(value) else None


def _plan(texts: Any) -> Plan:
    parts = {key: value for key in CARDS if (value := _read(key, texts.get(key))) is not None}
    return Plan(Agent.objects.filter(name=tidy(texts.get("agent")).replace("\0", "")).first(), **parts)


def _cards(kind: type[Card], plan: Plan) -> list[Card]:
    return [kind(plan, place) for place in range(kind.count(plan))]
