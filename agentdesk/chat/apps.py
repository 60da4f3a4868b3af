from django.apps import AppConfig


class ChatConfig(AppConfig):
    name = "agentdesk.chat"

    def ready(self) -> None:
        from agentdesk.chat.runner.waking import wake_for_action
        from approvals.lifecycle import action_changed

        action_changed.connect(wake_for_action)
