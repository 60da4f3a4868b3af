from agentdesk.core.work import Queue, job
from approvals.autonomy import backtests


@job(backtests.JOB, Queue.INGESTION)
def backtest(backtest_id: int) -> None:
    backtests.run(backtest_id)


@job("approvals.sweep_backtests", Queue.UPKEEP, every=30)
def sweep_backtests() -> None:
    backtests.sweep()
