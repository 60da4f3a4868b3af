from django.apps import AppConfig


class AutonomyConfig(AppConfig):
    name = "approvals.autonomy"

    def ready(self) -> None:
        from approvals.autonomy import watching
        from approvals.gate import events

        events.action_changed.connect(watching.on_action_event)
