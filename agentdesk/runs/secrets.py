"""Taking a secret out of a conversation, once it turns out that the user typed one."""

from collections.abc import Mapping
from typing import Any

from agentdesk.chat.models import Conversation, Message, Run
from approvals.text.masking import scrub


def forget(run: Run, secrets: Mapping[str, Any]) -> None:
    if not secrets:
        return
    run.text = scrub(run.text, secrets)
    conversation = run.conversation_id
    for rows, column in (
        (Conversation.objects.filter(pk=conversation), "title"),
        (Run.objects.filter(conversation=conversation), "text"),
        (Message.objects.filter(conversation=conversation), "text"),
    ):
        for pk, text in rows.values_list("pk", column):
            if (hidden := scrub(text, secrets)) != text:
                rows.filter(pk=pk).update(**{column: hidden[:120] if column == "title" else hidden})
