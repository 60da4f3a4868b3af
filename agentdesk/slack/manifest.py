"""The app manifest that an admin pastes into Slack."""

from typing import Any

from django.conf import settings
from django.urls import reverse


def manifest(*, socket_mode: bool) -> dict[str, Any]:
    address = {} if socket_mode else {"request_url": settings.PUBLIC_URL + reverse("slack:events")}
    return {
        "display_information": {"name": "agentdesk", "description": "Ask questions, make requests and review them."},
        "features": {
            "bot_user": {"display_name": "agentdesk", "always_online": True},
            "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False},
        },
        "oauth_config": {
            "scopes": {"bot": ["app_mentions:read", "chat:write", "im:history", "im:write", "users:read"]}
        },
        "settings": {
            "event_subscriptions": {**address, "bot_events": ["app_mention", "message.im"]},
            "interactivity": {**address, "is_enabled": True},
            "socket_mode_enabled": socket_mode,
            "org_deploy_enabled": False,
            "token_rotation_enabled": False,
        },
    }
