"""Standard Webhooks."""

import json
from typing import Any

from django.utils import timezone
from standardwebhooks import Webhook

from agentdesk.core.encryption import decrypt
from agentdesk.notifications import wording
from agentdesk.notifications.carriers import posting
from agentdesk.notifications.news import News


def send(payload: dict[str, Any]) -> None:
    news, endpoint = News(**payload["news"]), posting.endpoint_of(payload)
    if endpoint is None or (found := wording.for_sending(news, endpoint.owner)) is None:
        return
    words, action = found
    data = {"title": words.title, "text": words.text, "url": words.url}
    if action:
        data |= {"action": str(action.pk), "tool": action.tool_name, "event": news.event, "status": news.status}
    body = json.dumps({"type": f"{'action' if action else 'system'}.{news.kind}", "timestamp": news.at, "data": data})

    message_id, now = f"msg_{news.id}_{endpoint.pk}", timezone.now()
    is_rotating = endpoint.old_secret_until is not None and now < endpoint.old_secret_until
    secrets = [endpoint.secret, endpoint.old_secret] if is_rotating else [endpoint.secret]
    headers = {
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(Webhook(decrypt(secret)).sign(message_id, now, body) for secret in secrets),
    }
    posting.post(endpoint, body, headers)
