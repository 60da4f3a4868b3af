from django.apps import AppConfig


class NotificationsConfig(AppConfig):
    name = "agentdesk.notifications"

    def ready(self) -> None:
        from agentdesk.notifications import autonomy, knowledge, news
        from approvals.gate import events
        from retrieval.notices import notice_given

        events.action_changed.connect(news.on_action_event)
        autonomy.connect()
        notice_given.connect(knowledge.tell_admins)
