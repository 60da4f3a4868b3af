from django.apps import AppConfig


class ConsoleConfig(AppConfig):
    name = "approvals.console"

    def ready(self) -> None:
        from approvals.console import claims
        from approvals.gate import events

        events.action_changed.connect(claims.drop_when_done)
