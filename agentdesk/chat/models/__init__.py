from agentdesk.chat.models.conversations import Attachment, Conversation, Handover, Message
from agentdesk.chat.models.embeds import Embed
from agentdesk.chat.models.playbooks import Playbook, Schedule
from agentdesk.chat.models.runs import Run, RunStatus, Step, StepStatus

__all__ = [
    "Attachment",
    "Conversation",
    "Embed",
    "Handover",
    "Message",
    "Playbook",
    "Run",
    "RunStatus",
    "Schedule",
    "Step",
    "StepStatus",
]
