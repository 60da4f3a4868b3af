from django.apps import AppConfig
from django.db.models.signals import pre_delete


class SlackConfig(AppConfig):
    name = "agentdesk.slack"

    def ready(self) -> None:
        """Importing a module registers its handlers and its kinds of post."""
        from agentdesk.core import live
        from agentdesk.notifications import fanout
        from agentdesk.slack import asking, following, forms  # noqa: F401
        from agentdesk.slack.reviewing import deciding, offering  # noqa: F401
        from approvals.gate.events import action_changed

        pre_delete.connect(following.on_turn_deleted, "slack.Turn")
        live.announced.connect(following.on_announcement)
        action_changed.connect(following.on_action_event)
        fanout.called_to_review.connect(offering.on_calls)
