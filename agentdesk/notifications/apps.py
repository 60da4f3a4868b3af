from django.apps import AppConfig


class NotificationsConfig(AppConfig):
    name = "agentdesk.notifications"

    def ready(self) -> None:
        from agentdesk.notifications import autonomy, news
        from approvals import lifecycle

        lifecycle.action_changed.connect(news.on_action_event)
        autonomy.connect()
