from agentdesk.accounts import customers, letting_in, passwords, throttling
from agentdesk.accounts.sessions import SessionStore
from agentdesk.core.work import Queue, job


@job(passwords.SEND_RESET, Queue.UPKEEP)
def send_reset(user_id: int) -> None:
    passwords.send_reset(user_id=user_id)


@job("accounts.forget", Queue.UPKEEP, every=3600)
def forget() -> None:
    throttling.forget_old_attempts()
    letting_in.forget_old_passwords()
    SessionStore.clear_expired()
    customers.sweep()
