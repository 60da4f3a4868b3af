from agentdesk.admin import invitations
from agentdesk.core.work import Queue, job


@job(invitations.SEND, Queue.UPKEEP)
def send_invitation(user_id: int) -> None:
    invitations.send(user_id=user_id)
