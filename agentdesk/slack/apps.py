from django.apps import AppConfig


class SlackConfig(AppConfig):
    name = "agentdesk.slack"

    def ready(self) -> None:
        """Importing a module registers its handlers and its kinds of post."""
