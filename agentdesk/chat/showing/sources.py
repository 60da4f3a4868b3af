"""What an answer draws on: the passages that it cites, and then the attached files that it read or quotes."""

from dataclasses import dataclass

from django.urls import reverse

from agentdesk.chat.models import Attachment, StepStatus
from agentdesk.planning.tables import escaped
from agentdesk.runs.turns import Answer, Citation, TurnView


@dataclass(frozen=True)
class Source:
    number: int
    url: str
    title: str
    citation: Citation | None = None
    file: Attachment | None = None


def sources_of(turn: TurnView, answer: Answer) -> list[Source]:
    def url(number: int) -> str:
        pages = "embedded" if turn.rights.viewer.user.is_customer else "chat"
        return reverse(f"{pages}:source", args=[turn.run.conversation_id, answer.step.pk, number])

    cited = [Source(n, url(n), each.shown.title, citation=each) for n, each in enumerate(answer.citations, 1)]
    files = enumerate([] if turn.withheld else _files_used(turn, answer), len(cited) + 1)
    return [*cited, *(Source(n, url(n), each.name, file=each) for n, each in files)]


def _files_used(turn: TurnView, answer: Answer) -> list[Attachment]:
    """Of two files with one name, planners read the later."""
    answered_at = answer.step.finished_at or turn.run.created_at
    sent = {each.name.lower(): each for each in turn.run.conversation.files if each.message.created_at <= answered_at}
    earlier = [step for step in turn.state.steps if step.pk < answer.step.pk and step.status == StepStatus.DONE]
    read = {
        str(step.filled.get("document")).lower() for step in earlier if step.kind == "read" and not step.passage_ids
    }
    return [
        file
        for name, file in sent.items()
        if name in read or any(f"**{escaped(file.name)}{end}" in answer.text for end in ("**", " › "))
    ]
