from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "agentdesk.accounts"

    def ready(self) -> None:
        from django.contrib.auth import signals

        from agentdesk.accounts import letting_in, sessions

        signals.user_logged_in.connect(sessions.note_sign_in)
        signals.user_logged_in.connect(letting_in.note_sign_in)
        signals.user_logged_out.connect(sessions.note_sign_out)
