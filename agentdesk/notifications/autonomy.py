"""Incidents and demotions reach the admins."""

from agentdesk.notifications.news import notify_admins
from approvals.autonomy.demotion import Alarm, alarm_raised


def connect() -> None:
    alarm_raised.connect(_tell_admins)


def _tell_admins(alarm: Alarm) -> None:
    notify_admins(title=alarm.title, text=alarm.text, path=alarm.path)
