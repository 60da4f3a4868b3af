from agentdesk.core.work import Queue, job
from approvals.actions import deadlines, staffing
from approvals.execution import claiming, executor, lookout
from approvals.gate import events


@job(events.EXECUTE, Queue.EXECUTION)
def execute(action_id: str) -> None:
    executor.execute(action_id)


@job("approvals.sweep", Queue.UPKEEP, every=1)
def sweep() -> None:
    claiming.sweep()


@job("approvals.deadlines", Queue.UPKEEP, every=2)
def watch_deadlines() -> None:
    deadlines.sweep()


@job("approvals.staffing", Queue.UPKEEP, every=3)
def watch_reviewers() -> None:
    staffing.sweep()


@job("approvals.outlooks", Queue.UPKEEP, every=2)
def refresh_outlooks() -> None:
    lookout.sweep()


@job("approvals.records", Queue.UPKEEP, every=lookout.ROUND_SECONDS)
def read_waiting_records() -> None:
    lookout.read_round()
