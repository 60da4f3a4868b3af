from django.apps import AppConfig


class ChatConfig(AppConfig):
    name = "agentdesk.chat"

    def ready(self) -> None:
        from agentdesk.runs.lease import wake_for_action
        from approvals.gate.events import action_changed

        action_changed.connect(wake_for_action)
