"""Slack's incoming webhooks. People's words go only where Slack reads no markup, so they cannot mention or link."""

import html
import json
from typing import Any

from agentdesk.notifications import wording
from agentdesk.notifications.carriers import posting
from agentdesk.notifications.news import News


def send(payload: dict[str, Any]) -> None:
    endpoint = posting.endpoint_of(payload)
    if endpoint is None or (found := wording.for_sending(News(**payload["news"]), endpoint.owner)) is None:
        return
    words = found[0]
    texts = [
        *({"type": "plain_text", "text": _escaped(text), "emoji": False} for text in (words.title, words.text) if text),
        {"type": "mrkdwn", "text": f"<{_escaped(words.url)}|Open in agentdesk>", "verbatim": True},
    ]
    message = {
        "text": _escaped(words.title),
        "mrkdwn": False,
        "unfurl_links": False,
        "blocks": [{"type": "section", "text": text} for text in texts],
    }
    posting.post(endpoint, json.dumps(message), {})


def _escaped(text: str) -> str:
    return html.escape(text, quote=False)[:3000]
