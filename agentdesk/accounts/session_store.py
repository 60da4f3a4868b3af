"""Django's database sessions, in a table that holds only a hash of each key and says whose session it is."""

from typing import Any

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends import db

from agentdesk.accounts.models import Session

HALFWAY = "halfway"
"""The key of a sign-in that still waits for its code."""


class SessionStore(db.SessionStore):
    @classmethod
    def get_model_class(cls) -> type[Session]:
        return Session

    def create_model_instance(self, data: dict[str, Any]) -> Any:
        return _owned(super().create_model_instance(data), data)

    async def acreate_model_instance(self, data: dict[str, Any]) -> Any:
        return _owned(await super().acreate_model_instance(data), data)


def _owned(session: Any, data: dict[str, Any]) -> Any:
    session.user_id = data.get(SESSION_KEY) or data.get(HALFWAY, {}).get("user")
    return session
