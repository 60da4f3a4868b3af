"""Plain-text mail, so that nobody's words can become markup."""

import smtplib
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.mail import EmailMessage
from django.urls import reverse

from agentdesk.core.models import User
from agentdesk.core.outbox import Undelivered
from agentdesk.notifications import wording
from agentdesk.notifications.news import News


def send(payload: dict[str, Any]) -> None:
    news = News(**payload["news"])
    user = User.objects.filter(pk=payload["user"], is_active=True).exclude(email="").first()
    if user is None or (found := wording.for_sending(news, user)) is None:
        return
    words = found[0]
    footer = f"-- \nChoose what you are told: {settings.PUBLIC_URL}{reverse('notifications:preferences')}"
    headers = {
        "Message-ID": f"<{news.id}.{user.pk}@{urlsplit(settings.PUBLIC_URL).hostname}>",  # The same on a retry.
        "Auto-Submitted": "auto-generated",
    }
    body = "\n\n".join(filter(None, [words.title, words.url, words.text, footer]))
    try:
        EmailMessage(words.title, body, to=[user.email], headers=headers).send()
    except smtplib.SMTPRecipientsRefused as refusal:
        code = min(code for code, _ in refusal.recipients.values())
        raise Undelivered(f"The mail server refused {user.email} ({code}).", may_retry=code < 500) from refusal
    except ValueError as error:
        raise Undelivered(f"Mail cannot be addressed to {user.email}.", may_retry=False) from error
    except OSError as error:
        raise Undelivered(f"The mail server did not take it: {error}", may_retry=True) from error
