from django.apps import AppConfig


class NotificationsConfig(AppConfig):
    name = "agentdesk.notifications"

    def ready(self) -> None:
        from agentdesk.notifications import news
        from approvals.actions import staffing
        from approvals.autonomy.demotion import alarm_raised
        from approvals.gate import events
        from retrieval.notices import notice_given

        events.action_changed.connect(news.on_action_event)
        staffing.found_stuck.connect(news.on_stuck)
        staffing.found_backlog.connect(news.on_backlog)
        alarm_raised.connect(news.pass_on)
        notice_given.connect(news.pass_on)
