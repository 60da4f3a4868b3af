from django.apps import AppConfig


class AgentdeskConfig(AppConfig):
    name = "agentdesk"

    def ready(self) -> None:
        # Lower packages publish through Celery's default app, so every process must have made it.
        import agentdesk.celery  # noqa: F401
