from django.apps import AppConfig


class ChatConfig(AppConfig):
    name = "agentdesk.chat"

    def ready(self) -> None:
        from agentdesk.chat.embedded import limits
        from agentdesk.planning.providers import usage
        from agentdesk.runs.lease import wake_for_action
        from approvals.gate.events import action_changed

        action_changed.connect(wake_for_action)
        usage.about_to_spend.connect(limits.check_spending)
        usage.has_spent.connect(limits.count_spending)
