"""Starting a playbook by a Standard Webhooks request. A signature proves the sender, and not that the body is true."""

import base64
import os
from collections.abc import Mapping
from typing import Any

from standardwebhooks import Webhook, WebhookVerificationError

from agentdesk.chat.models import Playbook, Run
from agentdesk.core.encryption import decrypt
from agentdesk.core.errors import Refusal
from agentdesk.core.values import clean_text, digest
from agentdesk.runs.playbooks import starting
from approvals.text.origins import Origin, Source
from connectors import schemas

_SHORTEST_KEY = 24


class Unsigned(Refusal):
    status = 401


def is_strong(secret: str) -> bool:
    try:
        return len(base64.b64decode(secret.removeprefix("whsec_") + "==")) >= _SHORTEST_KEY
    except ValueError:
        return False


def verified(name: str, body: bytes, headers: Mapping[str, str]) -> Playbook:
    """One refusal for every cause, so that a stranger learns nothing of which playbooks exist."""
    playbook = Playbook.objects.filter(name=clean_text(name), webhook_user__isnull=False).first()
    if playbook and is_strong(secret := _secret(playbook)):
        try:
            Webhook(secret).verify(body, dict(headers), json_parse=False)
        except (WebhookVerificationError, ValueError):
            pass
        else:
            return playbook
    raise Unsigned("The request is not signed with this playbook's secret, or its timestamp is over 5 minutes off.")


def start(*, playbook: Playbook, body: Mapping[str, Any], delivery_id: str) -> Run:
    """A delivery that is sent again finds its first run. Fields that are not inputs are ignored."""
    assert playbook.webhook_user is not None
    listed = schemas.properties(schemas.parts(playbook.inputs, playbook.inputs))
    return starting.start(
        playbook=starting.find(user=playbook.webhook_user, name=playbook.name),
        user=playbook.webhook_user,
        inputs={name: value for name, value in body.items() if name in listed},
        origins=Origin(Source.DOCUMENT, "the webhook's body"),
        key=f"webhook:{playbook.pk}:{digest(delivery_id)}",
        started_by="a webhook",
        barred=playbook.set_up_by,
    )


def _secret(playbook: Playbook) -> str:
    if playbook.webhook_secret_env:
        return os.environ.get(playbook.webhook_secret_env, "").strip()
    return str(decrypt(playbook.webhook_secret)) if playbook.webhook_secret else ""
