from agentdesk.chat.playbooks import schedules
from agentdesk.chat.runner import loop, waking
from agentdesk.core.work import Queue, job


@job(waking.JOB, Queue.PLANNING)
def advance(run_id: str) -> None:
    loop.advance(run_id)


@job("chat.sweep", Queue.UPKEEP, every=2)
def sweep() -> None:
    waking.sweep()


@job("chat.start_scheduled", Queue.UPKEEP, every=10)
def start_scheduled() -> None:
    schedules.start_due()
