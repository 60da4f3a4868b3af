"""For an action's reviewers: the turns that led to it, and what the planner retrieved, under their own rights."""

from dataclasses import dataclass
from datetime import datetime

from agentdesk.chat.models import Run
from agentdesk.runs.turns import Record, TurnView, turns_of
from approvals.display.presentation import ActionView
from approvals.models import Channel
from approvals.text.basis import Basis
from retrieval import citations

EARLIER_TURNS = 4
MOST_PASSAGES = 8


@dataclass(frozen=True)
class Turn:
    at: datetime
    asked: str
    answers: list[str]
    records: list[Record]
    actions: list[ActionView]
    is_withheld: bool


@dataclass(frozen=True)
class Background:
    earlier: list[Turn]
    records: list[Record]
    """What was looked up in the action's own turn."""
    passages: list[citations.Shown]
    more_passages: int
    withheld_passages: int


def background_of(view: ActionView) -> Background | None:
    """Nothing that was said later is shown: a review is no window on the rest of a conversation."""
    action, user = view.action, view.viewer.user
    if action.run_id is None or not view.viewer.reads_as_reviewer(action):
        return None
    run = Run.objects.select_related("conversation__owner", "conversation__agent").filter(pk=action.run_id).first()
    if run is None:
        return None
    before = run.conversation.runs.filter(created_at__lt=run.created_at).order_by("-created_at")[:EARLIER_TURNS]
    *earlier, own = turns_of(user, run.conversation, [*reversed(before), run])
    newest_first = (own, *reversed(earlier))
    retrieved = dict.fromkeys(pk for turn in newest_first for pk in _retrieved(turn))
    shown = citations.show(viewer=user, passage_ids=retrieved) if retrieved else []
    hidden = {each.passage_id for each in shown if each.withheld}
    # What a withheld turn searched for may tell what it had read.
    in_the_open = {pk for turn in newest_first if not turn.withheld for pk in _retrieved(turn)}
    passages = [each for each in shown if not each.withheld and each.passage_id in in_the_open]
    turns, follows_withheld = [], True
    for turn in earlier:
        # A question tells what its answer was about, and a clicked choice repeats the turn that offered it.
        is_private = bool(hidden.intersection(_cited(turn))) or bool(turn.run.chosen and follows_withheld)
        was_typed = turn.run.channel != Channel.PLAYBOOK
        if was_typed or turn.actions:
            turns.append(_told(turn, asked=turn.run.text if was_typed and not is_private else ""))
        follows_withheld = turn.withheld
    if not (turns or passages or hidden or own.records):
        return None
    return Background(turns, own.records, passages[:MOST_PASSAGES], len(passages[MOST_PASSAGES:]), len(hidden))


def _told(turn: TurnView, asked: str) -> Turn:
    answers = [] if turn.withheld else [answer.text for answer in turn.answers_beside_cards]
    return Turn(turn.run.created_at, asked, answers, turn.records, turn.actions, turn.withheld)


def _cited(turn: TurnView) -> list[int]:
    return [pk for step in turn.state.steps if step.kind == "answer" for pk in step.passage_ids]


def _retrieved(turn: TurnView) -> list[int]:
    """What it cited comes first. A document that was read whole is named by its first passage."""
    fetched = [pk for step in turn.state.steps for pk in step.passage_ids[: 1 if step.kind == "read" else None]]
    return [*_cited(turn), *fetched, *sorted(Basis.of(turn.run.basis).passages)]
