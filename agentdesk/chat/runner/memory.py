"""What a planner is told of earlier turns. It comes from the server's rows, never from a client."""

from datetime import UTC, datetime

from django.db.models import QuerySet

from agentdesk.chat.models import Conversation, Run, Step, StepStatus
from agentdesk.chat.runner import calls
from agentdesk.chat.runner.board import Board
from agentdesk.chat.showing.turns import TurnView, turns_of
from agentdesk.core.prepared import prepared
from agentdesk.core.values import clean_text
from agentdesk.planning import writing
from agentdesk.planning.plans import Reference, Turn
from retrieval.citations import show

KEPT_TURNS = 8
_FOLDED_AT_ONCE = 4
_LONG_AGO = datetime.min.replace(tzinfo=UTC)


def recall(board: Board) -> tuple[str, list[Turn]]:
    """The summary of old turns, and the recent ones in full."""
    conversation = board.run.conversation
    earlier = _between(conversation, conversation.memory_until or _LONG_AGO, board.run.created_at)
    views = turns_of(board.user, conversation, earlier.all())
    drawn_on = conversation.memory_passage_ids
    if drawn_on and any(each.withheld for each in show(viewer=board.user, passage_ids=drawn_on)):
        conversation.memory, conversation.memory_passage_ids = "", []
    if len(views) >= KEPT_TURNS + _FOLDED_AT_ONCE:
        _fold(board, views[:-KEPT_TURNS])
        views = views[-KEPT_TURNS:]
    return conversation.memory, [_turn(view) for view in views]


@prepared
def _between(conversation: Conversation, after: datetime, before: datetime) -> QuerySet[Run]:
    return Run.objects.filter(conversation=conversation.pk, created_at__gt=after, created_at__lt=before)


def _fold(board: Board, old: list[TurnView]) -> None:
    conversation, turns = board.run.conversation, [_turn(view) for view in old]
    summary = writing.summarise(agent=board.agent, run_id=board.run.pk, memory=conversation.memory, turns=turns)
    drawn_on = {pk for view in old if not view.withheld for step in view.board.steps for pk in step.passage_ids}
    fields = {
        "memory": clean_text(summary),
        "memory_until": old[-1].run.created_at,
        "memory_passage_ids": sorted({*conversation.memory_passage_ids, *drawn_on}),
    }
    Conversation.objects.filter(pk=conversation.pk).update(**fields)
    for name, value in fields.items():
        setattr(conversation, name, value)


def _turn(view: TurnView) -> Turn:
    steps = [step for step in view.board.steps if step.kind in ("call", "form") and "tool" in step.filled]
    return Turn(
        message=view.run.text,
        answer=view.answer,
        references=[_reference(step) for step in steps],
        remembered=view.run.remembered,
    )


def _reference(step: Step) -> Reference:
    if step.action:
        action = calls.latest(step.action)
        return Reference(tool=action.tool_name, arguments=action.arguments, result=action.result, outcome=action.status)
    outcome = step.status if step.status != StepStatus.DONE else "offered" if step.is_offer else "succeeded"
    return Reference(tool=step.filled["tool"], arguments=step.filled["arguments"], result=step.value, outcome=outcome)
