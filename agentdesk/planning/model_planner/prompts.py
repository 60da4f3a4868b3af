"""What a model is sent: its instructions, the conversation, and what the run has found, cut to fit its context.

What stays the same comes first, and what varies comes last, with the user's message.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import groupby

from django.utils import timezone

from agentdesk.planning.model_planner.answers import renumbered
from agentdesk.planning.model_planner.fitting import as_json, fenced, sharing, shortened
from agentdesk.planning.model_planner.instructions import about_tools, instructions, policy_for
from agentdesk.planning.model_planner.results import Sources, hits_of, result_of
from agentdesk.planning.model_planner.toolbox import Toolbox
from agentdesk.planning.plans import Done, OwnRequest, Situation, Turn
from agentdesk.planning.providers.messages import Exchange, Offer, Request, Round, Said, ToolCall
from agentdesk.planning.providers.specs import ModelSpec
from agentdesk.planning.steps import Answer, Ask, Form, Start

OPENING = "first_"
"""Starts the id of a step that the server took before it asked the model."""
_MOST_HISTORY = 48_000
_MOST_REQUESTS = 12
_A_WAIT = timedelta(minutes=5)


def turn_as_text(turn: Turn) -> str:
    return f"User: {shortened(turn.message, 300)}\nAgent: {_answer_of(turn, 300)}"


def _answer_of(turn: Turn, room: int) -> str:
    calls = (f"({each.tool} {as_json(each.arguments)}: {each.outcome or 'done'})" for each in turn.references)
    return " ".join([shortened(renumbered(turn.answer, []), room), *calls]).strip() or "(no answer)"


@dataclass
class Prompt:
    situation: Situation
    spec: ModelSpec
    toolbox: Toolbox
    offers: Sequence[Offer]

    def __post_init__(self) -> None:
        situation, named = self.situation, self.toolbox.named
        offered = [] if self.spec.is_small else [each.name for each in self.offers if each.name in named]
        self._tools = {name: tool for name in offered if (tool := named[name].tool)}
        self._policy = policy_for(situation, self.spec, self._tools)
        earlier = [] if self.spec.is_small else [done for turn in situation.turns for done in turn.steps]
        governing = [hit for hits in self._policy.values() for hit in hits]
        self.sources = Sources(governing, hits_of([*earlier, *situation.steps]))

    def request(self) -> Request:
        situation, spec = self.situation, self.spec
        told = instructions(situation, spec, about_tools(situation, spec, self._tools, self._policy, self.sources))
        told += f"\nIt is {_time(situation.sent_at)}." * spec.is_small
        bare = Request(instructions=told, history=[], tools=self.offers)
        message, notes = shortened(situation.message, spec.room // 3), self._notes()
        written = _size(self._turn("", [], situation.steps, [""] * len(situation.steps)))
        room = max(spec.room - bare.size - len(message) - sum(map(len, notes)) - written, 1000)
        results = self._results(situation.steps, is_current=True)
        earlier = self._earlier(room // 4 if spec.is_small else max(room // 4, room - sum(map(len, results))))
        results = sharing(results, room - _size(earlier))
        return replace(bare, history=[*earlier, *self._turn(message, notes, situation.steps, results)])

    def _notes(self) -> list[str]:
        situation, is_small = self.situation, self.spec.is_small
        notes = self._sent(situation.sent_at)
        if requests := [each for each in situation.requests if each.may_withdraw or not is_small]:
            lines = shortened("\n".join(map(_request, reversed(requests[-_MOST_REQUESTS:]))), self.spec.room // 10)
            notes.append(fenced(f"This conversation's requests as they stand now, newest first:\n{lines}"))
        if names := [each.name for each in situation.attachments]:
            notes.append(f"Attached files: {as_json(names)}")
        return notes

    def _sent(self, at: datetime) -> list[str]:
        return [] if self.spec.is_small else [fenced(f"This message was sent on {_time(at)}.")]

    def _call(self, done: Done) -> ToolCall | None:
        """A step that has no call is shown with the user's message: the model did not ask for it."""
        return self.toolbox.call_of(done.step) if self.offers and not done.step.id.startswith(OPENING) else None

    def _results(self, steps: Sequence[Done], *, is_current: bool) -> list[str]:
        seen, is_small, results = set[int](), self.spec.is_small, []
        for done in steps:
            if isinstance(done.step, Answer):
                results.append("")
                continue
            result = result_of(done, self.sources, seen, is_small=is_small, is_named=is_current and not is_small)
            has_waited = is_current and done.ended_at and done.ended_at - self.situation.sent_at > _A_WAIT
            results.append(f"(This ended on {_time(done.ended_at)}.)\n{result}" if has_waited else result)
        return results

    def _turn(self, message: str, notes: list[str], steps: Sequence[Done], results: list[str]) -> list[Said | Round]:
        background, rounds = [], []
        for _, pairs in groupby(zip(steps, results, strict=True), lambda pair: pair[0].round):
            exchanges, text, reasoning = [], "", None
            for done, result in pairs:
                reasoning = reasoning if done.reasoning is None else done.reasoning
                if isinstance(done.step, Answer):
                    text = self._words(done.step)
                elif call := self._call(done):
                    exchanges.append(Exchange(call, result if isinstance(done.step, Ask) else fenced(result)))
                else:
                    background.append(result if isinstance(done.step, Ask) else fenced(result))
            rounds += [Round(exchanges, text, reasoning)] if exchanges else []
        return [Said("user", "\n\n".join([*notes, *background, message])), *rounds]

    def _words(self, answer: Answer) -> str:
        return renumbered(answer.text, [self.sources.numbers.get(pk) for pk in answer.citations])

    def _earlier(self, room: int) -> list[Said | Round]:
        """The latest turns whole, older ones in brief, and the oldest not at all."""
        most = room if self.spec.is_small else min(self.spec.room // 4, _MOST_HISTORY)
        said, room = list[Said | Round](), min(room, most)
        for turn in reversed(self.situation.turns):
            each = max(most // 3, 200)
            message = shortened(turn.message, each) or "(a file)"
            brief: list[Said | Round] = [Said("user", message), Said("assistant", _answer_of(turn, each))]
            forms = [brief] if self.spec.is_small or not turn.steps else [self._whole(turn, message, each), brief]
            if (fitting := next((form for form in forms if _size([*form, *said]) <= room), None)) is None and said:
                break
            said[:0] = fitting or brief
        return said

    def _whole(self, turn: Turn, message: str, room: int) -> list[Said | Round]:
        steps = [done for done in turn.steps if not _is_form(done)]
        results = sharing(self._results(steps, is_current=False), room)
        last = turn.steps[-1].step
        if len(steps) < len(turn.steps):
            answer = _answer_of(turn, room)
        else:
            answer = shortened(self._words(last) if isinstance(last, Answer) else renumbered(turn.answer, []), room)
        return [
            *self._turn(message, self._sent(turn.sent_at), steps, results),
            Said("assistant", answer or "(no answer)"),
        ]


def _is_form(done: Done) -> bool:
    return isinstance(done.step, Form) or (isinstance(done.step, Start) and done.step.offer)


def _request(request: OwnRequest) -> str:
    can = "It can be withdrawn." if request.may_withdraw else "" if request.undo_obstacle else "It can be undone."
    asks = request.question and f"A reviewer asks: {request.question}"
    about = f"- key {request.key}: {request.name} {shortened(as_json(request.arguments), 400)}, {request.status}."
    return " ".join(filter(None, [about, request.standing, can, asks]))


def _time(at: datetime | None) -> str:
    return f"{timezone.localtime(at):%A %Y-%m-%d at %H:%M} ({timezone.get_current_timezone_name()})"


def _size(history: Sequence[Said | Round]) -> int:
    return Request(instructions="", history=history).size
