from django.apps import AppConfig


class AutonomyConfig(AppConfig):
    name = "approvals.autonomy"

    def ready(self) -> None:
        from approvals import lifecycle
        from approvals.autonomy import watching

        lifecycle.action_changed.connect(watching.on_action_event)
