"""Sending a message: it answers a waiting question, goes to staff, or starts a run."""

from collections.abc import Sequence
from pathlib import PureWindowsPath

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.text import Truncator

from agentdesk.chat.models import Attachment, Conversation, Handover, Message, Run, RunStatus, Step, StepStatus
from agentdesk.chat.models.runs import UNFINISHED
from agentdesk.core import live, outside
from agentdesk.core.errors import Forbidden, InvalidInput, NotFound, TooLarge
from agentdesk.core.prepared import insert, prepared, update
from agentdesk.core.values import clean_text
from agentdesk.runs import control, progress, waking
from approvals.models import Channel
from approvals.policy import rights
from retrieval.parsing import extract_text

LONGEST_MESSAGE = 20_000
LONGEST_ATTACHMENT = 500_000
MOST_ATTACHMENTS = 5


def tidy(text: str) -> str:
    text = clean_text(text).replace("\r\n", "\n").strip()
    if not text:
        raise InvalidInput("Write a message first.", fields={"text": "Write a message first."})
    if len(text) > LONGEST_MESSAGE:
        raise InvalidInput(f"A message can be {LONGEST_MESSAGE:,} characters at most. Attach longer text as a file.")
    return text


def read_files(files: Sequence[tuple[str, bytes]]) -> list[Attachment]:
    """Unsaved attachments, from each file's name and content."""
    if len(files) > MOST_ATTACHMENTS:
        raise InvalidInput(f"A message can have {MOST_ATTACHMENTS} files at most.")
    found = []
    for name, content in files:
        name = PureWindowsPath(clean_text(name)).name[-255:]
        if len(text := clean_text(extract_text(name, content))) > LONGEST_ATTACHMENT:
            raise TooLarge(f"{name} has more than {LONGEST_ATTACHMENT:,} characters. Add it to a collection instead.")
        found.append(Attachment(name=name, text=text))
    return found


@transaction.atomic
def send(
    *,
    conversation: Conversation,
    text: str,
    channel: Channel | str,
    key: str = "",
    chosen: str = "",
    attachments: Sequence[Attachment] = (),
) -> Message:
    """As the conversation's owner. Sending again under the same key returns the first message."""
    text, owner = tidy(text), conversation.owner
    current = _locked(conversation).first()
    if current is None:
        raise NotFound("There is no such conversation.")
    if key and (earlier := conversation.messages.filter(key=key).first()):
        return earlier
    if handover := _open_handover(conversation).first():
        run = handover.run
        live.announce("handovers")
    elif not rights.may_use_agent(owner, conversation.agent_id):
        raise Forbidden(f"You can no longer use the agent {conversation.agent_name}. Start a new conversation.")
    else:
        run = _answer_question(conversation, text) or control.start(
            conversation, text=text, channel=channel, chosen=chosen
        )
    if outside.is_marked() and not run.outside_agent:
        update(run, outside_agent=True)
    message = insert(Message(conversation=conversation, run=run, author=owner, text=text, key=key))
    for attachment in attachments:
        attachment.message = message
        insert(attachment)
    title = current.title or Truncator(" ".join(text.split())).chars(80)
    update(current, title=title, updated_at=timezone.now())
    live.announce("chat", user_id=owner.pk)
    return message


@prepared
def _locked(conversation: Conversation) -> QuerySet[Conversation]:
    return Conversation.objects.select_for_update(no_key=True).filter(pk=conversation.pk).only("title")


@prepared
def _open_handover(conversation: Conversation) -> QuerySet[Handover]:
    return Handover.objects.filter(conversation=conversation.pk, closed_at=None)


@prepared
def _questions(conversation: Conversation) -> QuerySet[Step]:
    asking = Step.objects.filter(kind="ask", status=StepStatus.WAITING)
    return asking.filter(run__conversation=conversation.pk, run__status__in=UNFINISHED)


def _answer_question(conversation: Conversation, text: str) -> Run | None:
    step = next((each for each in _questions(conversation) if not each.repeats), None)
    # The run is locked before its step, as a worker does it.
    if step is None or not Run.objects.filter(pk=step.run_id, status__in=UNFINISHED).update(status=RunStatus.RUNNING):
        return None
    asking = Step.objects.filter(pk=step.pk, status=StepStatus.WAITING)
    asking.update(status=StepStatus.DONE, result={"value": text}, finished_at=timezone.now())
    progress.record(step.run, "run.replied", {"step": step.name})
    waking.wake(step.run_id)
    return step.run
