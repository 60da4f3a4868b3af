from agentdesk.core.work import Queue, job
from agentdesk.runs import runner, waking
from agentdesk.runs.playbooks import schedules


@job(waking.JOB, Queue.PLANNING)
def advance(run_id: str) -> None:
    runner.advance(run_id)


@job("chat.sweep", Queue.UPKEEP, every=2)
def sweep() -> None:
    waking.sweep()


@job("chat.start_scheduled", Queue.UPKEEP, every=10)
def start_scheduled() -> None:
    schedules.start_due()
