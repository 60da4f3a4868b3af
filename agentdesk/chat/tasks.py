from agentdesk.core.work import Queue, job
from agentdesk.runs import lease, runner
from agentdesk.runs.playbooks import schedules


@job(lease.JOB, Queue.PLANNING)
def advance(run_id: str) -> None:
    runner.advance(run_id)


@job("chat.sweep", Queue.UPKEEP, every=2)
def sweep() -> None:
    lease.sweep()


@job("chat.start_scheduled", Queue.UPKEEP, every=10)
def start_scheduled() -> None:
    schedules.start_due()
