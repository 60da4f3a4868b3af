"""Failing sources, and documents that were restricted as a precaution, reach the admins."""

from agentdesk.notifications.news import notify_admins
from retrieval.notices import Notice


def tell_admins(notice: Notice) -> None:
    notify_admins(title=notice.title, text=notice.text, path=notice.path)
