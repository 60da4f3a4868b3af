"""A conversation's page, as pieces in the order in which they happened. The browser swaps those that change."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter
from typing import Any

from django.db.models import Prefetch

from agentdesk.chat.models import Attachment, Conversation, Handover, Message
from agentdesk.chat.showing.timeline import Timeline
from agentdesk.core.models import User
from agentdesk.runs.playbooks import unfinished
from agentdesk.runs.turns import TurnView, turns_of
from approvals.display.presentation import ActionView


@dataclass(frozen=True)
class Piece:
    kind: str
    at: datetime
    thing: Any

    @property
    def template(self) -> str:
        return f"chat/pieces/{self.kind}.html"


@dataclass(frozen=True)
class Section:
    turn: TurnView
    pieces: list[Piece]
    outcomes: list[ActionView]
    """For a customer, who gets no notification: those of earlier turns' requests that have come since this one."""


def sections(user: User, conversation: Conversation, *, last: int | None = None) -> list[Section]:
    runs = list(conversation.runs.order_by("-created_at")[:last])[::-1]
    said: dict[Any, list[Piece]] = defaultdict(list)
    names = Prefetch("attachments", Attachment.objects.defer("text"))
    for message in Message.objects.filter(run__in=runs).select_related("author").prefetch_related(names):
        said[message.run_id].append(Piece("message", message.created_at, message))
    for handover in Handover.objects.filter(run__in=runs).select_related("taken_by"):
        said[handover.run_id].append(Piece("handover", handover.closed_at or handover.created_at, handover))
    turns = turns_of(user, conversation, runs)
    ended = _ended_later(turns) if user.is_customer else {}
    return [Section(turn, _pieces(turn, said[turn.run.pk]), ended.get(turn.run.pk, [])) for turn in turns]


def _ended_later(turns: list[TurnView]) -> dict[Any, list[ActionView]]:
    """By the run that was last when it ended. That run's words may say that it still waits, and are read last."""
    found = defaultdict(list)
    for view in (view for turn in turns for view in turn.actions if view.action.writes):
        if (at := view.action.finished_at) is not None:
            run = max((turn.run for turn in turns if turn.run.created_at < at), key=attrgetter("created_at"))
            if run.pk != view.action.run_id and run.finished_at and run.finished_at < at:
                found[run.pk].append(view)
    return found


def _pieces(turn: TurnView, said: list[Piece]) -> list[Piece]:
    run, start = turn.run, turn.run.created_at
    opening = Piece("started", start, run) if run.channel == "playbook" or not said else said.pop(0)
    asked = [step for step in turn.state.steps if step.kind == "ask" and step.filled and not turn.withheld]
    happened = [
        *said,
        *(Piece("record", record.step.started_at or start, record) for record in turn.records),
        *(Piece("question", step.started_at or start, step) for step in asked),
        *(Piece("action", view.action.created_at, view) for view in turn.actions),
        *(Piece("report", step.started_at or start, step) for step in turn.reports),
        *(Piece("answer", answer.step.started_at or start, answer) for answer in turn.answers_beside_cards),
    ]
    is_for_staff = not turn.rights.viewer.user.is_customer  # Steps, and other people's runs, are the company's affair.
    plan = Timeline(turn) if is_for_staff and turn.has_timeline else None
    if plan:  # It stands where its first step does, after any words that led up to it.
        begun = [step.started_at for step in turn.planned if step.started_at]
        happened.insert(0, Piece("plan", min(begun, default=start), plan))
    pieces = [
        opening,
        *sorted(happened, key=lambda piece: piece.at),
        *(Piece("unfinished", start, each) for each in unfinished.in_the_way(turn) if is_for_staff),
        *(Piece("closed_form", start, step) for step in turn.closed_forms),
        *(Piece("offer", start, step) for step in turn.offers),
        *(Piece("rollback", start, rollback) for rollback in turn.rollbacks),
    ]
    return [piece for piece in pieces if not (plan and plan.holds(piece.thing))]
