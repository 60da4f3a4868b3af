"""What an assessment looks up outside the workspace. A rehearsal puts given answers in its place."""

from datetime import datetime

from django.utils import timezone

from agentdesk.core import snapshot
from agentdesk.core.expressions import Scope
from agentdesk.core.expressions.history_calls import Question
from agentdesk.core.models import User
from approvals.contract.reading import Reader
from approvals.contract.spec import Evidence
from approvals.gate import evidence
from approvals.models import Action
from approvals.policy import history
from connectors import credentials
from connectors.models import Connector


class Surroundings:
    def clock(self) -> datetime:
        return timezone.now()

    def lacks_account(self, connector: Connector, user: User) -> bool:
        return credentials.is_missing(connector, user)

    def reader(self, user: User, base: Scope) -> Reader:
        return Reader(user, base)

    def attach_evidence(self, action: Action, wanted: Evidence) -> None:
        evidence.attach(action, wanted)

    def answers(self, asked: list[Question], action: Action, now: datetime) -> history.Answers:
        found = history.answers(asked, action, now)
        snapshot.expire()  # The count may have seen a rename that the snapshot has not.
        return found


LIVE = Surroundings()
