"""Sending a message: it answers a waiting question, goes to staff, or starts a run."""

from collections.abc import Sequence
from pathlib import PureWindowsPath

from django.utils import timezone
from django.utils.text import Truncator

from agentdesk.chat.embedded import limits
from agentdesk.chat.models import Attachment, Conversation, Message, Run, RunStatus, Step, StepStatus
from agentdesk.chat.models.runs import UNFINISHED
from agentdesk.core import audit, live, outside, snapshot
from agentdesk.core.errors import Conflict, Forbidden, InvalidInput, NotFound
from agentdesk.core.plain import Explained
from agentdesk.core.rows import insert, query, update
from agentdesk.core.sentences import say
from agentdesk.core.values import clean_text
from agentdesk.planning.guided.acts import PERSON
from agentdesk.runs import control, lease, progress
from approvals.models import Channel
from approvals.policy import rights
from retrieval.parsing import extract_text

LONGEST_MESSAGE = 20_000
LONGEST_ATTACHMENT = 500_000
MOST_ATTACHMENTS = 5

_LOCK = "SELECT 1 FROM chat_conversation WHERE id = %s FOR NO KEY UPDATE"
# Asked once the lock is had: an open handover's run, and the questions that wait. No row if the key was used.
_WAITING = f"""
    WITH touched AS (
        UPDATE chat_conversation SET title = coalesce(nullif(title, ''), %(title)s), updated_at = %(now)s
        WHERE id = %(id)s AND NOT EXISTS (
            SELECT FROM chat_message WHERE conversation_id = %(id)s AND key = %(key)s AND key <> ''
        ) RETURNING id
    )
    SELECT (SELECT run_id FROM chat_handover WHERE conversation_id = %(id)s AND closed_at IS NULL), ARRAY(
        SELECT step.id FROM chat_step step JOIN chat_run run ON run.id = run_id WHERE conversation_id = %(id)s
        AND kind = 'ask' AND step.status = 'waiting' AND run.status IN ('running', 'waiting')
    ), {snapshot.GENERATION} FROM touched
"""


def tidy(text: str) -> str:
    text = clean_text(text).replace("\r\n", "\n").strip()
    if not text:
        raise InvalidInput(say("problem.message_empty"), fields={"text": say("problem.message_empty")})
    if len(text) > LONGEST_MESSAGE:
        raise InvalidInput(say("problem.message_too_long", limit=f"{LONGEST_MESSAGE:,}"))
    return text


def read_files(files: Sequence[tuple[str, bytes]]) -> list[Attachment]:
    """Unsaved attachments, from each file's name and content."""
    if len(files) > MOST_ATTACHMENTS:
        raise InvalidInput(f"A message can have {MOST_ATTACHMENTS} files at most.")
    found = []
    for name, content in files:
        name = PureWindowsPath(clean_text(name)).name[-255:]
        text = clean_text(extract_text(name, content, longest=LONGEST_ATTACHMENT))
        found.append(Attachment(name=name, text=text, content=content))
    return found


@snapshot.pinned()
@audit.atomic()
def send(
    *,
    conversation: Conversation,
    text: str,
    channel: Channel | str,
    key: str = "",
    chosen: str = "",
    question: str = "",
    attachments: Sequence[Attachment] = (),
) -> Message:
    """As the conversation's owner. Sending again under the same key returns the first message.

    `question` is the id of the step whose choice was pressed. What is typed answers the first question that waits.
    """
    text, owner = tidy(text), conversation.owner
    limits.check_length(owner, text)
    if not query(_LOCK, [conversation.pk]):
        raise NotFound(say("problem.no_such_conversation"))
    title = Truncator(" ".join(text.split())).chars(80)
    if not (found := query(_WAITING, {"id": conversation.pk, "key": key, "title": title, "now": timezone.now()})):
        return conversation.messages.get(key=key)
    [(handed_over, questions, generation)] = found
    snapshot.notice(generation)
    if question and not (questions := [each for each in questions if str(each) == question]):
        raise Conflict(say("problem.question_closed"))
    if handed_over:
        run = Run.objects.get(pk=handed_over)
        live.announce("handovers")
    elif not rights.may_use_agent(owner, conversation.agent_id):
        cause = f"You can no longer use the agent {conversation.agent_name}. Start a new conversation."
        raise Forbidden(Explained(cause, say("problem.agent_lost")))
    else:
        answered = None if chosen == PERSON else _answer_question(questions, text)
        run = answered or control.start(conversation, text=text, channel=channel, chosen=chosen)
    if outside.is_marked() and not run.outside_agent:
        update(run, outside_agent=True)
    message = insert(Message(conversation=conversation, run=run, author=owner, text=text, key=key))
    for attachment in attachments:
        attachment.message = message
        attachment.save()
    limits.count_message(owner, is_for_staff=bool(handed_over) or chosen == PERSON)
    live.announce("chat", user_id=owner.pk)
    return message


def _answer_question(step_ids: list[int], text: str) -> Run | None:
    step = next((each for each in Step.objects.filter(pk__in=step_ids) if not each.repeats), None) if step_ids else None
    # The run is locked before its step, as a worker does it.
    if step is None or not Run.objects.filter(pk=step.run_id, status__in=UNFINISHED).update(status=RunStatus.RUNNING):
        return None
    asking = Step.objects.filter(pk=step.pk, status=StepStatus.WAITING)
    asking.update(status=StepStatus.DONE, result={"value": text}, finished_at=timezone.now())
    progress.record(step.run, "run.replied", {"step": step.name})
    lease.wake(step.run_id)
    return step.run
