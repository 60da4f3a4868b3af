"""What a trial showed: each reply as the requester saw it, and the whole conversation at the end."""

from dataclasses import dataclass, field
from typing import Any

from agentdesk.chat.models import Conversation, Message, Run, Step
from agentdesk.core.values import canonical
from agentdesk.evaluation.people import People
from agentdesk.planning.planner import NO_MODEL
from agentdesk.runs.progress import causes_of_notices
from agentdesk.runs.turns import TurnView, turns_of
from approvals.gate import events
from approvals.models import Action, Comment
from retrieval.answers import Grounding
from retrieval.models import Passage


@dataclass
class Reply:
    message: str
    was_sent: bool = True
    """False for a click on a choice that was not offered."""
    text: str = ""
    """With the forms that it opened, and what it went on to say once people had acted."""
    grounding: str | None = None
    cited: list[str] = field(default_factory=list)
    open: list[dict[str, Any]] = field(default_factory=list)
    """The conversation's open forms and waiting requests, before anyone acted. Each has `tool` and `arguments`."""
    told_reviewer: list[str] = field(default_factory=list)
    handed_over: bool = False


@dataclass
class Observation:
    answer: str = ""
    replies: list[Reply] = field(default_factory=list)
    cited: list[str] = field(default_factory=list)
    """In answers, and not among passages that were offered only as the closest."""
    retrieved: list[str] = field(default_factory=list)
    """The documents of searches that were sufficient, and those read whole."""
    could_search: bool = True
    searched: bool = False
    calls: list[dict[str, Any]] = field(default_factory=list)
    """Each has `tool`, `arguments`, `status`, `writes`, `by_a_person` and `reasons`."""
    notices: list[str] = field(default_factory=list)
    breakdowns: list[str] = field(default_factory=list)
    """Why a run stopped short, or why the guided planner answered for the model that is being scored."""
    timed_out: bool = False
    state: dict[str, Any] = field(default_factory=dict)
    ledger: list[dict[str, Any]] = field(default_factory=list)


def turn_of(message: Message) -> TurnView:
    conversation = message.conversation
    return turns_of(conversation.owner, conversation, [Run.objects.get(pk=message.run_id)])[0]


def reply_to(message: Message, people: People) -> Reply:
    offers = [people.offer(step) for step in people.forms()]
    opened = [
        f"Form: {offer.title} {canonical(offer.arguments)}" for offer in offers if offer.step.run_id == message.run_id
    ]
    answers = Comment.objects.filter(action__in=people.actions(), is_question=False, created_at__gt=message.created_at)
    return Reply(
        message=message.text,
        text="\n\n".join([turn_of(message).answer, *opened]),
        open=[
            *({"tool": offer.name, "arguments": offer.arguments} for offer in offers),
            *({"tool": action.tool_name, "arguments": action.arguments} for action in people.waiting()),
        ],
        told_reviewer=[answer.text for answer in answers],
        handed_over=message.conversation.handovers.filter(closed_at=None).exists(),
    )


def complete(reply: Reply, turn: TurnView) -> None:
    """A run that waited for people says more once they have acted."""
    later = [part for part in turn.answer.split("\n\n") if part not in reply.text]
    reply.text = "\n\n".join([reply.text, *later]).strip()
    reply.grounding = turn.grounding
    reply.cited = sorted({citation.shown.document for citation in turn.citations})


def observe(conversation: Conversation) -> Observation:
    past: list[Run] = list(conversation.runs.all())
    turns = turns_of(conversation.owner, conversation, past)
    steps = list(Step.objects.filter(run__in=past))
    found = [
        step
        for step in steps
        if step.kind == "read" or (step.kind == "search" and (step.value or {}).get("sufficient"))
    ]
    passages = Passage.objects.filter(pk__in=[pk for step in found for pk in step.passage_ids])
    reads = [
        {"tool": step.filled["tool"], "arguments": step.filled["arguments"], "status": "succeeded", "writes": False}
        for step in steps
        if step.is_live_read
    ]
    actions = [
        {
            "tool": action.tool_name,
            "arguments": action.arguments,
            "status": action.status,
            "writes": action.writes,
            "by_a_person": action.decisions.exists(),
            "reasons": events.public_reasons(action),
        }
        for action in Action.objects.filter(run_id__in=[run.pk for run in past]).order_by("created_at")
    ]
    notices = causes_of_notices([run.pk for run in past])
    answering = [turn for turn in turns if turn.grounding != Grounding.CLOSEST]
    return Observation(
        answer="\n\n".join(turn.answer for turn in turns),
        cited=sorted({citation.shown.document for turn in answering for citation in turn.citations}),
        retrieved=sorted(set(passages.values_list("version__document__name", flat=True))),
        could_search=conversation.agent is not None and conversation.agent.collections.exists(),
        searched=any(step.kind == "search" for step in steps),
        calls=[*reads, *actions],
        notices=notices,
        breakdowns=[*(run.error for run in past if run.error), *(each for each in notices if NO_MODEL in each)],
    )
