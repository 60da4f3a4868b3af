from django.apps import AppConfig


class ConsoleConfig(AppConfig):
    name = "approvals.console"

    def ready(self) -> None:
        from approvals import lifecycle
        from approvals.console import claims

        lifecycle.action_changed.connect(claims.drop_when_done)
