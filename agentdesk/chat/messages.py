"""Sending a message: it answers a waiting question, goes to staff, or starts a run."""

from collections.abc import Sequence
from pathlib import PureWindowsPath

from django.db import transaction
from django.utils import timezone
from django.utils.text import Truncator

from agentdesk.chat import runs
from agentdesk.chat.models import Attachment, Conversation, Message, Run, RunStatus, Step, StepStatus
from agentdesk.chat.models.runs import UNFINISHED
from agentdesk.chat.runner import progress, waking
from agentdesk.core import live
from agentdesk.core.errors import Forbidden, InvalidInput, NotFound, TooLarge
from agentdesk.core.values import clean_text
from approvals import rights
from approvals.models import Channel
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
    current = Conversation.objects.select_for_update(no_key=True).filter(pk=conversation.pk).first()
    if current is None:
        raise NotFound("There is no such conversation.")
    if key and (earlier := conversation.messages.filter(key=key).first()):
        return earlier
    if handover := conversation.handovers.filter(closed_at=None).first():
        run = handover.run
        live.announce("handovers")
    elif not rights.usable_agents(owner).filter(pk=conversation.agent_id or 0).exists():
        raise Forbidden(f"You can no longer use the agent {conversation.agent_name}. Start a new conversation.")
    else:
        run = _answer_question(conversation, text) or runs.start(
            conversation, text=text, channel=channel, chosen=chosen
        )
    message = Message.objects.create(conversation=conversation, run=run, author=owner, text=text, key=key)
    for attachment in attachments:
        attachment.message = message
    Attachment.objects.bulk_create(attachments)
    title = current.title or Truncator(" ".join(text.split())).chars(80)
    Conversation.objects.filter(pk=conversation.pk).update(title=title, updated_at=timezone.now())
    live.announce("chat", user_id=owner.pk)
    return message


def _answer_question(conversation: Conversation, text: str) -> Run | None:
    asking = Step.objects.filter(kind="ask", status=StepStatus.WAITING, run__conversation=conversation)
    step = next((each for each in asking.filter(run__status__in=UNFINISHED) if not each.repeats), None)
    # The run is locked before its step, as a worker does it.
    if step is None or not Run.objects.filter(pk=step.run_id, status__in=UNFINISHED).update(status=RunStatus.RUNNING):
        return None
    asking.filter(pk=step.pk).update(status=StepStatus.DONE, result={"value": text}, finished_at=timezone.now())
    progress.record(step.run, "run.replied", {"step": step.name})
    waking.wake(step.run_id)
    return step.run
